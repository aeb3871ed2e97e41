/** What was done in a period, by project and day, in the browser's time zone. */
import { useQuery } from "@tanstack/react-query";
import { CalendarDays, Copy, TriangleAlert } from "lucide-react";
import { useTranslation } from "react-i18next";
import { answer, api, type Schemas } from "../../api/client";
import { PageHeader } from "../../app/PageHeader";
import { Banner } from "../../ui/Banner";
import { Button } from "../../ui/Button";
import { formatNumber, formatSpan } from "../../ui/format";
import { EmptyState, ErrorState, Loading } from "../../ui/States";
import { Toolbar } from "../../ui/Toolbar";
import { FilterBar } from "../filters/FilterBar";
import { ANY_TIME, apiFilters, type FilterProps, useUrlFilters } from "../filters/filters";
import { periodOf, today } from "../filters/period";
import { copy } from "../playback/clipboard";
import { lastActive, useSessions } from "../sessions/useSessions";
import { Board, Figure, Figures } from "../usage/Board";
import { formatDay, formatSpend } from "../usage/spend";
import { ProjectDays } from "./ProjectDays";

type Digest = Schemas["Digest"];

function Totals({ totals }: { totals: Digest["totals"] }) {
  const { t } = useTranslation("activity");
  const { working_seconds: working = null } = totals;
  return (
    <Figures>
      <Figure
        label={t("sessions")}
        value={formatNumber(totals.sessions)}
        hint={t("prompts", { count: totals.prompts })}
      />
      <Figure
        label={t("commits")}
        value={formatNumber(totals.commits)}
        hint={`${t("pullRequests", { count: totals.pull_requests })} · ${t("files", { count: totals.files })}`}
      />
      <Figure label={t("working")} value={working === null ? t("usage:status-not_recorded") : formatSpan(working)} />
      <Figure label={t("cost")} value={formatSpend(totals.spend)} hint={t("listPrices")} />
    </Figures>
  );
}

/** Offers the seven days that end with the latest session, so that an older history is one click away. */
function Nothing({ filters, onChange }: FilterProps) {
  const { t } = useTranslation("activity");
  const [latest] = useSessions({ ...filters, ...ANY_TIME }).sessions;
  const instant = latest && lastActive(latest);
  function showWeekTo(end: Date) {
    onChange({ ...ANY_TIME, since: periodOf({ days: "7" }, end).since, until: today(end) });
  }
  return (
    <EmptyState icon={CalendarDays} title={t("empty")} description={t("emptyHint")}>
      {instant && <Button onClick={() => showWeekTo(new Date(instant))}>{t("latestWeek")}</Button>}
    </EmptyState>
  );
}

function Content({ digest, ...filtering }: FilterProps & { digest: Digest }) {
  const { t } = useTranslation("activity");
  if (digest.projects.length === 0) return <Nothing {...filtering} />;
  return (
    <>
      {digest.git_errors.map((error) => (
        <Banner key={error} tone="warning" icon={TriangleAlert} text={t("gitError", { error })} />
      ))}
      <Board>
        <Totals totals={digest.totals} />
        {digest.projects.map((project) => (
          <ProjectDays key={project.id} project={project} />
        ))}
      </Board>
    </>
  );
}

export default function ActivityPage() {
  const { t } = useTranslation("activity");
  const filtering = useUrlFilters();
  const query = { ...apiFilters(filtering.filters), tz: Intl.DateTimeFormat().resolvedOptions().timeZone };
  const { data, error, refetch } = useQuery({
    queryKey: ["digest", query],
    queryFn: () => answer(api.GET("/api/digest", { params: { query } })),
  });
  const days = data && [...new Set([data.first_day, data.last_day])].map((day) => formatDay(day)).join(" – ");
  return (
    <>
      <PageHeader title={t("title")}>
        <Button icon={Copy} disabled={!data?.projects.length} onClick={() => data && copy(data.markdown)}>
          {t("copy")}
        </Button>
      </PageHeader>
      <Toolbar end={<span className="muted">{days}</span>}>
        <FilterBar {...filtering} usualDays={7} />
      </Toolbar>
      {error ? (
        <ErrorState error={error} onRetry={refetch} />
      ) : data ? (
        <Content digest={data} {...filtering} />
      ) : (
        <Loading />
      )}
    </>
  );
}
