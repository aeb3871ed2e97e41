/** One search hit: its session, and the matching words in their line. */
import { Fragment } from "react";
import { useTranslation } from "react-i18next";
import { Badge } from "../../ui/Badge";
import { RelativeTime } from "../../ui/RelativeTime";
import { SourceIcon } from "../../ui/SourceIcon";
import styles from "./HitSummary.module.css";
import type { Hit } from "./useSearch";

function Snippet({ hit: { snippet, highlights } }: { hit: Hit }) {
  // The server counts code points, where a string's indices count UTF-16 units.
  const points = [...snippet];
  const slice = (start?: number, end?: number) => points.slice(start, end).join("");
  return (
    <span className={styles.snippet}>
      {slice(0, highlights[0]?.[0])}
      {highlights.map(([start, end], index) => (
        <Fragment key={start}>
          <mark>{slice(start, end)}</mark>
          {slice(end, highlights[index + 1]?.[0])}
        </Fragment>
      ))}
    </span>
  );
}

export function HitSummary({ hit }: { hit: Hit }) {
  const { t } = useTranslation("search");
  return (
    <span className={styles.hit}>
      <span className={styles.origin}>
        <SourceIcon source={hit.source} size={13} />
        <span className="truncate">{hit.title}</span>
        <Badge tone={hit.kind === "user" ? "accent" : "neutral"}>{hit.tool_name ?? t(`kind-${hit.kind}`)}</Badge>
        <span className={styles.project}>{hit.project_name}</span>
        <RelativeTime instant={hit.ts} />
      </span>
      <Snippet hit={hit} />
    </span>
  );
}
