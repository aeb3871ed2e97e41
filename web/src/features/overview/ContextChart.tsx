/** The size of the context at each model call, with the compactions marked. A click opens that call. */
import { useTranslation } from "react-i18next";
import { Link, useNavigate } from "react-router";
import { Area, AreaChart, CartesianGrid, ReferenceLine, Tooltip, XAxis, YAxis } from "recharts";
import type { Schemas } from "../../api/client";
import { sessionUrl } from "../../app/urls";
import { formatNumber } from "../../ui/format";
import { Panel } from "../usage/Board";
import { AXIS, FRAME, formatTick, GRID, Legend, Reading, STILL, Swatch } from "../usage/chart";

const LINE = "var(--accent)";
const MARK = "var(--orange)";

export function ContextChart({ id, overview }: { id: string; overview: Schemas["Overview"] }) {
  const { t } = useTranslation("overview");
  const navigate = useNavigate();
  const { context, compactions } = overview;
  const peak = context.reduce((highest, point) => (point.tokens > highest.tokens ? point : highest));
  const pointAt = (call: unknown) => context.find((point) => point.call === Number(call));
  const open = (call: unknown) => {
    const point = pointAt(call);
    if (point) navigate(sessionUrl(id, point.key));
  };
  const reading = (call: unknown) => {
    const point = pointAt(call);
    const name = t("call", { number: call });
    return point && <Reading lines={[{ key: point.key, name, figure: formatNumber(point.tokens) }]} />;
  };
  const aside = <Link to={sessionUrl(id, peak.key)}>{t("peak", { tokens: formatNumber(peak.tokens) })}</Link>;
  return (
    <Panel title={t("context")} aside={aside}>
      <AreaChart {...FRAME} data={context} aria-label={t("context")} onClick={({ activeLabel }) => open(activeLabel)}>
        <CartesianGrid {...GRID} />
        <XAxis {...AXIS} dataKey="call" type="number" domain={["dataMin", "dataMax"]} allowDecimals={false} />
        <YAxis {...AXIS} width="auto" tickFormatter={formatTick} />
        <Tooltip {...STILL} cursor={{ stroke: "var(--border-strong)" }} content={({ label }) => reading(label)} />
        <Area
          {...STILL}
          dataKey="tokens"
          stroke={LINE}
          strokeWidth={1.5}
          fill={LINE}
          fillOpacity={0.14}
          activeDot={{ stroke: "var(--bg)" }}
        />
        {compactions.map(({ key, after_call }) => (
          <ReferenceLine key={key} x={after_call + 0.5} stroke={MARK} strokeDasharray="4 3" ifOverflow="extendDomain" />
        ))}
      </AreaChart>
      <Legend>
        <li>
          <Swatch colour={LINE} />
          {t("perCall")}
        </li>
        {compactions.map(({ key }, index) => (
          <li key={key}>
            <Swatch colour={MARK} />
            <Link to={sessionUrl(id, key)}>{t("compaction", { number: index + 1 })}</Link>
          </li>
        ))}
      </Legend>
    </Panel>
  );
}
