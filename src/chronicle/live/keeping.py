"""Keeps the whole archive current, for `sync --watch` and `serve --watch`."""

import logging
import os
import threading
import time
from collections.abc import Callable

from chronicle.errors import ChronicleError
from chronicle.ingest.catalog import places_to_look
from chronicle.ingest.pipeline import Run
from chronicle.ingest.summary import Summary
from chronicle.ingest.sync import sync_all
from chronicle.live.file_events import changed_paths
from chronicle.sources.registry import all_sources
from chronicle.sources.snapshot import keep_snapshots
from chronicle.store.archive import Archive

GATHER_SECONDS = 0.3  # a burst of writes is stored in one go
POLL_SECONDS = 1.4
BUSY_SHARE, IDLE_SHARE = 0.2, 0.005  # of a core, which sets the pace where there are many logs
LONGEST_REST = 60


def keep_current(
    archive: Archive,
    stop: threading.Event,
    on_summary: Callable[[Summary], None] = lambda summary: None,
    *,
    full: bool = False,
) -> None:
    """Sync everything, and again whenever a log changes, until `stop` is set.

    `on_summary` hears of the first sync, and of each later one that stored something. `full` is for the first.
    """
    on_summary(sync_all(archive, run=Run(full, stop=stop)))
    changed, ended = threading.Event(), threading.Event()
    listener = threading.Thread(target=_listen, args=(_folders(archive), changed, ended), daemon=True)
    listener.start()
    try:
        with keep_snapshots():
            _sync_until(stop, archive, changed, on_summary)
    finally:
        ended.set()
        listener.join(1)


def _sync_until(
    stop: threading.Event, archive: Archive, changed: threading.Event, on_summary: Callable[[Summary], None]
) -> None:
    ended, cost, failure = time.monotonic(), 0.0, None
    while not stop.wait(GATHER_SECONDS):
        rest = cost / BUSY_SHARE if changed.is_set() else max(cost / IDLE_SHARE, POLL_SECONDS)
        if time.monotonic() - ended < min(rest, LONGEST_REST) or (changed.is_set() and stop.wait(GATHER_SECONDS)):
            continue
        changed.clear()
        started = time.thread_time()
        try:
            summary = sync_all(archive, run=Run(stop=stop))
        except ChronicleError as error:  # a full disk, say, or a config.toml that is being edited
            if str(error) != failure:
                logging.getLogger(__name__).warning("A sync failed, and will be tried again: %s", error)
            failure = str(error)
        else:
            failure = None
            if summary.imported or summary.updated:
                changed.set()  # more is likely to follow, with or without an event
                on_summary(summary)
        ended, cost = time.monotonic(), time.thread_time() - started


def _folders(archive: Archive) -> set[str]:
    places = (place for source in all_sources().values() for place in places_to_look(archive, source))
    return {str(place if os.path.isdir(place) else place.parent) for place in places if os.path.exists(place)}


def _listen(folders: set[str], changed: threading.Event, stop: threading.Event) -> None:
    for _ in changed_paths(folders, stop, recursive=True, step_ms=100):
        changed.set()
