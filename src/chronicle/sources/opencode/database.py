"""Lists and fetches sessions in `opencode.db`. It also holds login tokens, so only the chat tables are queried."""

import heapq
from collections.abc import Iterator

import apsw

from chronicle.errors import LogError
from chronicle.model.changes import Batch
from chronicle.model.events import fingerprint, timestamp
from chronicle.sources.base import Listing, Log
from chronicle.sources.opencode.journal import Removed, removed_messages
from chronicle.sources.opencode.reader import SessionReader
from chronicle.sources.opencode.records import REVERT, Problems, Row, Session, StoredMessage, Times
from chronicle.sources.snapshot import snapshot

RICHNESS = 1  # above the tree's, which an upgrade leaves behind
WATCHED_MESSAGES = 4000
MIN_WATCHED_PER_SESSION = 4
SETTINGS_RECORDS = ("agent-switched", "model-switched")
_TIME_COLUMNS = ("time_created", "time_updated")

# Writing a message or a part does not touch its session's row, and only a session's last messages are ever rewritten
# with anything that is shown. Looking at just those keeps a scan quick, however large the database.
_ACTIVITY = """
    SELECT CAST(max(max(time_updated, coalesce((SELECT max(time_updated) FROM part WHERE message_id = m.id), 0)))
        AS REAL)
    FROM (SELECT id, time_updated FROM message WHERE session_id = :id ORDER BY time_created DESC LIMIT :depth) AS m
"""
# Two writes may share a millisecond.
_LAST_SIZES = """
    SELECT octet_length(data), (SELECT total(octet_length(data)) FROM part WHERE message_id = m.id)
    FROM message AS m WHERE session_id = ? ORDER BY time_created DESC, id DESC LIMIT 1
"""
_MESSAGES = """
    SELECT CAST(id AS TEXT), CAST(coalesce(time_created, 0) AS REAL), CAST(coalesce(time_updated, 0) AS REAL),
        CAST(coalesce(data, '') AS BLOB)
    FROM message WHERE session_id = ? ORDER BY time_created, id
"""
_PARTS = "SELECT CAST(id AS TEXT), CAST(coalesce(data, '') AS BLOB) FROM part WHERE message_id = ? ORDER BY id"


def scan(log: Log, only: str | None = None) -> list[Listing]:
    with snapshot(log.path) as connection:
        database = _Database(connection, log)
        if not database.tables:
            return []
        sessions = database.sessions(Problems(), only)  # reading a session reports what is wrong with it
        depth = max(WATCHED_MESSAGES // (len(sessions) or 1), MIN_WATCHED_PER_SESSION)
        return [listing for session in sessions if (listing := database.listing(session, depth))]


def read(listing: Listing, state: bytes) -> Iterator[Batch]:
    with snapshot(listing.log.path) as connection:
        database, problems = _Database(connection, listing.log), Problems()
        sessions = database.sessions(problems, only=listing.id)
        if not sessions:
            raise LogError(f"the session {listing.id} is no longer in the database")
        removed = Removed([], {})
        if "event" in database.tables:
            removed = removed_messages(connection, listing.id, listing.log.path, problems)
        if not database.message_count(listing.id):
            for kind, row in database.unknown_records(listing.id):
                problems.report("unknown", row, f"session_message/{kind}")
        timeline = heapq.merge(database.messages(listing.id), removed.messages, key=lambda pair: (pair[0], pair[1].row))
        yield from SessionReader(sessions[0], problems, removed.undone_at, state).read(stored for _, stored in timeline)


class _Database:
    def __init__(self, connection: apsw.Connection, log: Log) -> None:
        self.connection = connection
        self.log = log
        self.tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")}
        self.padding = ", ".join(filter(None, map(self._padded, ("message", "part"))))

    def _columns(self, table: str) -> set[str]:
        return {name for (name,) in self.connection.execute("SELECT name FROM pragma_table_info(?)", (table,))}

    def _padded(self, table: str) -> str | None:
        """Stands in for a table that lacks a column of times."""
        absent = ", ".join(f"0 AS {name}" for name in _TIME_COLUMNS if name not in self._columns(table))
        return f"{table} AS NOT MATERIALIZED (SELECT *, {absent} FROM main.{table})" if absent else None

    def _timed(self, query: str) -> str:
        return f"WITH {self.padding} {query}" if self.padding else query

    def sessions(self, problems: Problems, only: str | None = None) -> list[Session]:
        """Releases differ in their columns. Values are cast, since SQLite lets any column hold anything."""
        present = self._columns("session")
        texts = ("id", "directory", "title", "version", "parent_id", "revert")
        columns = [f"CAST(coalesce({name}, '') AS BLOB)" if name in present else "x''" for name in texts]
        columns += [f"CAST(coalesce({name}, 0) AS REAL)" if name in present else "0" for name in _TIME_COLUMNS]
        query = f"SELECT {', '.join(columns)} FROM session"
        rows = self.connection.execute(f"{query} WHERE id = ?", (only,)) if only else self.connection.execute(query)
        sessions = []
        for *values, revert, created, updated in rows:
            id, directory, title, version, parent_id = (value.decode(errors="replace") for value in values)
            undone = problems.decode(REVERT, Row(id, self.log.path, revert)) if revert else None
            times = Times(created, updated)
            sessions.append(Session(id, directory or None, title, version, parent_id or None, undone, times))
        return sessions

    def listing(self, session: Session, depth: int) -> Listing | None:
        count = self.message_count(session.id) or len(self.unknown_records(session.id))
        journalled = None
        if "event_sequence" in self.tables:
            query = "SELECT max(seq) FROM event_sequence WHERE aggregate_id = ?"
            journalled = self.connection.execute(query, (session.id,)).get
        if not count:
            return None
        written = self.connection.execute(self._timed(_ACTIVITY), {"id": session.id, "depth": depth}).get or 0
        sizes = self.connection.execute(self._timed(_LAST_SIZES), (session.id,)).get
        return Listing(
            session.id,
            self.log,
            cwds=(session.directory,) if session.directory else (),
            label=session.summary,
            message_estimate=count,
            parent_id=session.parent_id,
            modified_at=timestamp(max(written, session.time.updated)),
            revision=f"{fingerprint(repr((session, count, journalled, written, sizes))):x}",
            richness=RICHNESS,
            whole_file=False,
        )

    def message_count(self, session_id: str) -> int:
        return int(self.connection.execute("SELECT count(*) FROM message WHERE session_id = ?", (session_id,)).get)

    def messages(self, session_id: str) -> Iterator[tuple[float, StoredMessage]]:
        """Each with the time of its creation."""
        path = self.log.path
        for id, created, written, data in self.connection.execute(self._timed(_MESSAGES), (session_id,)):
            parts = [Row(str(part_id), path, part) for part_id, part in self.connection.execute(_PARTS, (id,))]
            yield created, StoredMessage(Row(str(id), path, data), parts, written, created=created)

    def unknown_records(self, session_id: str) -> list[tuple[str, Row]]:
        """What a newer engine wrote to a table of its own, whose format is not known. Each with its type."""
        if "session_message" not in self.tables:
            return []
        query = "SELECT type, id, CAST(data AS BLOB) FROM session_message WHERE session_id = ? AND type NOT IN (?, ?)"
        rows = self.connection.execute(query, (session_id, *SETTINGS_RECORDS))
        return [(kind, Row(id, self.log.path, data)) for kind, id, data in rows]
