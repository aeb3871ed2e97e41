"""Reads the outline, cards, prompts and origins of a stored session."""

from collections import defaultdict
from functools import partial
from typing import Self

import msgspec

from chronicle.model.edits import Edit
from chronicle.model.rows import Message, Page
from chronicle.playback.cards import Card, card
from chronicle.playback.diffs import file_diffs
from chronicle.playback.outline import Outline, card_starts, outline, pair_results
from chronicle.store import sessions
from chronicle.store.archive import Archive
from chronicle.store.blobs import read_content
from chronicle.store.edits import editing_keys, edits_at
from chronicle.store.events import messages_by_key, prompt_keys
from chronicle.store.headers import EventHeader, all_headers, headers_between, headers_of_calls
from chronicle.store.session_info import title_of
from chronicle.store.subagents import subagents_by_call

REACH = 200
"""A call's result is first looked for within this many events. It is rarely further away."""
PROMPT_LENGTH = 160


class Prompt(msgspec.Struct):
    key: str
    ts: str | None
    text: str
    """This is the start of the prompt, on one line."""

    @classmethod
    def of(cls, message: Message) -> Self:
        return cls(message.key, message.ts, " ".join((message.text or "").lstrip()[:PROMPT_LENGTH].split()))


class Origins(msgspec.Struct):
    """The titles of a session's parent and of the session that it was forked from, if the archive has them."""

    parent: str | None
    forked_from: str | None
    parent_key: str | None
    """The key of the call in the parent that started this session, if that is known."""


def origins(archive: Archive, pk: int) -> Origins:
    row = sessions.session(archive, pk)
    parent, forked_from = (title_of(archive, id) if id else None for id in (row.parent_id, row.forked_from))
    calls = []
    if parent is not None and row.parent_id and row.parent_tool_use_id:
        calls = headers_of_calls(archive, sessions.pk_of(archive, row.parent_id), {row.parent_tool_use_id})
    return Origins(parent, forked_from, calls[0].key if calls else None)


def session_outline(archive: Archive, pk: int) -> Outline:
    with archive.reading():
        return outline(all_headers(archive, pk), editing_keys(archive, pk))


def cards(archive: Archive, pk: int, start: int, limit: int) -> Page[Card]:
    """The cards that begin among `limit` events from `seq` `start`. The cursor is the next `start`."""

    with archive.reading():
        nearby = headers_between(archive, pk, start - REACH, start + limit + REACH)
        pairs = _with_results(archive, pk, nearby, range(start, start + limit))
        keys = [key for both in pairs for key in both if key]
        messages = messages_by_key(archive, pk, keys)
        edits: defaultdict[str | None, list[Edit]] = defaultdict(list)
        for edit in edits_at(archive, pk, keys):
            edits[edit.event_key].append(edit)
        subagents = subagents_by_call(archive, pk)
        items = [
            card(
                messages[key],
                messages[result_key] if result_key else None,
                file_diffs(edits[key] + edits[result_key], partial(read_content, archive)),
                subagents.get(messages[key].tool_use_id or ""),
            )
            for key, result_key in pairs
        ]
    return Page(items, str(start + limit) if nearby and nearby[-1].seq >= start + limit else None)


def _with_results(archive: Archive, pk: int, nearby: list[EventHeader], seqs: range) -> list[tuple[str, str | None]]:
    """Returns the key of each card that begins at one of the `seqs`, with the key of its result."""
    page, results = [header for header in nearby if header.seq in seqs], pair_results(nearby)
    unpaired = [header for header in card_starts(page, results) if header.key not in results]
    if far := {header.tool_use_id for header in unpaired if header.tool_use_id}:
        results |= pair_results(headers_of_calls(archive, pk, far))
    keys = [header.key for header in card_starts(page, results)]
    return [(key, results[key].key if key in results else None) for key in keys]


def prompts(archive: Archive, pk: int, start: int, limit: int) -> Page[Prompt]:
    """The first `limit` prompts from `seq` `start` on. The cursor is the next `start`."""
    with archive.reading():
        keys = prompt_keys(archive, pk, start, limit + 1)
        messages = messages_by_key(archive, pk, keys)
    items = [Prompt.of(messages[key]) for key in keys[:limit]]
    return Page(items, str(messages[keys[limit]].seq) if len(keys) > limit else None)
