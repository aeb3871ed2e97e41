"""Syncs a session when it is asked for, so that every view of it has what its log has."""

import logging
import math
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from chronicle.errors import ChronicleError
from chronicle.ingest.activity import current_session
from chronicle.ingest.survey.stamps import Stamp, session_stamp, stamp_of
from chronicle.ingest.sync import sync_session
from chronicle.model.rows import FIRST_LIVE_SEQ, Session
from chronicle.sources.base import Listing, Source
from chronicle.sources.registry import source_named
from chronicle.store import checkpoints
from chronicle.store.archive import Archive
from chronicle.store.identities import Identity, container_of, identity_of
from chronicle.store.machines import machine_of
from chronicle.store.sessions import pk_of
from chronicle.store.subagents import descendants

# A database changes whenever any of its sessions does, and must be scanned to tell which. So after a sync that
# found nothing new for this session, the next one waits a second for each of this many bytes.
DATABASE_BYTES_PER_SECOND = 100 << 20
RETRY_SECONDS = 10


@dataclass
class _LastSync:
    stamps: dict[str, Stamp] | None = None
    """The stamps that the logs had just before that sync."""
    retry_at: float = math.inf
    """A failure such as a full disk can pass while the logs stay as they are."""
    rest_until: float = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


_last_syncs: defaultdict[tuple[Path, Identity], _LastSync] = defaultdict(_LastSync)


def synced_pk(archive: Archive, id: str, *seqs: int | None) -> int:
    """Like `pk_of`, but first stores what the logs of the session and its subagents have gained.

    It stores nothing if one of `seqs` is a live event's, or just before one, because a sync would renumber that event.
    """
    pk = pk_of(archive, id)
    if not any(seq is not None and seq >= FIRST_LIVE_SEQ - 1 for seq in seqs):
        _sync_if_behind(archive, pk)
    return pk


def session_to_follow(archive: Archive, pk: int) -> Session:
    """A live session is left as it is stored, since its stream brings the rest. Any other is synced."""
    session = current_session(archive, pk)
    return current_session(archive, pk) if not session.live and _sync_if_behind(archive, pk) else session


def _sync_if_behind(archive: Archive, pk: int) -> bool:
    """Returns whether it synced. The stored copy can still be read if that fails, so a failure is only logged."""
    if machine_of(archive, pk):  # Only a pull brings more of another machine's session.
        return False
    container = container_of(archive, pk)
    identity = identity_of(archive, container)
    last = _last_syncs[archive.path, identity]
    with last.lock:  # A page asks for several things at once, and one sync serves them all.
        try:
            source = source_named(identity.source)
        except ChronicleError:  # The source's package was uninstalled.
            return False
        local = [each for each in descendants(archive, [container]) if not machine_of(archive, each)]
        stored = checkpoints.stamps_and_parts(archive, local)
        stamps = _stamps_now(source, [part for _, parts in stored for part in parts])
        if (stamps == last.stamps and time.monotonic() < last.retry_at) or time.monotonic() < last.rest_until:
            return False
        if all(_is_unchanged(source, stamp, parts, stamps) for stamp, parts in stored):
            return False
        try:
            summary = sync_session(archive, pk)
        except ChronicleError as error:
            _warn(str(error))
            return False
        if summary.failed and summary.problems:
            _warn(summary.problems[-1].cause)
        last.stamps, last.retry_at = stamps, time.monotonic() + RETRY_SECONDS if summary.failed else math.inf
        if not summary.updated:
            databases = {part.log.path for _, parts in stored for part in parts if part.log.database} & stamps.keys()
            size = sum(stamps[path].size for path in databases)
            last.rest_until = time.monotonic() + size // DATABASE_BYTES_PER_SECOND
        return True


def _warn(cause: str) -> None:
    logging.getLogger(__name__).warning("The session is shown as it was last stored: %s", cause)


def _stamps_now(source: Source, parts: list[Listing]) -> dict[str, Stamp]:
    """The stamps by path. A log that is gone has none."""
    stamps = {}
    for part in parts:
        with suppress(ChronicleError, OSError):
            stamps[part.log.path] = stamp_of(source.find_again(part.log))
    return stamps


def _is_unchanged(source: Source, stored: int | None, parts: list[Listing], stamps: dict[str, Stamp]) -> bool:
    """Also false where only a survey can tell: when a log is gone or moved, or holds several sessions."""
    comparable = all(part.log.path in stamps and not part.revision for part in parts)
    return comparable and session_stamp(source, parts, stamps) == stored
