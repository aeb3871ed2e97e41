import { Circle, CircleCheck, CircleDot, CircleX } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Card } from "../queries";
import styles from "./Cards.module.css";

const ICONS = { pending: Circle, active: CircleDot, done: CircleCheck, dropped: CircleX };

export function Todos({ todos }: Pick<Card, "todos">) {
  const { t } = useTranslation("playback");
  return (
    <ul className={styles.todos}>
      {todos.map(({ text, progress }, index) => {
        const Icon = ICONS[progress];
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: two items may read the same
          <li key={index} data-progress={progress}>
            <Icon size={14} role="img" aria-label={t(`todo.${progress}`)} />
            {text}
          </li>
        );
      })}
    </ul>
  );
}
