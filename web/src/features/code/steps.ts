/** Finds one's way among a session's steps. */
import { lastAtMost } from "../playback/entries";
import { type Place, START, type Step } from "./queries";

export function lastStepAt(steps: Step[], seq: number): Step | undefined {
  return steps[lastAtMost(steps, seq, (step) => step.seq)];
}

/** Where the file was at an earlier moment, which is under another name if a step has moved it since. */
export function placeAt(steps: Step[], { path, seq }: Place, earlier = START): Place {
  const between = steps.filter((step) => earlier < step.seq && step.seq <= seq);
  const then = between.reduceRight((name, step) => (step.path === name && step.moved_from) || name, path);
  return { path: then, seq: earlier };
}
