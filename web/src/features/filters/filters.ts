/** What a list is narrowed to, as the URL holds it and as the API takes it. */
import { useSearchParams } from "react-router";
import { daysAgo } from "../../ui/format";

const NAMES = ["source", "project", "kind", "days", "since", "until"] as const;

/** `days` is a period that ends now, so that a bookmark of "Past week" stays the past week. */
export type Filters = Partial<Record<(typeof NAMES)[number], string>>;

export interface FilterProps {
  filters: Filters;
  onChange: (changes: Filters) => void;
}

export const NO_FILTERS: Filters = Object.fromEntries(NAMES.map((name) => [name, ""]));

export function isFiltered(filters: Filters) {
  return NAMES.some((name) => filters[name]);
}

export function withoutBlanks(values: Record<string, string | undefined>) {
  return new URLSearchParams(Object.entries(values).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}

export function useUrlFilters(): FilterProps {
  const [params, setParams] = useSearchParams();
  return {
    filters: Object.fromEntries(NAMES.map((name) => [name, params.get(name) ?? ""])),
    onChange: (changes) => setParams(withoutBlanks({ ...Object.fromEntries(params), ...changes })),
  };
}

export function apiFilters({ source, project, days, since, until }: Filters) {
  return {
    source: source || undefined,
    project: project ? Number(project) : undefined,
    since: Number(days) > 0 ? daysAgo(Number(days) - 1).toJSON() : since || undefined,
    until: until || undefined,
  };
}
