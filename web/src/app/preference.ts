/** A choice that this browser remembers, and that its other tabs follow. */
import { useSyncExternalStore } from "react";

function subscribe(notify: () => void) {
  window.addEventListener("storage", notify);
  return () => window.removeEventListener("storage", notify);
}

export function usePreference<Value extends string>(name: string, fallback: NoInfer<Value>) {
  const key = `chronicle.${name}`;
  const value = useSyncExternalStore(subscribe, () => (localStorage.getItem(key) as Value | null) ?? fallback);
  function choose(chosen: Value) {
    localStorage.setItem(key, chosen);
    // The browser tells only the other tabs.
    window.dispatchEvent(new StorageEvent("storage", { key }));
  }
  return [value, choose] as const;
}
