/** The tools that were found, and the one click that imports all that is new. */
import { Import, RefreshCw } from "lucide-react";
import { useTranslation } from "react-i18next";
import { useCurrentSources } from "../../api/sources";
import { Button, LinkButton } from "../../ui/Button";
import { ErrorState, Loading } from "../../ui/States";
import { ChooseFolder } from "./ChooseFolder";
import { ImportButton } from "./ImportButton";
import { useImportProgress } from "./importing";
import styles from "./Step.module.css";
import { useNewSessions, useSourcesWithLogs } from "./scan";
import { Tiles } from "./Tiles";

export function Findings({ title, onStart }: { title: string; onStart?: () => void }) {
  const { t } = useTranslation("wizard");
  const sources = useCurrentSources();
  const withLogs = useSourcesWithLogs().data;
  const scan = useNewSessions(0);
  const importing = useImportProgress() !== undefined;
  if (sources.isError) return <ErrorState error={sources.error} onRetry={sources.refetch} />;
  if (scan.isError) return <ErrorState error={scan.error} onRetry={scan.refetch} />;
  if (sources.isPending) return <Loading />;

  const found = scan.data?.found;
  const present = found ? Object.keys(found) : withLogs;
  const sessions = Object.values(found ?? {}).reduce((sum, counts) => sum + counts.sessions, 0);
  const count = Object.values(found ?? {}).reduce((sum, counts) => sum + counts.new, 0);
  // Counting many logs takes seconds, and neither a first import nor the next step has to wait for that.
  const isCounting = !found && Boolean(present?.length);
  const isFirstImport = isCounting && !sources.data.some((source) => source.in_archive);
  return (
    <>
      <h2>{title}</h2>
      <p className={styles.lead}>{t("why")}</p>
      {present && <Tiles sources={sources.data} present={present} found={found} />}
      {!found && !present?.length && <p role="status">{t("scanning")}</p>}
      <div className={styles.actions}>
        {(count > 0 || isFirstImport) && (
          <ImportButton icon={Import} busy={importing} request={() => ({ newOnly: true })} onStart={onStart}>
            {count === sessions ? t("importEverything") : t("importNew", { count })}
          </ImportButton>
        )}
        {(sessions > 0 || isCounting) && <LinkButton to="/import/sessions">{t("chooseSessions")}</LinkButton>}
        <ChooseFolder />
        <Button variant="ghost" icon={RefreshCw} busy={scan.isFetching} onClick={() => scan.refetch()}>
          {t("rescan")}
        </Button>
      </div>
    </>
  );
}
