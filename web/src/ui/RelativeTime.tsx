/** A time that stays current, with the exact one on hover. */
import { useSyncExternalStore } from "react";
import { useTranslation } from "react-i18next";
import { formatDateTime, formatRelative } from "./format";

const MINUTE = 60_000;

function everyMinute(notify: () => void) {
  const timer = setInterval(notify, MINUTE);
  return () => clearInterval(timer);
}

export function RelativeTime({ instant, className }: { instant: string | null | undefined; className?: string }) {
  useTranslation();
  useSyncExternalStore(everyMinute, () => Math.floor(Date.now() / MINUTE));
  if (!instant) return <span className={className} />;
  return (
    <time dateTime={instant} title={formatDateTime(instant)} className={className}>
      {formatRelative(instant)}
    </time>
  );
}
