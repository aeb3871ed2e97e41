/** What the user has chosen for an export. The Security check keeps the same choices in its URL. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { answer, api } from "../../api/client";
import { fileOf } from "../../api/download";
import { sessionUrl } from "../../app/urls";

export const CHECK_PATH = "security";
export const FORMATS = ["markdown", "html", "json", "atif"] as const;
export const DETAILS = ["conversation", "tools", "everything"] as const;

export interface Choices {
  format: (typeof FORMATS)[number];
  detail: (typeof DETAILS)[number];
  from?: number;
  to?: number;
  redact: boolean;
  emails: boolean;
  home: boolean;
  images: boolean;
  /** The ids of the findings to leave in. */
  keep: string[];
}

export type Change = (change: Partial<Choices>) => void;

function choicesIn(query: URLSearchParams): Choices {
  const seq = (name: string) => (/^\d+$/.test(query.get(name) ?? "") ? Number(query.get(name)) : undefined);
  return {
    format: FORMATS.find((each) => each === query.get("format")) ?? "markdown",
    detail: DETAILS.find((each) => each === query.get("detail")) ?? "tools",
    from: seq("from"),
    to: seq("to"),
    redact: true,
    emails: query.get("emails") === "true",
    home: query.get("home") === "true",
    images: query.get("images") !== "false",
    keep: query.getAll("keep"),
  };
}

const DEFAULTS = choicesIn(new URLSearchParams());

/** Turning redaction off is left out, so that no link can do it. */
function queryOf({ redact: _, ...choices }: Choices) {
  const changed = Object.entries(choices).filter(([name, value]) => value !== DEFAULTS[name as keyof Choices]);
  return new URLSearchParams(changed.flatMap(([name, value]) => [value].flat().map((one) => [name, `${one}`])));
}

const storageKey = (id: string) => `chronicle.export.${id}`;

/** The choices last as long as the browser's tab, so that the reader can look at a finding and come back. */
export function remember(id: string, choices: Choices) {
  sessionStorage.setItem(storageKey(id), `${queryOf(choices)}`);
}

/** The choices that a query string names, or else those last made on the session's Security check. */
export function choicesFor(id: string, search = "") {
  const query = new URLSearchParams(search);
  const namesOne = Object.keys(DEFAULTS).some((name) => query.has(name));
  return choicesIn(namesOne ? query : new URLSearchParams(sessionStorage.getItem(storageKey(id)) ?? ""));
}

export function checkUrl(id: string, choices: Choices) {
  const query = queryOf(choices);
  return `${sessionUrl(id)}/${CHECK_PATH}${query.size ? `?${query}` : ""}`;
}

/** Keeping a finding changes little else, so it does not scan the session again. */
export function useCheck(id: string, { detail, from, to, emails, home }: Choices) {
  const query = { detail, from, to, emails, home, whole_calls: true };
  return useQuery({
    queryKey: ["session", id, "content", "security-check", query],
    queryFn: ({ signal }) =>
      answer(api.GET("/api/sessions/{id}/security-check", { params: { path: { id }, query }, signal })),
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
  });
}

export function fetchExport(id: string, choices: Choices) {
  const query = { ...choices, whole_calls: true };
  return fileOf(api.GET("/api/sessions/{id}/export", { params: { path: { id }, query }, parseAs: "blob" }));
}
