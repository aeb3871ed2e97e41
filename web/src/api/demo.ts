/** The demo, which runs as a server of its own on a sample archive. */
import { answer, api } from "./client";

export function startDemo() {
  return answer(api.POST("/api/demo"));
}
