"""How long a reader waits for a long session, in a real browser."""

import shutil
from collections.abc import Iterator

from playwright.sync_api import sync_playwright

from benchmarks.bench import Bench
from benchmarks.figures import Figure
from benchmarks.history import write_long_session
from benchmarks.programs import wait_until_idle

# Resolves to the time since the navigation began, in the first frame that has the selected message.
DRAWN = """() => new Promise(function look(resolve) {
    const list = document.querySelector("[aria-busy=false]:has([aria-current] article, article[aria-current])");
    if (list) resolve(performance.now());
    else requestAnimationFrame(() => look(resolve));
})"""


def long_session(bench: Bench) -> Iterator[Figure]:
    count = bench.scale.events
    installation = bench.imported(bench.generated(write_long_session, count))
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):

        def opening() -> float:
            """With a new server and an empty cache, since the first opening is the slowest."""
            with installation.serving() as api, browser.new_context(base_url=str(api.base_url)) as context:
                wait_until_idle(api)
                id = api.get("/api/sessions").json()["items"][0]["id"]
                (middle,) = api.get(f"/api/sessions/{id}/messages?from={count // 2}&limit=1").json()["items"]
                page = context.new_page()
                page.goto(f"/sessions/{id}?at={middle['key']}", wait_until="commit")
                return float(page.evaluate(DRAWN))

        note = "in Chromium, from a link to its middle until that message is drawn"
        yield Figure(f"Opening a session of {count:,} events", bench.median(opening), "ms", under=1000, note=note)
