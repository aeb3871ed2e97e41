"""Applies one read of a log to one session's rows, by the rules in `merge`."""

from collections.abc import Collection, Iterable
from functools import partial
from typing import NamedTuple

import msgspec
from msgspec.structs import astuple, replace

from chronicle.model.changes import Facts
from chronicle.model.events import fingerprint
from chronicle.store import events, forks, session_counts
from chronicle.store.archive import Archive
from chronicle.store.calls import mark_usage_changed
from chronicle.store.edits import edit_rows
from chronicle.store.encoding import CallRow, EditRow, EncodedChanges, EventRow, edit_of, edit_row, event_of, event_row
from chronicle.store.ids import id_range
from chronicle.store.links.writing import write_links
from chronicle.store.merge import Merge, merge_edit
from chronicle.store.merge.content import Cause
from chronicle.store.merge.superseded import superseded_keys
from chronicle.store.packing import body_of, pack_body, unpack, unpack_body
from chronicle.store.search_index import IndexWriter, week_of
from chronicle.store.search_terms import index_terms
from chronicle.store.sessions import has_missing


def _insert(table: str, columns: tuple[str, ...]) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


def _upsert(table: str, columns: tuple[str, ...]) -> str:
    """A row whose session and key are known is updated, if it differs."""
    old, new = ", ".join(columns[1:]), ", ".join(f"excluded.{name}" for name in columns[1:])
    conflict = f"ON CONFLICT (session, key) DO UPDATE SET ({old}) = ({new}) WHERE ({old}) IS NOT ({new})"
    return f"{_insert(table, ('session', *columns))} {conflict}"


_EVENT_FIELDS = EventRow.__struct_fields__
_EVENT_COLUMNS = ", ".join(_EVENT_FIELDS)
_INSERT_EVENT = _insert("events", ("id", "session", "seq", "week", *_EVENT_FIELDS))
_UPDATE_EVENT = f"UPDATE events SET ({_EVENT_COLUMNS}, missing, week) = ({'?, ' * len(_EVENT_FIELDS)}?, ?) WHERE id = ?"
# The last parameter says that the log may have lost the record with the call's final counts.
_UPSERT_CALL = _upsert("calls", CallRow.__struct_fields__) + " AND NOT (excluded.output < output AND ?)"
_UPSERT_EDIT = _upsert("edits", EditRow.__struct_fields__)
_INSERT_BLOB = "INSERT OR IGNORE INTO blobs VALUES (?, ?)"
_WITH_KEYS = "session = ?1 AND key IN (SELECT value FROM json_each(?2))"
_FACT_COLUMNS = {
    "parent_id": "logged_parent_id",
    "parent_tool_use_id": "logged_tool_use_id",
    "forked_from": "logged_forked_from",
}


class _StoredEvent(NamedTuple):
    id: int
    week: int
    missing: bool
    row: EventRow


class SessionWriter:
    """Call its methods inside a transaction. One read may span many."""

    def __init__(self, archive: Archive, index: IndexWriter, pk: int, written_at: str, merge: Merge) -> None:
        """An event without a time is indexed under `written_at`."""
        self.pk = pk
        self.added = 0
        self._archive, self._index, self._written_at, self._merge = archive, index, written_at, merge
        # These three serve a read from the start.
        self._last_old_id = 0
        self._may_be_cut = False
        self._resent: dict[str, set[str]] = {}

    @property
    def rereading(self) -> bool:
        """Whether stored rows are being compared with the log. Such a read can't be resumed half way."""
        return self._merge.resent is not None

    def start_over(self) -> None:
        if self._next_seq():
            self._merge.start_over()
            self._last_old_id, self._resent = self._last_id(), {"calls": set(), "edits": set()}
            log_changed = self._merge.cause in (Cause.REWRITTEN, Cause.NEW_READER_AND_LOG)
            self._may_be_cut = log_changed or has_missing(self._archive, self.pk)

    def apply(self, changes: EncodedChanges) -> None:
        archive, pk = self._archive, self.pk
        self._write_facts(changes.facts)
        if changes.withdrawn:
            self._delete(events.withdrawable_keys(archive, pk, changes.withdrawn))
        written, times_moved = self._write_events(changes.events, changes.terms)
        for first, last in changes.rewinds:
            undone = self._merge.rewound(first, last, partial(events.rewindable_keys, archive, pk, first, last))
            archive.execute(f"UPDATE events SET undone = 1 WHERE {_WITH_KEYS}", (self.pk, undone))
        archive.execute_many(_UPSERT_CALL, [(pk, *astuple(call), self._may_be_cut) for call in changes.calls])
        self._write_edits(changes.edits)
        write_links(archive.connection, pk, changes, written)
        archive.execute_many("REPLACE INTO spawns VALUES (?, ?, ?)", [(pk, *each) for each in changes.spawns.items()])
        # A cached statement would hold on to its last blob, which may be a huge image.
        archive.connection.executemany(_INSERT_BLOB, changes.blobs.items(), can_cache=False)
        archive.execute_many("INSERT OR IGNORE INTO blob_uses VALUES (?, ?)", [(pk, hash) for hash in changes.blobs])
        if self.rereading:
            self._resent["calls"].update(call.key for call in changes.calls)
            self._resent["edits"].update(edit.key for edit in changes.edits)
        forks.join_fork_group(archive, pk, written, changes.calls)
        if changes.withdrawn or times_moved:
            session_counts.recount(archive, pk)
        elif written or changes.calls:
            session_counts.extend(archive, pk, [row.ts for row in written if row.ts])
        if changes.withdrawn or written or changes.calls or changes.edits:
            mark_usage_changed(archive, pk)

    def finish(self, *, superseding: bool, spared: Collection[str] = ()) -> None:
        """Ends a read from the start: marks what the log has lost as missing, and puts the rest in the log's order.

        `superseding` says that the read was of a richer log than the one that was stored. The events with the
        `spared` keys may be newer than what was read, so it is no loss that it lacks them.
        """
        archive, pk, resent = self._archive, self.pk, self._merge.resent
        if resent is None:
            return
        if superseding:
            old = archive.column("SELECT key FROM events WHERE session = ? AND id <= ?", (pk, self._last_old_id))
            self._delete(list(superseded_keys(events.messages(archive, pk), set(old), resent)))
        stored = events.keys_of(archive, pk)
        lost = [key for key in stored if key not in resent]
        events.mark_missing(archive, pk, (key for key in lost if key not in spared))
        if (order := self._merge.final_order(stored)) != stored:
            self._renumber(order)
        if self._merge.cause.is_new_reader and not lost:  # A log that lost events may have lost calls and edits too.
            self._drop_retracted()
        session_counts.recount(archive, pk)
        mark_usage_changed(archive, pk)
        self._merge.resent = None

    def add_missing(self, changes: EncodedChanges, order: list[str]) -> None:
        """Adds events that the log has lost and another archive has kept. `order` has all of that archive's keys."""
        archive, pk, keys = self._archive, self.pk, {row.key for row in changes.events}
        known = dict.fromkeys(events.keys_of(archive, pk))
        self.apply(changes)
        events.mark_missing(archive, pk, keys)
        self._merge.resent = known
        placed = self._merge.final_order([key for key in order if key in known or key in keys])
        self._renumber(list(dict.fromkeys([*placed, *events.keys_of(archive, pk)])))
        self._merge.resent = None
        session_counts.recount(archive, pk)

    def _next_seq(self) -> int:
        return int(self._archive.value("SELECT coalesce(max(seq) + 1, 0) FROM events WHERE session = ?", (self.pk,)))

    def _last_id(self) -> int:
        lowest, highest = id_range(self.pk)
        return self._archive.value("SELECT max(id) FROM events WHERE id BETWEEN ? AND ?", (lowest, highest)) or lowest

    def _stored(self, keys: Iterable[str]) -> dict[str, _StoredEvent]:
        sql = f"SELECT id, week, missing, {_EVENT_COLUMNS} FROM events WHERE {_WITH_KEYS}"
        rows = self._archive.rows(sql, (self.pk, keys))
        return {row[3]: _StoredEvent(row[0], row[1], bool(row[2]), EventRow(*row[3:])) for row in rows}

    def _write_facts(self, facts: Facts) -> None:
        if values := msgspec.to_builtins(facts):
            assignments = ", ".join(f"{_FACT_COLUMNS.get(name, name)} = :{name}" for name in values)
            self._archive.execute(f"UPDATE sessions SET {assignments} WHERE pk = :pk", values | {"pk": self.pk})

    def _write_events(self, rows: list[EventRow], terms: list[bytes]) -> tuple[list[EventRow], bool]:
        """Returns the rows that were new or different, and whether a stored event's time changed."""
        seq, next_id = self._next_seq(), self._last_id() + 1
        stored = self._stored(row.key for row in rows) if seq else {}
        inserts: list[tuple[object, ...]] = []
        written, displaced, times_moved = [], [], False
        for row, words in zip(rows, terms, strict=True):
            if not (old := stored.get(row.key)):
                event_id, week = next_id + len(inserts), week_of(row.ts or self._written_at)
                inserts.append((event_id, self.pk, seq + len(inserts), week, *astuple(row)))
                written.append(row)
                self._index.add(week, event_id, row.kind, words)
            elif row != old.row or old.missing:
                revised, displaces = self._revise(old, row, words)
                written += [revised] if revised else []
                displaced += [old] if displaces else []
                times_moved |= row.ts != old.row.ts
        self._archive.execute_many(_INSERT_EVENT, inserts)
        self._merge.note_sent(row.key for row in rows)
        self.added += len(inserts)
        for old in displaced:
            self._set_aside(old)
        # If the log went back to a version that was set aside, that version need not be kept twice.
        if returned := [_set_aside_key(row) for row in written if row.key in stored]:
            self._delete(list(self._stored(returned)))
        return written, times_moved

    def _revise(self, old: _StoredEvent, row: EventRow, terms: bytes) -> tuple[EventRow | None, bool]:
        """Returns the row that was written, if any, and whether the stored one must be kept beside it."""
        sent = event_of(row)
        merged, missing, displaces = self._merge.event(event_of(old.row), sent, missing=old.missing)
        if merged != sent:
            row = event_row(merged)
        if body_of(merged) != body_of(sent):
            row.fingerprint, terms = old.row.fingerprint, index_terms(body_of(merged))
        if (row, missing) == (old.row, old.missing):
            return None, False
        week = week_of(row.ts or self._written_at)
        self._archive.execute(_UPDATE_EVENT, (*astuple(row), missing, week, old.id))
        self._index.drop(old.week, old.id, old.row.kind)
        self._index.add(week, old.id, row.kind, terms)
        return row, displaces

    def _set_aside(self, old: _StoredEvent) -> None:
        """Keeps what an event said before its log was rewritten, as a missing event that follows it."""
        archive, body = self._archive, unpack_body(old.row.body)
        row = replace(old.row, key=_set_aside_key(old.row), fingerprint=None)
        if self._stored([row.key]):
            return
        if row.tool_use_id:  # A call has only one input and one result, so the earlier one becomes a notice.
            body = (body[0] or body[1], None, None)
            row = replace(row, kind="notice", notice="info", tool_use_id=None, body=pack_body(body))
        event_id, seq = self._last_id() + 1, archive.value("SELECT seq + 1 FROM events WHERE id = ?", (old.id,))
        archive.execute("UPDATE events SET seq = seq + 1 WHERE session = ? AND seq >= ?", (self.pk, seq))
        archive.execute(_INSERT_EVENT, (event_id, self.pk, seq, old.week, *astuple(row)))
        archive.execute("UPDATE events SET missing = 1 WHERE id = ?", (event_id,))
        self._index.add(old.week, event_id, row.kind, index_terms(body))

    def _write_edits(self, sent: list[EditRow]) -> None:
        rows = {row.key: row for row in sent}
        stored = edit_rows(self._archive, _WITH_KEYS, (self.pk, rows)) if rows else []
        if changed := [old for old in stored if old != rows[old.key]]:
            incomplete = events.incomplete_keys(self._archive, self.pk, (old.event_key for old in changed))
            for old in changed:
                merged = merge_edit(edit_of(old), edit_of(rows[old.key]), event_missing=old.event_key in incomplete)
                rows[old.key] = edit_row(merged)
        self._archive.execute_many(_UPSERT_EDIT, [(self.pk, *astuple(row)) for row in rows.values()])

    def _delete(self, keys: list[str]) -> None:
        """Deletes these stored events with their calls, edits and links, and closes the gaps in `seq`."""
        if not keys:
            return
        archive = self._archive
        deleted = archive.rows(f"DELETE FROM events WHERE {_WITH_KEYS} RETURNING seq, week, id, kind", (self.pk, keys))
        for _, week, event_id, kind in deleted:
            self._index.drop(week, event_id, kind)
        for table in ("calls", "edits", "links"):
            sql = f"DELETE FROM {table} WHERE session = ? AND event_key IN (SELECT value FROM json_each(?))"
            archive.execute(sql, (self.pk, keys))
        gap, sql = min(deleted)[0], "SELECT key FROM events WHERE session = ? AND seq > ? ORDER BY seq"
        self._renumber(archive.column(sql, (self.pk, gap)), gap)
        self._merge.note_withdrawn(keys)
        self.added -= len(deleted)

    def _renumber(self, keys: list[str], start: int = 0) -> None:
        sql = "UPDATE events SET seq = ?1 WHERE session = ?2 AND key = ?3 AND seq != ?1"
        self._archive.execute_many(sql, [(seq, self.pk, key) for seq, key in enumerate(keys, start)])

    def _drop_retracted(self) -> None:
        """Deletes the calls and edits that an older reader found in events where the present reader finds none.

        Side calls stay, and so does a file's content at a prompt or a reply. They come from side files, which the tool
        may have deleted. Calls after the last one that was sent stay too, since a log that is cut just before a call's
        counts loses no event.
        """
        from_log = {
            "calls": f"""NOT side AND e.seq <= (SELECT max(seq) FROM events
                WHERE session = ?1 AND key IN (SELECT event_key FROM calls WHERE {_WITH_KEYS}))""",
            "edits": "t.after IS NULL OR e.kind IN ('tool_use', 'tool_result')",
        }
        for table, is_from_log in from_log.items():
            sql = f"""SELECT t.id, e.key FROM {table} t JOIN events e ON (e.session, e.key) = (t.session, t.event_key)
                WHERE t.session = ?1 AND t.key NOT IN (SELECT value FROM json_each(?2)) AND ({is_from_log})"""
            unsent = self._archive.rows(sql, (self.pk, self._resent[table]))
            incomplete = events.incomplete_keys(self._archive, self.pk, (key for _, key in unsent))
            ids = [(id,) for id, key in unsent if key not in incomplete]
            self._archive.execute_many(f"DELETE FROM {table} WHERE id = ?", ids)


def _set_aside_key(row: EventRow) -> str:
    """Returns the key under which this version of an event is kept once another has replaced it."""
    return f"{row.key}~{fingerprint(unpack(row.body)) & 0xFFFFFFFFFF:010x}"
