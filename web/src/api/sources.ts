/** The tools that the server can read. */
import { useQuery } from "@tanstack/react-query";
import { answer, api, type Schemas } from "./client";

export type Source = Schemas["SourceTile"];

export function useSources() {
  return useQuery({
    queryKey: ["sources"],
    queryFn: async () => (await answer(api.GET("/api/sources"))).items,
    staleTime: "static",
  });
}

export function useSource(key: string) {
  return useSources().data?.find((source) => source.key === key);
}
