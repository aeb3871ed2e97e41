"""The chosen part of a session, redacted. Every format and the Security check read it, so that they agree."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from chronicle.errors import InvalidError
from chronicle.export.options import Detail, Options
from chronicle.model.edits import Edit, Seen
from chronicle.model.events import ModelCall
from chronicle.model.rows import Message, Session
from chronicle.playback.cards import Card, card
from chronicle.playback.diffs import FileDiff, file_diffs
from chronicle.playback.outline import card_starts, pair_results
from chronicle.redaction import records
from chronicle.redaction.redactor import MARK, Redactor, Replacement
from chronicle.store import sessions
from chronicle.store.archive import Archive
from chronicle.store.blobs import blob, read_content
from chronicle.store.calls import placed_calls
from chronicle.store.edits import edits_at
from chronicle.store.events import CHUNK, messages_by_key, reply_models
from chronicle.store.headers import EventHeader, all_headers, headers_between
from chronicle.store.session_counts import excerpt
from chronicle.store.session_info import children_of, session_info
from chronicle.store.subagents import subagents_by_call

ALL_LINES = 1 << 40
LEARNING_MARGIN = 100
"""Secrets are also learned from this many events on either side of a range."""


class Entry(NamedTuple):
    """One event, redacted."""

    message: Message
    diffs: list[FileDiff]
    found: list[Replacement]


class Transcript:
    def __init__(
        self, archive: Archive, pk: int, options: Options, redactor: Redactor | None = None, above: tuple[int, ...] = ()
    ) -> None:
        """A given `redactor` overrides the options. `above` has the sessions that this one is exported inside.

        Transcripts that share one share the secrets that it has learned.
        """
        self.options, self._archive, self._pk, self._above = options, archive, pk, above
        self._redactor = redactor or Redactor(
            secrets=options.secrets, emails=options.emails, home=options.home, keep=options.keep
        )
        self._row = row = sessions.session(archive, pk)
        self.last = _last(options, row.message_count)
        self.is_whole = options.start == 0 and self.last == row.message_count - 1
        nearby = headers_between(archive, pk, options.start - LEARNING_MARGIN, self.last + LEARNING_MARGIN)
        self._range = _in_range(all_headers(archive, pk) if options.whole_calls else nearby, options, self.last)
        self.headers = [header for header in self._range if _is_included(header, options.detail)]
        if options.secrets:
            self._learn(list({header.key: header for header in (*nearby, *self._range)}.values()))

    @cached_property
    def session(self) -> Session:
        """The whole session's title and figures, for a reader who may see all of it."""
        return records.session(self._row, self._redactor.redact)

    @cached_property
    def excerpt(self) -> Session:
        """The title and figures of the range alone, which is all that an export may reveal."""
        return self.redacted_excerpt([])

    def redacted_excerpt(self, report: list[Replacement]) -> Session:
        keys = {header.key for header in self._range}
        row = self._row if self.is_whole else excerpt(self._archive, self._pk, self._row, keys)
        return records.session(row, self._redacting(report))

    def entries(self) -> Iterator[Entry]:
        for chunk in _chunks(self.headers):
            yield from self._entries(chunk).values()

    def cards(self) -> Iterator[Card]:
        results = pair_results(self.headers)
        children = subagents_by_call(self._archive, self._pk)
        for chunk in _chunks(card_starts(self.headers, results)):
            entries = self._entries([*chunk, *(results[header.key] for header in chunk if header.key in results)])
            for header in chunk:
                if start := entries.get(header.key):
                    end = entries.get(results[header.key].key) if header.key in results else None
                    diffs = start.diffs + (end.diffs if end else [])
                    child = children.get(header.tool_use_id or "")
                    yield card(start.message, end.message if end else None, diffs, child, whole=True)

    @cached_property
    def logged_id(self) -> str:
        """The id that the session has in its tool, without the suffix that the archive may have added."""
        return self._redactor.redact(session_info(self._archive, self._pk).native_id)

    @cached_property
    def subagents(self) -> dict[str, "Transcript"]:
        """The subagents that the exported calls started, by id, each whole. A conversation alone has none."""
        calls = {header.tool_use_id for header in self.headers if header.kind == "tool_use"}
        options = replace(self.options, start=0, last=None)
        return {
            child.id: Transcript(self._archive, child.pk, options, self._redactor, above=(*self._above, self._pk))
            for child in children_of(self._archive, self._pk)
            if self.options.detail != "conversation" and child.pk not in self._above
            if self.is_whole or (child.parent_tool_use_id and child.parent_tool_use_id in calls)
        }

    def models(self) -> list[str]:
        """The range's models: those that have tokens, or else those that its replies name."""
        if self.excerpt.usage:
            return list(self.excerpt.usage)
        return list(map(self._redactor.redact, reply_models(self._archive, self._pk, self.options.start, self.last)))

    def model_calls(self) -> list[tuple[int, ModelCall]]:
        """The range's own model calls in order, each with the `seq` of its event."""
        keys = {header.key for header in self._range}
        return [
            (seq, replace(call, model=self._redactor.redact(call.model)))
            for seq, call in placed_calls(self._archive, self._pk)
            if self.is_whole or call.event_key in keys
        ]

    def image(self, digest: str) -> bytes | None:
        return blob(self._archive, digest) if self.options.images else None

    def _learn(self, headers: Sequence[EventHeader]) -> None:
        """Teaches the redactor the secrets of these events, even of those that the export leaves out.

        A reply may repeat a password that only a tool's output marks as one.
        """

        def learn(text: str) -> str:
            self._redactor.learn(text)
            return text

        targets: dict[str | None, str | None] = {}
        for chunk in _chunks(headers):
            for message, edits in self._stored(chunk):
                if message.kind == "tool_use":
                    targets[message.tool_use_id] = message.tool_target
                elif message.kind == "tool_result" and message.text:
                    self._redactor.learn(message.text, targets.get(message.tool_use_id))
                records.message(message, learn)
                for edit in edits:
                    records.edit(edit, learn)
                    for content in filter(None, (edit.before, edit.after)):
                        self._redactor.learn(read_content(self._archive, content), edit.path)

    def _stored(self, headers: Sequence[EventHeader]) -> list[tuple[Message, list[Edit]]]:
        keys = [header.key for header in headers]
        with self._archive.reading():
            messages = messages_by_key(self._archive, self._pk, keys)
            edits: defaultdict[str, list[Edit]] = defaultdict(list)
            for edit in edits_at(self._archive, self._pk, keys):
                if not isinstance(edit.change, Seen):
                    edits[edit.event_key].append(edit)
        return [(messages[key], edits[key]) for key in keys if key in messages]

    def _entries(self, headers: Sequence[EventHeader]) -> dict[str, Entry]:
        return {message.key: self._entry(message, edits) for message, edits in self._stored(headers)}

    def _entry(self, message: Message, edits: list[Edit]) -> Entry:
        found: list[Replacement] = []
        in_files: list[Replacement] = []
        message = records.message(message, self._redacting(found))
        if not edits or self.options.detail == "conversation":
            return Entry(message, [], found)
        redact = self._redacting(in_files)
        edits = [records.edit(edit, redact) for edit in edits]
        diffs = file_diffs(edits, lambda content: redact(read_content(self._archive, content)), ALL_LINES)
        return Entry(message, diffs, found + _shown_in(diffs, in_files))

    def _redacting(self, report: list[Replacement]) -> Callable[[str], str]:
        return lambda text: self._redactor.redact(text, report)


def _shown_in(diffs: list[FileDiff], found: list[Replacement]) -> list[Replacement]:
    """Keeps the findings that the diffs show. Files are redacted whole, but most of a file is not in its diff."""
    names = [name for diff in diffs for name in (diff.path, diff.moved_to or "")]
    shown = "\n".join([*names, *(line.text for diff in diffs for line in diff.lines)])
    unmarked = {each.mark for each in found if not MARK.match(each.mark)}
    marks = {*MARK.findall(shown), *(text.partition("\n")[0] for text in unmarked if text in shown)}
    return [each for each in found if each.mark.partition("\n")[0] in marks]


def _last(options: Options, count: int) -> int:
    if options.last is not None and options.last < options.start:
        raise InvalidError(f"The range ends at message {options.last}, before it starts at {options.start}.")
    if options.start and options.start >= count:
        message = f"The range starts at message {options.start}, but the session's last is {count - 1}."
        raise InvalidError(message, code="range_past_end", start=options.start, last=count - 1)
    return count - 1 if options.last is None else min(options.last, count - 1)


def _in_range(headers: Sequence[EventHeader], options: Options, last: int) -> list[EventHeader]:
    results = pair_results(headers) if options.whole_calls else {}
    seq_of_call = {results[header.key].key: header.seq for header in headers if header.key in results}
    return [header for header in headers if options.start <= seq_of_call.get(header.key, header.seq) <= last]


def _is_included(event: EventHeader, detail: Detail) -> bool:
    if detail == "conversation":
        return event.kind in ("user", "assistant") or event.notice == "task"
    return detail == "everything" or not (event.kind == "thinking" or event.notice == "info")


def _chunks(headers: Sequence[EventHeader]) -> Iterator[Sequence[EventHeader]]:
    return (headers[start : start + CHUNK] for start in range(0, len(headers), CHUNK))
