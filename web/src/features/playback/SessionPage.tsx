/** A session's page: its header, and Playback below. */
import { usePrefetchQuery, useQuery, useQueryClient } from "@tanstack/react-query";
import { MessageSquareDashed } from "lucide-react";
import { Suspense, useEffect, useRef } from "react";
import { useTranslation } from "react-i18next";
import { useParams } from "react-router";
import { PageHeader } from "../../app/PageHeader";
import { EmptyState, ErrorState, Loading } from "../../ui/States";
import { SessionHeader } from "./header/SessionHeader";
import { Playback } from "./Playback";
import { entriesQuery, type Session, sessionQuery } from "./queries";
import { TABS } from "./tabs";

/** The session's row is cheap and stays fresh by itself. Its content is fetched again only when the row shows news. */
function useFreshContent(id: string, session: Session | undefined) {
  const client = useQueryClient();
  const stamp = session && `${session.message_count} ${session.written_at}`;
  const seen = useRef(stamp);
  useEffect(() => {
    if (seen.current && seen.current !== stamp) {
      client.invalidateQueries({ queryKey: ["session", id, "content"] }, { cancelRefetch: false });
    }
    seen.current = stamp;
  }, [client, id, stamp]);
}

function SessionView({ id }: { id: string }) {
  const { t } = useTranslation("playback");
  // Asked for during the first render, which React may hold back for a while after loading this page's code.
  usePrefetchQuery(sessionQuery(id));
  usePrefetchQuery(entriesQuery(id));
  const session = useQuery(sessionQuery(id));
  const entries = useQuery(entriesQuery(id));
  useFreshContent(id, session.data);
  const path = useParams()["*"];
  const tab = TABS.find((each) => each.path === path);

  if (!session.data || !entries.data) {
    const error = session.error ?? entries.error;
    return (
      <>
        <PageHeader title={session.data?.title ?? t("session")} />
        {error ? <ErrorState error={error} onRetry={() => [session.refetch(), entries.refetch()]} /> : <Loading />}
      </>
    );
  }
  return (
    <>
      <SessionHeader id={id} session={session.data} />
      {tab ? (
        <Suspense fallback={<Loading />}>
          <tab.Component id={id} session={session.data} />
        </Suspense>
      ) : entries.data.all.length > 0 ? (
        <Playback id={id} session={session.data} entries={entries.data} />
      ) : (
        <EmptyState icon={MessageSquareDashed} title={t("empty")} />
      )}
    </>
  );
}

export default function SessionPage() {
  const { id = "" } = useParams();
  return <SessionView key={id} id={id} />;
}
