/** The tools that a session used, the files that it changed, and what failed. */
import { CircleAlert } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Schemas } from "../../api/client";
import { sessionUrl } from "../../app/urls";
import { formatNumber } from "../../ui/format";
import { BarList } from "../usage/BarList";
import { Panel } from "../usage/Board";

export function WorkDone({ id, work }: { id: string; work: Schemas["Work"] }) {
  const { t } = useTranslation("overview");
  const tools = work.tools.map(({ name, key, calls = 0, errors = 0 }) => ({
    key,
    label: name,
    detail: errors > 0 && t("errorCount", { count: errors }),
    to: sessionUrl(id, key),
    size: calls,
    figure: formatNumber(calls),
  }));
  // The name comes first, since the end of a long line is what gets cut.
  const files = work.files.map(({ path, key, edits }) => {
    const [, folder, name] = /^(.*)[\\/](.+)$/.exec(path) ?? [];
    return {
      key: path,
      label: name ?? path,
      detail: folder,
      to: sessionUrl(id, key),
      figure: t("edits", { count: edits }),
    };
  });
  const errors = work.errors.map(({ key, tool_name, target, text }) => ({
    key,
    lead: <CircleAlert size={14} color="var(--danger)" />,
    label: target || tool_name || text,
    detail: (target || tool_name) && text,
    to: sessionUrl(id, key),
  }));
  const clipped = work.error_count > errors.length;
  return (
    <>
      <Panel half title={t("tools")}>
        <BarList rows={tools} />
      </Panel>
      <Panel half title={t("files")}>
        <BarList rows={files} />
      </Panel>
      <Panel title={t("errors")} aside={clipped && t("firstErrors", { shown: errors.length, all: work.error_count })}>
        <BarList rows={errors} />
      </Panel>
    </>
  );
}
