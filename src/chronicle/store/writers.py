"""Reads the calls that may have written to files, across sessions: edits and shell commands."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from chronicle.model.events import Kind, ToolKind
from chronicle.store.archive import Archive
from chronicle.store.ids import id_range
from chronicle.store.packing import unpack_body

RESULT_WITHIN = 20
"""A call's result is looked for among this many events after it."""


class LoggedFile(NamedTuple):
    """What one session's log says about one path."""

    session: int
    path: str
    """The path as the log spells it."""
    edit_ids: list[int]
    changed: bool
    """It is False if the file was only seen."""


class CallHeader(NamedTuple):
    """The event that holds an edit or a command."""

    session: int
    seq: int
    key: str
    ts: str | None
    kind: Kind
    tool_kind: ToolKind | None
    model: str | None
    undone: int


def logged_files(archive: Archive, sessions: Iterable[int]) -> Iterator[LoggedFile]:
    """A move is listed under its destination."""
    sql = """SELECT session, coalesce(moved_to, path), json_group_array(id), max(kind NOT IN ('seen', 'touched'))
        FROM edits WHERE session IN (SELECT value FROM json_each(?)) GROUP BY 1, 2"""
    for session, path, ids, changed in archive.execute(sql, (sessions,)):
        yield LoggedFile(session, path, json.loads(ids), bool(changed))


def moves(archive: Archive, sessions: Iterable[int]) -> list[tuple[int, int, str]]:
    """Returns the id, the session and the old path of each move."""
    sql = "SELECT id, session, path FROM edits WHERE session IN (SELECT value FROM json_each(?)) AND kind = 'move'"
    return archive.rows(sql, (sessions,))


def edit_calls(archive: Archive, edit_ids: Iterable[int]) -> dict[int, CallHeader]:
    """Finds the event of each edit. It leaves out the history that a fork inherited."""
    sql = """SELECT d.id, e.session, e.seq, e.key, coalesce(d.ts, e.ts), e.kind, e.tool_kind, e.model, e.undone
        FROM edits d CROSS JOIN events e ON (e.session, e.key) = (d.session, d.event_key)
        WHERE d.id IN (SELECT value FROM json_each(?)) AND NOT e.inherited"""
    return {id: CallHeader(*call) for id, *call in archive.rows(sql, (edit_ids,))}


def edit_outlines(archive: Archive, edit_ids: Iterable[int]) -> list[tuple[object, ...]]:
    """Returns enough of each edit to notice that it was stored anew, without reading its text."""
    sql = """SELECT id, kind, created, confirmed, before, after, length(change) FROM edits
        WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"""
    return archive.rows(sql, (edit_ids,))


def shell_commands(archive: Archive, session: int) -> Iterator[tuple[CallHeader, str]]:
    """Yields a session's own shell calls with their commands."""
    sql = """SELECT session, seq, key, ts, kind, tool_kind, model, undone, body FROM events
        WHERE id BETWEEN ? AND ? AND kind = 'tool_use' AND tool_kind = 'shell' AND NOT inherited"""
    for *call, body in archive.rows(sql, id_range(session)):
        _, _, command = unpack_body(body)
        yield CallHeader(*call), command or ""


def call_failed(archive: Archive, call: CallHeader) -> bool:
    """Tells whether the call's result, which soon follows it, is an error."""
    sql = f"""SELECT result.is_error FROM events e CROSS JOIN events result
        ON result.session = e.session AND result.seq BETWEEN e.seq AND e.seq + {RESULT_WITHIN}
        WHERE e.session = ? AND e.key = ? AND result.kind = 'tool_result' AND result.tool_use_id = e.tool_use_id"""
    return bool(archive.value(sql, (call.session, call.key)))
