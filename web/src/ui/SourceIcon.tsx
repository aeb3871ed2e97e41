/** A tool's icon and name, as the server gives them. */
import { Asterisk, Bot, Braces, Hexagon, type LucideIcon, MousePointer2, Sparkles, Terminal } from "lucide-react";
import { useSource } from "../api/sources";

// Bundling all of Lucide for a name that a source might give would triple the app's size.
const ICONS: Record<string, LucideIcon> = {
  asterisk: Asterisk,
  bot: Bot,
  braces: Braces,
  hexagon: Hexagon,
  "mouse-pointer-2": MousePointer2,
  sparkles: Sparkles,
};

export function SourceIcon({ source, size = 14 }: { source: string; size?: number }) {
  const Icon = ICONS[useSource(source)?.icon ?? ""] ?? Terminal;
  return <Icon size={size} />;
}

export function SourceName({ source }: { source: string }) {
  return useSource(source)?.label ?? source;
}
