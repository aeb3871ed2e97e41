"""What a live view must know of a session's stored copy, to tell what the log has gained."""

from collections.abc import Iterable
from typing import NamedTuple

from chronicle.store.archive import Archive, listed
from chronicle.store.ledger import Identity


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


def is_shown(archive: Archive, identity: Identity) -> bool:
    return bool(archive.value("SELECT visible FROM sessions WHERE (source, scope, native_id) = (?, ?, ?)", identity))


def children_of(archive: Archive, pk: int) -> list[tuple[str, str, str | None]]:
    """The id and the tool's own id of each subagent, and the `tool_use_id` that started it, if that is stored."""
    sql = """SELECT id, native_id, coalesce(said_tool_use_id, tool_use_id) FROM sessions
        LEFT JOIN spawns ON (session, child) = (parent, native_id) WHERE parent = ? AND visible"""
    return archive.rows(sql, (pk,))
