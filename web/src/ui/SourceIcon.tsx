/** A tool's icon and name, as the server gives them. */
import {
  Asterisk,
  Bot,
  BotMessageSquare,
  Braces,
  Hexagon,
  type LucideIcon,
  MousePointer2,
  Sparkles,
  SquareTerminal,
  Terminal,
} from "lucide-react";
import { useSource } from "../api/sources";

// Bundling all of Lucide for a name that a source might give would add over a thousand icons to the app.
const ICONS: Record<string, [LucideIcon, colour?: string]> = {
  asterisk: [Asterisk, "var(--orange)"],
  bot: [Bot],
  "bot-message-square": [BotMessageSquare, "var(--purple)"],
  braces: [Braces, "var(--pink)"],
  hexagon: [Hexagon],
  "mouse-pointer-2": [MousePointer2, "var(--text)"],
  sparkles: [Sparkles, "var(--blue)"],
  "square-terminal": [SquareTerminal, "var(--teal)"],
};

export function SourceIcon({ source, size = 14 }: { source: string; size?: number }) {
  const [Icon, colour] = ICONS[useSource(source)?.icon ?? ""] ?? [Terminal];
  return <Icon size={size} color={colour} />;
}

export function SourceName({ source }: { source: string }) {
  return useSource(source)?.label ?? source;
}
