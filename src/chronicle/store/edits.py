"""Reads the file edits that were recorded."""

from collections.abc import Iterable

from chronicle.model.edits import Edit
from chronicle.store.archive import Archive, Bindings
from chronicle.store.encoding import EditRow, edit_of


def edit_rows(archive: Archive, condition: str, bindings: Bindings, order: str = "") -> list[EditRow]:
    """Returns the rows that meet an SQL condition, in the order in which they were first sent."""
    sql = f"SELECT {', '.join(EditRow.__struct_fields__)} FROM edits WHERE {condition} ORDER BY +id {order}"
    return [EditRow(*row) for row in archive.execute(sql, bindings)]


def edit_with_id(archive: Archive, id: int) -> Edit | None:
    return next(map(edit_of, edit_rows(archive, "id = ?", (id,))), None)


def all_edits(archive: Archive, session: int) -> list[Edit]:
    return list(map(edit_of, edit_rows(archive, "session = ?", (session,))))


def edits_at(archive: Archive, session: int, event_keys: Iterable[str]) -> list[Edit]:
    condition = "session = ? AND event_key IN (SELECT value FROM json_each(?))"
    return list(map(edit_of, edit_rows(archive, condition, (session, event_keys))))


def editing_keys(archive: Archive, session: int) -> set[str]:
    """Returns the keys of the events that changed a file."""
    return set(archive.column("SELECT event_key FROM edits WHERE session = ? AND kind != 'seen'", (session,)))


def changed_files(archive: Archive, session: int) -> list[tuple[str, int, str, int]]:
    """Returns each changed file's path, its number of edits, and the key and `seq` of its first edit."""
    sql = """SELECT d.path, count(DISTINCT e.key), e.key, min(e.seq)
        FROM edits d JOIN events e ON (e.session, e.key) = (d.session, d.event_key)
        WHERE d.session = ? AND d.kind != 'seen' AND NOT e.inherited GROUP BY d.path ORDER BY 2 DESC, 1"""
    return archive.rows(sql, (session,))
