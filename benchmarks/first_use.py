"""What the first export, MCP's first answer and the first Usage page cost, before and after their caches exist."""

import asyncio
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import msgspec
import psutil

from benchmarks.bench import Bench, format_size, size_of
from benchmarks.figures import Figure
from benchmarks.history import write_history
from benchmarks.programs import CHRONICLE, Installation, clean_environment, wait_until_idle
from chronicle.store.archive import Archive

COPIES = 100
"""The archive for Usage has this many copies of each session's calls, which is far quicker than an import."""


def first_answers(bench: Bench) -> Iterator[Figure]:
    with bench.fresh(CHRONICLE, bench.home or bench.generated(write_history, bench.scale.history // 25)) as chronicle:
        chronicle.import_all()
        sessions = msgspec.json.decode(chronicle.output("sessions", "--json", "--limit", "1000"))["items"]
        session = sorted(sessions, key=lambda each: each["message_count"])[len(sessions) // 2]
        id, note = session["id"], f"a session of median length, {session['message_count']} messages"
        note_on_cost = "after an import at a terminal; it saves the first use this work"
        yield Figure("The warm-up in the background", _cpu_of_warm_up(chronicle), "s of CPU", note=note_on_cost)
        for what, use in {
            "Export": lambda: chronicle.output("export", id),
            "MCP's start and first answer": lambda: asyncio.run(_ask_over_mcp(chronicle, id)),
        }.items():
            shutil.rmtree(chronicle.home / ".chronicle" / "rules", ignore_errors=True)
            yield Figure(f"{what}, with the rules not compiled", _cpu_of_children(use), "s of CPU", 1, note=note)
            later = bench.median(lambda use=use: _cpu_of_children(use))
            yield Figure(f"{what}, after the warm-up or an earlier use", later, "s of CPU", 1, note=note)


async def _ask_over_mcp(chronicle: Installation, id: str) -> None:
    from mcp import Client, StdioServerParameters

    program, *arguments = CHRONICLE.command
    command = StdioServerParameters(command=program, args=[*arguments, "mcp"], env=clean_environment(chronicle.home))
    async with Client(command) as client:
        if (answer := await client.call_tool("read_messages", {"session_id": id})).is_error:
            raise RuntimeError(answer.content[0].text)


def _cpu_of_children(run: Callable[[], object]) -> float:
    before = sum(psutil.Process().cpu_times()[2:4])
    run()
    return sum(psutil.Process().cpu_times()[2:4]) - before


def _cpu_of_warm_up(chronicle: Installation) -> float:
    """Runs the process that an import at a terminal leaves behind. The benchmark's imports have no terminal."""
    command = [sys.executable, "-m", "chronicle.warmup", str(chronicle.home / ".chronicle")]
    return _cpu_of_children(lambda: subprocess.run(command, env=clean_environment(chronicle.home), check=True))


def first_usage(bench: Bench) -> Iterator[Figure]:
    logs = bench.generated(write_history, bench.scale.large_history // COPIES)
    with bench.fresh(CHRONICLE, logs) as chronicle:
        chronicle.import_all()
        calls = multiply_calls(chronicle.home / ".chronicle")
        size, cache = format_size(size_of(logs) * COPIES), chronicle.home / ".chronicle" / "usage-cache.db"
        what = f"First Usage page at {size}"
        yield _usage_page(f"{what}, once the server has settled", chronicle, calls, settled=True)
        _delete(cache)
        yield _usage_page(f"{what}, straight after the start, with no warm-up before", chronicle, calls)
        _delete(cache)
        yield Figure(f"The warm-up for the calls of {size}", _cpu_of_warm_up(chronicle), "s of CPU")
        yield _usage_page(f"{what}, straight after the start, after a warm-up", chronicle, calls)
        _delete(cache)
        uncached = _cpu_of_children(lambda: chronicle.output("usage", "--json"))
    yield Figure(f"`chronicle usage` at {size}, with no cache", uncached, "s of CPU", note="every call is priced")


def _usage_page(what: str, chronicle: Installation, calls: int, *, settled: bool = False) -> Figure:
    with chronicle.serving() as api:
        server = max(psutil.Process().children(), key=psutil.Process.create_time)
        if settled:
            wait_until_idle(api)
        started = _wait_until_quiet(server) if settled else sum(server.cpu_times()[:2])
        began = time.perf_counter()
        total = api.get("/api/usage").raise_for_status().json()["total"]
        waited, spent = time.perf_counter() - began, sum(server.cpu_times()[:2]) - started
    if total["calls"] != calls:
        raise RuntimeError(f"The Usage page has {total['calls']} of the {calls} calls.")
    note = f"{calls:,} calls; {spent:.2f} s of CPU, after {started:.1f} s for the server's start"
    return Figure(what, waited, "s", under=0.5, note=note)


def _delete(database: Path) -> None:
    for file in database.parent.glob(f"{database.name}*"):
        file.unlink()


def multiply_calls(folder: Path) -> int:
    """Copies the sessions and their calls, each copy some hours later. Returns how many calls Usage should count."""
    with closing(Archive(folder)) as archive, archive.writing():
        last = archive.value("SELECT max(pk) FROM sessions")
        for copy in range(1, COPIES):
            values = {"last": last, "shift": copy * last, "copy": f"-{copy}", "later": f"+{copy * 7} hours"}
            archive.execute(
                """INSERT INTO sessions (pk, id, source, scope, native_id, visible, gone, project, parent, started_at)
                SELECT pk + :shift, id || :copy, source, scope, native_id || :copy, visible, 1, project,
                    parent + :shift, started_at FROM sessions WHERE pk <= :last;
                INSERT INTO calls (session, original, inherited, key, event_key, ts, model, side,
                    input, output, cache_read, cache_write_5m, cache_write_1h)
                SELECT session + :shift, original, inherited, key, event_key,
                    strftime('%FT%H:%M:%fZ', ts, :later), model, side,
                    input, output, cache_read, cache_write_5m, cache_write_1h FROM calls WHERE session <= :last""",
                values,
            )
        return archive.value("SELECT count(*) FROM calls WHERE NOT inherited")


def _wait_until_quiet(server: psutil.Process) -> float:
    """Waits for what the server does in the background, and returns its CPU time."""
    before = -1.0
    while (spent := sum(server.cpu_times()[:2])) - before > 0.02:
        before = spent
        time.sleep(2)
    return spent
