"""Fills the caches after an import, so that the first Usage page, export and recall need not.

The server does it in a thread. A command and the service start a process, which gives its memory back when it ends.
"""

import os
import subprocess
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path

from chronicle.errors import ChronicleError
from chronicle.store.archive import Archive
from chronicle.store.sessions import stored_count

FEW_SESSIONS = 50
"""Up to this many sessions are priced and indexed quickly enough when they are asked for."""
NICENESS = 10
"""At the lowest priority, a busy machine would stall the process while it holds a lock that the user waits for."""


def in_thread(archive: Archive, stop: threading.Event) -> None:
    """A request that comes meanwhile shares the work."""
    if stored_count(archive) > FEW_SESSIONS:
        threading.Thread(target=_fill, args=(archive, stop), name="warm-up", daemon=True).start()


def in_process(data_folder: Path) -> subprocess.Popen[bytes] | None:
    """The process outlives this one, and ends by itself. If it can't be started, the first use does the work."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.BELOW_NORMAL_PRIORITY_CLASS | subprocess.CREATE_NO_WINDOW
    with suppress(OSError):
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "chronicle.warmup", str(data_folder)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            creationflags=flags,
            start_new_session=True,
        )
        threading.Thread(target=process.wait, name="warm-up", daemon=True).start()  # This leaves no zombie.
        return process
    return None


def _fill(archive: Archive, stop: threading.Event) -> None:
    """The quickest step comes first. Whoever needs a cache meets any fault again, and reports it."""
    from chronicle.redaction import kingfisher
    from chronicle.store import turn_cache
    from chronicle.usage.report import usage

    with closing(archive):
        with suppress(ChronicleError):
            usage(archive)
        if not stop.is_set():
            kingfisher.compile_ahead()
        if archive.path.exists():  # A deleted archive can still be read, and its words must not come back.
            turn_cache.fill(archive, stop)


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(NICENESS)
    # Paths start from the working folder. Once the user deletes that, they fail, and so can't create it again.
    os.chdir(sys.argv[1])
    os.environ["CHRONICLE_DATA_DIR"] = os.curdir
    with suppress(FileNotFoundError):
        _fill(Archive(), threading.Event())
