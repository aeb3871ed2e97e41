/** Buttons: with a label, as a link, or as an icon that a tooltip explains. */
import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { Link, type LinkProps } from "react-router";
import styles from "./Button.module.css";
import { Spinner } from "./Spinner";
import { Tooltip } from "./Tooltip";

interface Look {
  variant?: "default" | "primary" | "danger" | "ghost";
  icon?: LucideIcon;
}

type ButtonProps = ComponentProps<"button"> & { busy?: boolean };

export function Button({ variant = "default", icon: Icon, busy, className, children, ...props }: ButtonProps & Look) {
  return (
    <button
      type="button"
      {...props}
      // A busy button is not `disabled`, which would drop the keyboard's focus.
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : props.onClick}
      className={clsx(styles.button, styles[variant], className)}
    >
      {busy ? <Spinner /> : Icon && <Icon size={14} />}
      {children}
    </button>
  );
}

export function LinkButton({ variant = "default", icon: Icon, className, children, ...props }: LinkProps & Look) {
  return (
    <Link {...props} className={clsx(styles.button, styles[variant], className)}>
      {Icon && <Icon size={14} />}
      {children}
    </Link>
  );
}

type IconButtonProps = ButtonProps & { icon: LucideIcon; label: string; keys?: string };

export function IconButton({ label, keys, className, ...props }: IconButtonProps) {
  return (
    <Tooltip label={label} keys={keys}>
      <Button variant="ghost" aria-label={label} {...props} className={clsx(styles.square, className)} />
    </Tooltip>
  );
}
