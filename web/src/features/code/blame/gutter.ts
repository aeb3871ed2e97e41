/** The editor's side of blame: a stripe on each line, and room for a label where the origin changes. */
import { type EditorView, GutterMarker, gutter, ViewPlugin } from "@codemirror/view";
import type { Schemas } from "../../../api/client";
import type { Blame, Origin } from "../queries";
import type { LinkedLine } from "../urls";
import styles from "./Blame.module.css";

/** An element in the gutter, for React to draw a label into. */
export interface Slot {
  key: number;
  element: HTMLElement;
  origin: Origin | undefined;
  /** It stands in where the lines have no origin. */
  commit: Schemas["BlamedCommit"] | undefined;
  /** The first line of this origin that is not blank. */
  line: LinkedLine;
  /** How many lines it may take. */
  room: number;
}

interface Slots {
  add(slot: Slot): void;
  remove(element: Node): void;
}

const TALLEST_LABEL = 3;

let slotsMade = 0;

type Source = number | string | null | undefined;

/** Neighbours share a label if they have the same origin or, without one, the same commit. */
const sourceOf = (line: Schemas["BlamedLine"] | undefined): Source => line?.origin ?? line?.commit;

class Stripe extends GutterMarker {
  constructor(override readonly elementClass: string) {
    super();
  }
}

class Label extends Stripe {
  constructor(
    stripe: string,
    private readonly content: Omit<Slot, "key" | "element">,
    private readonly slots: Slots,
  ) {
    super(`${stripe} ${styles.first}`);
  }

  override toDOM() {
    const element = document.createElement("div");
    this.slots.add({ key: slotsMade++, element, ...this.content });
    return element;
  }

  override destroy(element: Node) {
    this.slots.remove(element);
  }
}

/** The editor hides all its gutters from screen readers, and this one holds links. */
const exposed = ViewPlugin.define((view: EditorView) => {
  view.requestMeasure({
    read: () => view.dom.querySelector(".cm-gutters"),
    write: (gutters) => {
      gutters?.removeAttribute("aria-hidden");
      gutters?.querySelector(".cm-lineNumbers")?.setAttribute("aria-hidden", "true");
    },
  });
  return {};
});

/** Without `blame` it is blank, and keeps its room so that the code does not jump. */
export function blameGutter(sessionId: string | undefined, blame: Blame | undefined, slots: Slots) {
  const introduced = new Set<Source>();
  const commits = new Map(blame?.commits.map((commit) => [commit.id, commit]));
  const markers = (blame?.lines ?? []).map((line, index, lines) => {
    const origin = line.origin === null ? undefined : blame?.origins[line.origin];
    const commit = origin ? undefined : commits.get(line.commit ?? "");
    const firm = origin && (origin.session_id === sessionId ? styles.here : styles.elsewhere);
    const stripe = firm ?? (commit?.sessions.length ? styles.perhaps : undefined) ?? "";
    const source = sourceOf(line);
    if (sourceOf(lines[index - 1]) === source) return new Stripe(stripe);
    // A prompt is spelt out the first time only.
    const tallest = introduced.has(source) ? 1 : TALLEST_LABEL;
    introduced.add(source);
    let room = 1;
    while (room < tallest && sourceOf(lines[index + room]) === source) room++;
    let first = index;
    while (!lines[first]?.text.trim() && sourceOf(lines[first + 1]) === source) first++;
    return new Label(
      stripe,
      { origin, commit, room, line: { number: first + 1, text: lines[first]?.text ?? "" } },
      slots,
    );
  });
  const lineMarker = (view: EditorView, { from }: { from: number }) =>
    markers[view.state.doc.lineAt(from).number - 1] ?? null;
  return [gutter({ class: styles.gutter, lineMarker }), exposed];
}
