/** What a session is, where it came from, and what can be done with it. */
import { useQuery } from "@tanstack/react-query";
import { Archive, Cpu, FolderGit2 } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { PageHeader } from "../../../app/PageHeader";
import { projectUrl } from "../../../app/urls";
import { Badge } from "../../../ui/Badge";
import { modelsQuery, type Session } from "../queries";
import { Origins } from "./Origins";
import { SessionActions } from "./SessionActions";
import { Fact, StartFacts, Subagents } from "./SessionFacts";
import styles from "./SessionHeader.module.css";
import { SessionTabs } from "./SessionTabs";

interface SessionHeaderProps {
  id: string;
  session: Session;
  status: ReactNode;
  returnQuery: string;
}

/** The models that have tokens. Only a session without any is asked for those that its replies name. */
function Models({ id, session }: { id: string; session: Session }) {
  const counted = Object.keys(session.usage);
  const named = useQuery({ ...modelsQuery(id), enabled: counted.length === 0 }).data;
  return <Fact icon={Cpu} text={(counted.length > 0 ? counted : named)?.join(", ")} />;
}

export function SessionHeader({ id, session, status, returnQuery }: SessionHeaderProps) {
  const { t } = useTranslation("playback");
  const gone = (
    <Badge title={t("sourceGoneHint")}>
      <Archive size={11} />
      {t("sourceGone")}
    </Badge>
  );
  return (
    <>
      <PageHeader
        title={session.title}
        status={
          <>
            {status}
            {session.source_gone && gone}
          </>
        }
        crumbs={[{ label: session.project_name, to: projectUrl(session.project_id) }]}
      >
        <Subagents id={session.id} />
        <SessionActions id={id} session={session} />
      </PageHeader>
      <div className={styles.bar}>
        <SessionTabs id={id} returnQuery={returnQuery} />
        <div className={styles.facts}>
          <StartFacts session={session} />
          <Fact icon={FolderGit2} text={session.worktree} title={session.cwd} />
          <Models id={id} session={session} />
          <Origins id={id} session={session} />
        </div>
      </div>
    </>
  );
}
