import { use, useState } from "react";
import { useTranslation } from "react-i18next";
import { Dialog } from "../../../ui/Dialog";
import { SessionContext } from "../context";
import { type Card, imageUrl } from "../queries";
import styles from "./Cards.module.css";

/** Thumbnails of a fixed height, so that nothing moves as they load. */
export function Images({ card }: { card: Card }) {
  const { t } = useTranslation("playback");
  const { id } = use(SessionContext);
  const [enlarged, enlarge] = useState<string>();
  if (card.images.length === 0) return null;
  return (
    <div className={styles.images}>
      {[...new Set(card.images)].map((hash) => (
        <button key={hash} type="button" onClick={() => enlarge(hash)}>
          <img src={imageUrl(id, card, hash)} alt={t("image")} />
        </button>
      ))}
      {enlarged && (
        <Dialog title={t("image")} className={styles.enlarged} onClose={() => enlarge(undefined)}>
          <img src={imageUrl(id, card, enlarged)} alt={t("image")} />
        </Dialog>
      )}
    </div>
  );
}
