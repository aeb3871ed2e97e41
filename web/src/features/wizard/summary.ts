/** Tells in a toast what an import or a sync did. */
import { useTranslation } from "react-i18next";
import type { ExternalToast } from "sonner";
import type { Schemas } from "../../api/client";
import { toast } from "../../ui/toast";

export type Summary = Schemas["Summary"];

export function useSummaryToast() {
  const { t } = useTranslation("wizard");
  return ({ imported, updated, problem_count, problems }: Summary, action?: ExternalToast["action"]) => {
    const outcome = [
      imported > 0 && t("importedCount", { count: imported }),
      updated > 0 && t("updatedCount", { count: updated }),
      problem_count > 0 && t("problems", { count: problem_count }),
    ];
    const text = outcome.filter(Boolean).join(" · ") || t("upToDate");
    if (problem_count > 0) toast.warning(text, { description: problems?.[0]?.cause, action, duration: 15_000 });
    else toast.success(text);
  };
}
