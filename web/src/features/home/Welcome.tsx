/** What an empty archive shows: what there is to import, and the way to the demo. */
import { useMutation } from "@tanstack/react-query";
import { ExternalLink, Play } from "lucide-react";
import { useTranslation } from "react-i18next";
import { startDemo } from "../../api/demo";
import { Button, LinkButton } from "../../ui/Button";
import { InlineError } from "../../ui/States";
import { Findings } from "../wizard/Findings";
import step from "../wizard/Step.module.css";
import styles from "./Welcome.module.css";

export function Welcome() {
  const { t } = useTranslation("home");
  return (
    <div className={step.body}>
      <Findings title={t("welcome")} />
      <Demo />
    </div>
  );
}

function Demo() {
  const { t } = useTranslation("home");
  const demo = useMutation({
    mutationFn: startDemo,
    onSuccess: ({ url }) => window.open(url, "_blank", "noopener"),
  });
  return (
    <section className={styles.demo}>
      <div>
        <h3>{t("demoTitle")}</h3>
        <p className="muted">
          {t("demoHint")} <code>chronicle demo</code>
        </p>
        <InlineError error={demo.error} />
      </div>
      {/* A browser may block a tab that opens seconds after the click, so the link stays. */}
      {demo.data ? (
        <LinkButton icon={ExternalLink} to={demo.data.url} target="_blank" rel="noreferrer">
          {t("openDemo")}
        </LinkButton>
      ) : (
        <Button icon={Play} busy={demo.isPending} onClick={() => demo.mutate()}>
          {t("openDemo")}
        </Button>
      )}
    </section>
  );
}
