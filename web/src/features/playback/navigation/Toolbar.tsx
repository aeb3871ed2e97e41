import { ChevronsDownUp, ChevronsUpDown, TableOfContents } from "lucide-react";
import { useTranslation } from "react-i18next";
import { IconButton } from "../../../ui/Button";
import { useHotkey } from "../../../ui/hotkeys";
import { FindBox } from "../find/FindBox";
import type { Find } from "../find/useFind";
import { FILTERS } from "../list/rows";
import type { Rows } from "../list/useRows";
import styles from "./Toolbar.module.css";

interface ToolbarProps {
  view: Rows;
  find: Find;
  promptsShown: boolean;
  onTogglePrompts: () => void;
  onLeaveFind: () => void;
}

export function Toolbar({ view, find, promptsShown, onTogglePrompts, onLeaveFind }: ToolbarProps) {
  const { t } = useTranslation("playback");
  const grouping = view.grouped ? t("ungroupCalls") : t("groupCalls");
  useHotkey("Shift+O", grouping, view.toggleGrouping, { group: t("playback") });
  return (
    <div className={styles.toolbar}>
      <IconButton
        icon={TableOfContents}
        label={t("promptList")}
        aria-pressed={promptsShown}
        onClick={onTogglePrompts}
      />
      <IconButton
        icon={view.grouped ? ChevronsUpDown : ChevronsDownUp}
        label={grouping}
        keys="Shift+O"
        onClick={view.toggleGrouping}
      />
      <fieldset className={styles.filters} aria-label={t("filter.label")}>
        <button type="button" aria-pressed={view.filters.size === 0} onClick={view.clearFilters}>
          {t("filter.all")}
        </button>
        {FILTERS.map((filter) => (
          <button
            key={filter}
            type="button"
            aria-pressed={view.filters.has(filter)}
            onClick={() => view.toggleFilter(filter)}
          >
            {t(`filter.${filter}`)}
          </button>
        ))}
      </fieldset>
      <FindBox find={find} onLeave={onLeaveFind} />
    </div>
  );
}
