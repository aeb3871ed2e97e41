/** How a share is written and drawn. */
import i18next from "i18next";
import styles from "./Authorship.module.css";

/** It rounds down, so that a lower bound stays one. */
export function formatShare(part: number) {
  const rounded = Math.floor(part * 1000 + 1e-6) / 1000;
  return rounded.toLocaleString(i18next.language, { style: "percent", minimumFractionDigits: 1 });
}

interface Segment {
  key: string;
  colour: string;
  /** From 0 to 1. */
  part: number;
  title?: string;
}

/** What the segments leave stays grey. The figures always stand beside it, so screen readers skip it. */
export function Bar({ segments, tall }: { segments: Segment[]; tall?: boolean }) {
  return (
    <span aria-hidden className={styles.bar} data-tall={tall || undefined}>
      {segments
        .filter(({ part }) => part > 0)
        .map(({ key, colour, part, title }) => (
          <span key={key} title={title} style={{ width: `${100 * part}%`, background: colour }} />
        ))}
    </span>
  );
}
