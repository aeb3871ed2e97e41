/** The row of controls under a page's header. */
import type { ReactNode } from "react";
import styles from "./Toolbar.module.css";

export function Toolbar({ children, end }: { children: ReactNode; end?: ReactNode }) {
  return (
    <div className={styles.toolbar}>
      {children}
      {end && <div className={styles.end}>{end}</div>}
    </div>
  );
}
