"""Reads the file edits that were recorded."""

from collections.abc import Iterable
from typing import Any, cast

import msgspec

from chronicle.model.edits import Change, Content, Edit, Precision
from chronicle.store.archive import Archive, listed
from chronicle.store.packing import unpack

COLUMNS = "d.key, d.event_key, d.path, d.change, d.before, d.after, d.created, d.confirmed, d.ts"

_CHANGE: msgspec.json.Decoder[Change] = msgspec.json.Decoder(Change)


def edit_of(row: Any) -> Edit:
    """From a row of `COLUMNS`, with `edits` as `d`."""
    key, event_key, path, change, before, after, created, confirmed, ts = row
    change = _CHANGE.decode(unpack(change))
    return Edit(key, event_key, path, change, _content(before), _content(after), bool(created), bool(confirmed), ts)


def edits_at(archive: Archive, session: int, event_keys: Iterable[str]) -> list[Edit]:
    """The edits of these events, each event's in order."""
    sql = f"""SELECT {COLUMNS} FROM edits d
        WHERE session = ? AND event_key IN (SELECT value FROM json_each(?)) ORDER BY +id"""
    return [edit_of(row) for row in archive.rows(sql, (session, listed(event_keys)))]


def _content(column: str | None) -> Content | None:
    if column is None:
        return None
    precision, _, digest = column.partition(":")
    return Content(digest, cast(Precision, precision))
