/** Whether the code pane is open. Until the reader chooses, it is where there are edits and room for it. A link to a file opens it. */
import { useState } from "react";
import { usePreference } from "../../../app/preference";
import type { Entries } from "../../playback/entries";
import { useArrival, useParameter } from "../../playback/selection";

const ROOM = 1100;

export function useCodePane(entries: Entries) {
  const [suits] = useState(() => window.innerWidth >= ROOM && entries.all.some((entry) => entry.edited));
  const [choice, choose] = usePreference<"shown" | "hidden">("code", suits ? "shown" : "hidden");
  const [file, setFile] = useParameter("file");
  const [linked, setLinked] = useState(file !== undefined);
  useArrival(() => setLinked(linked || file !== undefined));
  const shown = choice === "shown" || linked;
  function toggle() {
    choose(shown ? "hidden" : "shown");
    setLinked(false);
    setFile(undefined);
  }
  return { shown, toggle };
}
