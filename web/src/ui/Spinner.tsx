/** The sign that something is under way. */
import { LoaderCircle } from "lucide-react";
import styles from "./States.module.css";

export function Spinner({ size = 14 }: { size?: number }) {
  return <LoaderCircle size={size} className={styles.spinner} />;
}
