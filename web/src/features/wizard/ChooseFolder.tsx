/** Scans a folder of the user's choice in place of a tool's usual one. */
import { FolderOpen } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";
import { queryClient } from "../../api/client";
import { useSources } from "../../api/sources";
import { Button } from "../../ui/Button";
import { ConfirmDialog } from "../../ui/ConfirmDialog";
import { Input, Select } from "../../ui/Input";
import { type Scope, scanOf, scopeUrl } from "./scan";

export function ChooseFolder(scope: Scope) {
  const { t } = useTranslation("wizard");
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button icon={FolderOpen} onClick={() => setOpen(true)}>
        {t("chooseFolder")}
      </Button>
      {open && <FolderDialog {...scope} onClose={() => setOpen(false)} />}
    </>
  );
}

function FolderDialog({ onClose, ...current }: Scope & { onClose: () => void }) {
  const { t } = useTranslation("wizard");
  const navigate = useNavigate();
  const sources = useSources().data ?? [];
  const [source, setSource] = useState(current.source ?? sources[0]?.key);
  const [dir, setDir] = useState(current.dir ?? "");

  // Scanning before leaving keeps a mistyped path in the field, beside the reason.
  async function scan() {
    const scope = { source, dir: dir.trim() };
    await queryClient.fetchQuery(scanOf(scope));
    navigate(scopeUrl(scope));
  }
  return (
    <ConfirmDialog title={t("folderTitle")} confirmLabel={t("scan")} onConfirm={scan} onClose={onClose}>
      <p className="muted">{t("folderHint")}</p>
      <Select aria-label={t("tool")} value={source} onChange={(event) => setSource(event.target.value)}>
        {sources.map(({ key, label }) => (
          <option key={key} value={key}>
            {label}
          </option>
        ))}
      </Select>
      <Input
        required
        icon={FolderOpen}
        aria-label={t("folder")}
        placeholder={t("folderPlaceholder")}
        value={dir}
        onChange={(event) => setDir(event.target.value)}
      />
    </ConfirmDialog>
  );
}
