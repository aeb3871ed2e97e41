"""Keeps the server's memory at what it holds, rather than at the sum of its threads' peaks."""

import gc
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from chronicle.memory import release_memory, share_one_heap
from chronicle.service.jobs import in_background

CHECK_SECONDS = 15
WORK_SECONDS = 0.5
"""Memory is given back after this much CPU time, so an idle server hardly ever does it."""


@contextmanager
def staying_small() -> Iterator[None]:
    """This changes the whole process. Enter it once the app is built, and before any request."""
    share_one_heap()
    gc.freeze()  # The modules and the app stay to the end, so no collection needs to look at them.
    with in_background(release_after_work):
        yield


def release_after_work(stop: threading.Event) -> None:
    released_at = time.process_time()
    while not stop.wait(CHECK_SECONDS):
        if time.process_time() - released_at >= WORK_SECONDS:
            release_memory()
            released_at = time.process_time()
