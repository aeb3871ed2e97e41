/** The sidebar's list of projects. */
import { Folder, FolderSearch } from "lucide-react";
import { useTranslation } from "react-i18next";
import { NavLink } from "react-router";
import { useProjects } from "../../api/projects";
import { projectUrl } from "../../app/urls";
import { formatCompact } from "../../ui/format";

export function ProjectLinks({ className }: { className?: string }) {
  const { t } = useTranslation("projects");
  const projects = useProjects().data;
  if (!projects?.length) return null;
  return (
    <>
      <h2>{t("projects")}</h2>
      {projects.map(({ id, name, path, needsAssociation, session_count }) => (
        <NavLink key={id} to={projectUrl(id)} title={path ?? t("needsAssociation")} className={className}>
          {needsAssociation ? <FolderSearch size={15} color="var(--warning)" /> : <Folder size={15} />}
          <span className="truncate">{name}</span>
          <small>{formatCompact(session_count)}</small>
        </NavLink>
      ))}
    </>
  );
}
