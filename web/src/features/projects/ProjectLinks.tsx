/** The sidebar's list of projects. */
import { Folder, FolderSearch } from "lucide-react";
import { useTranslation } from "react-i18next";
import { NavLink } from "react-router";
import { tellingFolder, useProjects } from "../../api/projects";
import { projectUrl } from "../../app/urls";
import { formatCompact } from "../../ui/format";

export function ProjectLinks({ className }: { className?: string }) {
  const { t } = useTranslation("projects");
  const projects = useProjects().data;
  if (!projects?.length) return null;
  return (
    <>
      <h2>{t("projects")}</h2>
      {projects.map((project) => (
        <NavLink
          key={project.id}
          to={projectUrl(project.id)}
          title={project.path ?? t("needsAssociation")}
          className={className}
        >
          {project.needsAssociation ? <FolderSearch size={15} color="var(--warning)" /> : <Folder size={15} />}
          <span className="truncate">
            {project.name} <small>{tellingFolder(project, projects)}</small>
          </span>
          <small>{formatCompact(project.session_count)}</small>
        </NavLink>
      ))}
    </>
  );
}
