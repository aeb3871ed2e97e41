"""Tool calls and their results, as events."""

from collections.abc import Mapping
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from chronicle.model.changes import Changes
from chronicle.model.events import Event, ToolKind
from chronicle.sources.kit.bounded import remember
from chronicle.sources.kit.decoding import Json, decode_or_none, json_text

Details = TypeVar("Details")

MOST_EARLY_RESULTS = 64  # Each may hold a whole file, and some never get a call.


class ToolTable:
    """A source's tools: the kind of each, and the arguments that say what a call is about.

    Names are separated by spaces. `targets` lists the arguments to try, in order, for a tool's name, else for its
    kind, else for `"*"`:

        ToolTable({"shell": "bash", "edit": "write edit"}, {"shell": "command", "*": "path url"})
    """

    def __init__(self, kinds: Mapping[ToolKind, str], targets: Mapping[str, str] | None = None) -> None:
        self._kinds = {name: kind for kind, names in kinds.items() for name in names.split()}
        self._targets = {owner: tuple(names.split()) for owner, names in (targets or {}).items()}

    def kind(self, name: str) -> ToolKind:
        return self._kinds.get(name, "other")

    def target(self, name: str, arguments: Json | Mapping[str, object]) -> str | None:
        """The first of the tool's target arguments that is text, or a list of texts, which gives a line for each."""
        targets = self._targets
        names = targets.get(name, targets.get(self.kind(name), targets.get("*")))
        if not names:
            return None
        if isinstance(arguments, Json):
            found = decode_or_none(_decoder_of(names), arguments)
            values = msgspec.structs.astuple(found) if found else ()
        else:
            values = tuple(map(arguments.get, names))
        for value in filter(None, values):
            if isinstance(value, str):
                return value
            if isinstance(value, list) and all(isinstance(text, str) for text in value):
                return "\n".join(value)
        return None

    def call_event(
        self,
        key: str,
        name: str,
        arguments: Json | Mapping[str, object],
        call_id: str | None = None,
        ts: str | None = None,
    ) -> Event:
        """The `tool_use` event. Where the log gives the call no id, its key serves as one."""
        kind, target = self.kind(name), self.target(name, arguments)
        return Event(key, "tool_use", None, ts, None, name, kind, json_text(arguments), target, call_id or key)


@cache
def _decoder_of(names: tuple[str, ...]) -> msgspec.json.Decoder[Any]:
    """Builds only these arguments, since the others may hold a whole file."""
    fields = [(f"f{index}", object, msgspec.field(default=None, name=name)) for index, name in enumerate(names)]
    return msgspec.json.Decoder(msgspec.defstruct("Targets", fields, gc=False))


class Outcome(NamedTuple):
    """How a call ended. An exit code other than zero makes it an error even without `failed`."""

    text: str
    failed: bool = False
    exit_code: int | None = None

    @property
    def is_error(self) -> bool:
        return self.failed or bool(self.exit_code)


def result_event(key: str, call_id: str | None, outcome: Outcome, ts: str | None = None) -> Event:
    """The `tool_result` event. `call_id` is the `tool_use_id` of its call."""
    text, is_error, exit_code = outcome.text or None, outcome.is_error, outcome.exit_code
    return Event(key, "tool_result", text, ts, tool_use_id=call_id, is_error=is_error, exit_code=exit_code)


class FinishedCall(NamedTuple, Generic[Details]):
    """A call with its result, as `OpenCalls` pairs them."""

    call: Event
    result: Event
    details: Details
    """Whatever the reader passed along with the result."""


class OpenCalls(msgspec.Struct, Generic[Details]):
    """Pairs calls with their results, whichever of the two is logged first. It belongs in a reader's state.

    Both methods add their event to `changes`. The one that completes a pair returns it, and that is the moment to add
    the call's edits.
    """

    calls: dict[str, Event] = {}
    """By `tool_use_id`. Only reads, edits and subagents keep their `tool_input`, to keep the state small."""
    early_results: dict[str, tuple[Event, Details]] = {}

    def add_call(self, changes: Changes, call: Event) -> FinishedCall[Details] | None:
        changes.events.append(call)
        if not (early := self.early_results.pop(call.tool_use_id or "", None)):
            kept = (
                call if call.tool_kind in ("read", "edit", "agent") else msgspec.structs.replace(call, tool_input=None)
            )
            remember(self.calls, call.tool_use_id or "", kept)
            return None
        result, details = early
        others = [event for event in changes.events if event.key != result.key]
        if len(others) == len(changes.events):  # The result went out with an earlier batch.
            changes.withdrawn.append(result.key)
        changes.events = [*others, result]
        return FinishedCall(call, result, details)

    def add_result(self, changes: Changes, result: Event, details: Details) -> FinishedCall[Details] | None:
        """A result without a call is shown at once, since the call may never come. If it does, the result moves."""
        changes.events.append(result)
        if call := self.calls.pop(result.tool_use_id or "", None):
            return FinishedCall(call, result, details)
        if result.tool_use_id:
            remember(self.early_results, result.tool_use_id, (result, details), MOST_EARLY_RESULTS)
        return None
