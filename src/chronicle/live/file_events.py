"""The system's file events. They only ever hasten a look at a log, since any of them may fail to come."""

import logging
import os
import threading
from collections.abc import Callable, Collection, Iterator
from typing import Protocol

import watchfiles

STEP_MS = 15  # events are collected this often, and handed over one step later


class Flag(Protocol):
    def is_set(self) -> bool: ...


def changed_paths(folders: Collection[str], stop: Flag, *, recursive: bool, step_ms: int) -> Iterator[set[str]]:
    """Until `stop` is set. It ends at once where there are no events: switched off, or the watches used up."""
    if not folders or os.environ.get("CHRONICLE_FILE_EVENTS") == "0":
        return
    try:
        for changes in watchfiles.watch(
            *folders,
            watch_filter=lambda _, path: not path.endswith("-shm"),  # merely reading a database touches that
            debounce=1,
            step=step_ms,
            stop_event=stop,
            recursive=recursive,
            force_polling=False,
            ignore_permission_denied=True,
        ):
            yield {path for _, path in changes}
    except (OSError, RuntimeError) as error:
        logging.getLogger(__name__).info("No file events, so logs are polled: %s", error)


class FileEvents:
    """Calls back when a path changes. All listeners share one thread, which runs only while there are any."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._paths: dict[Callable[[], None], set[str]] = {}
        self._folders: set[str] = set()
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    def listen(self, wake: Callable[[], None], paths: Collection[str]) -> None:
        """To these files and folders, in place of the earlier ones. They need not exist."""
        with self._lock:
            others = {listener: each for listener, each in self._paths.items() if listener != wake}
            self._paths = others | ({wake: set(map(os.path.realpath, paths))} if paths else {})
            # A file's folder is watched in its place, because the file may be replaced.
            wanted = {
                path if os.path.isdir(path) else os.path.dirname(path) for each in self._paths.values() for path in each
            }
            if (folders := set(filter(os.path.isdir, wanted))) != self._folders:
                self._restart(folders)

    def _restart(self, folders: set[str]) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()
        self._folders, self._stop = folders, threading.Event()
        self._thread = threading.Thread(target=self._run, args=(folders, self._stop), name="file-events", daemon=True)
        self._thread.start()

    def _run(self, folders: set[str], stop: threading.Event) -> None:
        for changed in changed_paths(folders, stop, recursive=False, step_ms=STEP_MS):
            touched = changed.union(map(os.path.dirname, changed))
            for wake, paths in self._paths.items():
                if not paths.isdisjoint(touched):
                    wake()
