/** The changes that a call made, file by file. */
import { use } from "react";
import { useTranslation } from "react-i18next";
import type { Schemas } from "../../../api/client";
import { Badge } from "../../../ui/Badge";
import { MatchContext, useFold, useShortPath } from "../context";
import type { Card } from "../queries";
import { Code, languageOf } from "../text/Code";
import styles from "./Diffs.module.css";
import { More } from "./More";

type FileDiff = Schemas["FileDiff"];

const FOLDED_LINES = 16;
const LINE_STYLES = { "+": styles.added, "-": styles.removed, "@": styles.gap, " ": undefined };

export function DiffStat({ diffs }: { diffs: FileDiff[] }) {
  const added = diffs.reduce((sum, diff) => sum + diff.added, 0);
  const removed = diffs.reduce((sum, diff) => sum + diff.removed, 0);
  return (
    <span className={styles.stat} data-chrome>
      {added > 0 && <ins>+{added}</ins>}
      {removed > 0 && <del>−{removed}</del>}
    </span>
  );
}

function Lines({ card, diff }: { card: Card; diff: FileDiff }) {
  const { t } = useTranslation("playback");
  const [open, toggle] = useFold(card.key, `diff ${diff.path}`, false, use(MatchContext)?.part === "input");
  const folds = diff.lines.length > FOLDED_LINES * 1.5;
  const lines = folds && !open ? diff.lines.slice(0, FOLDED_LINES) : diff.lines;
  const numbered = diff.lines.some((line) => line.old ?? line.new);
  const language = languageOf(diff.moved_to ?? diff.path);
  return (
    <>
      <table className={styles.lines}>
        <tbody>
          {lines.map((line, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: lines have no identity but their place
            <tr key={index} className={LINE_STYLES[line.sign]}>
              {numbered && <td className={styles.number} data-text={line.old} />}
              {numbered && <td className={styles.number} data-text={line.new} />}
              <td className={styles.sign} data-text={line.sign === "@" ? "⋯" : line.sign} />
              <td>{line.sign === "@" ? line.text : <Code code={line.text} language={language} />}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {diff.omitted > 0 && open && <p className={styles.file}>{t("diff.omitted", { count: diff.omitted })}</p>}
      {folds && (
        <More open={open} onToggle={toggle}>
          {t("showLines", { count: diff.lines.length })}
        </More>
      )}
    </>
  );
}

export function Diffs({ card }: { card: Card }) {
  const { t } = useTranslation("playback");
  const short = useShortPath();
  return card.diffs.map((diff) => {
    const namedAbove = card.diffs.length === 1 && short(diff.path) === short(card.target?.text ?? "");
    return (
      <div key={diff.path} className={styles.diff}>
        {!(namedAbove && diff.action === "changed") && (
          <p className={styles.file}>
            <code className="truncate">
              {short(diff.path)}
              {diff.moved_to && ` → ${short(diff.moved_to)}`}
            </code>
            {diff.action !== "changed" && <Badge data-chrome>{t(`diff.${diff.action}`)}</Badge>}
            {card.diffs.length > 1 && <DiffStat diffs={[diff]} />}
          </p>
        )}
        <Lines card={card} diff={diff} />
      </div>
    );
  });
}
