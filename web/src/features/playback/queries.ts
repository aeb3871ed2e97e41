/** What Playback asks the server. Every key starts with `["session", id]`, so that one invalidation refreshes all. */
import { queryOptions } from "@tanstack/react-query";
import { answer, api, type Schemas } from "../../api/client";
import { isTeamSession } from "../../app/urls";
import { entriesOf } from "./entries";

/** The texts and images of a `streamed` card may be in the log alone. */
export type Card = Schemas["Card"] & { streamed?: boolean };
export type Passage = Schemas["Passage"];
export type Match = Schemas["Match"];
export type Part = Match["part"];
export type Session = Schemas["Session"];

export const EVENTS_PER_PAGE = 100;
export const PROMPTS_PER_PAGE = 100;
export const PASSAGE_LENGTH = 32_000;

/** Large answers change only with a sync. They are not compared with the last, and are dropped soon after use. */
const BULKY = { staleTime: Number.POSITIVE_INFINITY, gcTime: 60_000, structuralSharing: false };

/** The keys under `["session", id, "content"]` that Playback uses. Fetching them causes no sync. */
export const PLAYBACK_CONTENT = ["outline", "cards", "prompts", "find", "passage", "commits", "models"];

/** A team session has the same routes for its cards, under another path. */
export function sessionRoute(id: string) {
  return isTeamSession(id) ? "/api/team/sessions/{id}" : "/api/sessions/{id}";
}

/** `public/preload.js` asks ahead for the URLs of this query and of `entriesQuery`. */
export const sessionQuery = (id: string) =>
  queryOptions({
    queryKey: ["session", id],
    queryFn: () => answer(api.GET("/api/sessions/{id}", { params: { path: { id } } })),
  });

export const actionsQuery = (id: string) =>
  queryOptions({
    queryKey: ["session", id, "actions"],
    queryFn: () => answer(api.GET("/api/sessions/{id}/actions", { params: { path: { id } } })),
  });

export const subagentsQuery = (id: string) =>
  queryOptions({
    queryKey: ["session", id, "subagents"],
    queryFn: async (): Promise<{ id: string; title: string }[]> => {
      const params = { query: { parent: id, limit: 200 } };
      const page = isTeamSession(id)
        ? await answer(api.GET("/api/team/sessions", { params }))
        : await answer(api.GET("/api/sessions", { params }));
      return page.items;
    },
  });

export const modelsQuery = (id: string) =>
  queryOptions({
    queryKey: ["session", id, "content", "models"],
    queryFn: async () => (await answer(api.GET("/api/sessions/{id}/models", { params: { path: { id } } }))).items,
  });

export const originsQuery = (id: string) =>
  queryOptions({
    queryKey: ["session", id, "origins"],
    queryFn: () => answer(api.GET(`${sessionRoute(id)}/origins`, { params: { path: { id } } })),
  });

export const entriesQuery = (id: string) =>
  queryOptions({
    ...BULKY,
    queryKey: ["session", id, "content", "outline"],
    queryFn: async () => entriesOf(await answer(api.GET(`${sessionRoute(id)}/outline`, { params: { path: { id } } }))),
  });

/** The page of cards that holds the event at `seq`. */
export function cardsQuery(id: string, seq: number) {
  const query = { from: seq - (seq % EVENTS_PER_PAGE), limit: EVENTS_PER_PAGE };
  return queryOptions({
    ...BULKY,
    queryKey: ["session", id, "content", "cards", query],
    queryFn: async ({ signal }) => {
      const page = await answer(api.GET(`${sessionRoute(id)}/cards`, { params: { path: { id }, query }, signal }));
      return new Map<string, Card>(page.items.map((card) => [card.key, card]));
    },
  });
}

export const promptsQuery = (id: string, from: number, limit: number) =>
  queryOptions({
    ...BULKY,
    queryKey: ["session", id, "content", "prompts", from, limit],
    queryFn: async ({ signal }) => {
      const params = { path: { id }, query: { from, limit } };
      const page = await answer(api.GET(`${sessionRoute(id)}/prompts`, { params, signal }));
      return new Map(page.items.map((prompt) => [prompt.key, prompt]));
    },
  });

export const matchesQuery = (id: string, q: string) =>
  queryOptions({
    ...BULKY,
    queryKey: ["session", id, "content", "find", q],
    queryFn: async ({ signal }) =>
      (await answer(api.GET(`${sessionRoute(id)}/find`, { params: { path: { id }, query: { q } }, signal }))).items,
  });

export const liveMatchesQuery = (id: string, q: string) =>
  queryOptions({
    queryKey: ["session", id, "live", "find", q],
    queryFn: async ({ signal }) => {
      const params = { path: { id }, query: { q } };
      return (await answer(api.GET("/api/sessions/{id}/live/find", { params, signal }))).items;
    },
  });

export const imageUrl = (id: string, card: Card, hash: string) =>
  card.streamed ? `/api/sessions/${encodeURIComponent(id)}/live/images/${hash}` : `/api/images/${hash}`;

function fetchPassage(id: string, card: Card, part: Part, range?: { start: number; limit: number }) {
  const key = part === "output" && card.result_key ? card.result_key : card.key;
  const route = card.streamed ? "/api/sessions/{id}/live/passage" : (`${sessionRoute(id)}/passage` as const);
  return answer(api.GET(route, { params: { path: { id }, query: { key, part, ...range } } }));
}

export const passageQuery = (id: string, card: Card, part: Part, start: number) =>
  queryOptions({
    ...BULKY,
    queryKey: ["session", id, "content", "passage", card.key, part, card[part]?.length, start],
    queryFn: () => fetchPassage(id, card, part, { start, limit: PASSAGE_LENGTH }),
  });

export async function wholeText(id: string, card: Card, part: Part) {
  const passage = card[part];
  if (!passage || passage.end === passage.length) return passage?.text ?? "";
  return (await fetchPassage(id, card, part)).text;
}
