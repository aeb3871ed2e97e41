"""How long the real server takes to answer."""

import heapq
import itertools
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from random import Random
from statistics import median

import httpx

from benchmarks.bench import Bench, format_size, size_of
from benchmarks.figures import Figure, p95
from benchmarks.history import write_history
from benchmarks.programs import wait_until_idle

COMMON_WORDS = ("the", "error", "test", "file", "return", "err nil", "the test", '"if err"', "failed to read", "func")
PREFIXES = ("th", "in", "re", "co", "err", "con", "fil", "impl", "the te", "fu")
LETTERS = ("t", "c", "s", "a", "e")
QUESTIONS = (
    "why does the test fail to read the file?",
    "where did we fix the error that the function should return",
    "let me check the file, run the test, fix the error and update the code for this change, then commit it",
    "what is it that we did with this?",
)
TARGET = 100
TARGET_WHILE_IMPORTING = 1000
OTHER_SEED = 99

Requests = dict[str, Iterator[str]]


def api_requests(bench: Bench) -> Iterator[Figure]:
    logs = bench.large_history()
    cached, size = bench.imported(logs), format_size(size_of(logs))
    more_logs = bench.generated(write_history, bench.scale.history, OTHER_SEED)
    with (
        tempfile.TemporaryDirectory(dir=bench.scratch) as folder,
        # The import goes into a copy, so that the cached archive stays as it is.
        cached.serving(CHRONICLE_DATA_DIR=shutil.copytree(cached.home / ".chronicle", f"{folder}/copy")) as api,
        ThreadPoolExecutor(1) as background,
    ):
        wait_until_idle(api)
        first_usage = milliseconds(api, "/api/usage")
        first_recall = milliseconds(api, "/api/recall?q=error")
        requests = _requests(api)
        idle = [_round(api, requests) for _ in range(bench.scale.requests * bench.runs)]
        importing = background.submit(api.post, "/api/import", json={"dir": str(more_logs)})
        busy = [_round(api, requests)]
        while not importing.done():
            busy.append(_round(api, requests))
        if not importing.result().raise_for_status().json()["imported"]:
            raise RuntimeError("The import beside the requests read nothing.")
    yield Figure(
        f"Usage page at {size}, with no warm-up before",
        first_usage,
        "ms",
        note="every call is priced, once",
    )
    yield Figure(f"Recall at {size}, the first time", first_recall, "ms", note="every turn is indexed, once")
    for when, rounds, target in ((f"at {size}", idle, TARGET), ("during an import", busy, TARGET_WHILE_IMPORTING)):
        for what, times in zip(requests, zip(*rounds, strict=True), strict=True):
            note = f"median {median(times):.0f}, slowest {max(times):.0f}, of {len(times)}"
            yield Figure(f"{what} {when}, p95", p95(times), "ms", under=target, note=note)


def _requests(api: httpx.Client) -> Requests:
    sessions = api.get("/api/sessions", params={"limit": 10_000}).json()["items"]
    random = Random(0)

    def pages() -> Iterator[str]:
        """Long sessions are chosen more often, as they are scrolled more."""
        for session in random.choices(sessions, [each["message_count"] for each in sessions], k=1000):
            yield f"/api/sessions/{session['id']}/messages?limit=100&from={random.randrange(session['message_count'])}"

    def searches(queries: list[str]) -> Iterator[str]:
        return itertools.cycle(str(httpx.URL("/api/search", params={"q": query})) for query in queries)

    def recalls(queries: Iterable[str]) -> Iterator[str]:
        return itertools.cycle(str(httpx.URL("/api/recall", params={"q": query})) for query in queries)

    prompts = [each["first_prompt"] for each in sessions if each["first_prompt"]]

    def usage() -> Iterator[str]:
        """Every other one is for the whole archive. The rest have filters, which are rarely the same twice."""
        while True:
            session = random.choice(sessions)
            filters = {"since": session["started_at"][:10], "project": session["project_id"], "source": "codex"}
            yield "/api/usage"
            yield str(httpx.URL("/api/usage", params=random.sample(list(filters.items()), 2)))

    return {
        "Search for common words": searches([f"{words} " for words in COMMON_WORDS]),
        "Search for a rare word": searches([f"zq{number}x " for number in range(10)]),
        "Search for prefixes": searches([f"{prefix}*" for prefix in PREFIXES]),
        "Search for a letter and `*`": searches([f"{letter}*" for letter in LETTERS]),
        "Recall with common words": recalls(QUESTIONS),
        "Recall with the start of a prompt": recalls(prompt[:100] for prompt in random.choices(prompts, k=100)),
        "Recall with a long text": recalls(heapq.nlargest(20, prompts, key=len)),
        "Session list": itertools.cycle(["/api/sessions", "/api/sessions?source=codex"]),
        "Page of 100 messages": itertools.cycle(pages()),
        "Usage page": usage(),
    }


def _round(api: httpx.Client, requests: Requests) -> list[float]:
    return [milliseconds(api, next(paths)) for paths in requests.values()]


def milliseconds(api: httpx.Client, path: str) -> float:
    started = time.perf_counter()
    api.get(path).raise_for_status()
    return 1000 * (time.perf_counter() - started)
