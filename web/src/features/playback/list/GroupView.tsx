/** The one line that stands for a run of calls, or for the history that a fork inherited. */
import { ChevronRight, GitFork } from "lucide-react";
import { memo } from "react";
import { useTranslation } from "react-i18next";
import { Badge } from "../../../ui/Badge";
import { type Entry, lastAtMost } from "../entries";
import styles from "./Rows.module.css";
import { firstEntry, type GroupRow, isCall } from "./rows";

interface GroupViewProps {
  row: GroupRow;
  matches: Entry[];
  onToggle: (key: string) => void;
}

export const GroupView = memo(function GroupView({ row, matches, onToggle }: GroupViewProps) {
  const { t } = useTranslation("playback");
  const counts = new Map<string, number>();
  for (const { type } of row.entries.filter(isCall)) counts.set(type, (counts.get(type) ?? 0) + 1);
  const failed = row.entries.filter((entry) => entry.failed).length;
  const first = firstEntry(row);
  const matchesUpTo = (index: number) => lastAtMost(matches, index, (match) => match.index);
  const found = matchesUpTo(first.index + row.entries.length - 1) - matchesUpTo(first.index - 1);

  return (
    <button type="button" className={styles.group} aria-expanded={row.open} onClick={() => onToggle(row.key)}>
      <ChevronRight size={14} />
      {row.kind === "inherited" && <GitFork size={14} />}
      <span className="truncate">
        {row.kind === "inherited"
          ? t("inherited", { count: row.entries.length })
          : [...counts].map(([type, count]) => t(`calls.${type}`, { count })).join(" · ")}
      </span>
      {row.kind === "calls" && failed > 0 && <Badge tone="danger">{t("failedCalls", { count: failed })}</Badge>}
      {row.kind === "calls" && first.undone && <Badge tone="warning">{t("undone")}</Badge>}
      {found > 0 && <mark>{t("find.inside", { count: found })}</mark>}
    </button>
  );
});
