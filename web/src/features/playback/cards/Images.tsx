import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Dialog } from "../../../ui/Dialog";
import styles from "./Cards.module.css";

/** Thumbnails of a fixed height, so that nothing moves as they load. */
export function Images({ hashes }: { hashes: string[] }) {
  const { t } = useTranslation("playback");
  const [enlarged, enlarge] = useState<string>();
  if (hashes.length === 0) return null;
  return (
    <div className={styles.images}>
      {[...new Set(hashes)].map((hash) => (
        <button key={hash} type="button" onClick={() => enlarge(hash)}>
          <img src={`/api/images/${hash}`} alt={t("image")} />
        </button>
      ))}
      {enlarged && (
        <Dialog title={t("image")} className={styles.enlarged} onClose={() => enlarge(undefined)}>
          <img src={`/api/images/${enlarged}`} alt={t("image")} />
        </Dialog>
      )}
    </div>
  );
}
