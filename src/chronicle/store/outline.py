"""Reads the shape of a session without its texts, which is quick even for the longest."""

from collections.abc import Iterable
from operator import attrgetter

import msgspec

from chronicle.model.events import Kind, NoticeKind, ToolKind
from chronicle.store.archive import Archive, Bindings, listed
from chronicle.store.ids import id_range
from chronicle.store.sessions import heading, sessions_by_pk


class Stub(msgspec.Struct, array_like=True, gc=False):
    """An event without its texts. Its flags are 0 or 1."""

    seq: int
    key: str
    kind: Kind
    tool_use_id: str | None = None
    tool_kind: ToolKind | None = None
    notice: NoticeKind | None = None
    is_error: int = 0
    inherited: int = 0
    undone: int = 0


# One JSON value crosses from SQLite in half the time that its rows would, and without taking the GIL for each.
_SELECT = f"SELECT json_group_array(json_array({', '.join(Stub.__struct_fields__)})) FROM events"
_STUBS = msgspec.json.Decoder(list[Stub])


def _stubs(archive: Archive, condition: str, bindings: Bindings) -> list[Stub]:
    return sorted(_STUBS.decode(archive.value(f"{_SELECT} WHERE {condition}", bindings)), key=attrgetter("seq"))


def all_stubs(archive: Archive, session: int) -> list[Stub]:
    return _stubs(archive, "id BETWEEN ? AND ?", id_range(session))


def stubs_between(archive: Archive, session: int, first: int, last: int) -> list[Stub]:
    return _stubs(archive, "session = ? AND seq BETWEEN ? AND ?", (session, first, last))


def stubs_of_calls(archive: Archive, session: int, tool_use_ids: Iterable[str]) -> list[Stub]:
    """These calls and their results, wherever they are. It has no index to go by, so it visits every event."""
    condition = "id BETWEEN ? AND ? AND tool_use_id IN (SELECT value FROM json_each(?))"
    return _stubs(archive, condition, (*id_range(session), listed(tool_use_ids)))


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


def title_of(archive: Archive, session_id: str) -> str | None:
    """None unless the session with exactly this id is in the archive."""
    pk = archive.value("SELECT pk FROM sessions WHERE id = ? AND visible", (session_id,))
    return heading(archive, pk).title if pk else None
