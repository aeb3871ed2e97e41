/** One value that was found, in each of its places, with the choice to leave it in. */
import { ArrowUpRight } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";
import type { Schemas } from "../../api/client";
import { sessionUrl } from "../../app/urls";
import { Badge } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import styles from "./SecurityCheck.module.css";

const FOLDED_PLACES = 3;

interface FindingCardProps {
  id: string;
  finding: Schemas["Finding"];
  kept: boolean;
  onKeep: (kept: boolean) => void;
}

function Place({ id, place, value }: { id: string; place: Schemas["Place"]; value: string }) {
  const { t } = useTranslation("export");
  return (
    <li>
      {place.key === null ? (
        <span className={styles.where}>{t("check.where.session")}</span>
      ) : (
        <Link to={sessionUrl(id, place.key)} className={styles.where}>
          <span className="truncate">{place.tool_name ?? t(`check.where.${place.kind}`)}</span>#{place.seq}
          <ArrowUpRight size={12} />
        </Link>
      )}
      <pre>
        {place.before}
        <mark>{value}</mark>
        {place.after}
      </pre>
    </li>
  );
}

export function FindingCard({ id, finding, kept, onKeep }: FindingCardProps) {
  const { t } = useTranslation("export");
  const [open, setOpen] = useState(false);
  const places = open ? finding.places : finding.places.slice(0, FOLDED_PLACES);
  return (
    <article className={styles.finding} aria-label={finding.rule} data-kept={kept}>
      <header>
        <h2 className="truncate">{finding.rule}</h2>
        <span className="muted">{t("check.places", { count: finding.count })}</span>
        <Badge tone={kept ? "warning" : "success"}>{kept ? t("check.kept") : t("check.redacted")}</Badge>
        <Button variant="ghost" onClick={() => onKeep(!kept)}>
          {kept ? t("check.redact") : t("check.keep")}
        </Button>
      </header>
      <ul>
        {places.map((place) => (
          <Place key={place.key} id={id} place={place} value={finding.value} />
        ))}
      </ul>
      {finding.places.length > FOLDED_PLACES && (
        <button type="button" className={styles.more} aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? t("playback:showLess") : t("check.more", { count: finding.places.length - FOLDED_PLACES })}
        </button>
      )}
    </article>
  );
}
