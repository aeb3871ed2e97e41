/** Which page answers which URL. Each page's code but Home's is fetched when it is first needed. */
import type { ComponentType } from "react";
import { createBrowserRouter, type RouteObject } from "react-router";
import { queryClient } from "../api/client";
import HomePage from "../features/home/HomePage";
import { entriesQuery, sessionQuery } from "../features/playback/queries";
import { Loading, NotFound } from "../ui/States";
import { Crash } from "./Crash";
import { Frame } from "./Frame";

/** The router's own `lazy` shows a page as soon as its code is there. React's would hold it back for a while. */
function page(load: () => Promise<{ default: ComponentType }>) {
  return { Component: async () => (await load()).default };
}

/** Requests the session's outline while the page's code loads. The router does not wait for the answer. */
const prefetchSession: RouteObject = {
  loader({ params: { id = "" } }) {
    queryClient.prefetchQuery(sessionQuery(id));
    queryClient.prefetchQuery(entriesQuery(id));
  },
  shouldRevalidate: () => false,
};

const pages = [
  { index: true, Component: HomePage },
  { path: "import", lazy: page(() => import("../features/wizard/ToolsStep")) },
  { path: "import/sessions", lazy: page(() => import("../features/wizard/SessionsStep")) },
  { path: "import/progress", lazy: page(() => import("../features/wizard/ProgressStep")) },
  { path: "projects/:id/*", lazy: page(() => import("../features/projects/ProjectPage")) },
  { path: "search", lazy: page(() => import("../features/search/SearchPage")) },
  { path: "activity", lazy: page(() => import("../features/activity/ActivityPage")) },
  { path: "usage", lazy: page(() => import("../features/usage/UsagePage")) },
  {
    path: "team",
    lazy: page(() => import("../features/team/TeamGate")),
    children: [
      { index: true, lazy: page(() => import("../features/team/TeamPage")) },
      { path: "usage", lazy: page(() => import("../features/team/TeamUsagePage")) },
      { path: "sessions/:id", lazy: page(() => import("../features/team/TeamSessionPage")) },
    ],
  },
  { path: "settings", lazy: page(() => import("../features/settings/SettingsPage")) },
  { path: "sessions/:id/*", lazy: page(() => import("../features/playback/SessionPage")), ...prefetchSession },
  { path: "*", Component: NotFound },
];

export const router = createBrowserRouter([
  {
    Component: Frame,
    ErrorBoundary: Crash,
    children: [{ ErrorBoundary: Crash, HydrateFallback: Loading, children: pages }],
  },
]);
