/** Adds Changes to a session's tabs. */
import { lazy } from "react";
import type { SessionTab } from "../playback/tabs";

export const tab: SessionTab = {
  path: "changes",
  order: 10,
  label: "code:changes.label",
  Component: lazy(() => import("./Changes")),
};
