"""Compares a session's files with their kept copies, and compresses what is new. It runs in the workers.

A file that grew gets a new frame. One that was cut short needs nothing. One that was rewritten gets a new generation,
which replaces the last if it holds all that the last one did.
"""

import io
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path, PurePosixPath
from stat import S_ISREG

import msgspec
from msgspec.structs import replace

from chronicle.errors import LogError
from chronicle.ingest.keeping.documents import LARGEST_DOCUMENT, outgrows
from chronicle.ingest.keeping.frames import FRAME_BYTES, OpenFile, RewrittenError, Version, frames, stamp_of_file
from chronicle.ingest.survey.logs import cause_of
from chronicle.model.machines import HERE
from chronicle.sources.base import Listing, Original, Source
from chronicle.sources.kit.files import open_shared
from chronicle.sources.kit.homes import refuse_outside
from chronicle.sources.kit.mentions import Searches, going_on_from
from chronicle.store import kept
from chronicle.store.kept import DamageError, KeptFile, hashes
from chronicle.store.kept.folder import fault_of, new_file
from chronicle.store.kept.writer import Piece

ATTEMPTS = 3
FULL_CHECK_RATIO = 16
"""All of a file is compared with its copy if that takes at most this many times as long as the new bytes do."""
REPACK_BYTES = 32 << 10
REPACK_RATIO = 4
"""Small frames compress badly. So a file is compressed anew when appends have added a quarter, and `REPACK_BYTES`."""


class Keeping(msgspec.Struct):
    """What a worker must know to keep one session's files."""

    folder: str
    session_folder: str
    files: list[KeptFile]
    """These are the latest generations."""
    thorough: bool
    """Compare every byte of each file and of its copy, even if it seems unchanged."""
    machine: str = HERE
    searches: Searches = {}
    half_replaced: list[KeptFile] = []
    """An interrupted copy was to replace each of these. It is the latest generation, but holds only their start."""


class Kept(msgspec.Struct):
    """How keeping a session's files ended."""

    present: list[str] = []
    """These are the names of the files that the session has now."""
    borrowed: list[str] = []
    failures: dict[str, str] = {}
    """It says why each of these paths could not be kept."""
    searches: Searches = {}


class Copier:
    def __init__(self, keeping: Keeping, source: Source, parts: Sequence[Listing]) -> None:
        self._keeping, self._source, self._parts = keeping, source, parts
        self._folder = Path(keeping.folder)
        self._latest = {file.name: file for file in keeping.files}
        self._unwritten: set[str] = set()
        """The writer may not have written all that was sent for these kept files, so they can't be read."""
        self._logs: list[Original] = []
        self.result = Kept()

    def copy_all(self) -> Iterator[Piece]:
        try:
            with going_on_from(self._keeping.searches) as self.result.searches:
                originals = {original.name: original for original in self._source.originals(self._parts)}
        except Exception as error:  # noqa: BLE001  The session can still be read.
            self.result.failures[self._parts[-1].log.path] = cause_of(error)
            return
        yield from self._drop_interrupted_copies()
        logs = {part.log.path for part in self._parts}
        for original in originals.values():
            if original.borrowed:
                self.result.borrowed.append(original.name)
                continue
            self.result.present.append(original.name)
            yield from self._follow_move(original, originals.keys())
            yield from self._keep(original, self._keeping.thorough)
            if original.path in logs and not original.extract:
                self._logs.append(original)

    def catch_up(self) -> Iterator[Piece]:
        """Keeps what the logs gained while they were being read, since the reader may have seen it."""
        for original in self._logs:
            yield from self._keep(original, thorough=False)

    def _drop_interrupted_copies(self) -> Iterator[Piece]:
        """Going on with such a copy would keep the file twice."""
        for file in self._keeping.half_replaced:
            if self._is_sound(file, thorough=True):
                yield Piece(file, replaces=self._latest[file.name].file)
                self._latest[file.name] = file

    def _follow_move(self, original: Original, present: Collection[str]) -> Iterator[Piece]:
        """A tool may move a log to another folder, as Codex does to archive it. That is no reason to keep it twice."""
        if original.name in self._latest or not self._keeping.files:
            return
        for old in self._keeping.files:
            is_gone = old.name in self._latest and old.name not in present and not self._is_still_there(old)
            if is_gone and PurePosixPath(old.name).name == PurePosixPath(original.name).name:
                del self._latest[old.name]
                yield self._sent(Piece(replace(old, name=original.name, path=original.path), moved_from=old.name))
                return

    def _is_still_there(self, file: KeptFile) -> bool:
        """A path of another machine can't be looked at, so its file counts as moved."""
        return not (file.machine or self._keeping.machine) and os.path.exists(file.path)

    def _keep(self, original: Original, thorough: bool) -> Iterator[Piece]:
        try:
            for _ in range(ATTEMPTS):
                with suppress(RewrittenError):
                    yield from map(self._sent, self._pieces(original, thorough))
                    return
            raise RewrittenError
        except FileNotFoundError:
            return  # The tool has deleted it meanwhile.
        except Exception as error:  # noqa: BLE001  One file's fault must not cost the others.
            self.result.failures[original.path] = cause_of(error)

    def _sent(self, piece: Piece) -> Piece:
        piece.file = replace(piece.file, machine=self._keeping.machine)
        self._latest[piece.file.name] = piece.file
        if piece.frame:
            self._unwritten.add(piece.file.file)
        return piece

    def _pieces(self, original: Original, thorough: bool) -> Iterator[Piece]:
        refuse_outside(original.path)
        old = self._latest.get(original.name)
        if original.extract:
            before = self._content(old) if old else b""
            data = (before or b"") + original.extract(before or b"")
            if data and data != before:
                version = Version(io.BytesIO(data), len(data), os.stat(original.path))
                yield from self._update(original, version, old, is_sound=before is not None, thorough=True)
            return
        status = os.stat(original.path)
        if not S_ISREG(status.st_mode):  # Opening a pipe would wait for a writer.
            raise LogError("it is not a plain file")
        is_sound = old is not None and self._is_sound(old, thorough)
        if old and is_sound and not thorough and (old.path, old.stamp) == (original.path, stamp_of_file(status)):
            return
        with open_shared(original.path, buffering=0) as file:
            yield from self._update(original, OpenFile(file), old, is_sound=is_sound, thorough=thorough)

    def _update(
        self, original: Original, version: Version, old: KeptFile | None, *, is_sound: bool, thorough: bool
    ) -> Iterator[Piece]:
        generation = old.generation + 1 if old else 1
        fresh = KeptFile(
            new_file(self._keeping.session_folder, original.name), 0, original.name, generation, original.path
        )
        if old is None:
            yield from frames(version, fresh)
            return
        rewrite = not is_sound or is_fragmented(old)
        if version.starts_with(old, wholly=thorough or rewrite or _is_worth_full_check(old, version)):
            yield from frames(version, fresh, old) if rewrite else frames(version, replace(old, path=original.path))
        elif not version.is_start_of(self._folder, old):
            yield from self._new_generation(version, fresh, old)

    def _new_generation(self, version: Version, fresh: KeptFile, old: KeptFile) -> Iterator[Piece]:
        is_document = old.name.endswith(".json") and max(old.size, version.size) <= LARGEST_DOCUMENT
        if not (is_document and (before := self._content(old)) is not None):
            return frames(version, fresh)
        data = version.read(0, version.size)  # What is compared must be the very bytes that are kept.
        version.check(replace(fresh, size=len(data), hashes=hashes.hashes_of(data)))
        copy = Version(io.BytesIO(data), len(data), version.status)
        return frames(copy, fresh, old if outgrows(data, before) else None)

    def _is_sound(self, file: KeptFile, thorough: bool) -> bool:
        if file.file in self._unwritten:
            return True
        if thorough:
            return not fault_of(self._folder, file)
        path = self._folder / file.file
        return path.is_file() and path.stat().st_size >= file.stored_size

    def _content(self, file: KeptFile) -> bytes | None:
        try:
            return b"".join(kept.content(self._folder, file))
        except DamageError:
            return None


def half_replaced(files: Sequence[KeptFile]) -> list[KeptFile]:
    """Finds the files for `Keeping.half_replaced` among all of a session's generations, which must be in order."""
    unfinished = ((old, new) for old, new in pairwise(files) if not new.stamp and old.name == new.name)
    return [old for old, new in unfinished if old.hashes.startswith(new.hashes) and new in kept.latest(files)]


def is_fragmented(file: KeptFile) -> bool:
    return file.stored_size - file.packed_size > max(REPACK_BYTES, file.packed_size // REPACK_RATIO)


def _is_worth_full_check(old: KeptFile, version: Version) -> bool:
    """Only a large file that has grown in place by a little is spared it, so that a new line stays cheap."""
    growth = version.size - old.size
    return growth <= 0 or version.inode != old.inode or old.size <= FRAME_BYTES + FULL_CHECK_RATIO * growth
