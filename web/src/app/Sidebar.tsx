/** The app's navigation. */
import { House, PanelLeft } from "lucide-react";
import { useTranslation } from "react-i18next";
import { NavLink } from "react-router";
import { IconButton } from "../ui/Button";
import { useHotkey } from "../ui/hotkeys";
import { usePreference } from "./preference";
import styles from "./Sidebar.module.css";

function useSidebar() {
  return usePreference<"shown" | "hidden">("sidebar", "shown");
}

export function SidebarToggle() {
  const { t } = useTranslation("app");
  const [sidebar, setSidebar] = useSidebar();
  const toggle = () => setSidebar(sidebar === "shown" ? "hidden" : "shown");
  useHotkey("$mod+B", t("toggleSidebar"), toggle);
  return <IconButton icon={PanelLeft} label={t("toggleSidebar")} keys="$mod+B" onClick={toggle} />;
}

export function Sidebar() {
  const { t } = useTranslation("app");
  const [sidebar] = useSidebar();
  if (sidebar === "hidden") return null;
  return (
    <nav className={styles.sidebar} aria-label={t("navigation")}>
      <NavLink to="/">
        <House size={15} /> {t("home")}
      </NavLink>
    </nav>
  );
}
