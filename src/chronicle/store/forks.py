"""Finds the sessions that hold copies of the same history, and stores which copies are inherited."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from chronicle.model.events import fingerprint
from chronicle.store.archive import Archive
from chronicle.store.calls import mark_usage_changed
from chronicle.store.encoding import CallRow, EventRow, Row
from chronicle.store.ids import COUNTER_BITS
from chronicle.store.session_counts import recount

# Every copy includes a prompt, a reply or a model call, so only their fingerprints are indexed.
_HOLDERS = f"""
    SELECT id >> {COUNTER_BITS} FROM events WHERE kind IN ('user', 'assistant')
        AND fingerprint IN (SELECT value FROM json_each(:events)) AND NOT (original AND :original)
    UNION SELECT session FROM calls
    WHERE fingerprint IN (SELECT value FROM json_each(:calls)) AND NOT (original AND :original)
"""


class Fingerprinted(Row):
    """An event or a model call that may also lie in another session."""

    id: int
    fingerprint: int
    original: bool
    inherited: bool
    ts: str | None


class SessionHistory(NamedTuple):
    pk: int
    source: str
    id: str
    native_id: str
    is_subagent: bool
    diverged: bool
    """It is a copy of the log of `forked_from` that went on differently."""
    forked_from: str | None
    opened_at: str | None
    events: list[Fingerprinted]
    calls: list[Fingerprinted]
    later_prompts: set[int]
    """These are the fingerprints of its prompts, except for one that is its very first event."""


def join_fork_group(archive: Archive, pk: int, events: Sequence[EventRow], calls: Sequence[CallRow]) -> None:
    """Puts the session in one fork group with every session that also holds one of these rows."""
    holders = {pk}
    messages = [event for event in events if event.kind in ("user", "assistant")]
    for original in {row.original for rows in (messages, calls) for row in rows if row.fingerprint is not None}:
        bindings = {
            name: [row.fingerprint for row in rows if row.original == original]
            for name, rows in (("events", messages), ("calls", calls))
        }
        holders.update(archive.column(_HOLDERS, bindings | {"original": original}))
    _unite(archive, holders)


def join_diverged(archive: Archive, pk: int) -> None:
    """Puts a session and the copies of its log that went on differently in one fork group. `pk` may be either."""
    sql = """SELECT other.pk FROM sessions s JOIN sessions other
        ON (other.source, other.native_id, other.scope) = (s.source, s.logged_forked_from, s.scope)
        WHERE s.pk = ?1 AND s.diverged
        UNION SELECT other.pk FROM sessions s JOIN sessions other
        ON (other.source, other.logged_forked_from, other.scope) = (s.source, s.native_id, s.scope) AND other.diverged
        WHERE s.pk = ?1"""
    _unite(archive, {pk, *archive.column(sql, (pk,))})


def join_conversions(
    archive: Archive, pks: Collection[int], converted: Collection[str], native: Collection[str]
) -> None:
    """Puts a session of a `converted` source in one fork group with the session of a `native` one that has its id.

    `pks` may be of either kind.
    """
    sql = """SELECT s.pk, other.pk FROM sessions s CROSS JOIN sessions other
        ON other.source IN (SELECT value FROM json_each(:others)) AND other.native_id = s.native_id
        WHERE s.pk IN (SELECT value FROM json_each(:pks)) AND s.source IN (SELECT value FROM json_each(:own))"""
    for own, others in ((converted, native), (native, converted)):
        for pair in archive.rows(sql, {"pks": pks, "own": own, "others": others}):
            _unite(archive, set(pair))


def last_time(archive: Archive, pks: Collection[int]) -> str | None:
    """Returns the time of the latest event or model call of these sessions."""
    sql = """SELECT max(ts) FROM (SELECT ts FROM events WHERE session IN (SELECT value FROM json_each(?1))
        UNION ALL SELECT ts FROM calls WHERE session IN (SELECT value FROM json_each(?1)))"""
    ts: str | None = archive.value(sql, (pks,))
    return ts


def mark_diverged(archive: Archive, pk: int, original_id: str) -> None:
    archive.execute("UPDATE sessions SET diverged = 1, logged_forked_from = ? WHERE pk = ?", (original_id, pk))


def _unite(archive: Archive, holders: set[int]) -> None:
    if len(holders) > 1:
        sql = "SELECT DISTINCT coalesce(fork_group, pk) FROM sessions WHERE pk IN (SELECT value FROM json_each(?))"
        groups = archive.column(sql, (holders,))
        sql = """UPDATE sessions SET fork_group = ?1
            WHERE fork_group IN (SELECT value FROM json_each(?2)) OR pk IN (SELECT value FROM json_each(?3))"""
        archive.execute(sql, (min(groups), groups, holders))


def fork_groups_of(archive: Archive, pks: Collection[int]) -> list[int]:
    sql = "SELECT DISTINCT fork_group FROM sessions WHERE pk IN (SELECT value FROM json_each(?)) AND fork_group"
    return archive.column(sql, (pks,))


def note_adopted(archive: Archive, fork_groups: Collection[int]) -> None:
    """Remembers what these groups' forks have inherited, before a removal makes it their own."""
    sql = """INSERT OR IGNORE INTO adopted_events SELECT e.session, e.key
        FROM sessions s JOIN events e ON e.session = s.pk
        WHERE s.fork_group IN (SELECT value FROM json_each(?)) AND e.inherited"""
    archive.execute(sql, (fork_groups,))


def add_adopted(archive: Archive, events: Iterable[tuple[int, str]]) -> None:
    """Each event is given by its session and its key."""
    archive.execute_many("INSERT OR IGNORE INTO adopted_events VALUES (?, ?)", events)


def copied_keys(archive: Archive, pk: int) -> set[str]:
    """Returns the keys of the events that came from another session, even if that has been removed."""
    sql = """SELECT key FROM events WHERE session = ?1 AND inherited
        UNION SELECT key FROM adopted_events WHERE session = ?1"""
    return set(archive.column(sql, (pk,)))


def histories(archive: Archive, fork_group: int) -> list[SessionHistory]:
    # The copies of one log share their keys, which tell their rows apart where the reader gives no fingerprints.
    by_key = archive.column("SELECT logged_forked_from FROM sessions WHERE fork_group = ? AND diverged", (fork_group,))

    def fingerprinted(table: str, order: str, pk: int, log_id: str) -> list[Fingerprinted]:
        sql = f"""SELECT id, fingerprint, key, original, inherited, ts FROM {table}
            WHERE session = ? AND (fingerprint IS NOT NULL OR ?) ORDER BY {order}"""
        rows = archive.execute(sql, (pk, log_id in by_key))
        return [
            Fingerprinted(id, fingerprint(log_id, table, key) if logged is None else logged, *rest)
            for id, logged, key, *rest in rows
        ]

    def history(pk: int, log_id: str, *facts: object) -> SessionHistory:
        sql = "SELECT fingerprint FROM events WHERE session = ? AND kind = 'user' AND seq > 0"
        rows = (
            fingerprinted("events", "seq", pk, log_id),
            fingerprinted("calls", "ts", pk, log_id),
            set(archive.column(sql, (pk,))),
        )
        return SessionHistory._make((pk, *facts, *rows))

    sql = """SELECT pk, iif(diverged, logged_forked_from, native_id),
            source, id, native_id, logged_parent_id IS NOT NULL, diverged, logged_forked_from, opened_at
        FROM sessions WHERE fork_group = ? AND visible"""
    return [history(*row) for row in archive.rows(sql, (fork_group,))]


def mark_inherited(
    archive: Archive, session: SessionHistory, inherited: Collection[int], copied_from: str | None
) -> None:
    """`inherited` holds the fingerprints that belong to other sessions."""
    changed = False
    for table, rows in (("events", session.events), ("calls", session.calls)):
        flips = [(row.id,) for row in rows if row.inherited != (not row.original and row.fingerprint in inherited)]
        archive.execute_many(f"UPDATE {table} SET inherited = NOT inherited WHERE id = ?", flips)
        changed |= bool(flips)
    archive.execute("UPDATE sessions SET copied_from = ? WHERE pk = ?", (copied_from, session.pk))
    if changed:
        recount(archive, session.pk)
        mark_usage_changed(archive, session.pk)
