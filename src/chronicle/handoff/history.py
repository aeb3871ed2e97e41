"""Gathers what a brief can tell of a session. Every text is redacted whole here, before anything cuts it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from chronicle.export.labels import plain
from chronicle.export.options import Options
from chronicle.export.transcript import Transcript
from chronicle.handoff.files import changed_files
from chronicle.handoff.todos import TodoList
from chronicle.links.session_links import links_of_session
from chronicle.model.naming import one_line
from chronicle.model.rows import Message, Session
from chronicle.playback.outline import card_starts, pair_results
from chronicle.redaction import records
from chronicle.redaction.redactor import Redactor
from chronicle.sources.base import Source
from chronicle.sources.registry import all_sources
from chronicle.store.archive import Archive
from chronicle.store.events import messages
from chronicle.store.headers import EventHeader
from chronicle.store.subagents import descendants

LONGEST_LINE = 200

# Where a log has no summary, its reader only says so: "The conversation was compacted."
_NO_SUMMARY = re.compile(r"(?:[\w ]{0,30}(?:compacted|compressed|summarized)\.?)?")
_DIRECTION_MARKS = re.compile("[\u202a-\u202e\u2066-\u2069]")


class Quote(NamedTuple):
    seq: int
    text: str


class Step(NamedTuple):
    """A reply, a notice, or a call with its result."""

    message: Message
    result: Message | None = None
    declined: bool = False
    """The user stopped the call, which is no failure."""

    @property
    def failed(self) -> bool:
        return bool(self.result and self.result.is_error and not self.declined)


@dataclass
class Turn:
    """Something that the user said, and what the agent did until the user spoke again."""

    seq: int
    prompt: str
    about: Message | None = None
    """If the user was declining or answering a call, this is that call."""
    steps: list[Step] = field(default_factory=list)

    @property
    def reply(self) -> Quote | None:
        """The agent's closing words. There are none if it was still at work."""
        last = next((step.message for step in reversed(self.steps) if step.message.kind != "notice"), None)
        return Quote(last.seq, last.text) if last and last.kind == "assistant" and last.text else None


@dataclass
class History:
    session: Session
    tool: str
    turns: list[Turn] = field(default_factory=list)
    summary: Quote | None = None
    plan: Quote | None = None
    plan_declined: bool = False
    todos: TodoList = field(default_factory=TodoList)
    files: list[str] = field(default_factory=list)
    """The latest comes first, here and in `commits`."""
    commits: list[str] = field(default_factory=list)
    pull_requests: list[str] = field(default_factory=list)


class _PlanInput(msgspec.Struct):
    plan: str


def read_history(archive: Archive, pk: int) -> History:
    redactor = Redactor()

    def clean(text: str) -> str:
        # Taking out colour codes may join the halves of a secret, so the text is redacted before and after.
        shown = _DIRECTION_MARKS.sub("", plain(redactor.redact(text))).replace("\t", "    ")
        return redactor.redact(shown)

    # Making a transcript teaches the redactor its secrets. The agent may repeat one that a subagent found.
    for subagent in set(descendants(archive, [pk])) - {pk}:
        Transcript(archive, subagent, Options(), redactor)
    session = records.session(Transcript(archive, pk, Options(), redactor).session, clean)
    source = all_sources().get(session.source)
    history = History(session, source.label if source else session.source)
    said = (each for each in messages(archive, pk) if not each.undone and each.kind != "thinking")
    for step in _steps([records.message(each, clean) for each in said]):
        _add(history, step, source)
    history.files = [one_line(clean(file), LONGEST_LINE) for file in changed_files(archive, pk)]
    links = links_of_session(archive, pk)
    made = [commit for commit in reversed(links.commits) if commit.link.basis != "named"]
    history.commits = [
        f"{commit.id[:8]} {one_line(clean(commit.subject))}"
        + ("" if commit.link.basis in ("printed", "command", "replayed") else " (made outside this log)")
        for commit in made
    ]
    own = [each for each in links.pull_requests if each.link.basis != "named"]
    history.pull_requests = [one_line(clean(each.url or f"#{each.number}")) for each in own]
    return history


def _steps(events: list[Message]) -> Iterator[Step]:
    by_key, headers = {event.key: event for event in events}, list(map(EventHeader.of, events))
    results = pair_results(headers)
    for header in card_starts(headers, results):
        yield Step(by_key[header.key], by_key[results[header.key].key] if header.key in results else None)


def _add(history: History, step: Step, source: Source | None) -> None:
    message, result, _ = step
    text, output = (message.text or "").strip(), (result and result.text) or ""
    if message.kind == "user" or (message.notice == "task" and not history.turns):
        images = f"({len(message.images)} attached image(s), not in this brief)" if message.images else ""
        if prompt := f"{text} {images}".strip():
            history.turns.append(Turn(message.seq, prompt))
    elif message.notice == "compaction":
        if not _NO_SUMMARY.fullmatch(summary := source.bare_summary(text) if source else text):
            history.summary = Quote(message.seq, summary)
    elif message.kind == "tool_use":
        words, refused = source.user_words(output) if source else None, bool(result and result.is_error)
        _add_step(history, step._replace(declined=refused and words is not None))
        if words and result:
            history.turns.append(Turn(result.seq, words, about=message))
        if message.tool_kind == "todo" and not refused:
            history.todos.apply(message.seq, message.tool_input or "", output)
        if plan := _plan_in(message.tool_input or ""):
            history.plan, history.plan_declined = Quote(message.seq, plan), refused
    elif (message.kind == "assistant" and text) or message.notice in ("error", "interruption"):
        _add_step(history, step)


def _add_step(history: History, step: Step) -> None:
    if not history.turns:  # The log begins in the middle of the work.
        history.turns.append(Turn(step.message.seq, "(The log does not have the prompt.)"))
    history.turns[-1].steps.append(step)


def _plan_in(tool_input: str) -> str:
    """Tools that have a planning mode put the plan to the user in a call, as its `plan`."""
    try:
        return msgspec.json.decode(tool_input, type=_PlanInput).plan.strip()
    except (msgspec.DecodeError, RecursionError):
        return ""
