"""Runs the service's periodic jobs beside the archiver.

A thread decides when a job is due, and a process of its own does the work. So a machine or a server that is away never
holds up archiving, and the archiver never loads what the job needs.
"""

import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

STOP_SECONDS = 1
"""A command has this long to tidy up before it is killed."""


@contextmanager
def in_background(loop: Callable[[threading.Event], None]) -> Iterator[None]:
    """Runs the loop in a thread. It must return once the event that it is given is set."""
    stop = threading.Event()
    thread = threading.Thread(target=loop, args=(stop,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(STOP_SECONDS + 1)


def run_chronicle(arguments: list[str], stop: threading.Event, seconds: float = math.inf) -> str:
    """Runs a command without a terminal, for at most this long. If it fails, this returns the cause."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.IDLE_PRIORITY_CLASS | subprocess.CREATE_NO_WINDOW
    deadline = time.monotonic() + seconds
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "chronicle", *arguments],
        stdin=subprocess.PIPE,  # On Windows, the null device would pass for a terminal.
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        creationflags=flags,
        start_new_session=True,
    ) as process:
        while not stop.is_set() and time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                lines = process.communicate(timeout=0.5)[1].decode(errors="replace").splitlines() or ["It was killed."]
                return lines[-1].removeprefix("chronicle: ") if process.returncode else ""
        _end(process)
    return "" if stop.is_set() else f"It had not finished after {seconds / 60:.0f} minutes."


def _end(process: subprocess.Popen[bytes]) -> None:
    """Ends the command together with the programs that it started, such as ssh."""
    if sys.platform == "win32":
        process.kill()
        return
    for number in (signal.SIGINT, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(process.pid, number)
            process.wait(STOP_SECONDS)
