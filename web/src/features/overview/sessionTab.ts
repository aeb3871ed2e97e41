/** Puts Overview among a session's tabs. */
import { lazy } from "react";
import type { SessionTab } from "../playback/tabs";

export const tab: SessionTab = {
  path: "overview",
  order: 20,
  label: "overview:tab",
  Component: lazy(() => import("./OverviewTab")),
};
