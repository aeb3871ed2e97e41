/** The archive's sessions, running ones first and then the latest. */
import { useInfiniteQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { answer, api, PAGED, type Schemas } from "../../api/client";
import { apiFilters, type Filters } from "../filters/filters";

export type Session = Schemas["Session"];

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

export function lastActive(session: Session) {
  return session.ended_at ?? session.written_at;
}
