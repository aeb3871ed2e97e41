"""Remembers how far each session's log has been read, and how that read ended."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from chronicle.model.changes import Checkpoint
from chronicle.sources.base import Listing
from chronicle.sources.kit.mentions import Searches
from chronicle.store.archive import Archive
from chronicle.store.identities import Identity, container_of
from chronicle.store.packing import PLAIN, ZSTD, pack, unpack
from chronicle.store.scans import LISTINGS


class ImportState(NamedTuple):
    """Says what the archive last read of a session that has a log of its own."""

    pk: int
    visible: bool
    project: int | None
    file_path: str
    written_at: str
    gone: bool
    revision: int
    stamp: int | None
    failed: bool
    version: int
    richness: int
    kept_stamp: int | None
    machine: str


def import_states(
    archive: Archive, sources: Collection[str], ids: Collection[str] | None = None
) -> dict[Identity, ImportState]:
    """Returns the states of all sessions of these sources, or of those with these native ids."""
    rows = _select_states(archive, f"source, scope, native_id, {', '.join(ImportState._fields)}", sources, ids)
    return {Identity._make(row[:3]): ImportState._make(row[3:]) for row in rows}


def logs_read(archive: Archive, source: str, machine: str, ids: Collection[str] | None) -> dict[tuple[str, str], str]:
    """Returns the log that each of a machine's sessions was read from, by its scope and native id."""
    rows = _select_states(archive, "scope, native_id, file_path, machine", [source], ids)
    return {(scope, id): path for scope, id, path, read_on in rows if read_on == machine}


def _select_states(
    archive: Archive, columns: str, sources: Collection[str], ids: Collection[str] | None
) -> Iterator[Any]:
    sql = f"""SELECT {columns} FROM sessions {"INDEXED BY session_states" if ids is None else ""}
        CROSS JOIN checkpoints INDEXED BY checkpoint_states ON session = pk
        WHERE source IN (SELECT value FROM json_each(?))"""
    if ids is None:
        return archive.execute(sql, (sources,))
    return archive.execute(f"{sql} AND native_id IN (SELECT value FROM json_each(?))", (sources, ids))


def revision_of(archive: Archive, pk: int | None) -> int:
    return int(archive.value("SELECT revision FROM checkpoints WHERE session = ?", (pk,)) or 0)


def checkpoint_of(archive: Archive, pk: int) -> tuple[int, Checkpoint | None]:
    """Returns the revision, and the checkpoint that the next read goes on from."""
    sql = "SELECT revision, checkpoint FROM checkpoints WHERE session = ?"
    revision, encoded = archive.row(sql, (pk,)) or (0, None)
    if encoded and encoded.startswith((PLAIN, ZSTD)):  # Older archives hold bare MessagePack, which starts otherwise.
        encoded = unpack(encoded)
    return revision, encoded and msgspec.msgpack.decode(encoded, type=Checkpoint)


def parts_of(archive: Archive, pk: int) -> list[Listing]:
    """Returns the logs that the session was last read from."""
    sql = "SELECT parts FROM checkpoints WHERE session = ?"
    return LISTINGS.decode(archive.value(sql, (container_of(archive, pk),)))


def stamps_and_parts(archive: Archive, pks: Iterable[int]) -> list[tuple[int | None, list[Listing]]]:
    """Returns the stamp and logs of each session's last read. An unfinished read has no stamp."""
    sql = "SELECT stamp, parts FROM checkpoints WHERE session IN (SELECT value FROM json_each(?))"
    return [(stamp, LISTINGS.decode(parts)) for stamp, parts in archive.execute(sql, (pks,))]


def save_progress(archive: Archive, pk: int, parts: list[Listing], version: int, checkpoint: Checkpoint | None) -> None:
    """Saves the checkpoint, and raises its revision so that a second writer backs off.

    Without a checkpoint, the next read starts from the beginning.
    """
    sql = """INSERT INTO checkpoints VALUES (?1, 1, NULL, 0, ?2, ?3, ?4, ?5, NULL, NULL)
        ON CONFLICT DO UPDATE SET revision = revision + 1, stamp = NULL, parts = ?4, checkpoint = ?5"""
    encoded = checkpoint and pack(msgspec.msgpack.encode(checkpoint))
    archive.execute(sql, (pk, version, parts[0].richness, msgspec.msgpack.encode(parts), encoded))


def raise_revision(archive: Archive, pk: int) -> None:
    archive.execute("UPDATE checkpoints SET revision = revision + 1 WHERE session = ?", (pk,))


def save_kept(archive: Archive, pk: int, stamp: int | None, searches: Searches | None = None) -> None:
    """Records that the session's files were kept when its logs had this stamp, and how its side files were found."""
    encoded = msgspec.msgpack.encode(searches) if searches else None
    archive.execute("UPDATE checkpoints SET kept_stamp = ?, searches = ? WHERE session = ?", (stamp, encoded, pk))


def searches_of(archive: Archive, pk: int) -> Searches:
    encoded = archive.value("SELECT searches FROM checkpoints WHERE session = ?", (pk,))
    return msgspec.msgpack.decode(encoded, type=Searches) if encoded else {}


def is_kept_as_read(archive: Archive, pk: int) -> bool:
    """Whether the session's files were kept as they were when they were last read."""
    return bool(archive.value("SELECT stamp = kept_stamp FROM checkpoints WHERE session = ?", (pk,)))


def save_success(archive: Archive, pk: int, stamp: int, version: int, richness: int) -> None:
    sql = "UPDATE checkpoints SET stamp = ?, failed = 0, version = ?, richness = ? WHERE session = ?"
    archive.execute(sql, (stamp, version, richness, pk))


def save_failure(archive: Archive, pk: int, stamp: int | None) -> None:
    """If a stamp is given, no sync tries again until the log changes."""
    archive.execute("UPDATE checkpoints SET stamp = ?, failed = 1 WHERE session = ?", (stamp, pk))


class StoredCopy(NamedTuple):
    revision: int
    version: int
    richness: int
    message_count: int


def stored_copy(archive: Archive, pk: int) -> StoredCopy | None:
    """Returns what a live view needs to tell whether a sync has changed the session, or None if it is removed."""
    sql = """SELECT revision, version, richness, message_count FROM sessions
        JOIN checkpoints ON session = coalesce(container, pk) WHERE pk = ?"""
    row = archive.row(sql, (pk,))
    return row and StoredCopy._make(row)
