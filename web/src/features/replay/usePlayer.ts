/** Which step Replay is at. It lives here, and the URL follows it. */
import { useEffect, useEffectEvent, useState } from "react";
import { URL_DELAY, useOnNavigation, useUrlParameter } from "../../app/urlState";
import { useDebounced } from "../../ui/useDebounced";

const SPEEDS = [0.5, 1, 2, 4];
const STEP_MILLISECONDS = 2400;

export function usePlayer(count: number) {
  const [step, setStep] = useUrlParameter("step");
  const linked = (Number.parseInt(step ?? "", 10) || 1) - 1;
  const [wanted, setWanted] = useState(linked);
  useOnNavigation(() => setWanted(linked));
  const [playing, setPlaying] = useState(false);
  const [speed, setSpeed] = useState(1);
  const index = Math.max(Math.min(wanted, count - 1), 0);
  const atEnd = index === count - 1;
  if (playing && atEnd) setPlaying(false);

  const rested = useDebounced(index, URL_DELAY);
  const writeUrl = useEffectEvent(setStep);
  useEffect(() => {
    writeUrl(rested > 0 ? String(rested + 1) : undefined);
  }, [rested]);

  function goTo(to: number) {
    setPlaying(false);
    setWanted(to);
  }
  function toggle() {
    if (atEnd) setWanted(0);
    setPlaying(!playing);
  }
  const faster = () => setSpeed(SPEEDS[(SPEEDS.indexOf(speed) + 1) % SPEEDS.length] as number);
  return { index, count, playing, speed, goTo, toggle, faster, advance: () => setWanted(index + 1) };
}

export type Player = ReturnType<typeof usePlayer>;

/** A step's timer starts once the step is on screen, so a slow answer skips nothing. */
export function useAutoplay({ index, playing, speed, advance }: Player, onShow: boolean) {
  const next = useEffectEvent(advance);
  // biome-ignore lint/correctness/useExhaustiveDependencies: each step has a timer of its own
  useEffect(() => {
    if (!playing || !onShow) return;
    const timer = setTimeout(next, STEP_MILLISECONDS / speed);
    return () => clearTimeout(timer);
  }, [index, playing, speed, onShow]);
}
