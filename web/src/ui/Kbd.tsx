/** Draws a binding, such as `$mod+Shift+U` or `g h`, as this system's keyboard names it. */
import styles from "./Kbd.module.css";

const APPLE = /Mac|iPhone|iPad/.test(navigator.platform);
const MODIFIERS = APPLE ? { Alt: "⌥", Shift: "⇧", $mod: "⌘" } : { $mod: "Ctrl", Alt: "Alt", Shift: "Shift" };
const KEYS: Record<string, string> = {
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
  Enter: "↵",
  Escape: "Esc",
};

function spell(press: string) {
  const parts = press.split("+");
  const key = parts.pop() ?? "";
  const held = Object.entries(MODIFIERS).flatMap(([name, sign]) => (parts.includes(name) ? [sign] : []));
  return [...held, KEYS[key] ?? (key.length === 1 ? key.toUpperCase() : key)].join(APPLE ? "" : "+");
}

export function Kbd({ keys }: { keys: string }) {
  return (
    <span className={styles.keys}>
      {keys.split(" ").map((press, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a sequence may repeat a key
        <kbd key={index}>{spell(press)}</kbd>
      ))}
    </span>
  );
}
