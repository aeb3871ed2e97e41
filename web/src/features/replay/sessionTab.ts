/** Adds Replay to a session's tabs. */
import { lazy } from "react";
import type { SessionTab } from "../playback/tabs";

export const tab: SessionTab = {
  path: "replay",
  order: 5,
  label: "code:replay.label",
  Component: lazy(() => import("./Replay")),
};
