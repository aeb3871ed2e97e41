/** A strip across the page that says something and offers what to do about it. */
import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import styles from "./Banner.module.css";

interface BannerProps {
  tone: "accent" | "warning" | "danger";
  icon: LucideIcon;
  text: ReactNode;
  children?: ReactNode;
}

export function Banner({ tone, icon: Icon, text, children }: BannerProps) {
  return (
    <div className={clsx(styles.banner, styles[tone])}>
      <Icon size={15} />
      <div className={styles.text}>{text}</div>
      {children}
    </div>
  );
}
