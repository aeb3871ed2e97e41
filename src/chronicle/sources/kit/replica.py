"""Keeps a file equal to a tool's SQLite database, by writing only the pages that changed.

As a rule, the WAL names those pages. Where it has lost some, the two files are compared. The tool may go on writing and
checkpointing meanwhile: the WAL is followed during the comparison, and any page that a checkpoint could tear is in it.
"""

import errno
import io
import os
import shutil
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import IO, NamedTuple

from chronicle.config import snapshot_dir
from chronicle.errors import LogError
from chronicle.sources.kit.files import open_shared
from chronicle.sources.kit.homes import refuse_outside
from chronicle.sources.kit.wal import Header, LostTrackError, WalFollower, read_at

ATTEMPTS = 8
CLOCK_TICK = 0.016  # Two writes this close together may leave the same modification time.
SPARE_BYTES = 16 << 20
CHUNK_BYTES = 256 << 10
USUAL_PAGE_BYTES = 4096
FICLONE = 0x40049409


class _Stamp(NamedTuple):
    inode: int
    size: int
    written_ns: int
    changed_ns: int
    """A copying tool may set the modification time back, but not this one."""


class _State(NamedTuple):
    main: _Stamp | None
    journal: _Stamp | None
    """Outside WAL mode, it undoes a transaction that is half-way into the main file."""
    wal: _Stamp | None

    @property
    def inodes(self) -> list[int | None]:
        return [stamp and stamp.inode for stamp in (self.main, self.journal)]


class Replica:
    """The file at `path` needs no WAL of its own. It must not be open in SQLite during an `update`."""

    def __init__(self, original: str, path: str) -> None:
        self.original, self.path = original, path
        self._state: _State | None = None
        """The original's state just before the last update."""
        self._follower: WalFollower | None = None

    @property
    def exists(self) -> bool:
        return self._state is not None and os.path.exists(self.path)

    @property
    def is_current(self) -> bool:
        return self.exists and self._state == self._state_now()

    def update(self) -> None:
        """Afterwards the copy has all that was committed before the call. If that fails, there is no copy."""
        if not self.exists:
            self.remove()
        try:
            for _ in range(ATTEMPTS):
                _wait_for_clock_tick(state := self._state_now())
                try:
                    self._go_on(state, self._state) if self._state else self._start_anew(state)
                except LostTrackError:
                    self._state = None
                else:
                    self._state = state
                    return
            raise LogError("the database changed during every attempt to copy it")
        except BaseException as error:
            self.remove()
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise LogError(
                    f"there is no room in {snapshot_dir()} for a copy of this database "
                    f"({os.path.getsize(self.original) >> 20} MB). "
                    "Set CHRONICLE_SNAPSHOT_DIR to a folder with more room."
                ) from error
            raise

    def remove(self) -> None:
        self._state = self._follower = None
        for suffix in ("", "-journal", "-wal"):
            Path(self.path + suffix).unlink(missing_ok=True)

    def _state_now(self) -> _State:
        return _State(*(_stamp(self.original + suffix) for suffix in ("", "-journal", "-wal")))

    def _go_on(self, state: _State, before: _State) -> None:
        if state.inodes != before.inodes:
            raise LostTrackError
        with open(self.path, "r+b") as copy:
            self._follow_wal(copy, before)
            self._trim(copy)

    def _start_anew(self, state: _State) -> None:
        """The WAL is followed from before the first byte of the main file is read, until after the last."""
        refuse_outside(self.original)
        with self._opened_wal() as wal:
            self._follower = WalFollower(header) if (header := Header.of(wal)) else None
        is_cloned = _clone(self.original, self.path)
        Path(self.path).touch()
        with open(self.path, "r+b") as copy:
            if not is_cloned:
                self._compare(copy, state)
            self._copy_journal()
            self._follow_wal(copy, state)
            self._trim(copy)

    def _compare(self, copy: IO[bytes], state: _State) -> None:
        growth = os.path.getsize(self.original) - os.path.getsize(self.path)
        if shutil.disk_usage(os.path.dirname(self.path)).free < growth + SPARE_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        with open_shared(self.original, buffering=0) as main:
            offset, seen = 0, None
            while True:
                if (now := self._state_now()) != seen:
                    self._follow_wal(copy, state)
                    seen = now
                if not (chunk := read_at(main, offset, CHUNK_BYTES)):
                    break
                follower = self._follower
                page_size = follower.header.page_size if follower else USUAL_PAGE_BYTES
                _write_differences(copy, offset, chunk, page_size, follower.written if follower else ())
                offset += len(chunk)
        if not (self._follower and self._follower.database_size):
            copy.truncate(offset)

    def _follow_wal(self, copy: IO[bytes], since: _State) -> None:
        """Applies the new commits. Raises `LostTrackError` unless they explain all that has changed `since`."""
        with self._opened_wal() as wal:
            if not self._follower:
                # A WAL that has appeared is the first one, if no checkpoint has written to the main file by now.
                header = Header.of(wal)
                self._check_unchanged(since)
                self._follower = WalFollower(header) if header else None
            if self._follower:
                self._follower.catch_up(wal, copy)
                if not self._follower.database_size:
                    self._check_unchanged(since)

    def _check_unchanged(self, since: _State) -> None:
        now = self._state_now()
        if (now.main, now.journal) != (since.main, since.journal):
            raise LostTrackError

    def _trim(self, copy: IO[bytes]) -> None:
        if self._follower and self._follower.database_size:
            copy.truncate(self._follower.database_size)
            self._follower.written.clear()

    def _copy_journal(self) -> None:
        journal = Path(f"{self.path}-journal")
        journal.unlink(missing_ok=True)
        with suppress(FileNotFoundError), open_shared(f"{self.original}-journal") as file, journal.open("wb") as copy:
            shutil.copyfileobj(file, copy)

    @contextmanager
    def _opened_wal(self) -> Iterator[IO[bytes]]:
        """It has no buffer, so that a second look at its bytes sees a change. A missing WAL reads as an empty one."""
        try:
            wal = open_shared(f"{self.original}-wal", buffering=0)
        except FileNotFoundError:
            wal = io.BytesIO()
        with wal:
            yield wal


def _write_differences(copy: IO[bytes], offset: int, chunk: bytes, page_size: int, newer: Collection[int]) -> None:
    """Leaves alone the pages at the offsets in `newer`, which came from the WAL."""
    if (held := read_at(copy, offset, len(chunk))) == chunk:
        return

    def is_outdated(start: int) -> bool:
        return offset + start not in newer and chunk[start : start + page_size] != held[start : start + page_size]

    for outdated, run in groupby(range(0, len(chunk), page_size), is_outdated):
        if outdated:
            starts = list(run)
            copy.seek(offset + starts[0])
            copy.write(chunk[starts[0] : starts[-1] + page_size])


def _stamp(path: str) -> _Stamp | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return _Stamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _wait_for_clock_tick(state: _State) -> None:
    """Waits until any further write is sure to change a modification time."""
    written_ns = max((stamp.written_ns for stamp in state if stamp), default=0)
    # FAT keeps only even seconds, and HFS+ and sshfs keep only whole ones.
    tick = CLOCK_TICK + next((seconds for seconds in (2, 1) if written_ns % (seconds * 10**9) == 0), 0)
    if abs(age := time.time() - written_ns / 1e9) < tick:
        time.sleep(tick - age)


def _clone(original: str, target: str) -> bool:
    """Shares the original's blocks, on a file system that can: APFS, Btrfs, XFS or ZFS. Else `target` is untouched."""
    import ctypes

    clone = f"{target}-clone"
    try:
        if sys.platform == "darwin":
            if ctypes.CDLL(None).clonefile(os.fsencode(original), os.fsencode(clone), 0):
                return False
            os.chmod(clone, 0o600)
        elif sys.platform == "linux":
            import fcntl

            with open(original, "rb") as source, open(clone, "wb") as file:
                fcntl.ioctl(file, FICLONE, source.fileno())
        else:
            return False
        os.replace(clone, target)
    except OSError:
        Path(clone).unlink(missing_ok=True)
        return False
    return True
