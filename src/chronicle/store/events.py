"""Reads a session's events."""

from collections.abc import Iterable, Iterator
from typing import Any

from chronicle.model.events import Kind
from chronicle.model.rows import Message, Page
from chronicle.store import paging
from chronicle.store.archive import Archive
from chronicle.store.ids import id_range
from chronicle.store.packing import unpack_body

_COLUMNS = """key, seq, ts, kind, notice, tool_name, tool_kind, tool_use_id, uuid, model,
    is_error, exit_code, inherited, undone, missing, images, body"""
CHUNK = 200
PAGE_CHARACTERS = 16 << 20


def _message_of(row: Any) -> Message:
    """Builds a message from a row of `_COLUMNS`."""
    key, seq, ts, kind, notice, tool_name, tool_kind, tool_use_id, uuid, model, *rest = row
    is_error, exit_code, inherited, undone, missing, images, body = rest
    text, tool_input, tool_target = unpack_body(body)
    call = tool_name, tool_kind, tool_input, tool_target, tool_use_id
    state = bool(is_error), exit_code, bool(inherited), bool(undone), bool(missing)
    return Message(key, seq, ts, kind, text, notice, *call, uuid, model, *state, tuple((images or "").split()))


def messages(archive: Archive, session: int, start: int = 0, last: int | None = None) -> Iterator[Message]:
    """Yields the events whose `seq` is from `start` to `last`, both included."""
    sql = f"SELECT {_COLUMNS} FROM events WHERE session = ?1 AND seq BETWEEN ?2 AND ?3 ORDER BY seq LIMIT {CHUNK}"
    while rows := archive.rows(sql, (session, start, (1 << 62) if last is None else last)):
        yield from map(_message_of, rows)
        start = rows[-1][1] + 1


def page_of_messages(archive: Archive, session: int, start: int, limit: int, cursor: str | None) -> Page[Message]:
    items: list[Message] = []
    size = 0
    for message in messages(archive, session, paging.decode(cursor, tuple[int])[0] if cursor else start):
        if len(items) == limit or size > PAGE_CHARACTERS:
            return Page(items, paging.encode((message.seq,)))
        items.append(message)
        size += len(message.text or "") + len(message.tool_input or "")
    return Page(items, None)


def messages_by_key(archive: Archive, session: int, keys: Iterable[str]) -> dict[str, Message]:
    sql = f"SELECT {_COLUMNS} FROM events WHERE session = ? AND key IN (SELECT value FROM json_each(?))"
    return {row[0]: _message_of(row) for row in archive.rows(sql, (session, keys))}


def prompt_before(archive: Archive, session: int, seq: int) -> Message | None:
    """Returns the prompt that an event answers. A rewound prompt counts only for events that were rewound too."""
    sql = f"""SELECT {_COLUMNS} FROM events WHERE session = ?1 AND kind = 'user' AND seq <= ?2
        AND undone <= (SELECT undone FROM events WHERE session = ?1 AND seq = ?2) ORDER BY seq DESC LIMIT 1"""
    row = archive.row(sql, (session, seq))
    return _message_of(row) if row else None


def last_before(archive: Archive, session: int, kind: Kind, later: Message) -> Message | None:
    """Returns the last event of a kind before another. A rewound one counts only if the other was rewound too."""
    condition = "session = ? AND kind = ? AND seq < ? AND undone <= ?"
    sql = f"SELECT {_COLUMNS} FROM events WHERE {condition} ORDER BY seq DESC LIMIT 1"
    row = archive.row(sql, (session, kind, later.seq, later.undone))
    return _message_of(row) if row else None


def seq_of_call(archive: Archive, session: int, tool_use_id: str | None, ts: str | None) -> int | None:
    """Returns the `seq` of a tool call or, if that is not stored, of the last event up to `ts`."""
    sql = """SELECT coalesce(min(seq) FILTER (WHERE tool_use_id = ?), max(seq) FILTER (WHERE ts <= ?))
        FROM events WHERE id BETWEEN ? AND ?"""
    seq: int | None = archive.value(sql, (tool_use_id, ts, *id_range(session)))
    return seq


def time_at(archive: Archive, session: int, seq: int) -> str | None:
    """Returns the time of the last event up to `seq` that has one."""
    sql = "SELECT ts FROM events WHERE session = ? AND seq <= ? AND ts IS NOT NULL ORDER BY seq DESC LIMIT 1"
    ts: str | None = archive.value(sql, (session, seq))
    return ts


def prompt_keys(archive: Archive, session: int, start: int, limit: int) -> list[str]:
    sql = "SELECT key FROM events WHERE session = ? AND kind = 'user' AND seq >= ? ORDER BY seq LIMIT ?"
    return archive.column(sql, (session, start, limit))


def reply_models(archive: Archive, pk: int, start: int = 0, last: int = paging.LARGEST) -> list[str]:
    """The models that its own events name, in order of first use. A log without tokens may still have them."""
    sql = """SELECT model FROM events WHERE session = ? AND seq BETWEEN ? AND ? AND model IS NOT NULL AND NOT inherited
        GROUP BY model ORDER BY min(seq)"""
    return archive.column(sql, (pk, start, last))


def keys_in_log(archive: Archive, pk: int) -> frozenset[str]:
    """Returns the keys of a session's events and of its inline subagents'."""
    sql = "SELECT key FROM events WHERE session IN (SELECT pk FROM sessions WHERE pk = ?1 OR container = ?1)"
    return frozenset(archive.column(sql, (pk,)))


def keys_of(archive: Archive, session: int) -> list[str]:
    return archive.column("SELECT key FROM events WHERE session = ? ORDER BY seq", (session,))


def mark_missing(archive: Archive, session: int, keys: Iterable[str]) -> None:
    sql = "UPDATE events SET missing = 1 WHERE session = ? AND key IN (SELECT value FROM json_each(?)) AND NOT missing"
    archive.execute(sql, (session, keys))


def rewindable_keys(archive: Archive, session: int, first: str, last: str) -> list[str]:
    """Lists the keys from `first` to `last`, or else to the end. A rewind does not reach what the log has lost."""
    sql = """SELECT key FROM events WHERE session = ?1 AND (NOT missing OR key IN (?2, ?3))
        AND seq >= (SELECT seq FROM events WHERE session = ?1 AND key = ?2)
        AND seq <= coalesce((SELECT seq FROM events WHERE session = ?1 AND key = ?3), 1 << 62) ORDER BY seq"""
    return archive.column(sql, (session, first, last))


def withdrawable_keys(archive: Archive, session: int, keys: Iterable[str]) -> list[str]:
    """A log may take back a draft, but not an event that only the archive still holds."""
    sql = "SELECT key FROM events WHERE session = ? AND key IN (SELECT value FROM json_each(?)) AND NOT missing"
    return archive.column(sql, (session, keys))


def incomplete_keys(archive: Archive, session: int, keys: Iterable[str]) -> set[str]:
    """Returns those of these events that are missing, or whose result soon follows and is missing."""
    sql = """SELECT e.key FROM events e CROSS JOIN events later
        ON later.session = e.session AND later.seq BETWEEN e.seq AND e.seq + 20
        WHERE e.session = ? AND e.key IN (SELECT value FROM json_each(?))
            AND later.missing AND (later.id = e.id OR later.tool_use_id = e.tool_use_id)"""
    return set(archive.column(sql, (session, keys)))
