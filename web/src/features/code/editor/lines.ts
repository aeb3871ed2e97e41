/** How lines are numbered and wrapped. */
import { Decoration, EditorView, lineNumbers, MatchDecorator, ViewPlugin, type ViewUpdate } from "@codemirror/view";

const indents = new MatchDecorator({
  regexp: /^ +/g,
  decorate: (add, from, to) =>
    add(from, from, Decoration.line({ class: "cm-indented", attributes: { style: `--indent: ${to - from}ch` } })),
});

/** The rest of a wrapped line stays under its start, so that the shape of the code survives a narrow pane. */
const hangingIndent = ViewPlugin.define(
  (view) => ({
    decorations: indents.createDeco(view),
    update(update: ViewUpdate) {
      this.decorations = indents.updateDeco(update, this.decorations);
    },
  }),
  { decorations: (plugin) => plugin.decorations },
);

/** What follows the final line feed is no line of the file. */
const numbers = lineNumbers({
  formatNumber: (number, { doc }) => (number === doc.lines && doc.line(number).length === 0 ? "" : String(number)),
});

export const lines = [numbers, EditorView.lineWrapping, hangingIndent];
