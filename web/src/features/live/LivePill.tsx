/** Says whether the session is being followed. */
import { RotateCw } from "lucide-react";
import { useTranslation } from "react-i18next";
import { Badge } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import type { Status } from "./connection";
import styles from "./Live.module.css";

const TONES = { live: "success", reconnecting: "warning", stopped: "neutral" } as const;

export function LivePill({ status, onRetry }: { status: Status; onRetry: () => void }) {
  const { t } = useTranslation("live");
  return (
    <>
      <Badge role="status" tone={TONES[status]} title={t(`hint.${status}`)}>
        {t(`status.${status}`)}
      </Badge>
      {status === "stopped" && (
        <Button variant="ghost" icon={RotateCw} className={styles.retry} onClick={onRetry}>
          {t("retry")}
        </Button>
      )}
    </>
  );
}
