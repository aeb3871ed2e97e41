/** Asks for a new name. */
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { ConfirmDialog } from "./ConfirmDialog";
import { Input } from "./Input";

interface RenameDialogProps {
  title: string;
  name: string;
  onRename: (name: string) => Promise<unknown>;
  onClose: () => void;
}

export function RenameDialog({ title, name, onRename, onClose }: RenameDialogProps) {
  const { t } = useTranslation("ui");
  const [draft, setDraft] = useState(name);
  return (
    <ConfirmDialog title={title} confirmLabel={t("save")} onConfirm={() => onRename(draft)} onClose={onClose}>
      <Input aria-label={t("name")} value={draft} onChange={(event) => setDraft(event.target.value)} />
      <p className="muted">{t("renameHint")}</p>
    </ConfirmDialog>
  );
}
