/** The addresses of the app's views. */

export function sessionUrl(id: string, messageKey?: string) {
  const at = messageKey === undefined ? "" : `?${new URLSearchParams({ at: messageKey })}`;
  return `/sessions/${encodeURIComponent(id)}${at}`;
}

export function projectUrl(id: number) {
  return `/projects/${id}`;
}
