/** Keyboard shortcuts. Those that are bound at the moment are what the `?` dialog lists. */
import { useEffect, useEffectEvent } from "react";
import { tinykeys } from "tinykeys";

interface Hotkey {
  keys: string;
  label: string;
  group?: string;
}

const bound = new Set<Hotkey>();

export function boundHotkeys() {
  return [...bound];
}

/** Plain keys belong to the field or menu that has the focus, and all keys to an open dialog. */
function isTaken(event: KeyboardEvent) {
  const owners = event.metaKey || event.ctrlKey ? "[role=dialog]" : `[role=dialog], [role=menu], ${TEXT_FIELDS}`;
  return event.target instanceof Element && event.target.closest(owners) !== null;
}

const TEXT_FIELDS = "input:not([type=checkbox], [type=range]), textarea, select, [contenteditable=true]";

/**
 * Binds `keys` while the component is mounted: `j`, `Shift+J`, `$mod+Shift+U` (⌘ or Ctrl), or a sequence, `g h`.
 * `label` and `group` are translated text for the list of shortcuts.
 */
export function useHotkey(
  keys: string,
  label: string,
  action: () => void,
  { group, enabled = true }: { group?: string; enabled?: boolean } = {},
) {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (isTaken(event)) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    if (!enabled) return;
    const hotkey = { keys, label, group };
    bound.add(hotkey);
    // Whether a sign such as `?` or `/` takes Shift depends on the keyboard's layout.
    const presses = /^\W$/.test(keys) ? [keys, `Shift+${keys}`] : [keys];
    const unbind = tinykeys(window, Object.fromEntries(presses.map((press) => [press, onKey])));
    return () => {
      bound.delete(hotkey);
      unbind();
    };
  }, [keys, label, group, enabled]);
}

/**
 * Keeps the keys that an input method is handling from every field, dialog and shortcut of the app. Safari ends the
 * composition before it sends the key that ended it, which then only the code 229 tells from an ordinary key.
 */
export function ignoreKeysWhileComposing() {
  const onKey = (event: KeyboardEvent) => {
    if (!event.isComposing && event.keyCode !== 229) return;
    event.stopImmediatePropagation();
    if (event.key === "Enter") event.preventDefault(); // Otherwise the form would be submitted.
  };
  window.addEventListener("keydown", onKey, { capture: true });
}
