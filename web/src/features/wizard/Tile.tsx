/** One tool, with what a scan found of it. */
import { useTranslation } from "react-i18next";
import { Link } from "react-router";
import type { Source } from "../../api/sources";
import { Badge } from "../../ui/Badge";
import { SourceIcon } from "../../ui/SourceIcon";
import { type FoundProject, isNew, scopeUrl } from "./scan";
import styles from "./Tile.module.css";

export function Tile({ source, found }: { source: Source; found: FoundProject[] | undefined }) {
  const { t } = useTranslation("wizard");
  const sessions = found?.flatMap((project) => project.sessions) ?? [];
  const fresh = sessions.filter(isNew).length;
  const counts = `${t("sessions", { count: sessions.length })} · ${t("projects", { count: found?.length ?? 0 })}`;
  return (
    <Link to={scopeUrl({ source: source.key })} className={styles.tile} data-empty={sessions.length === 0}>
      <span className={styles.top}>
        <span className={styles.icon}>
          <SourceIcon source={source.key} size={16} />
        </span>
        <strong className="truncate">{source.label}</strong>
      </span>
      <span className={styles.counts}>
        {sessions.length > 0 ? counts : found ? t("nothingFound") : t("scanning")}
        {fresh > 0 && <Badge tone="accent">{t("newCount", { count: fresh })}</Badge>}
      </span>
      <code className="truncate" title={source.hint}>
        {source.hint}
      </code>
    </Link>
  );
}
