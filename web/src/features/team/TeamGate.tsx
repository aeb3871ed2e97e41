/** The way to the team's pages. Without a team, it says how to join one, and none of them asks the server. */
import { Users } from "lucide-react";
import { useTranslation } from "react-i18next";
import { Outlet } from "react-router";
import { PageHeader } from "../../app/PageHeader";
import { EmptyState, ErrorState, Loading } from "../../ui/States";
import { useTeam } from "./queries";

export default function TeamGate() {
  const { t } = useTranslation("team");
  const { data: team, error, refetch } = useTeam();
  if (team?.configured) return <Outlet />;
  return (
    <>
      <PageHeader title={t("title")} />
      {team ? (
        <EmptyState icon={Users} title={t("noTeam")} description={t("noTeamHint")} />
      ) : error ? (
        <ErrorState error={error} onRetry={refetch} />
      ) : (
        <Loading />
      )}
    </>
  );
}
