/** A highlighted file that can only be read, with its differences from an earlier text shown in place. */
import { getChunks } from "@codemirror/merge";
import { Compartment, EditorState, type Extension, Text } from "@codemirror/state";
import { Decoration, EditorView, highlightSpecialChars } from "@codemirror/view";
import { useEffectEvent, useLayoutEffect, useRef } from "react";
import { useTranslation } from "react-i18next";
import { type LinkedLine, locate } from "../urls";
import { differencesFrom } from "./diff";
import styles from "./Editor.module.css";
import { useLanguage } from "./language";
import { lines } from "./lines";
import { theme } from "./theme";

const LINES_ABOVE_CHANGE = 5;

const NO_GUTTER: Extension = [];
const extras = new Compartment();
const linkedMark = Decoration.line({ class: "cm-linkedLine" });

interface EditorProps {
  path: string;
  text: string;
  original?: string;
  /** Folds away what did not change. */
  changesOnly?: boolean;
  /** Added left of the line numbers. */
  gutter?: Extension;
  /** It is marked, and the file opens there and not at its first change. */
  line?: LinkedLine;
}

/** Only a line feed ends a line, as in Git and in blame. */
const plain = (text: string) => text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");

function firstChange(state: EditorState) {
  const chunk = getChunks(state)?.chunks[0];
  if (!chunk) return undefined;
  const line = state.doc.lineAt(Math.min(chunk.fromB, state.doc.length)).number;
  return state.doc.line(Math.max(line - LINES_ABOVE_CHANGE, 1)).from;
}

export function Editor({ path, text, original, changesOnly = false, gutter = NO_GUTTER, line }: EditorProps) {
  const { t } = useTranslation("code");
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const shown = useRef<string>(null);
  const language = useLanguage(path);
  const currentGutter = useEffectEvent(() => gutter);

  useLayoutEffect(() => {
    const created = new EditorView({ parent: parent.current ?? undefined });
    view.current = created;
    return () => created.destroy();
  }, []);

  useLayoutEffect(() => {
    const editor = view.current;
    if (!editor) return;
    const [doc, before] = [plain(text), plain(original ?? text)];
    const content = Text.of(doc.split("\n"));
    const linked = line && content.line(locate(line, content.toJSON())).from;
    const state = EditorState.create({
      doc: content,
      extensions: [
        theme,
        language ?? [],
        extras.of(currentGutter()),
        lines,
        linked === undefined ? [] : EditorView.decorations.of(Decoration.set(linkedMark.range(linked))),
        highlightSpecialChars(),
        EditorView.editable.of(false),
        EditorView.contentAttributes.of({ "aria-label": path, tabindex: "0" }),
        EditorState.readOnly.of(true),
        EditorState.lineSeparator.of("\n"),
        EditorState.phrases.of({ "$ unchanged lines": t("unchangedLines"), "$ more lines": t("moreLines") }),
        before === doc ? [] : differencesFrom(before, changesOnly),
      ],
    });
    const top = shown.current === path ? editor.scrollDOM.scrollTop : 0;
    shown.current = path;
    editor.setState(state);
    editor.scrollDOM.scrollTop = top;
    const change = changesOnly ? undefined : firstChange(state);
    if (linked !== undefined) editor.dispatch({ effects: EditorView.scrollIntoView(linked, { y: "center" }) });
    else if (change !== undefined)
      editor.dispatch({ effects: EditorView.scrollIntoView(change, { y: "start", yMargin: 0 }) });
  }, [path, text, original, changesOnly, line, language, t]);

  useLayoutEffect(() => {
    view.current?.dispatch({ effects: extras.reconfigure(gutter) });
  }, [gutter]);

  return <div ref={parent} className={styles.editor} />;
}
