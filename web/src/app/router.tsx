/** Which page answers which URL. Each page's code but Home's is fetched when it is first needed. */
import { lazy } from "react";
import { createBrowserRouter } from "react-router";
import HomePage from "../features/home/HomePage";
import { NotFound } from "../ui/States";
import { Crash } from "./Crash";
import { Frame } from "./Frame";

const pages = [
  { index: true, Component: HomePage },
  { path: "import", Component: lazy(() => import("../features/wizard/ToolsStep")) },
  { path: "import/sessions", Component: lazy(() => import("../features/wizard/SessionsStep")) },
  { path: "import/progress", Component: lazy(() => import("../features/wizard/ProgressStep")) },
  { path: "projects/:id", Component: lazy(() => import("../features/projects/ProjectPage")) },
  { path: "search", Component: lazy(() => import("../features/search/SearchPage")) },
  { path: "sessions/:id/*", Component: lazy(() => import("../features/playback/SessionPage")) },
  { path: "*", Component: NotFound },
];

export const router = createBrowserRouter([
  { Component: Frame, ErrorBoundary: Crash, children: [{ ErrorBoundary: Crash, children: pages }] },
]);
