"""Reads stored links, and the edits and commands that a commit's lines may have come from."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from chronicle.model.links import LinkKind, LoggedBasis
from chronicle.store.archive import Archive, Bindings
from chronicle.store.ids import COUNTER_BITS
from chronicle.store.links.extraction import LONGEST_SUBJECT
from chronicle.store.links.writing import FARTHEST_RESULT
from chronicle.store.packing import unpack_body
from chronicle.store.sessions import ACTIVITY, PARENT_TOOL_USE_ID, START

_ANY_OF = "IN (SELECT value FROM json_each(?))"
_EVENTS_OF = f"e.id BETWEEN {{0}}.pk << {COUNTER_BITS} AND (({{0}}.pk + 1) << {COUNTER_BITS}) - 1"


class StoredLink(NamedTuple):
    session: int
    session_id: str
    project: int
    key: str | None
    """With `seq`, it names the event. Both are None if the log records the link outside any."""
    seq: int | None
    kind: LinkKind
    value: str
    basis: LoggedBasis
    detail: str
    started: int
    """The event's time in epoch seconds, or else its session's start."""
    ended: int | None
    """When the command's result came. If the log has no times, this is the session's end."""
    is_timed: bool


class Moment(NamedTuple):
    """An event of a session."""

    at: int
    """In epoch seconds. An event with no time has its session's start."""
    session: int
    session_id: str
    seq: int
    key: str


class Delegation(NamedTuple):
    """A call that started a subagent."""

    moment: Moment
    ended: int | None
    text: str
    """It holds the task and the subagent's report."""


def _links(archive: Archive, condition: str, bindings: Bindings) -> list[StoredLink]:
    """A fork's inherited history links only the session that it came from."""
    sql = f"""SELECT s.pk, s.id, s.project, e.key, e.seq, l.kind, l.value, l.basis, l.detail,
            coalesce(unixepoch(coalesce(l.ts, {START})), 0), unixepoch(iif(l.ts IS NULL, {ACTIVITY}, l.ended_at)),
            l.ts NOTNULL
        FROM links l JOIN sessions s ON s.pk = l.session AND s.visible
            LEFT JOIN events e ON (e.session, e.key) = (l.session, l.event_key)
        WHERE NOT coalesce(e.inherited, 0) AND {condition} ORDER BY 10, s.pk, e.seq"""
    return [_without_cut_word(StoredLink._make(row)) for row in archive.rows(sql, bindings)]


def _without_cut_word(link: StoredLink) -> StoredLink:
    """A long subject was cut when it was stored, perhaps inside a secret, and half a secret can't be recognized."""
    is_cut = link.kind == "commit" and len(link.detail) == LONGEST_SUBJECT
    return link._replace(detail=re.sub(r" *[!-~]*$", "", link.detail)) if is_cut else link


def links_of(archive: Archive, sessions: Collection[int]) -> list[StoredLink]:
    return _links(archive, f"l.session {_ANY_OF}", (sessions,))


def links_to(archive: Archive, kind: LinkKind, values: Iterable[str]) -> list[StoredLink]:
    return _links(archive, f"l.kind = ? AND l.value {_ANY_OF}", (kind, values))


def links_to_hash(archive: Archive, hash: str) -> list[StoredLink]:
    """Finds the links whose hash is a start of this one, or starts with it."""
    condition = """l.kind = 'commit' AND l.value >= substr(?1, 1, 7) AND l.value < substr(?1, 1, 7) || 'g'
        AND substr(l.value, 1, length(?1)) = substr(?1, 1, length(l.value))"""
    return _links(archive, condition, (hash,))


def committing_calls(archive: Archive, since: str, until: str) -> list[StoredLink]:
    """Lists the commands that may have made a commit, of the sessions that were active in a period."""
    condition = f"""l.session IN (SELECT pk FROM sessions s WHERE {ACTIVITY} >= ? AND {START} <= ?)
        AND +l.kind = 'commit' AND l.basis != 'named'"""
    return _links(archive, condition, (since, until))


def pull_request_urls(archive: Archive, project: int) -> list[str]:
    """Lists the pull requests that a project's sessions opened, or that their tool tied them to."""
    sql = """SELECT DISTINCT detail FROM links JOIN sessions s ON s.pk = session
        WHERE kind = 'pr' AND basis != 'named' AND s.project = ?"""
    return archive.column(sql, (project,))


def first_start(archive: Archive, projects: Collection[int]) -> int:
    """Gives the second in which the first session of these projects began."""
    sql = f"SELECT unixepoch(min({START})) FROM sessions s WHERE s.project {_ANY_OF} AND s.visible"
    return max(archive.value(sql, (projects,)) or 0, 0)


def edit_moments(archive: Archive, sessions: Collection[int]) -> Iterator[tuple[Moment, int, str, bool]]:
    """Yields the moment, row id and path of each change that these sessions made, and whether it deleted the file."""
    sql = f"""SELECT coalesce(unixepoch(coalesce(e.ts, d.ts, {START})), 0), s.pk, s.id, e.seq, e.key, d.id, d.path,
            d.kind = 'delete'
        FROM sessions s CROSS JOIN edits d ON d.session = s.pk
            CROSS JOIN events e ON (e.session, e.key) = (d.session, d.event_key)
        WHERE s.pk {_ANY_OF} AND d.kind NOT IN ('seen', 'move') AND NOT e.inherited
            AND (d.kind != 'touched' OR e.kind IN ('tool_use', 'tool_result'))"""
    return ((Moment(*row[:5]), row[5], row[6], bool(row[7])) for row in archive.rows(sql, (sessions,)))


def shell_commands(archive: Archive, sessions: Collection[int]) -> Iterator[tuple[Moment, str]]:
    sql = f"""SELECT coalesce(unixepoch(coalesce(e.ts, {START})), 0), s.pk, s.id, e.seq, e.key, e.body
        FROM sessions s CROSS JOIN events e ON {_EVENTS_OF.format("s")}
        WHERE s.pk {_ANY_OF} AND e.kind = 'tool_use' AND e.tool_kind = 'shell' AND NOT e.inherited"""
    for *moment, body in archive.execute(sql, (sessions,)):
        yield Moment(*moment), unpack_body(body)[2] or ""


def unlogged_subagents(archive: Archive, sessions: Collection[int]) -> Iterator[Delegation]:
    """Yields the calls that started a subagent whose own log is not in the archive."""
    # With a plain join for the result, SQLite would first build an index of all the archive's events.
    sql = f"""SELECT unixepoch(e.ts), e.session, p.id, e.seq, e.key, unixepoch(r.ts), e.body, r.body
        FROM sessions p CROSS JOIN events e ON {_EVENTS_OF.format("p")}
            LEFT JOIN events r ON r.id = (SELECT id FROM events WHERE seq BETWEEN e.seq AND e.seq + {FARTHEST_RESULT}
                AND session = e.session AND kind = 'tool_result' AND tool_use_id = e.tool_use_id)
        WHERE p.pk {_ANY_OF} AND e.kind = 'tool_use' AND e.tool_kind = 'agent' AND e.ts NOTNULL AND NOT e.inherited
            AND NOT EXISTS (SELECT 1 FROM sessions s WHERE s.parent = p.pk AND s.visible
                AND coalesce({PARENT_TOOL_USE_ID}, e.tool_use_id) = e.tool_use_id)"""
    for *moment, ended, call, result in archive.execute(sql, (sessions,)):
        task, report = unpack_body(call)[1], unpack_body(result)[0] if result else None
        yield Delegation(Moment(*moment), ended, f"{task or ''}\n{report or ''}")


def parent_of(archive: Archive, pk: int) -> int | None:
    sql = "SELECT p.pk FROM sessions s JOIN sessions p ON p.pk = s.parent WHERE s.pk = ? AND p.visible"
    parent: int | None = archive.value(sql, (pk,))
    return parent
