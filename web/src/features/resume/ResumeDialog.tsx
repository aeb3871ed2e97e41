/** What was put back, what to mind, and the command that continues the session. */
import { Copy, FolderOpen, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { ApiError } from "../../api/client";
import { useIsDemo } from "../../api/demo";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Input } from "../../ui/Input";
import { InlineError, Loading } from "../../ui/States";
import { copy } from "../playback/clipboard";
import styles from "./ResumeDialog.module.css";
import type { useResume } from "./useResume";

type Resume = ReturnType<typeof useResume>;

const NEEDS_FOLDER = ["resume_needs_folder", "resume_needs_clone"];

export function ResumeDialog({ resume }: { resume: Resume }) {
  const { t } = useTranslation("resume");
  const { data, error, isPending, variables: chosenFolder } = resume;
  const lacksFolder = data
    ? data.notices.some((notice) => notice.code === "folder_missing")
    : chosenFolder !== undefined || (error instanceof ApiError && NEEDS_FOLDER.includes(error.code ?? ""));
  return (
    <Dialog title={t("title")} onClose={resume.reset} className={styles.dialog}>
      <div className={styles.body}>
        {isPending && !lacksFolder && <Loading />}
        <InlineError error={error} />
        {data && <Outcome {...data} />}
        {lacksFolder && <FolderForm busy={isPending} onChoose={resume.mutate} />}
        {data && <Command command={data.command} />}
      </div>
    </Dialog>
  );
}

function Outcome({ put_back: files, imported, notices }: NonNullable<Resume["data"]>) {
  const { t } = useTranslation("resume");
  return (
    <>
      {files.length > 0 && (
        <details className={styles.files}>
          <summary>{t("putBack", { count: files.length })}</summary>
          <ul>
            {files.map((file) => (
              <li key={file}>
                <code>{file}</code>
              </li>
            ))}
          </ul>
        </details>
      )}
      {imported.length > 0 && <p>{t("imported", { count: imported.length })}</p>}
      {notices.map(({ code, text, values }) => (
        <p key={text} role="alert" className={styles.notice}>
          <TriangleAlert size={14} />
          {t(`notice.${code}`, { replace: values })}
        </p>
      ))}
    </>
  );
}

function FolderForm({ busy, onChoose }: { busy: boolean; onChoose: (folder: string) => void }) {
  const { t } = useTranslation("resume");
  const [folder, setFolder] = useState("");
  return (
    <form
      className={styles.row}
      onSubmit={(event) => {
        event.preventDefault();
        onChoose(folder.trim());
      }}
    >
      <Input
        required
        icon={FolderOpen}
        aria-label={t("folder")}
        placeholder={t("folder")}
        value={folder}
        onChange={(event) => setFolder(event.target.value)}
      />
      <Button type="submit" busy={busy}>
        {t("useFolder")}
      </Button>
    </form>
  );
}

function Command({ command }: { command: string }) {
  const { t } = useTranslation("resume");
  const isDemo = useIsDemo();
  return (
    <>
      <p>{isDemo ? t("runInDemo") : t("run")}</p>
      <div className={styles.row}>
        <code className={styles.command}>{command}</code>
        <Button autoFocus variant="primary" icon={Copy} onClick={() => copy(command)}>
          {t("copy")}
        </Button>
      </div>
    </>
  );
}
