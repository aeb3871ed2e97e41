/** A session's own tokens and cost, by model. */
import { useTranslation } from "react-i18next";
import { Link } from "react-router";
import type { Schemas } from "../../api/client";
import { sessionUrl } from "../../app/urls";
import { formatNumber } from "../../ui/format";
import { Panel } from "../usage/Board";
import { formatSpend } from "../usage/spend";
import styles from "./ModelTable.module.css";

const KINDS = ["input", "output", "cache_read", "cache_write_5m", "cache_write_1h"] as const;

export function ModelTable({ id, models }: { id: string; models: Schemas["ModelUsage"][] }) {
  const { t } = useTranslation("overview");
  return (
    <Panel title={t("models")}>
      <table className={styles.table}>
        <thead>
          <tr>
            <th>{t("model")}</th>
            {KINDS.map((kind) => (
              <th key={kind}>{t(kind)}</th>
            ))}
            <th>{t("usage:cost")}</th>
          </tr>
        </thead>
        <tbody>
          {models.map(({ name, key, spend }) => (
            <tr key={name}>
              <th scope="row">
                <Link to={sessionUrl(id, key ?? undefined)}>{name}</Link>
              </th>
              {KINDS.map((kind) => (
                <td key={kind}>{formatNumber(spend.tokens[kind] ?? 0)}</td>
              ))}
              <td>{formatSpend(spend)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Panel>
  );
}
