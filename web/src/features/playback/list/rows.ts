/** Decides which rows the list has, given the filters and the groups that the reader opened. */
import { type Entry, type EntryType, lastAtMost } from "../entries";

export const FILTERS = ["prompts", "replies", "thinking", "edits", "commands", "calls", "notices", "errors"] as const;
export type Filter = (typeof FILTERS)[number];

const FILTER_OF: Partial<Record<EntryType, Filter>> = {
  user: "prompts",
  assistant: "replies",
  thinking: "thinking",
  edit: "edits",
  shell: "commands",
  notice: "notices",
  compaction: "notices",
};

const SAID = new Set<EntryType>(["user", "assistant", "thinking", "notice", "compaction"]);

/** Fewer calls than this in a row are as quick to read as their summary. */
const SHORTEST_RUN = 3;

interface EntryRow {
  kind: "entry";
  key: string;
  entry: Entry;
  /** It is shown under an open group. */
  nested: boolean;
}

export interface GroupRow {
  kind: "calls" | "inherited";
  key: string;
  entries: Entry[];
  open: boolean;
}

export type Row = EntryRow | GroupRow;

export interface View {
  /** With none, everything is shown. */
  filters: ReadonlySet<Filter>;
  /** Whether runs of calls are folded into summaries. */
  grouped: boolean;
  /** The keys of the groups that are open. */
  opened: ReadonlySet<string>;
}

export function isCall(entry: Entry): boolean {
  return !SAID.has(entry.type);
}

export function passes(entry: Entry, filters: ReadonlySet<Filter>): boolean {
  return (
    filters.size === 0 ||
    filters.has(FILTER_OF[entry.type] ?? "calls") ||
    (entry.edited && filters.has("edits")) ||
    (entry.failed && filters.has("errors"))
  );
}

/**
 * Whether an entry goes on with the run that `first` began. A subagent is a way into another session, so it never
 * folds. Nor does what came while the reader watched, which would fold away under their eyes.
 */
function joins(first: Entry, entry: Entry): boolean {
  if (first.inherited || entry.inherited) return first.inherited === entry.inherited;
  if (entry.watched) return false;
  return first.undone === entry.undone && entry.type !== "agent" && (isCall(entry) || entry.type === "thinking");
}

export function buildRows(entries: readonly Entry[], view: View): Row[] {
  const rows: Row[] = [];
  // Filtered calls are not grouped: the reader asked for them, and hidden replies would join separate runs.
  const grouped = view.grouped && view.filters.size === 0;
  let run: Entry[] = [];
  let calls = 0;

  function endRun() {
    const first = run[0];
    if (!first) return;
    const folds = first.inherited || (grouped && calls >= SHORTEST_RUN);
    const key = folds ? `group\n${first.key}` : "";
    const open = !folds || view.opened.has(key);
    if (folds) rows.push({ kind: first.inherited ? "inherited" : "calls", key, entries: run, open });
    if (open) for (const entry of run) rows.push({ kind: "entry", key: entry.key, entry, nested: folds });
    calls = 0;
    run = [];
  }

  for (const entry of entries) {
    if (!passes(entry, view.filters)) continue;
    if (run[0] && !joins(run[0], entry)) endRun();
    run.push(entry);
    if (isCall(entry)) calls++;
    if (!joins(entry, entry)) endRun();
  }
  endRun();
  return rows;
}

export function firstEntry(row: Row): Entry {
  return row.kind === "entry" ? row.entry : (row.entries[0] as Entry);
}

/** The row that holds an entry, or else the nearest one before it. */
export function rowIndexOf(rows: readonly Row[], entryIndex: number): number {
  return Math.max(
    0,
    lastAtMost(rows, entryIndex, (row) => firstEntry(row).index),
  );
}

/** The row that stands for an entry: its own, or its group's. None if a filter hides it. */
export function rowOf(rows: readonly Row[], entry: Entry, preferGroup = false): Row | undefined {
  const index = rowIndexOf(rows, entry.index);
  const candidates = preferGroup ? [rows[index - 1], rows[index]] : [rows[index]];
  return candidates.find((row) => (row?.kind === "entry" ? row.entry === entry : row?.entries.includes(entry)));
}
