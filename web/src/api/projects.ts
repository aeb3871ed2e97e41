/** The archive's projects. */
import { useQuery } from "@tanstack/react-query";
import { answer, api, type Schemas } from "./client";

export type Project = Schemas["Project"];

async function allProjects() {
  const projects: Project[] = [];
  let cursor: string | null | undefined;
  do {
    const page = await answer(api.GET("/api/projects", { params: { query: { cursor } } }));
    projects.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return projects;
}

export function useProjects() {
  return useQuery({ queryKey: ["projects"], queryFn: allProjects });
}

/** The project's path, where another has the same name. */
export function tellingPath({ id, name, path }: Project, projects: Project[]) {
  return path && projects.some((other) => other.name === name && other.id !== id) ? path : undefined;
}
