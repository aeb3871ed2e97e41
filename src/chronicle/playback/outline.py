"""The outline: every card of a session in a few columns, so that the app can lay it out before loading any."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal, cast

import msgspec

from chronicle.store.outline import Stub

EntryType = Literal[
    "user", "assistant", "thinking", "notice", "compaction",
    "edit", "shell", "read", "search", "web", "todo", "agent", "other",
]  # fmt: skip


class Outline(msgspec.Struct):
    """The first four columns have one value for each card. The others list the cards that are so, by position."""

    keys: list[str]
    seqs: list[int]
    types: list[EntryType]
    result_keys: list[str | None]
    failed: list[int]
    edited: list[int]
    inherited: list[int]
    undone: list[int]


def pair(stubs: Iterable[Stub]) -> dict[str, Stub]:
    """The result of each call, by the call's key. An id may be used again, and a result be logged before its call."""
    results: dict[str, Stub] = {}
    waiting: dict[str, str] = {}
    early: dict[str, Stub] = {}
    for stub in stubs:
        if (call_id := stub[3]) is None:
            continue
        if stub[2] == "tool_use":
            waiting[call_id] = stub[1]
        elif stub[2] == "tool_result" and call_id in waiting:
            results[waiting.pop(call_id)] = stub
        elif stub[2] == "tool_result":
            early[call_id] = stub
    return results | {key: early[call_id] for call_id, key in waiting.items() if call_id in early}


def outline(stubs: Sequence[Stub], editing_keys: Collection[str]) -> Outline:
    results = pair(stubs)
    absorbed = {result[1] for result in results.values()}
    found = Outline([], [], [], [], [], [], [], [])
    for seq, key, kind, _, detail, is_error, inherited, undone in stubs:
        if key in absorbed:
            continue
        position = len(found.keys)
        result = results.get(key)
        result_key = result[1] if result else None
        found.keys.append(key)
        found.seqs.append(seq)
        found.types.append(_entry_type(kind, detail))
        found.result_keys.append(result_key)
        if (result[5] if result else is_error) or detail == "error":
            found.failed.append(position)
        if key in editing_keys or result_key in editing_keys:
            found.edited.append(position)
        if inherited:
            found.inherited.append(position)
        if undone:
            found.undone.append(position)
    return found


def _entry_type(kind: str, detail: str | None) -> EntryType:
    if kind in ("tool_use", "tool_result"):
        return cast(EntryType, detail or "other")
    return cast(EntryType, detail if detail == "compaction" else kind)
