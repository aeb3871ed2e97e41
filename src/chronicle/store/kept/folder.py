"""The folder of kept files: how they are named, written, read and checked."""

import errno
import os
import re
import sys
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO

import msgspec
import zstandard

from chronicle.errors import ChronicleError
from chronicle.model.events import fingerprint
from chronicle.sources.kit.files import open_own
from chronicle.store.archive import Archive
from chronicle.store.identities import Identity
from chronicle.store.kept import table
from chronicle.store.kept.hashes import blocks_of, hashes_of
from chronicle.store.kept.table import KeptFile

LONGEST_NAME = 80  # With two such names, a path stays within the 260 characters that Windows allows.
COPY_BYTES = 1 << 20
MENDING = "`chronicle sync --full` keeps anew the logs that still exist. For the others, restore a backup."


class DamageError(ChronicleError):
    """A kept file does not hold what the table says."""

    code = "kept_file_damaged"

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"The kept copy {path} is damaged: {cause}.", path=path, cause=cause)


class Damage(msgspec.Struct):
    session_id: str
    name: str
    file: str
    cause: str


def folder_of(archive: Archive) -> Path:
    return archive.path.with_name("kept")


def session_folder(identity: Identity) -> str:
    """The hash tells apart ids that differ only in their scope, their case or characters that a name can't have."""
    return f"{_plain(identity.source)}/{_plain(identity.native_id)}-{fingerprint(*identity) & 0xFFFFFFFFFF:010x}"


def new_file(session_folder: str, name: str) -> str:
    """A file's name is never used twice, so an older copy of the table can't mistake one file for another."""
    return f"{session_folder}/{uuid.uuid4().hex[:10]}-{_plain(PurePosixPath(name).name)}.zst"


def content(folder: Path, file: KeptFile) -> Iterator[bytes]:
    """Yields the original bytes, each block only after its hash was checked. Raises `DamageError`."""
    path = folder / file.file
    try:
        with open_own(path) as stored:
            stream = zstandard.ZstdDecompressor().stream_reader(stored, read_across_frames=True)
            for offsets, expected in blocks_of(file.hashes, file.size):
                block = stream.read(len(offsets))
                if len(block) < len(offsets):
                    raise DamageError(path, f"it ends after {offsets.start + len(block):,} of {file.size:,} bytes")
                if hashes_of(block) != expected:
                    raise DamageError(path, f"the bytes from {offsets.start:,} on have the wrong hash")
                yield block
    except FileNotFoundError as error:
        raise DamageError(path, "it is missing") from error
    except OSError as error:
        raise DamageError(path, f"it can't be read ({error.strerror})") from error
    except zstandard.ZstdError as error:
        raise DamageError(path, f"it is not valid Zstandard ({error})") from error


def fault_of(folder: Path, file: KeptFile) -> str | None:
    """Reads the whole file, and says what is wrong with it."""
    try:
        for _ in content(folder, file):
            pass
    except DamageError as error:
        return error.values["cause"]
    return None


def damage(archive: Archive) -> list[Damage]:
    """Checks every kept file against its hashes."""
    folder = folder_of(archive)
    with held(archive):
        with archive.reading():
            files, ids = table.all_files(archive), dict(archive.execute("SELECT pk, id FROM sessions"))
        faults = ((file, fault_of(folder, file)) for file in files)
        return [Damage(ids[file.session], file.name, str(folder / file.file), fault) for file, fault in faults if fault]


def held(archive: Archive, *, wait: bool = True) -> AbstractContextManager[object]:
    """While this is held, no kept file is deleted. They may still grow. Without `wait` it raises `TimeoutError`."""
    from filelock import FileLock  # It is slow to import, and most syncs delete nothing.

    return FileLock(archive.path.with_name("kept.lock"), mode=0o600, blocking=wait)


def open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


@contextmanager
def writing(folder: Path, file: str, offset: int) -> Iterator[IO[bytes]]:
    """Opens a kept file to write at `offset`, and drops what lies after it. Only its owner may read it."""
    path = os.path.join(folder, file)
    if not offset:
        _make_private_folder(os.path.dirname(path))
    with open(path, "r+b" if offset else "wb", opener=open_private) as stored:
        if stored.seek(0, os.SEEK_END) != offset:
            stored.truncate(stored.seek(offset))
        yield stored


def _make_private_folder(path: str) -> None:
    """`os.makedirs` gives its mode only to the last folder that it makes."""
    if not os.path.isdir(path):
        _make_private_folder(os.path.dirname(path))
        with suppress(FileExistsError):
            os.mkdir(path, 0o700)


def flush(folder: Path, file: str, *, is_new: bool) -> None:
    """Makes the file outlast a power cut. A new file's name lies in its folders, so they are flushed too."""
    _fsync(folder / file, os.O_RDWR)
    if is_new:
        for parent in PurePosixPath(file).parents:
            flush_folder(folder / parent)


def flush_folder(path: Path) -> None:
    if sys.platform == "win32":  # Windows can't open a folder, and records its changes by itself.
        return
    try:
        _fsync(path, os.O_RDONLY)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some network and shared drives flush only files.
            raise


def _fsync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _plain(name: str) -> str:
    """A name that every system allows. It keeps the end of a long one, where the id and the extension are."""
    return re.sub(r"[^A-Za-z0-9_.-]|^\.", "_", name[-LONGEST_NAME:])
