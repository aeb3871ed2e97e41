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
