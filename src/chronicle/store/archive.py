"""Opens the archive, and lends each thread its own connection."""

import json
import os
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import apsw

from chronicle.config import data_dir
from chronicle.errors import ChronicleError
from chronicle.store import schema, swap

Bindings = Sequence[Any] | Mapping[str, Any]
DatabaseError = apsw.Error

BUSY_PAUSE = 0.002  # The pause is short, so that a writer gets in between two commits of a running import.
BUSY_SECONDS = 120
READER_SECONDS = 10  # Emptying the write-ahead log waits this long for readers, and keeps writers out meanwhile.
MAKE_ROOM = "Nothing is lost: make room, and run this again."
MENDING = "`chronicle doctor --rebuild-index` mends the search index. For anything else, restore a backup."


class Archive:
    """Chronicle's database. Any number of threads and processes may use it at once."""

    def __init__(self, folder: Path | None = None) -> None:
        self.path = (folder or data_dir()) / "chronicle.db"
        self._local = threading.local()
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._open()
            if swap.is_pending(self.path.parent):  # A restore began meanwhile, and may not have seen this process.
                self.close()
                self._open()
        except OSError as error:
            cause = _read_only(self.path) or f"{error.strerror}."
            raise ChronicleError(f"Can't use {self.path}: {cause} {schema.ELSEWHERE}") from error
        except DatabaseError as error:
            raise explain(error, self.path) from error

    def _open(self) -> None:
        if swap.is_pending(self.path.parent):
            swap.wait_for_restore(self.path.parent)
        if not self.path.exists():
            self.path.touch(mode=0o600)
        schema.refuse_if_foreign(self.path)
        schema.bring_up_to_date(self.connection, self.path)

    @classmethod
    def unmigrated(cls, path: Path) -> Self:
        """Opens a backup or a cache as it is, without checking or migrating it."""
        backup = cls.__new__(cls)
        backup.path, backup._local = path, threading.local()
        return backup

    @property
    def connection(self) -> apsw.Connection:
        connection: apsw.Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            connection = self._local.connection = apsw.Connection(str(self.path), statementcachesize=300)
            connection.convert_binding = bind_as_json
            connection.create_scalar_function("pop", _pop, 2)
            connection.set_busy_handler(_wait_for_lock)
            connection.execute(
                "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA checkpoint_fullfsync = ON"
            )
            connection.pragma("journal_size_limit", 64 << 20)
        return connection

    def close(self) -> None:
        """Closes the calling thread's connection."""
        if connection := self._local.__dict__.pop("connection", None):
            connection.close()

    def execute(self, sql: str, bindings: Bindings = ()) -> Iterator[Any]:
        return self.connection.execute(sql, bindings)

    def execute_many(self, sql: str, rows: Iterable[Bindings]) -> None:
        self.connection.executemany(sql, rows)

    def rows(self, sql: str, bindings: Bindings = ()) -> list[Any]:
        return self.connection.execute(sql, bindings).fetchall()

    def row(self, sql: str, bindings: Bindings = ()) -> Any:
        """Returns the only row, or None."""
        return rows[0] if (rows := self.rows(sql, bindings)) else None

    def column(self, sql: str, bindings: Bindings = ()) -> list[Any]:
        return [row[0] for row in self.execute(sql, bindings)]

    def value(self, sql: str, bindings: Bindings = ()) -> Any:
        """Returns the only row's first column, or None."""
        return rows[0][0] if (rows := self.rows(sql, bindings)) else None

    def rows_at_once(self, columns: str, source: str, bindings: Bindings = ()) -> list[list[Any]]:
        """Selects many small rows as one JSON value. Taking the GIL for each would be slow beside a running import."""
        rows: list[list[Any]] = json.loads(
            self.value(f"SELECT json_group_array(json_array({columns})) FROM {source}", bindings)
        )
        return rows

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Lets several queries see one state of the archive."""
        with self.connection:
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Opens a write transaction, or joins the one that is open."""
        connection = self.connection
        if connection.in_transaction:
            yield
            return
        try:
            connection.execute("BEGIN IMMEDIATE")
            yield
            connection.execute("COMMIT")
        except DatabaseError as error:
            raise explain(error, self.path) from error
        finally:
            if connection.in_transaction:
                connection.execute("ROLLBACK")

    @contextmanager
    def bulk_writes(self) -> Iterator[None]:
        """Speeds up an import with a larger cache, rarer WAL checkpoints and statement journals in memory."""
        with self._settings(cache_size=-32 << 10, wal_autocheckpoint=(64 << 20) // schema.PAGE_SIZE, temp_store=2):
            yield

    @contextmanager
    def bulk_reads(self) -> Iterator[None]:
        """Enlarges the cache for work that goes over all sessions more than once."""
        with self._settings(cache_size=-16 << 10):
            yield

    def flush_to_disk(self) -> None:
        """Makes all commits so far outlast a power cut, or raises.

        A checkpoint would give up without a word while another connection reads. A commit with `synchronous = FULL`
        syncs the whole write-ahead log, whoever reads. On macOS, only `fullfsync` empties the drive's own cache.
        """
        with self._settings(synchronous=2, fullfsync=1), self.writing():
            self.connection.pragma("user_version", self.connection.pragma("user_version"))

    def compact(self) -> None:
        """Rewrites the file, so that it shrinks, and neither it nor its write-ahead log holds any deleted bytes."""
        self.execute("VACUUM")
        self.connection.set_busy_timeout(READER_SECONDS * 1000)
        try:
            self.connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
        finally:
            self.connection.set_busy_handler(_wait_for_lock)

    @contextmanager
    def _settings(self, **settings: int) -> Iterator[None]:
        before = {name: self.connection.pragma(name) for name in settings}
        try:
            for name, value in settings.items():
                self.connection.pragma(name, value)
            yield
        finally:
            for name, value in before.items():
                self.connection.pragma(name, value)


def bind_as_json(_cursor: apsw.Cursor, _number: int, values: Iterable[object]) -> str:
    """A list, set or other collection is bound as a JSON array, for `IN (SELECT value FROM json_each(?))`."""
    return json.dumps(list(values))


def _pop(*arguments: Any) -> Any:
    """`pop(dict, key)` moves a value into a statement, where binding would copy it. Bind the dict by `pyobject`."""
    values, key = arguments
    return values.pop(key)


def explain(error: apsw.Error, path: Path) -> ChronicleError:
    code: str | None
    match error:
        case apsw.ReadOnlyError() | apsw.CantOpenError() if read_only := _read_only(path):
            return ChronicleError(f"Can't use {path}: {read_only} {schema.ELSEWHERE}")
        case apsw.FullError() | apsw.IOError():
            code, advice = "disk_full", f"The disk may be full. {MAKE_ROOM}"
        case apsw.CorruptError():
            code, advice = "archive_damaged", f"It is damaged. {MENDING} {schema.ELSEWHERE}"
        case apsw.BusyError():
            code, advice = "archive_locked", "Another program has kept it locked."
        case _:
            code, advice = None, schema.ELSEWHERE
    return ChronicleError(f"Can't use {path}: {error}. {advice}", code=code, path=path)


def is_damage(error: Exception) -> bool:
    """Whether the error says that the file is corrupt, or is no database at all."""
    return isinstance(error.__cause__ or error, apsw.CorruptError | apsw.NotADBError)


def _read_only(path: Path) -> str | None:
    """Names what can't be written. SQLite needs to write beside the archive even to read it."""
    folder = next(each for each in path.parents if os.path.exists(each))
    for each in (folder, path, f"{path}-wal", f"{path}-shm"):
        if os.path.exists(each) and not os.access(each, os.W_OK):
            return f"{each} is read-only, and Chronicle needs permission to write there."
    return None


def _wait_for_lock(attempts: int) -> bool:
    time.sleep(BUSY_PAUSE)
    return attempts * BUSY_PAUSE < BUSY_SECONDS
