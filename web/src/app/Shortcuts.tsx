/** Lists the shortcuts that work on this page. */
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Dialog } from "../ui/Dialog";
import { boundHotkeys } from "../ui/hotkeys";
import { Kbd } from "../ui/Kbd";
import styles from "./Shortcuts.module.css";

export function Shortcuts({ onClose }: { onClose: () => void }) {
  const { t } = useTranslation("app");
  const [hotkeys] = useState(boundHotkeys);
  const groups = new Set([undefined, ...hotkeys.map((hotkey) => hotkey.group)]);
  return (
    <Dialog title={t("shortcuts")} onClose={onClose} className={styles.shortcuts}>
      <div className={styles.groups}>
        {[...groups].map((group) => (
          <section key={group ?? ""}>
            <h3>{group ?? t("general")}</h3>
            <dl>
              {hotkeys
                .filter((hotkey) => hotkey.group === group)
                .map(({ keys, label }) => (
                  <div key={keys}>
                    <dt>{label}</dt>
                    <dd>
                      <Kbd keys={keys} />
                    </dd>
                  </div>
                ))}
            </dl>
          </section>
        ))}
      </div>
    </Dialog>
  );
}
