"""Private copies of the tools' SQLite files, since even a read-only connection creates files beside the original."""

import atexit
import os
import shutil
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import apsw

from chronicle.config import snapshot_dir
from chronicle.errors import LogError
from chronicle.sources.base import Log
from chronicle.sources.kit.homes import refuse_outside
from chronicle.sources.kit.replica import Replica

if TYPE_CHECKING:
    from filelock import BaseFileLock

FOLDER_PREFIX = "chronicle-snapshot-"
OPEN_LIMIT = 4  # Each idle connection holds three file descriptors.


def database_log(path: str | Path, **context: str) -> Log:
    """The log for a SQLite file. Its `-shm` is left out, since merely reading a database touches that."""
    real = os.path.realpath(path)
    return Log(str(path), (f"{real}-wal", f"{real}-journal"), context, database=True)


@contextmanager
def snapshot(path: str | Path) -> Iterator[apsw.Connection]:
    """A connection to a copy that holds all that was committed before the call. Other threads wait until it ends."""
    refuse_outside(path)
    with keep_snapshots():
        copies = _own_copies()
        try:
            with copies.of(os.path.realpath(path)).use() as connection:
                yield connection
        except (apsw.Error, UnicodeDecodeError) as error:
            raise LogError(f"the database can't be read: {error}") from error
        finally:
            copies.close_least_used()


@contextmanager
def keep_snapshots() -> Iterator[None]:
    """Copies are reused for as long as any thread is in such a block, and removed when the last one leaves."""
    copies = _own_copies()
    with copies.lock:
        copies.users += 1
    try:
        yield
    finally:
        with copies.lock:
            copies.users -= 1
            if not copies.users:
                copies.remove()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder beside the copies. If this process is killed, the folder is removed along with them."""
    with keep_snapshots():
        copies = _own_copies()
        with copies.lock:
            folder = copies.folder() / uuid.uuid4().hex[:8]
        try:
            folder.mkdir(0o700)
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def drop_snapshots(*, only_orphans: bool = False, unused_for: float = 0) -> None:
    """Removes this process's copies now, but for one that is being read.

    The options narrow that to those whose database is gone, or that have not been used for so many seconds.
    """
    copies = _own_copies()
    with copies.lock:
        for copy in copies.by_original.values():
            is_unused = time.monotonic() - copy.used_at >= unused_for
            if is_unused and copy.replica.exists and not (only_orphans and os.path.exists(copy.replica.original)):
                copy.remove_if_idle()


def remove_stale_snapshots() -> None:
    """Removes the copies of processes that were killed. A running one holds its folder's lock."""
    for folder in snapshot_dir().glob(f"{FOLDER_PREFIX}*/"):
        with suppress(OSError):  # The lock is taken, or belongs to another user.
            _remove_folder(folder, _claim(folder))


def _claim(folder: Path) -> "BaseFileLock":
    from filelock import FileLock  # It is slow to import, and most runs copy nothing.

    lock = FileLock(folder.with_suffix(".lock"), mode=0o600, thread_local=False)
    lock.acquire(blocking=False)
    return lock


def _remove_folder(folder: Path, lock: "BaseFileLock") -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    with suppress(OSError):
        os.unlink(lock.lock_file)


class _Copy:
    """One database's copy, which one thread uses at a time."""

    def __init__(self, original: str, path: str) -> None:
        self.replica = Replica(original, path)
        self.used_at = time.monotonic()
        self.connection: apsw.Connection | None = None
        # Not an RLock: a generator may leave its block on another thread than it entered on.
        self.free = threading.Condition()
        self.thread = 0
        self.depth = 0

    @contextmanager
    def use(self) -> Iterator[apsw.Connection]:
        with self.free:
            self.free.wait_for(lambda: not self.depth or self.thread == threading.get_ident())
            self.thread = threading.get_ident()
            self.depth += 1
        try:
            if self.depth == 1 and not self.replica.is_current:  # A nested block sees what the outer one sees.
                self._close()
                self.replica.update()
            yield self.connection or self._connect()
        finally:
            with self.free:
                self.depth -= 1
                self.used_at = time.monotonic()
                self.free.notify_all()

    def close_if_idle(self) -> None:
        with self.free:
            if not self.depth:
                self._close()

    def remove_if_idle(self) -> None:
        with self.free:
            if not self.depth:
                self._close()
                self.replica.remove()

    def _connect(self) -> apsw.Connection:
        # Writable, so that SQLite can roll a journal back.
        self.connection = apsw.Connection(self.replica.path, flags=apsw.SQLITE_OPEN_READWRITE)
        self.connection.pragma("locking_mode", "exclusive")  # This spares writing a `-shm` file.
        self.connection.config(apsw.SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0)
        self.connection.pragma("query_only", True)
        return self.connection

    def _close(self) -> None:
        if self.connection:
            self.connection.close(force=True)
            self.connection = None


class _Copies:
    """One process's copies, in a folder that exists only while there are any."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.users = 0
        self.by_original: dict[str, _Copy] = {}  # The most recently used comes last.
        self.claimed: tuple[Path, BaseFileLock] | None = None

    def of(self, original: str) -> _Copy:
        with self.lock:
            folder = self.folder()
            copy = self.by_original.pop(original, None) or _Copy(original, str(folder / uuid.uuid4().hex))
            self.by_original[original] = copy
            return copy

    def close_least_used(self) -> None:
        with self.lock:
            for copy in [copy for copy in self.by_original.values() if copy.connection][:-OPEN_LIMIT]:
                copy.close_if_idle()

    def remove(self) -> None:
        with self.lock:
            while self.by_original:
                self.by_original.popitem()[1].close_if_idle()
            if self.claimed:
                _remove_folder(*self.claimed)
                self.claimed = None

    def folder(self) -> Path:
        """It is made again if the user, or a cleaner of temporary files, has deleted it."""
        if not self.claimed:
            remove_stale_snapshots()
            return self._make(snapshot_dir() / f"{FOLDER_PREFIX}{uuid.uuid4().hex}")
        folder, lock = self.claimed
        if folder.is_dir() and os.path.exists(lock.lock_file):
            return folder
        lock.release()
        return self._make(folder)

    def _make(self, folder: Path) -> Path:
        try:
            for parent in (folder.parent.parent, folder.parent):  # As a rule, the first is the data folder.
                parent.mkdir(0o700, parents=True, exist_ok=True)
            # Without the lock, another process would take the new folder for a stale one.
            self.claimed = folder, _claim(folder)
            folder.mkdir(0o700, exist_ok=True)
        except OSError as error:
            raise LogError(f"no copy can be made: {error}. Set CHRONICLE_SNAPSHOT_DIR to another folder.") from error
        return folder


_BY_PROCESS: dict[int, _Copies] = {}


def _own_copies() -> _Copies:
    """A forked worker must neither use nor remove its parent's."""
    return _BY_PROCESS.setdefault(os.getpid(), _Copies())


atexit.register(lambda: _own_copies().remove())
