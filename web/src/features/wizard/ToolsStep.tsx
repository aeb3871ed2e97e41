/** The wizard's first step: what each tool has on this machine. */
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";
import { Findings } from "./Findings";
import { PROGRESS_URL } from "./importing";
import { Step } from "./Step";
import styles from "./Step.module.css";

export default function ToolsStep() {
  const { t } = useTranslation("wizard");
  const navigate = useNavigate();
  return (
    <>
      <Step current="tools" />
      <div className={styles.body}>
        <Findings title={t("toolsTitle")} onStart={() => navigate(PROGRESS_URL)} />
      </div>
    </>
  );
}
