"""Merges another data folder or a backup. Only a private copy of its database is ever opened, and migrated."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from chronicle.errors import ChronicleError, InvalidError, LogError, NotFoundError
from chronicle.ingest.run import Run, Summary
from chronicle.ingest.transfer.receiver import receive
from chronicle.ingest.transfer.sender import Sender
from chronicle.model.machines import machine_name
from chronicle.sources.kit.snapshot import drop_snapshots, scratch_folder, snapshot
from chronicle.store import schema, swap
from chronicle.store.archive import Archive, DatabaseError
from chronicle.store.backup import kept_folders_of
from chronicle.store.integrity import quick_faults


def merge(archive: Archive, path: Path, machine: str, run: Run | None = None) -> Summary:
    machine_name(machine)
    database = _database_at(path.absolute(), archive)
    with _private_copy(database) as other:
        return receive(archive, machine, Sender(other, kept_folders_of(database)).answer, run or Run())


def _database_at(path: Path, archive: Archive) -> Path:
    if not path.exists():
        raise NotFoundError(f"There is no file or folder {path}.")
    database = path / swap.DATABASE if path.is_dir() else path
    if not database.is_file():
        raise InvalidError(
            f"{path} has no {swap.DATABASE}. Name a data folder, such as .chronicle, or a backup's file."
        )
    if database.samefile(archive.path):
        raise InvalidError(f"{path} is this archive itself. Name another data folder, or a backup.")
    return database


@contextmanager
def _private_copy(database: Path) -> Iterator[Archive]:
    with scratch_folder() as folder, closing(Archive.unmigrated(folder / swap.DATABASE)) as copy:
        try:
            with snapshot(database) as connection:
                _refuse_unless_known(database, connection.pragma("application_id"), connection.pragma("user_version"))
                with copy.connection.backup("main", connection, "main") as backup:
                    backup.step()
            drop_snapshots()
            if faults := quick_faults(copy):
                raise LogError(f"it is damaged ({faults[0].splitlines()[-1]})")
            schema.migrate_copy(copy.connection, database)
        except (LogError, DatabaseError) as error:
            raise ChronicleError(f"Can't merge {database}: {error}.") from error
        yield copy


def _refuse_unless_known(database: Path, application_id: int, version: int) -> None:
    if application_id != schema.APPLICATION_ID:
        raise InvalidError(f"{database} is neither an archive of Chronicle nor a backup of one.")
    if version > len(schema.MIGRATIONS):
        raise ChronicleError(f"{database} was written by a newer Chronicle (format {version}). Upgrade this one.")
