"""Reads who asked for an edit, and which files a project's sessions have edited."""

from typing import NamedTuple

from chronicle.model.edits import Edit
from chronicle.model.rows import Message
from chronicle.store import edits, events
from chronicle.store.archive import Archive
from chronicle.store.ids import id_range


class EditedPath(NamedTuple):
    session: int
    path: str
    """As logged."""


def prompt_before(archive: Archive, session: int, seq: int) -> Message | None:
    """The prompt that an event answers. One that was rewound answers only for what was rewound with it."""
    sql = f"""SELECT {events.COLUMNS} FROM events WHERE session = ?1 AND kind = 'user' AND seq <= ?2
        AND undone <= (SELECT undone FROM events WHERE session = ?1 AND seq = ?2) ORDER BY seq DESC LIMIT 1"""
    row = archive.row(sql, (session, seq))
    return events.message_of(row) if row else None


def seq_of_call(archive: Archive, session: int, tool_use_id: str | None, ts: str | None) -> int | None:
    """Where a call is or, if it is not known, the last event up to `ts`."""
    sql = """SELECT coalesce(min(seq) FILTER (WHERE tool_use_id = ?), max(seq) FILTER (WHERE ts <= ?))
        FROM events WHERE id BETWEEN ? AND ?"""
    seq: int | None = archive.value(sql, (tool_use_id, ts, *id_range(session)))
    return seq


def time_at(archive: Archive, session: int, seq: int) -> str | None:
    """That of the last event up to `seq` that has one."""
    sql = "SELECT ts FROM events WHERE session = ? AND seq <= ? AND ts IS NOT NULL ORDER BY seq DESC LIMIT 1"
    ts: str | None = archive.value(sql, (session, seq))
    return ts


def edited_paths(archive: Archive, project: int) -> list[EditedPath]:
    sql = """SELECT DISTINCT d.session, coalesce(d.moved_to, d.path) FROM sessions s JOIN edits d ON d.session = s.pk
        WHERE s.project = ? AND s.visible AND d.kind != 'seen'"""
    return list(map(EditedPath._make, archive.rows(sql, (project,))))


def latest_edits(archive: Archive, of: EditedPath, limit: int) -> list[Edit]:
    sql = f"""SELECT {edits.COLUMNS} FROM edits d WHERE session = ? AND ? IN (path, moved_to) AND kind != 'seen'
        ORDER BY +id DESC LIMIT ?"""
    return list(map(edits.edit_of, archive.rows(sql, (*of, limit))))
