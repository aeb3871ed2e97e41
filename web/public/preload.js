// A long session's outline takes the server as long as the app takes to start, so it is asked for meanwhile.
const session = /^\/sessions\/([^/]+)/.exec(location.pathname)?.[1];
for (const href of session ? [`/api/sessions/${session}`, `/api/sessions/${session}/outline`] : []) {
  const preload = { rel: "preload", as: "fetch", crossOrigin: "anonymous", href };
  document.head.append(Object.assign(document.createElement("link"), preload));
}
