"""Restores a backup. It is copied, migrated and checked first, and takes the archive's place only after that."""

import os
import shutil
import time
from contextlib import closing
from pathlib import Path

import msgspec

from chronicle.errors import ChronicleError, ConflictError, InvalidError, NotFoundError
from chronicle.store import checkpoints, integrity, schema, swap
from chronicle.store.archive import Archive, DatabaseError, is_damage
from chronicle.store.backup import copy_bytes, is_kept_name, kept_folders_of
from chronicle.store.kept import KeptFile
from chronicle.store.kept.folder import fault_of, flush
from chronicle.store.kept.table import all_files
from chronicle.store.subagents import count_roots

UNCHANGED = "The archive was left as it is."


class Restored(msgspec.Struct):
    sessions: int
    kept_files: int
    faults: list[str]
    """What was wrong with a backup that was restored by force."""
    set_aside: Path | None = None


def restore(backup: Path, data_folder: Path, *, force: bool = False, patience: float = 0) -> Restored:
    """`force` takes a backup with faults too. Other processes have `patience` seconds to close the archive."""
    try:
        _refuse_unless_backup(backup, data_folder)
        with swap.restoring(data_folder) as staging:
            _wait_until_closed(data_folder, patience)
            restored = _stage(backup, data_folder, staging, force)
            _wait_until_closed(data_folder, 0)  # An earlier release does not wait for a restore.
            restored.set_aside = swap.commit(data_folder)
    except OSError as error:
        outcome = "Chronicle finishes it when it next starts." if swap.is_pending(data_folder) else UNCHANGED
        place = f" ({error.filename})" if error.filename else ""
        raise ChronicleError(f"Can't restore {backup}: {error.strerror}{place}. {outcome}") from error
    return restored


def _refuse_unless_backup(backup: Path, data_folder: Path) -> None:
    if not backup.exists():
        raise NotFoundError(f"There is no file {backup}.")
    if backup.resolve() == (data_folder / swap.DATABASE).resolve():
        raise InvalidError(f"{backup} is the archive itself. Name a backup of it.")
    if not schema.is_archive(backup):
        raise InvalidError(f"{backup} is not a backup of Chronicle. Name the file that `chronicle backup` wrote.")


def _wait_until_closed(data_folder: Path, patience: float) -> None:
    deadline = time.monotonic() + patience
    while swap.is_in_use(data_folder):
        if time.monotonic() >= deadline:
            raise ConflictError(
                "Another program has the archive open: the app's server, `sync --watch`, `tail`, or a coding tool "
                f"that runs `chronicle mcp`. Stop it, and run this again. The service stops by itself, once its "
                f"running sync has ended, and so does the background work that follows an import. {UNCHANGED}"
            )
        time.sleep(0.2)


def _stage(backup: Path, data_folder: Path, staging: Path, force: bool) -> Restored:
    """The backup itself is only read, and may lie on a read-only disk."""
    database = staging / swap.DATABASE
    for suffix in ("", "-wal"):  # An archive that was set aside has its latest commits in its write-ahead log.
        if os.path.exists(f"{backup}{suffix}"):
            Path(f"{database}{suffix}").touch(mode=0o600)
            shutil.copyfile(f"{backup}{suffix}", f"{database}{suffix}")
    try:
        with closing(Archive(staging)) as archive:
            faults = integrity.faults(archive)
            _refuse_faults(backup, faults, force)
            folders = [*kept_folders_of(backup), data_folder / "kept"]
            faults += _copy_kept_files(archive, folders, staging / "kept")
            _refuse_faults(backup, faults, force)
            restored = Restored(count_roots(archive), len(all_files(archive)), faults)
            # This leaves one file, which one move can put in place.
            archive.connection.pragma("journal_mode", "delete")
    except (ChronicleError, DatabaseError) as error:
        if isinstance(error, ConflictError):
            raise
        cause = f"it is damaged ({error.__cause__ or error})." if is_damage(error) else _about(error, database, backup)
        raise ChronicleError(f"Can't restore {backup}: {cause} {UNCHANGED}") from error
    flush(staging, swap.DATABASE, is_new=True)
    return restored


def _about(error: Exception, database: Path, backup: Path) -> str:
    """The error's text, without what applies only to an archive that is in use."""
    text = str(error).replace(str(database), f"the copy of {backup.name}").removesuffix(schema.ELSEWHERE)
    return text.removesuffix("Or: ").strip()


def _refuse_faults(backup: Path, faults: list[str], force: bool) -> None:
    if faults and not force:
        listed = "".join(f"\n  {fault}" for fault in faults[:5])
        more = f"\n  and {len(faults) - 5:,} more" if len(faults) > 5 else ""
        raise ConflictError(
            f"{backup} is damaged or incomplete:{listed}{more}\n{UNCHANGED} To restore what there is, add --force."
        )


def _copy_kept_files(archive: Archive, folders: list[Path], target: Path) -> list[str]:
    """Copies each file from the first folder that has it whole. Returns a fault for each that none has."""
    faults = []
    with archive.writing():
        for file in all_files(archive):
            if not any(_copy_if_whole(folder, file, target) for folder in folders):
                faults.append(f"{folders[0] / file.file}: {fault_of(folders[0], file) or 'its name is not valid'}")
                archive.execute("DELETE FROM kept_files WHERE file = ?", (file.file,))
                checkpoints.save_kept(archive, file.session, None)  # The next sync keeps the log anew, if it exists.
        archive.execute("DELETE FROM discarded_files")
    return faults


def _copy_if_whole(folder: Path, file: KeptFile, target: Path) -> bool:
    if is_whole := is_kept_name(file.file) and fault_of(folder, file) is None:
        copy_bytes(folder, file, target, file.file)
    return is_whole
