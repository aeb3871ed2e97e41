/** A modal dialog. It is open for as long as it is rendered. */
import * as Radix from "@radix-ui/react-dialog";
import clsx from "clsx";
import { X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";
import { Button } from "./Button";
import styles from "./Dialog.module.css";

interface DialogProps {
  title: string;
  onClose: () => void;
  /** Leaves out the heading and the padding. The title is still announced. */
  bare?: boolean;
  className?: string;
  children: ReactNode;
}

/** What should have the focus once a dialog closes. A menu is gone by then, so its button stands in for it. */
function opener() {
  const menuButton = document.activeElement?.closest("[role=menu]")?.getAttribute("aria-labelledby");
  return menuButton ? document.getElementById(menuButton) : (document.activeElement as HTMLElement | null);
}

export function Dialog({ title, onClose, bare, className, children }: DialogProps) {
  const { t } = useTranslation("ui");
  const [openedFrom] = useState(opener);
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className={styles.scrim} />
        <Radix.Content
          className={clsx(styles.dialog, !bare && styles.padded, className)}
          aria-describedby={undefined}
          onCloseAutoFocus={() => openedFrom?.focus()}
        >
          <Radix.Title className={bare ? "visually-hidden" : styles.title}>{title}</Radix.Title>
          {children}
          {!bare && (
            <Button variant="ghost" icon={X} aria-label={t("close")} className={styles.close} onClick={onClose} />
          )}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
