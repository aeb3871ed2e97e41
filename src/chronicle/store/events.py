"""Reads a session's events."""

from collections.abc import Iterable, Iterator
from typing import Any

from chronicle.model.rows import Message, Page
from chronicle.store import cursors
from chronicle.store.archive import Archive, listed
from chronicle.store.packing import unpack, unpack_body

COLUMNS = """key, seq, ts, kind, notice, tool_name, tool_kind, tool_use_id, uuid, model,
    is_error, exit_code, inherited, undone, missing, images, body"""
CHUNK = 200
PAGE_CHARACTERS = 16 << 20


def message_of(row: Any) -> Message:
    """From a row of `COLUMNS`."""
    key, seq, ts, kind, notice, tool_name, tool_kind, tool_use_id, uuid, model, *rest = row
    is_error, exit_code, inherited, undone, missing, images, body = rest
    text, tool_input, tool_target = unpack_body(body)
    return Message(
        key=key,
        seq=seq,
        ts=ts,
        kind=kind,
        text=text,
        notice=notice,
        tool_name=tool_name,
        tool_kind=tool_kind,
        tool_input=tool_input,
        tool_target=tool_target,
        tool_use_id=tool_use_id,
        uuid=uuid,
        model=model,
        is_error=bool(is_error),
        exit_code=exit_code,
        inherited=bool(inherited),
        undone=bool(undone),
        missing=bool(missing),
        images=tuple(images.split()) if images else (),
    )


def messages(archive: Archive, session: int, start: int = 0, last: int | None = None) -> Iterator[Message]:
    """From `seq` `start` to `last`, both included. `session` is a `pk`, from `sessions.pk_of`."""
    sql = f"SELECT {COLUMNS} FROM events WHERE session = ?1 AND seq BETWEEN ?2 AND ?3 ORDER BY seq LIMIT {CHUNK}"
    while rows := archive.rows(sql, (session, start, (1 << 62) if last is None else last)):
        yield from map(message_of, rows)
        start = rows[-1][1] + 1


def page_of_messages(archive: Archive, session: int, start: int, limit: int, cursor: str | None) -> Page[Message]:
    items: list[Message] = []
    size = 0
    for message in messages(archive, session, cursors.decode(cursor, tuple[int])[0] if cursor else start):
        if len(items) == limit or size > PAGE_CHARACTERS:
            return Page(items, cursors.encode((message.seq,)))
        items.append(message)
        size += len(message.text or "") + len(message.tool_input or "")
    return Page(items, None)


def messages_by_key(archive: Archive, session: int, keys: Iterable[str]) -> dict[str, Message]:
    sql = f"SELECT {COLUMNS} FROM events WHERE session = ? AND key IN (SELECT value FROM json_each(?))"
    return {row[0]: message_of(row) for row in archive.rows(sql, (session, listed(keys)))}


def blob(archive: Archive, digest: str) -> bytes | None:
    """An image or a file's content."""
    packed = archive.value("SELECT data FROM blobs WHERE hash = ?", (digest,))
    return None if packed is None else unpack(packed)
