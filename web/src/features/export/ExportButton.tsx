/** Opens the export dialog. On the Security check, the dialog starts from what was chosen there. */
import { Download } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useParams } from "react-router";
import { Button } from "../../ui/Button";
import { useHotkey } from "../../ui/hotkeys";
import { Tooltip } from "../../ui/Tooltip";
import { CHECK_PATH, type Choices, choicesIn, DEFAULTS } from "./choices";
import { ExportDialog } from "./ExportDialog";

const KEYS = "Shift+X";

export function ExportButton({ id }: { id: string }) {
  const { t } = useTranslation("export");
  const onCheck = useParams()["*"] === CHECK_PATH;
  const [initial, setInitial] = useState<Choices>();
  const open = () => setInitial(onCheck ? choicesIn(new URLSearchParams(window.location.search)) : DEFAULTS);
  useHotkey(KEYS, t("title"), open, { group: t("playback:playback") });
  return (
    <>
      <Tooltip label={t("title")} keys={KEYS}>
        <Button icon={Download} onClick={open}>
          {t("export")}
        </Button>
      </Tooltip>
      {initial && <ExportDialog id={id} initial={initial} onClose={() => setInitial(undefined)} />}
    </>
  );
}
