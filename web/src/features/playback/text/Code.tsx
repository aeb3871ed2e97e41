import { useQuery } from "@tanstack/react-query";
import { memo } from "react";
import "../../../styles/syntax.css";
import styles from "./Code.module.css";

/** Some grammars take quadratic time on minified code. */
const LONG_LINE = /^.{2000}/m;

/** The language that a file's name suggests. The highlighter knows the usual extensions as aliases. */
export function languageOf(path: string): string {
  return (
    path
      .split(/[./\\]/)
      .at(-1)
      ?.toLowerCase() ?? ""
  );
}

/** Code as highlighted inline text. It is plain until the grammars arrive, and takes the same room either way. */
export const Code = memo(function Code({ code, language }: { code: string; language: string }) {
  const { data: highlight } = useQuery({
    queryKey: ["grammars"],
    queryFn: async () => (await import("./grammars")).highlight,
    staleTime: "static",
  });
  return <code className={styles.code}>{highlight && !LONG_LINE.test(code) ? highlight(code, language) : code}</code>;
});
