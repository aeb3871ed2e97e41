"""Builds the rows that leave this machine. Nothing else does, so this file shows all that a team can see."""

import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec

from chronicle.export.options import Options
from chronicle.export.transcript import Entry, Transcript
from chronicle.model.naming import session_title
from chronicle.model.rows import Session
from chronicle.model.time import from_epoch
from chronicle.redaction.redactor import Redactor
from chronicle.store import sessions
from chronicle.store.archive import Archive
from chronicle.store.calls import SessionCalls, session_calls
from chronicle.store.forks import copied_keys
from chronicle.store.links.reading import links_of
from chronicle.store.session_counts import FIRST_PROMPT_LENGTH
from chronicle.store.session_folders import PlacedSession
from chronicle.team.commits import FoundCommit
from chronicle.team.folders import SharedFamily
from chronicle.team.ids import fingerprint, short_hash, team_id
from chronicle.team.terms import vector_of
from chronicle.usage.prices import PriceList

RULES = 2
"""Raise it when a session would give other rows, or redaction finds more, so that all sessions are compared again."""

Redact = Callable[[str], str]


class SessionRow(msgspec.Struct):
    id: uuid.UUID
    root: uuid.UUID
    parent: uuid.UUID | None
    source: str
    project: str
    project_name: str
    usage_only: bool
    started_at: str
    ended_at: str
    message_count: int
    prompt_count: int
    context_tokens: int | None
    unrecorded: bool
    fingerprint: uuid.UUID | None = None
    local_id: str | None = None
    title: str | None = None
    first_prompt: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    git_commit: str | None = None
    parent_tool_use_id: str | None = None


class EventRow(msgspec.Struct, gc=False):
    seq: int
    key: str | None
    ts: str | None
    kind: str
    notice: str | None
    text: str | None
    tool_name: str | None
    tool_kind: str | None
    tool_input: str | None
    tool_target: str | None
    tool_use_id: str | None
    model: str | None
    is_error: bool
    exit_code: int | None
    undone: bool
    missing: bool
    diffs: str | None
    terms: str | None = None
    """These are the words of the redacted texts above, for the search index."""


class CallRow(msgspec.Struct, gc=False):
    ts: str
    model: str
    input: int
    output: int
    cache_read: int
    cache_write_5m: int
    cache_write_1h: int
    cost: float | None
    estimated: bool


class LinkRow(msgspec.Struct, gc=False):
    kind: str
    value: str
    basis: str
    detail: str
    key: str | None
    seq: int | None


class SessionRows(NamedTuple):
    session: SessionRow
    events: Sequence[EventRow]
    calls: Sequence[CallRow]
    links: Sequence[LinkRow]


def team_redactor() -> Redactor:
    return Redactor(emails=True, home=True)


class RowBuilder:
    def __init__(self, archive: Archive, member: str, commits: Mapping[int, list[FoundCommit]]) -> None:
        self._archive, self._member, self._commits = archive, member, commits
        self.prices = PriceList.configured()

    def rows_of(self, shared: SharedFamily) -> Iterator[SessionRows]:
        """A secret that any session of the family reveals is redacted in all of them."""
        redactor, family = team_redactor(), shared.family.sessions
        transcripts = {
            each.pk: Transcript(self._archive, each.pk, Options(detail="everything"), redactor)
            for each in (family if shared.sendable == "whole" else ())
        }
        ids = {each.pk: team_id(self._member, each.identity) for each in family}
        for placed in family:
            with self._archive.reading():
                stored = sessions.session(self._archive, placed.pk)
                (spent,) = session_calls(self._archive.connection, [placed.pk])
            row = SessionRow(
                id=ids[placed.pk],
                root=ids[shared.family.root.pk],
                parent=ids.get(placed.parent or 0),
                source=stored.source,
                project=redactor.redact(shared.share.project),
                project_name=redactor.redact(shared.share.project_name),
                usage_only=True,
                started_at=stored.started_at or from_epoch(spent.started),
                ended_at=stored.ended_at or from_epoch(spent.started),
                message_count=stored.message_count,
                prompt_count=stored.prompt_count,
                context_tokens=stored.context_tokens,
                unrecorded=bool(spent.unrecorded),
                fingerprint=fingerprint(placed.identity, stored.started_at),
            )
            calls = self._calls(spent, redactor.redact)
            if transcript := transcripts.get(placed.pk):
                yield self._with_text(SessionRows(row, (), calls, ()), placed, transcript, redactor.redact)
            else:
                yield SessionRows(row, (), calls, ())

    def _calls(self, spent: SessionCalls, redact: Redact) -> list[CallRow]:
        models = {model: redact(model) for model in dict.fromkeys(call.model for call in spent.calls)}
        return [
            CallRow(
                from_epoch(call.at),
                models[call.model],
                call.input,
                call.output,
                call.cache_read,
                call.cache_write_5m,
                call.cache_write_1h,
                self.prices.cost(call),
                bool(call.estimated),
            )
            for call in spent.calls
        ]

    def _with_text(
        self, usage: SessionRows, placed: PlacedSession, transcript: Transcript, redact: Redact
    ) -> SessionRows:
        # What a fork inherited belongs to the session that it came from, which may be private.
        copied = copied_keys(self._archive, placed.pk)
        own = (entry for entry in transcript.entries() if entry.message.key not in copied)
        events = [_event(seq, entry) for seq, entry in enumerate(own)]
        session = _as_own(transcript.session, events) if copied else transcript.session
        add_terms(events, session.title)
        row = msgspec.structs.replace(
            usage.session,
            usage_only=False,
            message_count=len(events),
            prompt_count=sum(event.kind == "user" for event in events),
            local_id=session.id,
            title=session.title,
            first_prompt=session.first_prompt,
            cwd=session.cwd,
            git_branch=session.git_branch,
            git_commit=session.git_commit,
            parent_tool_use_id=short_hash(session.parent_tool_use_id),
        )
        copied_hashes = set(map(short_hash, copied))
        links = [link for link in self._links(placed, events, redact) if link.key not in copied_hashes]
        return SessionRows(row, events, usage.calls, links)

    def _links(self, placed: PlacedSession, events: list[EventRow], redact: Redact) -> list[LinkRow]:
        seqs = {event.key: event.seq for event in events}

        def link(kind: str, value: str, basis: str, detail: str, key: str | None) -> LinkRow:
            return LinkRow(kind, redact(value), basis, redact(detail), short_hash(key), seqs.get(short_hash(key)))

        logged = [each for each in links_of(self._archive, [placed.pk]) if each.value]
        return [
            *(link(each.kind, each.value, each.basis, each.detail, each.key) for each in logged),
            *(link("commit", each.id, each.basis, "", each.key) for each in self._commits.get(placed.pk, ())),
        ]


def _event(seq: int, entry: Entry) -> EventRow:
    message = entry.message
    return EventRow(
        seq=seq,
        key=short_hash(message.key),
        ts=message.ts,
        kind=message.kind,
        notice=message.notice,
        text=message.text,
        tool_name=message.tool_name,
        tool_kind=message.tool_kind,
        tool_input=message.tool_input,
        tool_target=message.tool_target,
        tool_use_id=short_hash(message.tool_use_id),
        model=message.model,
        is_error=message.is_error,
        exit_code=message.exit_code,
        undone=message.undone,
        missing=message.missing,
        diffs=msgspec.json.encode(entry.diffs).decode() if entry.diffs else None,
    )


def add_terms(events: list[EventRow], title: str) -> None:
    """The first event also gets the words of the session's title."""
    for event in events:
        titles = [(title, None, None)] if event.seq == 0 else []
        event.terms = vector_of(*titles, (event.text, event.tool_input, event.tool_target))


def _as_own(fork: Session, events: list[EventRow]) -> Session:
    """A tool may have made the fork's title from the history that it inherited."""
    prompt = next((event.text[:FIRST_PROMPT_LENGTH] for event in events if event.kind == "user" and event.text), None)
    return msgspec.structs.replace(fork, first_prompt=prompt, title=session_title(fork.name, None, prompt, fork.id))
