/** Paints what Find looks for wherever it is drawn, without touching the elements, and scrolls to the current match. */
import { type RefObject, useEffect } from "react";
import { lastAtMost } from "../entries";
import type { Find } from "./useFind";

const MAX_PER_CARD = 500;
/** Frames to wait before scrolling within a card, so that the list's own jump to the card has settled. */
const SETTLING_FRAMES = 4;

/** A match may run across elements, as it does in highlighted code. */
function rangesIn(card: Element, pattern: RegExp): Range[] {
  const walker = document.createTreeWalker(card, NodeFilter.SHOW_TEXT);
  const pieces: { node: Node; start: number }[] = [];
  let text = "";
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node.parentElement?.closest("[data-chrome]")) continue;
    pieces.push({ node, start: text.length });
    text += node.textContent;
  }
  return [...text.matchAll(pattern)].slice(0, MAX_PER_CARD).map((found) => {
    const end = found.index + found[0].length;
    const from = pieces[lastAtMost(pieces, found.index, (piece) => piece.start)];
    const to = pieces[lastAtMost(pieces, end - 1, (piece) => piece.start)];
    const range = new Range();
    if (from) range.setStart(from.node, found.index - from.start);
    if (to) range.setEnd(to.node, end - to.start);
    return range;
  });
}

export function useHighlights(listRef: RefObject<HTMLElement | null>, { query, entry }: Find) {
  const currentKey = entry?.key;
  useEffect(() => {
    const list = listRef.current;
    if (!list || !query) return;
    const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "giu");
    let frame = 0;
    let shown = false;

    const scrollTo = (range: Range, frames: number) => {
      if (frames > 0) {
        frame = requestAnimationFrame(() => scrollTo(range, frames - 1));
        return;
      }
      shown = true;
      const [match, view] = [range.getBoundingClientRect(), list.getBoundingClientRect()];
      if (match.top < view.top || match.bottom > view.bottom) list.scrollBy(0, match.top - view.top - view.height / 3);
    };

    const paint = () => {
      const cards = [...list.querySelectorAll<HTMLElement>("[data-key]")];
      const current = cards
        .filter((card) => card.dataset.key === currentKey)
        .flatMap((card) => rangesIn(card, pattern));
      const others = cards.filter((card) => card.dataset.key !== currentKey).flatMap((card) => rangesIn(card, pattern));
      CSS.highlights?.set("find", new Highlight(...others)).set("find-current", new Highlight(...current));
      cancelAnimationFrame(frame);
      if (current[0] && !shown) scrollTo(current[0], SETTLING_FRAMES);
    };

    const observer = new MutationObserver(paint);
    observer.observe(list, { childList: true, characterData: true, subtree: true });
    paint();
    return () => {
      observer.disconnect();
      cancelAnimationFrame(frame);
      CSS.highlights?.clear();
    };
  }, [listRef, query, currentKey]);
}
