/** Compares two texts line by line, as Git does, and then within the lines that changed. */
import { Change, type DiffConfig, diff } from "@codemirror/merge";

/** Past these, the rest of a diff is drawn coarsely, so that a rewritten file can't freeze the page. */
const LIMITS = { scanLimit: 20_000, timeout: 150 };
/** In a longer block, marking what differs within lines is only noise. */
const MOST_LINES_REFINED = 8;
/** Each distinct line is compared as one character, and the surrogates begin here. */
const CHARACTERS = 0xd800;

function byLines(before: string, after: string): readonly Change[] {
  const codes = new Map<string, number>();
  function encode(text: string) {
    const starts = [0];
    let coded = "";
    for (const line of text.match(/[^\n]*\n|[^\n]+/g) ?? []) {
      if (!codes.has(line)) codes.set(line, codes.size);
      coded += String.fromCharCode(codes.get(line) as number);
      starts.push((starts.at(-1) as number) + line.length);
    }
    return { coded, at: (line: number) => starts[line] as number };
  }
  const [a, b] = [encode(before), encode(after)];
  if (codes.size > CHARACTERS) return diff(before, after, LIMITS);
  return diff(a.coded, b.coded, LIMITS).flatMap((lines) => {
    const [fromA, toA, fromB, toB] = [a.at(lines.fromA), a.at(lines.toA), b.at(lines.fromB), b.at(lines.toB)];
    const size = lines.toA - lines.fromA;
    if (size !== lines.toB - lines.fromB || size > MOST_LINES_REFINED) return new Change(fromA, toA, fromB, toB);
    return diff(before.slice(fromA, toA), after.slice(fromB, toB), LIMITS).map(
      (part) => new Change(fromA + part.fromA, fromA + part.toA, fromB + part.fromB, fromB + part.toB),
    );
  });
}

export const diffConfig: DiffConfig = { override: byLines };
