/** The header of each of the wizard's steps, which shows where the user is. */
import { useTranslation } from "react-i18next";
import { Link } from "react-router";
import { PageHeader } from "../../app/PageHeader";
import styles from "./Step.module.css";

const STEPS = { tools: "/import", sessions: "/import/sessions", progress: undefined };

export function Step({ current }: { current: keyof typeof STEPS }) {
  const { t } = useTranslation("wizard");
  return (
    <PageHeader title={t("import")}>
      <ol className={styles.steps} aria-label={t("steps")}>
        {Object.entries(STEPS).map(([step, to]) => (
          <li key={step} aria-current={step === current ? "step" : undefined}>
            {to && step !== current ? <Link to={to}>{t(`step-${step}`)}</Link> : t(`step-${step}`)}
          </li>
        ))}
      </ol>
    </PageHeader>
  );
}
