/** The filters by tool, project and date. */
import { Folder, Wrench, X } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { tellingFolder, useProjects } from "../../api/projects";
import { useSources } from "../../api/sources";
import { IconButton } from "../../ui/Button";
import { SourceIcon } from "../../ui/SourceIcon";
import { DateFilter } from "./DateFilter";
import { FilterMenu } from "./FilterMenu";
import { type FilterProps, isFiltered, NO_FILTERS } from "./filters";

type FilterBarProps = FilterProps & { withinProject?: boolean; children?: ReactNode };

export function FilterBar({ filters, onChange, withinProject, children }: FilterBarProps) {
  const { t } = useTranslation("filters");
  const sources = useSources().data ?? [];
  const projects = useProjects().data ?? [];
  return (
    <>
      <FilterMenu
        name={t("tool")}
        icon={Wrench}
        any={t("anyTool")}
        choices={sources.map(({ key, label }) => ({ value: key, label, icon: <SourceIcon source={key} /> }))}
        value={filters.source}
        onChange={(source) => onChange({ source })}
      />
      {!withinProject && (
        <FilterMenu
          name={t("project")}
          icon={Folder}
          any={t("anyProject")}
          choices={projects.map((project) => ({
            value: String(project.id),
            label: project.name,
            hint: tellingFolder(project, projects),
          }))}
          value={filters.project}
          onChange={(project) => onChange({ project })}
        />
      )}
      <DateFilter filters={filters} onChange={onChange} />
      {children}
      {isFiltered(filters) && <IconButton icon={X} label={t("clear")} onClick={() => onChange(NO_FILTERS)} />}
    </>
  );
}
