"""Keeps the server's memory at what it holds, rather than at the sum of its threads' peaks."""

import gc
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import apsw

from chronicle.memory import share_one_heap, trim_heap
from chronicle.service.jobs import in_background

CHECK_SECONDS = 2
WORK_SECONDS = 0.1
"""Memory is given back after this much CPU time, so an idle server hardly ever does it."""
COLLECTION_SECONDS = 3
"""Looking for reference cycles holds up all requests, so that is done only after this much CPU time."""


@contextmanager
def staying_small() -> Iterator[None]:
    """This changes the whole process. Enter it once the app is built, and before any request."""
    share_one_heap()
    gc.freeze()  # The modules and the app stay to the end, so no collection needs to look at them.
    with in_background(release_after_work):
        yield


def release_after_work(stop: threading.Event) -> None:
    released_at = collected_at = time.process_time()
    while not stop.wait(CHECK_SECONDS):
        if time.process_time() - collected_at >= COLLECTION_SECONDS:
            gc.collect()
            collected_at = time.process_time()
        if time.process_time() - released_at >= WORK_SECONDS:
            release_unused()
            released_at = time.process_time()


def release_unused() -> None:
    """Each thread's connection has a page cache, which would stay full while the thread waits for a request."""
    for connection in apsw.connections():
        with suppress(apsw.Error):  # Its own thread is using it, or has just closed it.
            if not connection.in_transaction:
                connection.release_memory()
    trim_heap()
