/** Which page answers which URL. Each page's code is fetched when it is first needed. */
import { lazy } from "react";
import { createBrowserRouter } from "react-router";
import { NotFound } from "../ui/States";
import { Frame } from "./Frame";

export const router = createBrowserRouter([
  {
    Component: Frame,
    children: [
      { path: "sessions/:id/*", Component: lazy(() => import("../features/playback/SessionPage")) },
      { path: "*", Component: NotFound },
    ],
  },
]);
