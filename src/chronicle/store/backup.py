"""Writes a backup: a copy of the database, and beside it the kept files that this copy lists.

All backups in one folder share their kept files. A kept file only grows, so a later backup adds just the new bytes, and
an earlier one reads the file's start. No byte that an earlier backup needs is ever changed.
"""

import itertools
import os
import re
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from chronicle.errors import ChronicleError, ConflictError
from chronicle.files import replacing
from chronicle.model.time import from_epoch
from chronicle.sources.kit.files import open_shared
from chronicle.store import erasure, kept, schema, swap
from chronicle.store.archive import Archive, DatabaseError
from chronicle.store.kept import KeptFile
from chronicle.store.kept.folder import COPY_BYTES, fault_of, flush, writing
from chronicle.store.kept.table import all_files

LAST_BACKUP = "last-backup.json"
_KEPT_NAME = re.compile(r"(?:[\w-][\w.-]*/)+[\w-][\w.-]*")


class Backup(msgspec.Struct):
    file: str
    kept_folder: str
    made_at: str
    kept_files: int
    copied_size: int
    """How many bytes of the kept files were not in the backup's folder yet."""
    damaged: list[str]
    """The kept files of which neither the archive nor an earlier backup had a whole copy."""


def back_up(archive: Archive, target: Path, *, replace: bool = False) -> Backup:
    """The database appears under its name last, so an interruption leaves no backup that looks whole and is not."""
    erasure.finish_pending(archive)
    partial, folder = target.with_name(f"{target.name}.partial"), _kept_folder_for(target, archive.path.parent)
    try:
        with kept.held(archive):
            _refuse_unless_free(archive, target, replace)
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                schema.copy_to(archive.connection, partial)
                backup = Backup(str(target), str(folder), from_epoch(partial.stat().st_mtime), 0, 0, [])
                with closing(Archive.unmigrated(partial)) as copy:
                    _copy_kept_files(copy, kept.folder_of(archive), backup)
                replaced = (_files_listed_by(target) or set()) if target.exists() else set()
                flush(partial.parent, partial.name, is_new=False)
                os.replace(partial, target)
                flush(target.parent, target.name, is_new=True)
            finally:
                partial.unlink(missing_ok=True)
            _delete_unless_listed(archive, folder, replaced)
    except (OSError, DatabaseError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise ChronicleError(
            f"Can't write {target}: {cause}", code="backup_failed", path=target, cause=cause
        ) from error
    with suppress(OSError), replacing(archive.path.with_name(LAST_BACKUP), 0o600) as note:  # Its disk may be full.
        note.write(msgspec.json.encode(backup))
    return backup


def last_backup(archive: Archive) -> Backup | None:
    try:
        return msgspec.json.decode(archive.path.with_name(LAST_BACKUP).read_bytes(), type=Backup)
    except (OSError, ValueError):
        return None


def kept_folders_of(database: Path) -> list[Path]:
    """Where to look for the kept files of a backup or an archive, which may lie in any data folder or in none."""
    in_data_folder, usual = database.with_name("backup-kept"), database.with_name("kept")
    return [in_data_folder, usual] if database.name != swap.DATABASE and in_data_folder.is_dir() else [usual]


def _kept_folder_for(backup: Path, data_folder: Path) -> Path:
    """Where a new backup's kept files go. In the data folder, `kept` is the archive's own, which loses files."""
    return backup.with_name("backup-kept" if backup.parent.resolve() == data_folder.resolve() else "kept")


def copy_bytes(source: Path, file: KeptFile, target: Path, name: str, start: int = 0) -> int:
    """Copies the listed bytes of a kept file from `start` on, under `name`. Returns how many that were."""
    with open_shared(source / file.file) as stored, writing(target, name, start) as copy:
        stored.seek(start)
        while chunk := stored.read(min(COPY_BYTES, file.stored_size - copy.tell())):
            copy.write(chunk)
        copied = copy.tell() - start
    flush(target, name, is_new=not start)
    return copied


def _refuse_unless_free(archive: Archive, target: Path, replace: bool) -> None:
    if not target.exists():
        return
    is_in_use = target.samefile(archive.path) or os.path.exists(f"{target}-wal")
    if is_in_use or not schema.is_archive(target):
        raise ConflictError(
            f"{target} exists already, and is no backup. Choose a new name.", code="no_backup_to_replace", path=target
        )
    if not replace:
        raise ConflictError(
            f"{target} exists already. Choose a new name, or add --replace.", code="backup_exists", path=target
        )


def _copy_kept_files(copy: Archive, source: Path, backup: Backup) -> None:
    target = Path(backup.kept_folder)
    copy.connection.pragma("journal_mode", "memory")  # A journal that a crash left would be applied to the next copy.
    with copy.writing():
        copy.execute("DELETE FROM discarded_files")  # An earlier backup may still need them.
        for file in all_files(copy):
            backup.kept_files += 1
            is_whole = fault_of(source, file) is None
            if not is_whole and fault_of(target, file) is None:
                continue
            if not is_whole:
                backup.damaged.append(str(source / file.file))
            if not os.access(source / file.file, os.R_OK):
                continue
            name, present = _place_for(source, file, target)
            if present < file.stored_size:
                backup.copied_size += copy_bytes(source, file, target, name, present)
            if name != file.file:
                copy.execute("UPDATE kept_files SET file = ? WHERE file = ?", (name, file.file))


def _place_for(source: Path, file: KeptFile, target: Path) -> tuple[str, int]:
    """A name in the backup's folder for this file, and how many of its bytes lie there already.

    The file's own name may hold other bytes: they were damaged, or the file grew differently after a restore.
    """
    others = (f"{file.file.removesuffix('.zst')}.{number}.zst" for number in itertools.count(2))
    name = file.file
    while (target / name).exists():
        present = min((target / name).stat().st_size, file.stored_size)
        if _start_alike(source / file.file, target / name, present):
            return name, present
        name = next(others)
    return name, 0


def _start_alike(one: Path, other: Path, size: int) -> bool:
    lengths = (min(COPY_BYTES, size - offset) for offset in range(0, size, COPY_BYTES))
    with open_shared(one) as first, open_shared(other) as second:
        return all(first.read(length) == second.read(length) for length in lengths)


def _files_listed_by(path: Path) -> set[str] | None:
    """None if that can't be told."""
    try:
        if os.path.exists(f"{path}-wal"):  # A running Chronicle uses it as its archive.
            return None
        with closing(schema.glance_at(path)) as backup:
            has_table = backup.table_exists("main", "kept_files")
            return {file for (file,) in backup.execute("SELECT file FROM kept_files")} if has_table else set()
    except DatabaseError:
        return None


def _delete_unless_listed(archive: Archive, folder: Path, files: set[str]) -> None:
    """Deletes those of a replaced backup's kept files that no backup beside it lists. In doubt, they stay."""
    with suppress(OSError):
        for other in filter(schema.is_archive, folder.parent.iterdir() if files else ()):
            if other.samefile(archive.path):  # It has a folder of its own.
                continue
            if (listed := _files_listed_by(other)) is None:
                return
            files = files - listed
        for file in filter(is_kept_name, files):
            (folder / file).unlink(missing_ok=True)
            with suppress(OSError):  # The session has other files.
                (folder / file).parent.rmdir()


def is_kept_name(file: str) -> bool:
    """Whether it is a name that Chronicle gives. Any other, in a damaged backup, could lead out of the folder."""
    return bool(_KEPT_NAME.fullmatch(file))
