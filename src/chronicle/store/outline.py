"""Reads the shape of a session without its texts, which is quick even for the longest."""

from collections.abc import Iterable

from chronicle.model.events import Kind, NoticeKind, ToolKind
from chronicle.store.archive import Archive, listed
from chronicle.store.sessions import sessions_by_pk

Stub = tuple[int, str, Kind, str | None, ToolKind | NoticeKind | None, int, int, int]
"""An event's seq, key, kind, tool_use_id, tool_kind or notice, is_error, inherited and undone."""

_SELECT = """SELECT seq, key, kind, tool_use_id, coalesce(notice, tool_kind), is_error, inherited, undone
    FROM events WHERE session = ?"""


def stubs(archive: Archive, session: int, first: int = 0, last: int = 1 << 62) -> list[Stub]:
    return archive.rows(f"{_SELECT} AND seq BETWEEN ? AND ? ORDER BY seq", (session, first, last))


def stubs_of_calls(archive: Archive, session: int, tool_use_ids: Iterable[str | None]) -> list[Stub]:
    """These calls and their results, wherever they are. It has no index to go by, so it visits every event."""
    sql = f"{_SELECT} AND tool_use_id IN (SELECT value FROM json_each(?)) ORDER BY seq"
    return archive.rows(sql, (session, listed(tool_use_ids)))


def editing_keys(archive: Archive, session: int) -> set[str]:
    """The keys of the events that changed a file."""
    return set(archive.column("SELECT event_key FROM edits WHERE session = ? AND kind != 'seen'", (session,)))


def prompt_keys(archive: Archive, session: int, start: int, limit: int) -> list[str]:
    sql = "SELECT key FROM events WHERE session = ? AND kind = 'user' AND seq >= ? ORDER BY seq LIMIT ?"
    return archive.column(sql, (session, start, limit))


def subagents(archive: Archive, session: int) -> dict[str, str]:
    """The id of the subagent that each `tool_use_id` started."""
    pks = archive.column("SELECT pk FROM sessions WHERE parent = ? AND visible", (session,))
    children = sessions_by_pk(archive, pks).values()
    return {child.parent_tool_use_id: child.id for child in children if child.parent_tool_use_id}
