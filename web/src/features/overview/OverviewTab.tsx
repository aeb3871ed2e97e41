/** What a session cost and what it did. Everything in it leads to its message in Playback. */
import { useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import { answer, api } from "../../api/client";
import { sessionUrl } from "../../app/urls";
import { ErrorState, Loading } from "../../ui/States";
import { BarList } from "../usage/BarList";
import { Board, Panel } from "../usage/Board";
import { Footnote, IncompleteBanner } from "../usage/Caveats";
import { amountOf, formatSpend } from "../usage/spend";
import { ContextChart } from "./ContextChart";
import { Headline } from "./Headline";
import { ModelTable } from "./ModelTable";
import { PromptCosts } from "./PromptCosts";
import { WorkDone } from "./WorkDone";

export default function OverviewTab({ id }: { id: string }) {
  const { t } = useTranslation("overview");
  const query = useQuery({
    queryKey: ["session", id, "content", "overview"],
    queryFn: () => answer(api.GET("/api/sessions/{id}/overview", { params: { path: { id } } })),
  });
  if (!query.data) return query.error ? <ErrorState error={query.error} onRetry={query.refetch} /> : <Loading />;
  const overview = query.data;
  const subagents = overview.subagents.map((subagent) => ({
    key: subagent.id,
    label: subagent.title,
    to: sessionUrl(subagent.id),
    size: amountOf(subagent.spend, "cost"),
    figure: formatSpend(subagent.spend),
  }));
  return (
    <>
      <IncompleteBanner spend={overview.with_subagents} models={overview.models} />
      <Board>
        <Headline id={id} overview={overview} />
        {overview.context.length > 0 && <ContextChart id={id} overview={overview} />}
        {overview.models.length > 0 && <ModelTable id={id} models={overview.models} />}
        <PromptCosts id={id} prompts={overview.prompts} />
        {subagents.length > 0 && (
          <Panel title={t("subagents")}>
            <BarList rows={subagents} />
          </Panel>
        )}
        <WorkDone id={id} work={overview.work} />
        <Footnote spend={overview.with_subagents} priceTable={overview.price_table} />
      </Board>
    </>
  );
}
