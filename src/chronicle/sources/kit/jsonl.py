"""Reads append-only logs a line at a time, from a checkpoint. A bad line costs only itself."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, ClassVar, Generic, TypeVar

import msgspec

from chronicle.config import data_dir
from chronicle.errors import LogError
from chronicle.memory import release_memory
from chronicle.model.changes import Batch, Checkpoint, Position
from chronicle.model.events import Event, fingerprint
from chronicle.model.time import from_epoch, is_live
from chronicle.sources.base import Listing
from chronicle.sources.kit.decoding import DECODE_ERRORS, cause_of, salvage_line
from chronicle.sources.kit.files import open_log, open_shared
from chronicle.sources.kit.reader import BATCH_BYTES, MB, Reader

RECORD_LIMIT = 128 * MB
LARGE_RECORD = 16 * MB
LONGEST_WAIT_SECONDS = 30
DIGEST_BYTES = 1024
NEWLINE = ord("\n")

State = TypeVar("State", bound=msgspec.Struct)


class LineReader(Reader, ABC, Generic[State]):
    """Turns one session's lines into changes. All that it remembers from line to line goes in `state`.

    The state is stored with every checkpoint, so it should stay small however long the log grows.
    """

    state_type: type[State]
    record_limit: ClassVar[int] = RECORD_LIMIT

    def __init__(self, parts: Sequence[Listing], state: bytes = b"") -> None:
        super().__init__(parts)
        self.state = msgspec.msgpack.decode(state, type=self.state_type) if state else self.state_type()

    @abstractmethod
    def take(self, line: bytes) -> None:
        """Adds one record to `changes`.

        Decode it before changing anything: if that raises, the line is salvaged and offered again, or reported.
        """

    def begin(self, listing: Listing) -> None:
        """Called before the first line of each part."""

    def abridged(self, line: bytes) -> bytes:
        """Called on a line of over `LARGE_RECORD` bytes. It may leave out what `take` has no use for."""
        return line

    def saved_state(self) -> bytes:
        return msgspec.msgpack.encode(self.state)

    def take_or_salvage(self, line: bytes) -> None:
        """If the line can't be decoded, takes the whole records that are on it and reports the rest."""
        try:
            self.take(line)
        except DECODE_ERRORS as error:
            self._salvage(line, cause_of(error))
        self.came_from(line)

    def _salvage(self, line: bytes, cause: str) -> None:
        records, lost = salvage_line(line)
        for record in records:
            try:
                self.take(record)
            except DECODE_ERRORS as error:
                lost, cause = True, cause_of(error)
        if lost:
            self.report("unreadable", cause, line)
        elif b"\0" in line:
            self.report("repaired", "NUL bytes were dropped")
        elif len(records) > 1:
            self.report("repaired", f"{len(records)} records shared the line")

    def skip_oversized(self, size: int) -> None:
        cause = f"A record of {size // MB} MB was skipped: the limit is {self.record_limit // MB} MB."
        self.report("unreadable", cause)
        key = f"skipped:{self.listing.part}:{self.line_number}"
        self.changes.events.append(Event(key, "notice", cause, notice="skipped"))

    @classmethod
    def read(cls, parts: Sequence[Listing], checkpoint: Checkpoint | None) -> Iterator[Batch]:
        """Reads the parts as one log. It starts over if what was read before has changed."""
        if not (checkpoint and can_resume(parts, checkpoint.positions)):
            checkpoint = Checkpoint()
        reader = cls(parts, checkpoint.state)
        done = checkpoint.positions[:-1]
        resumed = checkpoint.positions[-1] if checkpoint.positions else None
        from_start = resumed is None
        for listing in parts[len(done) :]:
            reader.listing = listing
            if not resumed:
                reader.begin(listing)
            for position in reader.read_part(resumed or Position(listing.part, 0, 0, 0)):
                yield reader.hand_over([*done, position], from_start)
                from_start = False
            done, resumed = [*done, position], None

    def read_part(self, start: Position) -> Iterator[Position]:
        """Takes the lines after `start`, pausing after each batch's worth and at the end."""
        path = self.listing.log.path
        offset, lines = start.offset, start.lines
        with open_log(path) as file, ExitStack() as lock:
            head, tail = _edges(file, offset)
            pause_at = offset + BATCH_BYTES
            while line := file.readline(MB):
                self.line_number = lines + 1
                size, ending = len(line), line
                if line[-1] != NEWLINE:
                    size, ending = _measure_line(file, line)
                    if LARGE_RECORD < size <= self.record_limit:
                        release_memory()
                        lock.enter_context(_sole_large_record())
                    if len(line) < size <= self.record_limit:
                        line = _read_again(path, offset, size)
                    if ending[-1] != NEWLINE and not _is_whole(line):
                        if not is_live(from_epoch(os.path.getmtime(path))) and line.strip(b"\0 \t\r"):
                            self.report("unfinished", "the log ends in the middle of a record", line)
                        break
                if offset < DIGEST_BYTES:
                    head += line[: DIGEST_BYTES - offset]
                if size > self.record_limit:
                    self.skip_oversized(size)
                else:
                    if size > LARGE_RECORD and not self.trace:  # A card shows its record as it was logged.
                        line = self.abridged(line)
                    self.take_or_salvage(line)
                tail = ending[-DIGEST_BYTES:] if size >= DIGEST_BYTES else (tail + ending)[-DIGEST_BYTES:]
                offset += size
                lines += ending[-1] == NEWLINE
                if offset >= pause_at:
                    line = ending = b""  # A huge line need not stay in memory during the pause.
                    yield Position(start.part, offset, lines, fingerprint(head, tail))
                    lock.close()
                    pause_at = offset + BATCH_BYTES
        yield Position(start.part, offset, lines, fingerprint(head, tail))


def _advance(file: IO[bytes], count: int) -> None:
    if file.seekable():
        file.seek(count, os.SEEK_CUR)
        return
    while count > 0 and (chunk := file.read(min(count, MB))):
        count -= len(chunk)


def _edges(file: IO[bytes], offset: int) -> tuple[bytes, bytes]:
    """The first and last bytes before `offset`, which is where the file is left."""
    head = file.read(min(offset, DIGEST_BYTES))
    gap = max(offset - 2 * DIGEST_BYTES, 0)
    _advance(file, gap)
    return head, (head + file.read(offset - len(head) - gap))[-DIGEST_BYTES:]


def _measure_line(file: IO[bytes], first: bytes) -> tuple[int, bytes]:
    """The size and last bytes of a long or unfinished line. It is measured first, so that it need never be held."""
    size, ending = len(first), first[-DIGEST_BYTES:]
    while ending[-1] != NEWLINE and size >= MB and (chunk := file.readline(MB)):
        size, ending = size + len(chunk), (ending + chunk[-DIGEST_BYTES:])[-DIGEST_BYTES:]
    return size, ending


def _read_again(path: str, offset: int, size: int) -> bytes:
    with open_log(path) as file:
        _advance(file, offset)
        return file.read(size)


@contextmanager
def _sole_large_record() -> Iterator[None]:
    """Large records take several times their size to decode, so all of Chronicle's processes take turns at them.

    The wait has a limit, since the other process may have been suspended.
    """
    from filelock import FileLock, Timeout  # It is slow to import, and rarely needed.

    lock = FileLock(data_dir() / "large-record.lock", mode=0o600, thread_local=False)
    with suppress(Timeout):
        lock.acquire(LONGEST_WAIT_SECONDS, poll_interval=0.01)
    try:
        yield
    finally:
        lock.release()


def _is_whole(line: bytes) -> bool:
    """Whether a last line lacks only its newline, as when an editor saved the file."""
    records, lost = salvage_line(line) if line.rstrip(b"\0 \t\r").endswith(b"}") else ([], True)
    return bool(records) and not lost


def can_resume(parts: Sequence[Listing], positions: list[Position]) -> bool:
    if not positions or [part.part for part in parts[: len(positions)]] != [position.part for position in positions]:
        return False
    for listing, position in zip(parts, positions, strict=False):
        with open_log(listing.log.path, DIGEST_BYTES) as file:
            if fingerprint(*_edges(file, position.offset)) != position.digest:
                return False
            if position is not positions[-1] and b"\n" in file.readline(MB):
                return False  # An earlier part has grown.
    return True


def is_start_of(path: str, longer: str) -> bool:
    """Whether a log is an earlier state of another. It compares the same bytes as a checkpoint does."""
    try:
        size = os.path.getsize(path)
        with open_shared(path, DIGEST_BYTES) as file, open_log(longer, DIGEST_BYTES) as other:
            return _edges(file, size) == _edges(other, size) and bool(other.read(1))
    except (OSError, LogError):
        return False
