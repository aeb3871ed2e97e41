"""Applies one read of a log to one session's rows."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import astuple

from chronicle.model.changes import Facts
from chronicle.store import copies, totals
from chronicle.store.archive import Archive, listed
from chronicle.store.ids import id_range
from chronicle.store.packing import unpack_body
from chronicle.store.parcels import CallRow, EditRow, EventRow, Parcel
from chronicle.store.search_index import IndexWriter, week_of


def _insert(table: str, columns: tuple[str, ...]) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


def _upsert(table: str, columns: tuple[str, ...], never_cleared: tuple[str, ...] = ()) -> str:
    """By session and key. A row that would not change is not written."""
    new = [f"coalesce(excluded.{name}, {name})" if name in never_cleared else f"excluded.{name}" for name in columns]
    old, values = f"({', '.join(columns[1:])})", f"({', '.join(new[1:])})"
    conflict = f"ON CONFLICT (session, key) DO UPDATE SET {old} = {values} WHERE {old} IS NOT {values}"
    return f"{_insert(table, ('session', *columns))} {conflict}"


_EVENT_FIELDS = EventRow.__struct_fields__
_EVENT_COLUMNS = ", ".join(_EVENT_FIELDS)
_INSERT_EVENT = _insert("events", ("id", "session", "seq", "week", *_EVENT_FIELDS))
_REVISE_EVENT = f"""UPDATE events SET (missing, week, {_EVENT_COLUMNS}) = (0, ?{", ?" * len(_EVENT_FIELDS)})
    WHERE id = ?"""
_UPSERT_CALL = _upsert("calls", CallRow.__struct_fields__)
_UPSERT_EDIT = _upsert(
    "edits", EditRow.__struct_fields__, never_cleared=("before", "after")
)  # side files go before logs do
_FACT_COLUMNS = {
    "parent_id": "said_parent",
    "parent_tool_use_id": "said_tool_use_id",
    "forked_from": "said_forked_from",
}


class _Resent:
    """What a read from the start has sent so far."""

    def __init__(self) -> None:
        self.events: dict[int, None] = {}  # ids, in the order of the log
        self.keys: dict[str, set[str]] = {"calls": set(), "edits": set()}


class SessionWriter:
    """Call its methods inside a transaction. One read may span many."""

    def __init__(self, archive: Archive, index: IndexWriter, pk: int, written_at: str) -> None:
        self.pk = pk
        self.added = 0
        self._archive, self._index = archive, index
        self._undated = written_at
        self._resent: _Resent | None = None

    @property
    def rereading(self) -> bool:
        """Whether stored rows are being compared with the log. Such a read can't be resumed half way."""
        return self._resent is not None

    def start_over(self) -> None:
        self._resent = _Resent() if self._next_seq() else None

    def apply(self, parcel: Parcel) -> None:
        archive, pk = self._archive, self.pk
        self._note_facts(parcel.facts)
        if parcel.withdrawn:
            sql = "SELECT id FROM events WHERE session = ? AND key IN (SELECT value FROM json_each(?))"
            self._delete(archive.column(sql, (pk, listed(parcel.withdrawn))))
        written, times_moved = self._write_events(parcel.events, parcel.terms)
        for first, last in parcel.rewinds:
            self._mark_undone(first, last)
        archive.execute_many(_UPSERT_CALL, [(pk, *astuple(call)) for call in parcel.calls])
        archive.execute_many(_UPSERT_EDIT, [(pk, *astuple(edit)) for edit in parcel.edits])
        archive.execute_many(
            "INSERT OR REPLACE INTO spawns VALUES (?, ?, ?)", [(pk, *s) for s in parcel.spawns.items()]
        )
        archive.execute_many("INSERT OR IGNORE INTO blobs VALUES (?, ?)", parcel.blobs.items())
        archive.execute_many("INSERT OR IGNORE INTO blob_uses VALUES (?, ?)", [(pk, hash) for hash in parcel.blobs])
        if self._resent:
            self._resent.keys["calls"].update(call.key for call in parcel.calls)
            self._resent.keys["edits"].update(edit.key for edit in parcel.edits)
        copies.join_family(archive, pk, written, parcel.calls)
        if parcel.withdrawn or times_moved:
            totals.recount(archive, pk)
        elif written or parcel.calls:
            totals.extend(archive, pk, [row.ts for row in written if row.ts])

    def finish(self, *, superseding: bool, new_reader: bool) -> None:
        """After a whole read from the start: keep and mark what the log has lost, and put the rest in its order."""
        if not (resent := self._resent):
            return
        if superseding:
            self._delete(list(self._told_better(resent)))
        if new_reader:
            self._drop_retracted(resent)
        stored = self._archive.column("SELECT id FROM events WHERE session = ? ORDER BY seq", (self.pk,))
        lost_after: dict[int | None, list[int]] = {}
        previous = None
        for event_id in stored:
            if event_id in resent.events:
                previous = event_id
            else:
                lost_after.setdefault(previous, []).append(event_id)
        lost = [(event_id,) for run in lost_after.values() for event_id in run]
        self._archive.execute_many("UPDATE events SET missing = 1 WHERE id = ? AND NOT missing", lost)
        order = lost_after.get(None, []) + [each for id in resent.events for each in (id, *lost_after.get(id, ()))]
        if order != stored:
            self._renumber(order)
        totals.recount(self._archive, self.pk)
        self._resent = None

    def _note_facts(self, facts: Facts) -> None:
        values = msgspec.to_builtins(facts) | ({"cwds": listed(facts.cwds)} if facts.cwds is not None else {})
        if values:
            assignments = ", ".join(f"{_FACT_COLUMNS.get(name, name)} = :{name}" for name in values)
            self._archive.execute(f"UPDATE sessions SET {assignments} WHERE pk = :pk", values | {"pk": self.pk})

    def _next_seq(self) -> int:
        return int(self._archive.value("SELECT coalesce(max(seq) + 1, 0) FROM events WHERE session = ?", (self.pk,)))

    def _write_events(self, rows: list[EventRow], terms: list[bytes]) -> tuple[list[EventRow], bool]:
        """Returns the rows that were new or different, and whether a stored event's time changed."""
        archive, seq = self._archive, self._next_seq()
        lowest, highest = id_range(self.pk)
        next_id = (
            archive.value("SELECT max(id) FROM events WHERE id BETWEEN ? AND ?", (lowest, highest)) or lowest
        ) + 1
        stored = self._stored([row.key for row in rows]) if seq else {}
        inserts: list[tuple[object, ...]] = []
        written, times_moved = [], False
        for row, text in zip(rows, terms, strict=True):
            week = week_of(row.ts or self._undated)
            if row.key in stored:
                event_id, old_week, missing, old = stored[row.key]
                if old.undone and (not self._resent or event_id in self._resent.events):
                    row.undone = True
                if changed := row != old or missing:
                    archive.execute(_REVISE_EVENT, (week, *astuple(row), event_id))
                    self._index.drop(old_week, event_id, old.kind)
                    times_moved |= row.ts != old.ts
            else:
                event_id, changed = next_id + len(inserts), True
                inserts.append((event_id, self.pk, seq + len(inserts), week, *astuple(row)))
            if changed:
                written.append(row)
                self._index.add(week, event_id, row.kind, text)
            if self._resent:
                self._resent.events[event_id] = None
        archive.execute_many(_INSERT_EVENT, inserts)
        self.added += len(inserts)
        return written, times_moved

    def _stored(self, keys: list[str]) -> dict[str, tuple[int, int, bool, EventRow]]:
        sql = f"""SELECT id, week, missing, {_EVENT_COLUMNS} FROM events
            WHERE session = ? AND key IN (SELECT value FROM json_each(?))"""
        rows = self._archive.rows(sql, (self.pk, listed(keys)))
        return {row[3]: (row[0], row[1], row[2], EventRow(*row[3:])) for row in rows}

    def _mark_undone(self, first: str, last: str) -> None:
        if self._resent:  # until the read ends, `seq` is not the order of the log
            sql = "SELECT id FROM events WHERE session = ? AND key = ?"
            ids, ends = list(self._resent.events), [self._archive.value(sql, (self.pk, key)) for key in (first, last)]
            if all(end in self._resent.events for end in ends):
                run = ids[ids.index(ends[0]) : ids.index(ends[1]) + 1]
                self._archive.execute_many("UPDATE events SET undone = 1 WHERE id = ?", [(id,) for id in run])
            return
        seq = "(SELECT seq FROM events WHERE session = ?1 AND key = ?{})"
        sql = f"UPDATE events SET undone = 1 WHERE session = ?1 AND seq BETWEEN {seq.format(2)} AND {seq.format(3)}"
        self._archive.execute(f"{sql} AND NOT missing", (self.pk, first, last))

    def _delete(self, ids: list[int]) -> None:
        archive = self._archive
        sql = "DELETE FROM events WHERE id IN (SELECT value FROM json_each(?)) RETURNING id, week, kind, key, seq"
        deleted = archive.rows(sql, (listed(ids),))
        if not deleted:
            return
        for event_id, week, kind, _, _ in deleted:
            self._index.drop(week, event_id, kind)
            if self._resent:
                self._resent.events.pop(event_id, None)
        for table in ("calls", "edits"):
            sql = f"DELETE FROM {table} WHERE session = ? AND event_key IN (SELECT value FROM json_each(?))"
            archive.execute(sql, (self.pk, listed(row[3] for row in deleted)))
        gap = min(row[4] for row in deleted)
        self._renumber(
            archive.column("SELECT id FROM events WHERE session = ? AND seq > ? ORDER BY seq", (self.pk, gap)), gap
        )
        self.added -= len(deleted)

    def _renumber(self, ids: list[int], start: int = 0) -> None:
        self._archive.execute_many("UPDATE events SET seq = ?1 WHERE id = ?2 AND seq != ?1", enumerate(ids, start))

    def _told_better(self, resent: _Resent) -> Iterator[int]:
        """The events of a poorer copy, except for turns whose prompt the richer copy lacks."""
        sql = "SELECT id, iif(kind = 'user', body) FROM events WHERE session = ? ORDER BY seq"
        events = [
            (id, body and (unpack_body(body)[0] or "").split()) for id, body in self._archive.rows(sql, (self.pk,))
        ]
        prompts = [words for event_id, words in events if words and event_id in resent.events]
        covered = True
        for event_id, words in events:
            covered = words in prompts if words else covered
            if covered and event_id not in resent.events:
                yield event_id

    def _drop_retracted(self, resent: _Resent) -> None:
        """Calls and edits that an older reader made of events which the present one has read without them."""
        for table, keys in resent.keys.items():
            sql = f"""DELETE FROM {table} WHERE session = ?1 AND key NOT IN (SELECT value FROM json_each(?2))
                AND event_key IN (SELECT key FROM events WHERE id IN (SELECT value FROM json_each(?3)))"""
            self._archive.execute(sql, (self.pk, listed(keys), listed(resent.events)))
