/** Whether the sidebar is shown, and the button that changes it. */
import { PanelLeft } from "lucide-react";
import { useTranslation } from "react-i18next";
import { IconButton } from "../ui/Button";
import { useHotkey } from "../ui/hotkeys";
import { usePreference } from "./preference";

export function useSidebar() {
  return usePreference<"shown" | "hidden">("sidebar", "shown");
}

export function SidebarToggle() {
  const { t } = useTranslation("app");
  const [sidebar, setSidebar] = useSidebar();
  const toggle = () => setSidebar(sidebar === "shown" ? "hidden" : "shown");
  useHotkey("$mod+B", t("toggleSidebar"), toggle);
  return <IconButton icon={PanelLeft} label={t("toggleSidebar")} keys="$mod+B" onClick={toggle} />;
}
