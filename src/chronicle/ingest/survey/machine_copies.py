"""Decides what becomes of a machine's copy of a session that the archive has read from another machine.

The other log may be out of reach, so the copy is compared with the stored rows. A copy that holds all of them and more
is read, and the session is that machine's from then on. One that adds nothing is passed over. One that went on
differently becomes a fork, as in `diverged`. Of equal copies, this machine's is preferred, and then that of a
machine that is still pulled.
"""

from dataclasses import dataclass, field

from chronicle.ingest.machines.succession import succeeds
from chronicle.ingest.survey.diverged import Fingerprints, fork_id, fork_name, prompt_step, step_of
from chronicle.ingest.survey.logs import cause_of, unreadable
from chronicle.ingest.survey.sessions import FoundSession
from chronicle.model.events import Event
from chronicle.model.machines import HERE
from chronicle.model.rows import Message, Report
from chronicle.sources.base import Source
from chronicle.store import events, machine_copies, removal
from chronicle.store.archive import Archive
from chronicle.store.identities import Identity
from chronicle.store.machine_copies import StoredLog, Verdict

Key = tuple[str | None, str, str]
"""It is the id of an inline subagent or None, then `event` or `call`, then the key."""


@dataclass
class Content:
    """What a copy holds, in a form that can be compared."""

    steps: Fingerprints = field(default_factory=dict)
    notices: set[int] = field(default_factory=set)
    """These are the steps that its notices would be, since a reader of another version may take one for a prompt."""
    sizes: dict[Key, int] = field(default_factory=dict)
    """It has the length of each event and the tokens of each model call, which grow while a reply is written."""

    def add(self, inline: str | None, event: Event | Message) -> None:
        self.sizes[inline, "event", event.key] = len(event.text or "") + len(event.tool_input or "")
        if inline is None and (step := step_of(event)) is not None:
            self.steps[step] = None
        elif inline is None and event.kind == "notice":
            self.notices.add(prompt_step(event))

    def has_steps_beyond(self, other: "Content") -> bool:
        return not self.steps.keys() - other.steps.keys() <= other.notices

    def has_details_beyond(self, other: "Content") -> bool:
        return any(size > other.sizes.get(key, -1) for key, size in self.sizes.items())


def across_machines(
    archive: Archive, source: Source, sessions: list[FoundSession], problems: list[Report]
) -> list[FoundSession]:
    """Gives one machine's sessions the identities under which they are stored, and says which copies lead.

    A copy that can't be read for the comparison is added to `problems`.
    """
    if not (sessions and (sessions[0].machine or machine_copies.has_other_machines(archive))):
        return sessions
    comparer = _Comparer(archive, source, sessions)
    placed = [comparer.place(found) for found in sessions]
    problems += comparer.problems
    machine_copies.save(archive, sessions[0].machine, comparer.fresh)
    return sorted(placed, key=lambda found: found.standing != "behind")  # Of two with one identity, the last counts.


class _Comparer:
    def __init__(self, archive: Archive, source: Source, sessions: list[FoundSession]) -> None:
        self._archive, self._source = archive, source
        self._stored = machine_copies.stored_logs(archive, source.key, {found.listing.id for found in sessions})
        self._known = machine_copies.verdicts(archive, sessions[0].machine, source.key)
        self._taken: set[int] = set()
        """Each of these sessions goes on with one of the machine's copies, so no second copy can have it."""
        self.fresh: dict[Identity, Verdict] = {}
        self.problems: list[Report] = []

    def place(self, found: FoundSession) -> FoundSession:
        logs, verdict = self._stored.get(found.logged_identity, {}), self._known.get(found.identity)
        as_before = _stored_as(found, verdict.stored_as) if verdict else found
        if log := logs.get(as_before.identity.native_id):
            if _is_same_log(found, log):
                self._taken.add(log.pk)
                return as_before
            if verdict and verdict.behind and verdict.stamp == found.stamp:
                return as_before._replace(standing="behind")
        elif not logs or removal.is_removed(self._archive, as_before.identity):
            return as_before
        elif not found.machine and not any(each.machine for each in logs.values()):
            return as_before  # All copies are on this machine, and `diverged` has compared them.
        try:
            content = _content_of_log(self._source, found)
        except Exception as error:  # noqa: BLE001  One log's fault must not stop the survey.
            self.problems.append(unreadable(self._source, found.listing.log.path, cause_of(error)))
            return as_before._replace(standing="behind")
        stored_as, leads = self._compare(found, content, logs)
        if (fresh := Verdict(found.stamp, stored_as, not leads)) != verdict:
            self.fresh[found.identity] = fresh
        return _stored_as(found, stored_as)._replace(standing="leads" if leads else "behind")

    def _compare(self, found: FoundSession, copy: Content, logs: dict[str, StoredLog]) -> tuple[str, bool]:
        """Returns the native id of the session or fork that the copy belongs to, and whether it must be read."""
        others: set[int] = set()
        for id, log in logs.items():
            if log.richness != found.listing.richness:  # Two forms of a log have different keys.
                return id, found.listing.richness > log.richness
            present, ever = stored_content(self._archive, log.pk)
            others.update(ever.steps)
            if not copy.has_steps_beyond(ever):
                has_claim = found.machine in (HERE, log.machine) or succeeds(found.machine, log.machine)
                is_preferred = has_claim and not present.has_details_beyond(copy)
                leads = not present.has_steps_beyond(copy) and (is_preferred or copy.has_details_beyond(ever))
                if log.pk in self._taken or not leads:
                    return id, False
            elif present.has_steps_beyond(copy) or log.pk in self._taken:
                continue
            self._taken.add(log.pk)
            return id, True
        id = found.identity.native_id
        return fork_id(fork_name(copy.steps, others), found.listing.id) if id in logs else id, True


def _stored_as(found: FoundSession, native_id: str) -> FoundSession:
    return found._replace(identity=found.identity._replace(native_id=native_id))


def _is_same_log(found: FoundSession, log: StoredLog) -> bool:
    """Whether it is the log that was last read. A session that came from another archive names another path."""
    return found.machine == log.machine and (not found.home or found.listing.log.path == log.file_path)


def _content_of_log(source: Source, found: FoundSession) -> Content:
    sent: dict[tuple[str | None, str], Event] = {}
    content = Content()
    for batch in source.read(found.parts, None):
        for inline, changes in [(None, batch.changes), *batch.inline.items()]:
            for key in changes.withdrawn:
                sent.pop((inline, key), None)
            sent |= {(inline, event.key): event for event in changes.events}
            for call in changes.calls:
                content.sizes[inline, "call", call.key] = call.tokens.prompt + call.tokens.output
    for (inline, _), event in sent.items():
        content.add(inline, event)
    return content


def stored_content(archive: Archive, pk: int) -> tuple[Content, Content]:
    """Returns what the log held when it was last read, and all that it ever held."""
    present, ever = Content(), Content()
    for inline, each in [(None, pk), *machine_copies.inline_subagents(archive, pk).items()]:
        for message in events.messages(archive, each):
            ever.add(inline, message)
            if not message.missing:
                present.add(inline, message)
        for key, size in machine_copies.call_sizes(archive, each):
            present.sizes[inline, "call", key] = ever.sizes[inline, "call", key] = size
    return present, ever
