"""Writes a transcript in ATIF, Harbor's Agent Trajectory Interchange Format, with its subagents embedded.

A step of the format is one prompt, one notice, or one response with its calls, their results and its tokens. What the
format has no field for goes into `extra`, where Chronicle's own reader finds it again.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import msgspec

from chronicle.export.json import formatted
from chronicle.export.transcript import Transcript
from chronicle.model.events import ESTIMATE, TOTAL, ModelCall
from chronicle.playback.cards import Card, Passage
from chronicle.sources.kit.decoding import decode_or_none
from chronicle.sources.kit.text import short_hash

VERSION = "ATIF-v1.7"
"""This is the first version that embeds subagents. Later ones add nothing that is used here."""

Json = dict[str, Any]

_ORDER_IN_RESPONSE = {"thinking": 0, "assistant": 1, "tool_use": 2, "tool_result": 2}


@dataclass
class Step:
    cards: list[Card] = field(default_factory=list)
    call: ModelCall | None = None

    def continues_with(self, card: Card) -> bool:
        """Whether the card can be a further part of the same response."""
        last = self.cards[-1]
        if not {last.kind, card.kind} <= _ORDER_IN_RESPONSE.keys():
            return False
        is_alike = (last.inherited, last.undone) == (card.inherited, card.undone)
        return is_alike and _ORDER_IN_RESPONSE[last.kind] <= _ORDER_IN_RESPONSE[card.kind]


def write(transcript: Transcript) -> Iterator[str]:
    yield from _trajectory(transcript, is_embedded=False)
    yield "\n"


def _trajectory(transcript: Transcript, *, is_embedded: bool) -> Iterator[str]:
    # The subagents are opened first, so that a secret which only they reveal is redacted in their parent too.
    children = transcript.subagents
    session, calls = transcript.excerpt, transcript.model_calls()
    place = {"cwd": session.cwd, "git_branches": [session.git_branch] if session.git_branch else None}
    agent = {"name": session.source, "version": "unknown", "model_name": next(iter(transcript.models()), None)}
    head = {
        "schema_version": VERSION,
        "trajectory_id" if is_embedded else "session_id": transcript.logged_id,
        "agent": _known(agent | {"extra": _known(place)}),
        "extra": _known({"title": session.name or session.summary}),
        "final_metrics": _final_metrics([call for _, call in calls]),
    }
    yield formatted(_known(head)).removesuffix("\n}") + ',\n  "steps": ['
    for number, step in enumerate(_steps(transcript, calls), 1):
        fields = {"step_id": number} | _fields(step, children)
        yield ("," if number > 1 else "") + f"\n{formatted(fields)}".replace("\n", "\n    ")
    if children:
        yield '\n  ],\n  "subagent_trajectories": ['
        for number, child in enumerate(children.values()):
            yield ",\n    " if number else "\n    "
            yield from (text.replace("\n", "\n    ") for text in _trajectory(child, is_embedded=True))
    yield "\n  ]\n}"


def _steps(transcript: Transcript, calls: list[tuple[int, ModelCall]]) -> Iterator[Step]:
    """Gives each model call to the response that it produced. One whose response is not exported gets an empty step."""
    after_result = {later.key for earlier, later in pairwise(transcript.headers) if earlier.kind == "tool_result"}
    waiting, step = deque(calls), Step()
    for card in transcript.cards():
        due = []
        while waiting and waiting[0][0] <= card.seq:
            due.append(waiting.popleft()[1])
        is_response = card.kind in _ORDER_IN_RESPONSE and not card.inherited
        own = due.pop() if due and is_response and not due[-1].side else None
        if step.cards and (due or (own and step.call) or card.key in after_result or not step.continues_with(card)):
            yield step
            step = Step()
        yield from (Step(call=call) for call in due)
        step.cards.append(card)
        step.call = own or step.call
    if step.cards or not waiting:  # A trajectory must have a step, even if it is empty.
        yield step
    yield from (Step(call=call) for _, call in waiting)


def _fields(step: Step, children: dict[str, Transcript]) -> Json:
    def joined(kind: str) -> str:
        return "\n\n".join(_text(card.text) for card in step.cards if card.kind == kind)

    first, call = next(iter(step.cards), None), step.call
    fields: Json = {"timestamp": (first and first.ts) or (call and call.ts)}
    extra: Json = {"undone": (first and first.undone) or None}
    if first and first.kind not in _ORDER_IN_RESPONSE:
        is_prompt = first.kind == "user" or first.notice == "task"
        fields |= {"source": "user" if is_prompt else "system", "message": _text(first.text)}
        extra["notice"] = first.notice
        if first.notice == "compaction":
            extra["context_management"] = {"type": "compaction", "boundary": "replace"}
    else:
        results = [_result(card, children) for card in step.cards if card.result_key or card.child_id in children]
        fields |= {
            "source": "agent",
            "model_name": call.model if call else first and first.model,
            "message": joined("assistant"),
            "reasoning_content": joined("thinking") or None,
            "tool_calls": [_tool_call(card) for card in step.cards if card.kind == "tool_use"] or None,
            "observation": {"results": results} if results else None,
            "metrics": call and _metrics(call),
        }
    extra["images_left_out"] = sum(len(card.images) for card in step.cards) or None
    return _known(fields | {"is_copied_context": (first and first.inherited) or None, "extra": _known(extra)}) or {}


def _tool_call(card: Card) -> Json:
    """Arguments must be an object, so a patch or other raw text is wrapped in one."""
    given = _text(card.input)
    arguments = decode_or_none(dict[str, msgspec.Raw], given)
    return {
        "tool_call_id": card.key,
        "function_name": card.tool_name or "unknown",
        "arguments": {"input": given} if given and arguments is None else arguments or {},
        "extra": _known({"kind": card.tool_kind or "other", "target": _text(card.target) or None}),
    }


def _result(card: Card, children: dict[str, Transcript]) -> Json | None:
    child = children.get(card.child_id or "")
    result = {
        "source_call_id": card.key if card.kind == "tool_use" else None,
        "content": _text(card.output),
        "subagent_trajectory_ref": [{"trajectory_id": child.logged_id}] if child else None,
        "extra": _known({"is_error": card.is_error or None, "exit_code": card.exit_code}),
    }
    return _known(result)


def _metrics(call: ModelCall) -> Json:
    """Cache writes have the names that Harbor's converter for Claude Code gives them."""
    tokens = call.tokens
    extra: Json = {"model_call_id": short_hash(call.key)}
    if call.key.startswith(TOTAL):
        extra["is_total"] = True
    if call.key.startswith(ESTIMATE):
        extra["is_estimate"] = True
    if written := tokens.cache_write_5m + tokens.cache_write_1h:
        extra["cache_creation_input_tokens"] = written
        extra["cache_creation"] = {
            "ephemeral_5m_input_tokens": tokens.cache_write_5m,
            "ephemeral_1h_input_tokens": tokens.cache_write_1h,
        }
    return {
        "prompt_tokens": tokens.prompt,
        "completion_tokens": tokens.output,
        "cached_tokens": tokens.cache_read,
        "extra": extra,
    }


def _final_metrics(calls: list[ModelCall]) -> Json | None:
    totals = {
        "total_prompt_tokens": sum(call.tokens.prompt for call in calls),
        "total_completion_tokens": sum(call.tokens.output for call in calls),
        "total_cached_tokens": sum(call.tokens.cache_read for call in calls),
        "extra": {"is_estimate": True} if any(call.key.startswith(ESTIMATE) for call in calls) else None,
    }
    return _known(totals) if calls else None


def _text(passage: Passage | None) -> str:
    return passage.text if passage else ""


def _known(fields: Json) -> Json | None:
    return {name: value for name, value in fields.items() if value is not None} or None
