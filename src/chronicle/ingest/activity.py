"""Tells which sessions are being written now. The archive knows only what was true at the last sync."""

import os
from contextlib import suppress

import msgspec

from chronicle.errors import ChronicleError
from chronicle.model.rows import Page, Session
from chronicle.model.time import from_epoch, is_live
from chronicle.sources.base import Listing
from chronicle.sources.registry import source_named
from chronicle.store import ledger, sessions
from chronicle.store.archive import Archive
from chronicle.store.sessions import SessionFilter

LIKELY_TO_WAKE = 200  # a list looks at this many logs; a scan notices the others


def current_session(archive: Archive, pk: int) -> Session:
    """With `written_at` and `live` as they are at this moment."""
    session = sessions.session(archive, pk)
    if session.source_gone:
        return session
    times = [_written_at(session.source, part) or session.written_at or "" for part in ledger.parts_of(archive, pk)]
    return msgspec.structs.replace(session, written_at=max(times), live=is_live(max(times)))


def recent_sessions(archive: Archive, only: SessionFilter, limit: int, cursor: str | None = None) -> Page[Session]:
    """Running sessions first."""
    running = [
        pk
        for pk, path, shared, written_at in ledger.lately_written(archive, LIKELY_TO_WAKE)
        if is_live(written_at if shared else _modified(path))
    ]
    return sessions.list_sessions(archive, only, limit, cursor, running)


def _written_at(source_key: str, part: Listing) -> str | None:
    """None where it is no later than the archive knows."""
    if part.modified_at is None:
        return _modified(part.log.path)
    with suppress(ChronicleError, OSError):  # half written, say; a sync would report it
        source = source_named(source_key)
        log = source.find_again(part.log)
        if any(is_live(_modified(path)) for path in (log.path, *log.beside)):
            return source.last_write(part)
    return None


def _modified(path: str) -> str | None:
    try:
        return from_epoch(os.path.getmtime(path))
    except OSError:
        return None
