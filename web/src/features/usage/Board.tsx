/** The parts that the Usage page and a session's Overview are laid out with. */
import clsx from "clsx";
import { type ReactNode, useId } from "react";
import { Link } from "react-router";
import styles from "./Board.module.css";

export function Board({ children }: { children: ReactNode }) {
  return (
    <div className={styles.scroller}>
      <div className={styles.board}>{children}</div>
    </div>
  );
}

export function Figures({ children }: { children: ReactNode }) {
  return <dl className={styles.figures}>{children}</dl>;
}

export function Figure({ label, value, hint, to }: { label: string; value: string; hint?: ReactNode; to?: string }) {
  return (
    <div>
      <dt>{label}</dt>
      <dd className={styles.value}>{to ? <Link to={to}>{value}</Link> : value}</dd>
      <dd>{hint}</dd>
    </div>
  );
}

interface PanelProps {
  title: string;
  /** Shown at the far end of the heading. */
  aside?: ReactNode;
  half?: boolean;
  children: ReactNode;
}

export function Panel({ title, aside, half, children }: PanelProps) {
  const id = useId();
  return (
    <section aria-labelledby={id} className={clsx(styles.panel, half && styles.half)}>
      <header>
        <h2 id={id}>{title}</h2>
        <div className={styles.aside}>{aside}</div>
      </header>
      {children}
    </section>
  );
}

export function Blank({ children }: { children: ReactNode }) {
  return <p className={styles.blank}>{children}</p>;
}

interface SwitchProps<Value> {
  label: string;
  choices: [Value, string][];
  value: Value;
  onChange: (value: Value) => void;
}

export function Switch<Value>({ label, choices, value, onChange }: SwitchProps<Value>) {
  return (
    <fieldset aria-label={label} className={styles.switch}>
      {choices.map(([choice, name]) => (
        <button key={name} type="button" aria-pressed={choice === value} onClick={() => onChange(choice)}>
          {name}
        </button>
      ))}
    </fieldset>
  );
}
