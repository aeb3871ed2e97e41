/** A team session in Playback. It has none of the tabs and actions that need a log or a repository. */
import { useQuery } from "@tanstack/react-query";
import { Copy, Cpu, EyeOff, Lock, MessageSquareDashed } from "lucide-react";
import { useTranslation } from "react-i18next";
import { useParams } from "react-router";
import type { Schemas } from "../../api/client";
import { PageHeader } from "../../app/PageHeader";
import { EmptyState, ErrorState, Loading } from "../../ui/States";
import { withoutBlanks } from "../filters/filters";
import { Origins } from "../playback/header/Origins";
import { Fact, StartFacts, Subagents } from "../playback/header/SessionFacts";
import styles from "../playback/header/SessionHeader.module.css";
import { Playback } from "../playback/Playback";
import { entriesQuery } from "../playback/queries";
import { MemberBadge } from "./MemberBadge";
import { useTeamSession } from "./queries";

function Header({ session }: { session: Schemas["TeamSession"] }) {
  const { t } = useTranslation("team");
  const crumbs = [
    { label: t("title"), to: "/team" },
    { label: session.project_name, to: `/team?${withoutBlanks({ project: session.project })}` },
  ];
  return (
    <>
      <PageHeader
        title={session.title || t("usageOnly")}
        crumbs={crumbs}
        status={<MemberBadge member={session.member} />}
      >
        <Subagents id={session.id} />
      </PageHeader>
      <div className={styles.bar}>
        <span className={styles.readOnly}>
          <Lock size={14} />
          {t("readOnly")}
        </span>
        <div className={styles.facts}>
          <StartFacts session={session} />
          <Fact icon={Cpu} text={session.models.join(", ")} />
          {session.also_pushed_by.length > 0 && (
            <Fact icon={Copy} text={t("alsoPushedBy", { members: session.also_pushed_by.join(", ") })} />
          )}
          <Origins id={session.id} session={{ parent_id: session.parent_id, forked_from: null }} />
        </div>
      </div>
    </>
  );
}

function SessionView({ id }: { id: string }) {
  const { t } = useTranslation("team");
  const session = useTeamSession(id);
  const entries = useQuery(entriesQuery(id));
  if (!session.data || !entries.data) {
    const error = session.error ?? entries.error;
    return (
      <>
        <PageHeader title={t("playback:session")} />
        {error ? <ErrorState error={error} onRetry={() => [session.refetch(), entries.refetch()]} /> : <Loading />}
      </>
    );
  }
  return (
    <>
      <Header session={session.data} />
      {session.data.usage_only ? (
        <EmptyState icon={EyeOff} title={t("usageOnly")} description={t("usageOnlyHint")} />
      ) : entries.data.all.length > 0 ? (
        <Playback id={id} session={session.data} entries={entries.data} onLeave={() => {}} />
      ) : (
        <EmptyState icon={MessageSquareDashed} title={t("playback:empty")} />
      )}
    </>
  );
}

export default function TeamSessionPage() {
  const { id = "" } = useParams();
  return <SessionView key={id} id={id} />;
}
