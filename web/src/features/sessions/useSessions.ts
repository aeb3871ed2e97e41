/** The archive's sessions, running ones first and then the latest. */
import { useInfiniteQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { answer, api, PAGED, type Schemas } from "../../api/client";
import { apiFilters, type Filters } from "../filters/filters";

export type Session = Schemas["Session"];

/** What a list draws. It is one of the archive's sessions, or one of the team's. */
export type Listed = Pick<Session, "id" | "title" | "source" | "project_name" | "message_count" | "ended_at"> &
  Partial<Session> & { member?: string; usage_only?: boolean };

export function useSessions(filters: Filters) {
  const only = apiFilters(filters);
  const query = useInfiniteQuery({
    ...PAGED,
    queryKey: ["sessions", only],
    queryFn: ({ pageParam: cursor }) =>
      answer(api.GET("/api/sessions", { params: { query: { ...only, cursor, limit: 100, orphans: true } } })),
    refetchInterval: 15_000,
  });
  const sessions = useMemo(() => query.data?.pages.flatMap((page) => page.items) ?? [], [query.data]);
  return { query, sessions };
}

/** A running session's stored end is as old as its last sync, so its log's last write counts instead. */
export function lastActive(session: Listed) {
  return (session.running ? session.written_at : session.ended_at) ?? session.written_at ?? null;
}
