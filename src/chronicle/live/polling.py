"""The safety net under file events, for network drives and exhausted watches."""

import itertools
import os
import threading
from collections.abc import Callable, Collection
from typing import NamedTuple

TICK_SECONDS = 0.65
SLOW_TICKS = 3

Mark = tuple[int, int, int, int] | None


class _Listener(NamedTuple):
    paths: Collection[str]
    is_slow: Callable[[], bool]


class Poller:
    """Calls back when a path's `stat` changes. One thread serves all listeners: waking each costs far more."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._listeners: dict[Callable[[], None], _Listener] = {}
        self._stop = threading.Event()

    def listen(self, wake: Callable[[], None], paths: Collection[str], is_slow: Callable[[], bool]) -> None:
        """To these paths, in place of the earlier ones."""
        with self._lock:
            if not self._listeners:
                self._stop = threading.Event()
                threading.Thread(target=self._run, args=(self._stop,), name="live-poller", daemon=True).start()
            self._listeners = self._listeners | {wake: _Listener(paths, is_slow)}

    def forget(self, wake: Callable[[], None]) -> None:
        with self._lock:
            self._listeners = {other: listener for other, listener in self._listeners.items() if other != wake}
            if not self._listeners:
                self._stop.set()

    def _run(self, stop: threading.Event) -> None:
        seen: dict[Callable[[], None], list[Mark]] = {}
        for tick in itertools.count():
            if stop.wait(TICK_SECONDS):
                return
            before, seen = seen, {}
            for wake, (paths, is_slow) in self._listeners.items():
                skipped = wake in before and tick % SLOW_TICKS and is_slow()
                seen[wake] = before[wake] if skipped else list(map(_mark, paths))
                if seen[wake] != before.get(wake):
                    wake()


def interval(*, slow: bool) -> float:
    return TICK_SECONDS * (SLOW_TICKS if slow else 1)


def _mark(path: str) -> Mark:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


POLLER = Poller()
