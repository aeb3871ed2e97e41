/** What the code views ask the server. The keys lie under the session's content, which a sync refreshes. */
import { queryOptions } from "@tanstack/react-query";
import { answer, api, type Schemas } from "../../api/client";

export type FileState = Schemas["FileState"];
export type ChangedFile = Schemas["ChangedFile"];
export type Step = Schemas["Step"];
export type Diff = Awaited<ReturnType<typeof fetchDiffs>>[number];
export type Origin = Schemas["Origin"];
export type Blame = Schemas["Blame"];

/** The `seq` of the moment before a session's first message. */
export const START = -1;

/** A file at a moment. */
export interface FileAt {
  path: string;
  seq: number;
}

/** Another session or a commit may add evidence, so an answer is not kept for long. */
const BRIEFLY = { staleTime: 30_000, gcTime: 60_000 };
const key = (id: string, ...rest: unknown[]) => ["session", id, "content", "code", ...rest];

const fileQuery = (id: string, query: FileAt) =>
  queryOptions({
    ...BRIEFLY,
    queryKey: key(id, "file", query),
    queryFn: () => answer(api.GET("/api/sessions/{id}/file", { params: { path: { id }, query } })),
  });

/** A file and the earlier state that it is compared with. They arrive together, so that no half-loaded diff is drawn. */
export const comparisonQuery = (
  id: string,
  fileAt: FileAt,
  earlier: (file: FileState) => FileAt | undefined,
  as: string,
) =>
  queryOptions({
    ...BRIEFLY,
    queryKey: key(id, "comparison", fileAt, as),
    queryFn: async ({ client }) => {
      const file = await client.fetchQuery(fileQuery(id, fileAt));
      const from = earlier(file);
      return { fileAt, file, base: from && (await client.fetchQuery(fileQuery(id, from))) };
    },
  });

/** While a comparison loads, the last one may stand in for it, but only if that is of the same file. */
export function sameFile(path: string) {
  return <Shown extends { fileAt: FileAt }>(last: Shown | undefined) => (last?.fileAt.path === path ? last : undefined);
}

export const treeQuery = (id: string, seq: number, only: "changed" | "all") =>
  queryOptions({
    ...BRIEFLY,
    queryKey: key(id, "tree", seq, only),
    queryFn: async ({ signal }) => {
      const params = { path: { id }, query: { seq, changed_only: only === "changed" } };
      return { seq, ...(await answer(api.GET("/api/sessions/{id}/tree", { params, signal }))) };
    },
  });

export const stepsQuery = (id: string) =>
  queryOptions({
    ...BRIEFLY,
    queryKey: key(id, "steps"),
    queryFn: async () => (await answer(api.GET("/api/sessions/{id}/steps", { params: { path: { id } } }))).items,
  });

/** The timeline is part of Playback, so its commits cause no sync. Merely watching a session must store nothing. */
export const commitsQuery = (id: string) =>
  queryOptions({
    ...BRIEFLY,
    queryKey: ["session", id, "content", "commits"],
    queryFn: async () => {
      const params = { path: { id }, query: { sync: false } };
      return (await answer(api.GET("/api/sessions/{id}/commits", { params }))).items;
    },
  });

async function fetchDiffs(id: string, own: boolean) {
  return (await answer(api.GET("/api/sessions/{id}/diff", { params: { path: { id }, query: { own } } }))).items;
}

/** With `own`, what others changed during the session is left out. */
export const diffQuery = (id: string, own: boolean) =>
  queryOptions({
    ...BRIEFLY,
    queryKey: key(id, "diff", own),
    queryFn: () => fetchDiffs(id, own),
  });

export function fetchPatch(id: string, own: boolean) {
  return answer(api.GET("/api/sessions/{id}/text-patch", { params: { path: { id }, query: { own } } }));
}

/** A file between two moments of a session. */
export interface Span {
  id: string;
  path: string;
  from: number;
  to: number;
}

export const loggedDiffsQuery = ({ id, ...query }: Span) =>
  queryOptions({
    ...BRIEFLY,
    queryKey: key(id, "logged-diffs", query),
    queryFn: async () =>
      (await answer(api.GET("/api/sessions/{id}/logged-diffs", { params: { path: { id }, query } }))).items,
  });

/** One answer serves all the messages at which the file is the same. */
export const blameQuery = (id: string, query: FileAt, file: FileState | undefined) =>
  queryOptions({
    ...BRIEFLY,
    queryKey: key(id, "blame", query.path, file?.changed_at, file?.content),
    queryFn: ({ signal }) => answer(api.GET("/api/sessions/{id}/blame", { params: { path: { id }, query }, signal })),
  });

export const historyQuery = (id: string, path: string) =>
  queryOptions({
    ...BRIEFLY,
    queryKey: key(id, "history", path),
    queryFn: async () =>
      (await answer(api.GET("/api/sessions/{id}/history", { params: { path: { id }, query: { path } } }))).items,
  });
