/** The selected message. It lives here alone, and the URL's `at` follows it. */
import { useEffect, useEffectEvent, useState } from "react";
import { useLocation, useNavigate, useNavigationType } from "react-router";

/** Browsers limit how often the history may change, and a held key or a scrub would pass that. */
const URL_DELAY = 150;
const OWN_CHANGE = "selection";

export interface Selection {
  key: string;
  /** `top` and `nearest` bring the message into view. `stay` is for one that was clicked. */
  scroll: "top" | "nearest" | "stay";
  /** Lift the filter, or open the group, that hides the message. */
  reveal?: boolean;
  /** It is the summary of the group that begins with this message. */
  group?: boolean;
}

function linked(search: string): Selection | undefined {
  const key = new URLSearchParams(search).get("at");
  return key === null ? undefined : { key, scroll: "top", reveal: true };
}

export function useSelection() {
  const location = useLocation();
  const navigate = useNavigate();
  const isOwnChange = useNavigationType() === "REPLACE" && location.state === OWN_CHANGE;
  const [selection, select] = useState(() => linked(location.search));

  const [followed, setFollowed] = useState(location);
  if (followed !== location) {
    setFollowed(location);
    if (!isOwnChange) select(linked(location.search));
  }

  const writeUrl = useEffectEvent((key: string) => {
    const query = new URLSearchParams(location.search);
    // The reader may have left for a page whose code is still loading.
    if (query.get("at") === key || window.location.pathname !== location.pathname) return;
    query.set("at", key);
    navigate({ search: `?${query}` }, { replace: true, state: OWN_CHANGE });
  });
  useEffect(() => {
    const timer = selection && setTimeout(() => writeUrl(selection.key), URL_DELAY);
    return () => clearTimeout(timer);
  }, [selection]);

  return [selection, select] as const;
}
