/** What the app asks about the team. Only `useTeam` asks anything while there is none. */
import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { answer, api, PAGED, type Schemas } from "../../api/client";
import { apiFilters, type Filters } from "../filters/filters";

export type Teammates = Schemas["Teammates"];

/** More hashes would make the URL too long. */
const MOST_COMMITS = 1000;

export function useTeam() {
  return useQuery({ queryKey: ["team"], queryFn: () => answer(api.GET("/api/team")), staleTime: 60_000 });
}

export function useHasTeam() {
  return useTeam().data?.configured ?? false;
}

export function useTeamNames() {
  return useQuery({ queryKey: ["team", "names"], queryFn: () => answer(api.GET("/api/team/names")) }).data;
}

/** The team knows a project by its key, where the archive has a number. */
function teamFilters(filters: Filters) {
  const { source, since, until } = apiFilters(filters);
  const { member, project, model } = filters;
  return {
    source,
    since,
    until,
    member: member || undefined,
    project: project || undefined,
    model: model || undefined,
  };
}

export function useTeamSessions(filters: Filters) {
  const only = teamFilters(filters);
  return useInfiniteQuery({
    ...PAGED,
    queryKey: ["team", "sessions", only],
    queryFn: ({ pageParam: cursor }) =>
      answer(api.GET("/api/team/sessions", { params: { query: { ...only, cursor, limit: 100 } } })),
  });
}

export function useTeamSearch(q: string, filters: Filters) {
  const only = {
    ...teamFilters(filters),
    kind: filters.kind ? [filters.kind as Schemas["TeamHit"]["kind"]] : undefined,
  };
  return useInfiniteQuery({
    ...PAGED,
    queryKey: ["team", "search", q, only],
    queryFn: ({ pageParam: cursor, signal }) =>
      answer(api.GET("/api/team/search", { params: { query: { q, ...only, cursor } }, signal })),
    placeholderData: keepPreviousData,
  });
}

export function useTeamUsage(filters: Filters) {
  const query = { ...teamFilters(filters), tz: Intl.DateTimeFormat().resolvedOptions().timeZone };
  return useQuery({
    queryKey: ["team", "usage", query],
    queryFn: () => answer(api.GET("/api/team/usage", { params: { query } })),
    placeholderData: keepPreviousData,
  });
}

export function useTeamSession(id: string) {
  return useQuery({
    queryKey: ["session", id],
    queryFn: () => answer(api.GET("/api/team/sessions/{id}", { params: { path: { id } } })),
  });
}

/** Teammates' sessions behind commits. It is a request of its own, so that no local answer waits for the team. */
export function useTeammates(commits: string[]) {
  const hash = commits.slice(0, MOST_COMMITS);
  return useQuery({
    queryKey: ["team", "commits", hash],
    queryFn: () => answer(api.GET("/api/team/commits", { params: { query: { hash } } })),
    enabled: useHasTeam() && hash.length > 0,
    staleTime: 60_000,
  }).data;
}
