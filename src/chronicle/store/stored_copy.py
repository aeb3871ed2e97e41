"""What a live view must know of a session's stored copy, to tell what the log has gained."""

from collections.abc import Iterable
from typing import NamedTuple

from chronicle.store.archive import Archive, listed


class StoredCopy(NamedTuple):
    turn: int
    version: int
    richness: int
    message_count: int


def stored_copy(archive: Archive, pk: int) -> StoredCopy | None:
    """None once the session has been removed."""
    sql = """SELECT turn, version, richness, message_count FROM sessions
        JOIN checkpoints ON session = coalesce(host, pk) WHERE pk = ?"""
    row = archive.row(sql, (pk,))
    return row and StoredCopy._make(row)


def keys_of(archive: Archive, pk: int) -> list[str]:
    return archive.column("SELECT key FROM events WHERE session = ?", (pk,))


def blobs_held(archive: Archive, digests: Iterable[str]) -> list[str]:
    return archive.column("SELECT hash FROM blobs WHERE hash IN (SELECT value FROM json_each(?))", (listed(digests),))
