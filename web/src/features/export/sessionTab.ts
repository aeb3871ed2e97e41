import { lazy } from "react";
import type { SessionTab } from "../playback/tabs";
import { CHECK_PATH } from "./choices";

export const tab: SessionTab = {
  path: CHECK_PATH,
  order: 30,
  label: "export:check.title",
  Component: lazy(() => import("./SecurityCheck")),
};
