import { ChevronDown, ChevronUp } from "lucide-react";
import type { MouseEvent, ReactNode } from "react";
import { flushSync } from "react-dom";
import { useTranslation } from "react-i18next";
import styles from "./Cards.module.css";

/** The button under something that is cut short. */
export function More({ open, onToggle, children }: { open: boolean; onToggle: () => void; children: ReactNode }) {
  const { t } = useTranslation("playback");
  function onClick({ currentTarget }: MouseEvent) {
    flushSync(onToggle);
    // Folding from the foot of a long text would leave the reader far below it.
    if (open) currentTarget.scrollIntoView({ block: "nearest" });
  }
  return (
    <button type="button" className={styles.more} aria-expanded={open} onClick={onClick} data-chrome>
      {open ? <ChevronUp size={12} /> : <ChevronDown size={12} />}
      {open ? t("showLess") : children}
    </button>
  );
}
