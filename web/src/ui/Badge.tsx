/** A small label for a state. */
import clsx from "clsx";
import type { ComponentProps } from "react";
import styles from "./Badge.module.css";

export type Tone = "neutral" | "accent" | "success" | "warning" | "danger";

export function Badge({ tone = "neutral", dot, ...props }: ComponentProps<"span"> & { tone?: Tone; dot?: boolean }) {
  return <span {...props} className={clsx(styles.badge, styles[tone], dot && styles.dot, props.className)} />;
}
