"""Turns a reader's changes into rows, and rows back. Workers do the encoding, to spare the one writer."""

from typing import cast

import msgspec

from chronicle.model.changes import Changes, Facts
from chronicle.model.edits import Change, Content, Edit, Move, Precision
from chronicle.model.events import Event, Kind, ModelCall, NoticeKind, Problem, ToolKind
from chronicle.model.links import Link
from chronicle.store.links.extraction import may_link
from chronicle.store.packing import body_of, pack, pack_body, unpack, unpack_body
from chronicle.store.search_terms import index_terms

MOST_TOKENS = 1 << 36
"""This is far above any real call's count, and low enough that sums can't overflow."""

_CHANGE: msgspec.json.Decoder[Change] = msgspec.json.Decoder(Change)


class Row(msgspec.Struct, array_like=True, gc=False):
    """Its fields are its table's columns."""


class EventRow(Row):
    key: str
    ts: str | None
    kind: Kind
    notice: NoticeKind | None
    tool_name: str | None
    tool_kind: ToolKind | None
    tool_use_id: str | None
    uuid: str | None
    model: str | None
    is_error: bool
    exit_code: int | None
    undone: bool
    images: str | None
    fingerprint: int | None
    original: bool
    body: bytes


class CallRow(Row):
    key: str
    event_key: str | None
    ts: str | None
    model: str
    side: bool
    fingerprint: int | None
    original: bool
    input: int
    output: int
    cache_read: int
    cache_write_5m: int
    cache_write_1h: int


class EditRow(Row):
    key: str
    event_key: str
    path: str
    kind: str
    moved_to: str | None
    ts: str | None
    created: bool
    confirmed: bool
    before: str | None
    after: str | None
    change: bytes


class EncodedChanges(msgspec.Struct, array_like=True):
    """Holds `Changes` in the form that is stored, with one row for each key."""

    facts: Facts
    withdrawn: list[str]
    events: list[EventRow]
    terms: list[bytes]
    """These go into the search index. There is one for each event."""
    rewinds: list[tuple[str, str]]
    calls: list[CallRow]
    edits: list[EditRow]
    spawns: dict[str, str]
    blobs: dict[str, bytes]
    links: list[Link]
    linking: list[str]
    """These are the keys of the events that may hold a link."""


def encode_changes(changes: Changes) -> EncodedChanges:
    events = {event.key: event for event in changes.events}.values()
    return EncodedChanges(
        changes.facts,
        changes.withdrawn,
        [event_row(event) for event in events],
        [index_terms(body_of(event)) for event in events],
        changes.rewinds,
        [_call_row(call) for call in {call.key: call for call in changes.calls}.values()],
        [edit_row(edit) for edit in {edit.key: edit for edit in changes.edits}.values()],
        changes.spawns,
        {digest: pack(data) for digest, data in changes.blobs.items()},
        changes.links,
        [event.key for event in events if may_link(event)],
    )


def packed_problem(problem: Problem) -> Problem:
    return msgspec.structs.replace(problem, raw=problem.raw and pack(problem.raw))


def event_row(event: Event) -> EventRow:
    exit_code = event.exit_code if event.exit_code is None or event.exit_code.bit_length() < 64 else None
    return EventRow(
        event.key,
        event.ts,
        event.kind,
        event.notice,
        event.tool_name,
        event.tool_kind,
        event.tool_use_id,
        event.uuid,
        event.model,
        event.is_error,
        exit_code,
        event.undone,
        " ".join(event.images) or None,
        event.fingerprint,
        event.original,
        pack_body(body_of(event)),
    )


def event_of(row: EventRow) -> Event:
    fields = msgspec.structs.asdict(row)
    fields["images"] = tuple((row.images or "").split())
    text, tool_input, tool_target = unpack_body(fields.pop("body"))
    return Event(**fields, text=text, tool_input=tool_input, tool_target=tool_target)


def _call_row(call: ModelCall) -> CallRow:
    counts = [count if 0 <= count < MOST_TOKENS else 0 for count in msgspec.structs.astuple(call.tokens)]
    return CallRow(call.key, call.event_key, call.ts, call.model, call.side, call.fingerprint, call.original, *counts)


def edit_row(edit: Edit) -> EditRow:
    return EditRow(
        edit.key,
        edit.event_key,
        edit.path,
        str(edit.change.__struct_config__.tag),
        edit.change.to if isinstance(edit.change, Move) else None,
        edit.ts,
        edit.created,
        edit.confirmed,
        _content_column(edit.before),
        _content_column(edit.after),
        pack(msgspec.json.encode(edit.change)),
    )


def edit_of(row: EditRow) -> Edit:
    contents = _content(row.before), _content(row.after)
    change = _CHANGE.decode(unpack(row.change))
    return Edit(row.key, row.event_key, row.path, change, *contents, bool(row.created), bool(row.confirmed), row.ts)


def _content(column: str | None) -> Content | None:
    if column is None:
        return None
    precision, _, digest = column.partition(":")
    return Content(digest, cast(Precision, precision))


def _content_column(content: Content | None) -> str | None:
    return f"{content.precision}:{content.hash}" if content else None
