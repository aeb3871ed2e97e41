/** One session's stream, retried with exponential backoff. */
import type { Schemas } from "../../api/client";

export type Frame = Schemas["StatusFrame"] | Schemas["SyncedFrame"] | Schemas["MessagesFrame"];
export type Status = "live" | "reconnecting" | "stopped";

const FIRST_DELAY = 500;
const RETRIES = 6;

/** Returns the function that disconnects. */
export function connect(id: string, onFrame: (frame: Frame) => void, onStatus: (status: Status) => void) {
  let source: EventSource;
  let timer: number | undefined;
  let failures = 0;

  function open() {
    source = new EventSource(`/api/sessions/${encodeURIComponent(id)}/live`);
    source.onmessage = ({ data }) => {
      const frame: Frame = JSON.parse(data);
      failures = 0;
      if (frame.type === "status") onStatus(frame.status);
      if (frame.type === "status" && frame.status === "stopped") source.close();
      else onFrame(frame);
    };
    source.onerror = () => {
      // Left open, it would retry by itself: at a fixed pace, and for ever.
      source.close();
      onStatus(failures < RETRIES ? "reconnecting" : "stopped");
      if (failures < RETRIES) timer = window.setTimeout(open, FIRST_DELAY * 2 ** failures++);
    };
  }

  open();
  return () => {
    source.close();
    clearTimeout(timer);
  };
}
