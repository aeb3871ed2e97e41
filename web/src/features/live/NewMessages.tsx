/** The button that floats over the end of the list while there are messages that the reader has not reached. */
import { useTranslation } from "react-i18next";
import { Button } from "../../ui/Button";
import styles from "./Live.module.css";

export function NewMessages({ count, onClick }: { count: number; onClick: () => void }) {
  const { t } = useTranslation("live");
  return (
    <div className={styles.dock} aria-live="polite">
      {count > 0 && (
        <Button variant="primary" className={styles.news} onClick={onClick}>
          {t("new", { count })}
        </Button>
      )}
    </div>
  );
}
