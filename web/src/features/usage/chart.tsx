/** The look that all charts share. */
import i18next from "i18next";
import type { ReactNode } from "react";
import styles from "./chart.module.css";

export const FRAME = {
  responsive: true,
  className: styles.chart,
  margin: { top: 10, right: 16, bottom: 0, left: 0 },
  // A click acts on the point under the pointer, which a throttled move may not have found yet.
  throttledEvents: [],
};
export const AXIS = { axisLine: false, tickLine: false, tick: { fill: "var(--text-muted)", fontSize: 11 } };
export const GRID = { vertical: false, stroke: "var(--border)" };
export const STILL = { isAnimationActive: false };

/** An axis shows one more digit than other figures, or the line at 13,500 would be called 14K. */
export function formatTick(value: number) {
  return value.toLocaleString(i18next.language, { notation: "compact", maximumSignificantDigits: 3 });
}

export function Swatch({ colour }: { colour: string }) {
  return <span className={styles.swatch} style={{ background: colour }} />;
}

export function Legend({ children }: { children: ReactNode }) {
  return <ul className={styles.legend}>{children}</ul>;
}

/** A chart's tooltip. Each line is a name and a figure. */
export function Reading({ lines }: { lines: { key: string; name: ReactNode; figure: string }[] }) {
  return (
    <div role="status" className={styles.reading}>
      {lines.map(({ key, name, figure }) => (
        <p key={key}>
          {name} <span className={styles.figure}>{figure}</span>
        </p>
      ))}
    </div>
  );
}
