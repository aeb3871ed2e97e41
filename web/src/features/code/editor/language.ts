/** The grammar for a file's name. Each is fetched when it is first needed. */
import { LanguageDescription } from "@codemirror/language";
import { languages } from "@codemirror/language-data";
import { useQuery } from "@tanstack/react-query";

export function useLanguage(path: string) {
  const description = LanguageDescription.matchFilename(languages, path.slice(path.lastIndexOf("/") + 1));
  return useQuery({
    queryKey: ["language", description?.name],
    queryFn: () => description?.load(),
    enabled: description !== null,
    staleTime: "static",
    structuralSharing: false,
  }).data;
}
