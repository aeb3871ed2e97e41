/** The tabs of a session besides Playback. A feature adds one with a `sessionTab.ts` in its folder. */
import type { ComponentType } from "react";
import type { Session } from "./queries";

export interface SessionTab {
  /** Under the session's URL. */
  path: string;
  order: number;
  /** A string's key, with its namespace. */
  label: string;
  Component: ComponentType<{ id: string; session: Session }>;
}

const found = import.meta.glob<SessionTab>("../*/sessionTab.ts", { eager: true, import: "tab" });

export const TABS = Object.values(found).toSorted((one, other) => one.order - other.order);
