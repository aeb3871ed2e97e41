"""Arranges a period's work by project and day, with every text redacted."""

import math
from collections import defaultdict
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any

from chronicle.digest.markdown import as_markdown
from chronicle.digest.outcomes import add_outcomes
from chronicle.digest.secrets import learn_repeated
from chronicle.digest.types import (
    Digest,
    DigestCommit,
    DigestDay,
    DigestProject,
    DigestPullRequest,
    DigestRow,
    DigestTotals,
)
from chronicle.digest.work import DayWork, Slot, WorkByDay, spend, working_seconds
from chronicle.errors import InvalidError
from chronicle.model.naming import headline
from chronicle.model.rows import Session
from chronicle.model.time import from_epoch
from chronicle.redaction import records
from chronicle.redaction.redactor import Redactor
from chronicle.store.archive import Archive
from chronicle.store.calls import EARLIEST, LATEST, session_calls
from chronicle.store.projects import list_projects
from chronicle.store.sessions import SessionFilter, active_in, sessions_by_pk
from chronicle.store.usage import Scope
from chronicle.usage.filter import EVERYTHING, ReportFilter

DEFAULT_DAYS = 7
LONGEST_HEADLINE = 90

Works = dict[Slot, DayWork]


def digest(archive: Archive, only: ReportFilter = EVERYTHING) -> Digest:
    """Without `since`, it covers the seven days that end today, or with `until`."""
    zone = only.zone()
    scope, first_day, last_day = _period(only.scope(), bool(only.since), bool(only.until), zone)
    work = WorkByDay(archive, scope, zone)
    with archive.reading():
        since, until = from_epoch(scope.since), from_epoch(scope.until)
        pks = active_in(archive, SessionFilter(only.source, only.project, since, until, machine=only.machine))
        active = [each for each in session_calls(archive.connection, pks) if work.wants(each)]
        for session in active:
            work.add(session)
        git_errors = add_outcomes(work, active)
        sessions = sessions_by_pk(archive, {slot.session for slot in work.slots})
        names = {each.id: each.name for each in list_projects(archive)}
        redactor = _redactor(archive, sessions, work.slots)
    arranger = _Arranger(sessions, redactor, zone)
    projects = [arranger.project(id, names[id], works) for id, works in _grouped(work.slots, "project").items()]
    projects.sort(key=lambda each: (-(each.totals.working_seconds or 0), each.name))
    found = Digest(first_day, last_day, _totals(work.slots), projects, git_errors, markdown="")
    found.markdown = as_markdown(found)
    return found


def _period(scope: Scope, has_since: bool, has_until: bool, zone: tzinfo | None) -> tuple[Scope, date, date]:
    """Fills in the default start, and returns the scope with its first and last day."""

    def day_of(second: int) -> date:
        return datetime.fromtimestamp(min(max(second, EARLIEST), LATEST), zone).date()

    if has_since and scope.since >= scope.until:
        raise InvalidError("The period ends before it starts.", code="empty_period")
    last = day_of(scope.until - 1) if has_until else datetime.now(zone).date()
    midnight = datetime.combine(last - timedelta(DEFAULT_DAYS - 1), time(), zone)
    since = scope.since if has_since else int(midnight.timestamp())
    bounded = scope._replace(since=min(max(since, EARLIEST), LATEST), until=min(max(scope.until, EARLIEST), LATEST + 1))
    return bounded, day_of(since), max(last, day_of(since))


def _redactor(archive: Archive, sessions: dict[int, Session], works: Works) -> Redactor:
    redactor = Redactor(home=True)
    for pk, own in _grouped(works, "session").items():
        redactor.learn(sessions[pk].first_prompt or "")
        subjects = (commit.subject for work in own.values() for commit in work.commits)
        learn_repeated(redactor, archive, pk, [_headline(sessions[pk]), *subjects])
    return redactor


class _Arranger:
    def __init__(self, sessions: dict[int, Session], redactor: Redactor, zone: tzinfo | None) -> None:
        self._redact, self._zone = redactor.redact, zone
        self._sessions = {pk: records.session(session, self._redact) for pk, session in sessions.items()}
        self._ids = {pk: session.id for pk, session in sessions.items()}

    def project(self, id: int, name: str, works: Works) -> DigestProject:
        days = [DigestDay(day, _totals(own), self._rows(own)) for day, own in sorted(_grouped(works, "day").items())]
        return DigestProject(id, self._redact(name), _totals(works), days)

    def _rows(self, works: Works) -> list[DigestRow]:
        """Few logs say whether a script started them. What its runs share is a title, and no second prompt."""
        rows: defaultdict[tuple[str, str] | int, Works] = defaultdict(dict)
        for slot, work in sorted(works.items(), key=lambda each: (each[1].first or (math.inf, ""), each[0])):
            session = self._sessions[slot.session]
            rows[(session.source, session.title) if session.prompt_count <= 1 else slot.session][slot] = work
        return list(map(self._row, rows.values()))

    def _row(self, works: Works) -> DigestRow:
        slot, first = next(iter(works.items()))
        session, redact = self._sessions[slot.session], self._redact
        midnight = from_epoch(datetime.combine(slot.day, time(), self._zone).timestamp())
        return DigestRow(
            _headline(session),
            session.source,
            session.git_branch if len(works) == 1 else None,
            [self._ids[each.session] for each in works],
            first.first[1] if first.first else None,
            continued=(session.started_at or midnight) < midnight,
            totals=_totals(works),
            commits=[DigestCommit(each.id, redact(each.subject)) for work in works.values() for each in work.commits],
            pull_requests=[
                DigestPullRequest(each.number, redact(each.url))
                for work in works.values()
                for each in work.pull_requests
            ],
            files=sorted({redact(path) for work in works.values() for path in work.files}),
        )


def _headline(session: Session) -> str:
    """A session without a title goes by its first prompt."""
    if session.name or session.summary or not (prompt := (session.first_prompt or "").strip()):
        return session.title
    return headline(prompt, LONGEST_HEADLINE)


def _grouped(works: Works, field: str) -> dict[Any, Works]:
    groups: defaultdict[Any, Works] = defaultdict(dict)
    for slot, work in works.items():
        groups[getattr(slot, field)][slot] = work
    return groups


def _totals(works: Works) -> DigestTotals:
    each = works.values()
    return DigestTotals(
        sessions=len({slot.session for slot in works}),
        prompts=sum(work.prompts for work in each),
        commits=sum(len(work.commits) for work in each),
        pull_requests=sum(len(work.pull_requests) for work in each),
        files=len({(slot.project, path) for slot, work in works.items() for path in work.files}),
        working_seconds=working_seconds(each),
        spend=spend(each),
    )
