/** The bar at the top of every page. The frame gives the page the rest of a full-height flex column. */
import { ChevronRight } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { Link } from "react-router";
import styles from "./PageHeader.module.css";
import { SidebarToggle } from "./SidebarToggle";

interface PageHeaderProps {
  /** The page's heading, and the tab's title. */
  title: string;
  crumbs?: { label: string; to: string }[];
  /** Shown beside the title, such as a pill that says that the session is live. */
  status?: ReactNode;
  /** The page's actions, at the far end. */
  children?: ReactNode;
}

export function PageHeader({ title, crumbs = [], status, children }: PageHeaderProps) {
  return (
    <header className={styles.header}>
      <title>{`${title} · Chronicle`}</title>
      <SidebarToggle />
      {crumbs.map((crumb) => (
        <Fragment key={crumb.to}>
          <Link to={crumb.to} className={`${styles.crumb} truncate`}>
            {crumb.label}
          </Link>
          <ChevronRight size={12} className="muted" />
        </Fragment>
      ))}
      <h1 className="truncate" title={title}>
        {title}
      </h1>
      {status}
      <div className={styles.actions}>{children}</div>
    </header>
  );
}
