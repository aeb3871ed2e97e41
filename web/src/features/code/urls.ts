/** The address of a file at a message. */
import { sessionUrl } from "../../app/urls";
import type { Origin } from "./queries";

export function codeUrl(id: string, messageKey: string, file: string) {
  return `${sessionUrl(id, messageKey)}&${new URLSearchParams({ file })}`;
}

export function originUrl(origin: Origin) {
  return codeUrl(origin.session_id, origin.key, origin.path);
}
