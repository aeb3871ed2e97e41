/** The fields of a form. */
import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import styles from "./Input.module.css";

export function Input({ icon: Icon, className, ...props }: ComponentProps<"input"> & { icon?: LucideIcon }) {
  return (
    <span className={clsx(styles.field, className)}>
      {Icon && <Icon size={14} />}
      <input autoComplete="off" spellCheck={false} {...props} />
    </span>
  );
}

export function Select(props: ComponentProps<"select">) {
  return (
    <span className={styles.field}>
      <select {...props} />
    </span>
  );
}
