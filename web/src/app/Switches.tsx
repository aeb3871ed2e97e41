/** The switches for the theme and the language. */
import { Languages, Monitor, Moon, Sun } from "lucide-react";
import { useLayoutEffect } from "react";
import { useTranslation } from "react-i18next";
import { chooseLanguage, LANGUAGES } from "../i18n";
import { IconButton } from "../ui/Button";
import { Menu, MenuChoices } from "../ui/Menu";
import { usePreference } from "./preference";

const THEMES = { system: Monitor, light: Sun, dark: Moon };

export function ThemeSwitch() {
  const { t } = useTranslation("app");
  const [theme, setTheme] = usePreference<string>("theme", "system");
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  const choices = Object.entries(THEMES).map(([value, Icon]) => ({
    value,
    label: t(`theme-${value}`),
    icon: <Icon size={14} />,
  }));
  return (
    <Menu align="start" trigger={<IconButton icon={theme === "dark" ? Moon : Sun} label={t("theme")} />}>
      <MenuChoices choices={choices} value={theme} onChange={setTheme} />
    </Menu>
  );
}

export function LanguageSwitch() {
  const { t, i18n } = useTranslation("app");
  const choices = Object.entries(LANGUAGES).map(([value, label]) => ({ value, label }));
  return (
    <Menu align="start" trigger={<IconButton icon={Languages} label={t("language")} />}>
      <MenuChoices choices={choices} value={i18n.language} onChange={chooseLanguage} />
    </Menu>
  );
}
