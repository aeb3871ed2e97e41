"""Tells an archive from any other file, and migrates it. Version N is `migrations/` up to the Nth file.

A migration is an SQL script, or a Python file with a function `migrate(connection)`, which can read packed bodies
through `packing`. All that are due run in one transaction. Foreign keys are off meanwhile, so that a table can be
rebuilt without emptying its child tables, and are checked before the commit.
"""

import errno
import os
import runpy
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import apsw

from chronicle.errors import ChronicleError

APPLICATION_ID = int.from_bytes(b"Chrn")
MIGRATIONS = sorted(path for kind in ("sql", "py") for path in (Path(__file__).parent / "migrations").glob(f"*.{kind}"))
PAGE_SIZE = 16384
BACKUP_NAME = "chronicle.v{version}.backup.db"
ELSEWHERE = "Set CHRONICLE_DATA_DIR to another folder to keep the archive there."


def glance_at(path: Path) -> apsw.Connection:
    """Opens the file in a way that neither locks it nor creates files beside it."""
    uri = path.as_uri()
    if not uri.startswith("file:///"):  # SQLite refuses a host, so that of a Windows share must be part of the path.
        uri = uri.replace("file://", "file:////", 1)
    return apsw.Connection(f"{uri}?immutable=1", apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)


def is_archive(path: Path) -> bool:
    """Whether the file's header says so, even if the rest is damaged."""
    if not path.is_file():
        return False
    try:
        # Python must not open the file: closing it would drop the locks that SQLite holds on it in this process.
        with closing(glance_at(path)) as glance:
            glance.config(apsw.SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1)  # With this, SQLite reads a file that was cut short.
            return bool(glance.execute("PRAGMA application_id").get == APPLICATION_ID)
    except apsw.CantOpenError as error:
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path)) from error
    except apsw.Error:
        return False


def refuse_if_foreign(path: Path) -> None:
    try:
        # An immutable connection can catch another process in mid-write. The real connection checks again.
        with closing(glance_at(path)) as glance, suppress(apsw.CorruptError):
            _version(glance, path)
    except apsw.NotADBError:
        raise _foreign(path) from None


def bring_up_to_date(connection: apsw.Connection, path: Path) -> None:
    connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)  # A file that is refused must stay as it is.
    version = _version(connection, path)
    connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0)
    if version < len(MIGRATIONS) or connection.pragma("journal_mode") != "wal":
        from filelock import FileLock  # It is slow to import, and rarely needed.

        with FileLock(path.with_name("migration.lock"), mode=0o600):
            _migrate(connection, path)


def migrate_copy(connection: apsw.Connection, original: Path) -> None:
    """Migrates a throwaway copy of another archive, which needs neither a lock nor a backup."""
    _run_due(connection, original, _version(connection, original))


def copy_to(connection: apsw.Connection, target: Path) -> None:
    """Writes a consistent copy, which appears under its name only when it is whole."""
    partial = target.with_name(f"{target.name}.partial")
    partial.unlink(missing_ok=True)
    partial.touch(mode=0o600)
    try:
        connection.execute("VACUUM INTO ?", (str(partial),))
        os.replace(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def backups_of(path: Path) -> list[Path]:
    """Returns the copies that were made before migrations."""
    return sorted(path.parent.glob(BACKUP_NAME.format(version="*")))


def _migrate(connection: apsw.Connection, path: Path) -> None:
    version = _version(connection, path)
    connection.pragma("page_size", PAGE_SIZE)
    connection.pragma("journal_mode", "wal")
    if version == len(MIGRATIONS):
        return
    if version:
        copy_to(connection, path.with_name(BACKUP_NAME.format(version=version)))
    _run_due(connection, path, version)


def _run_due(connection: apsw.Connection, path: Path, version: int) -> None:
    connection.pragma("foreign_keys", False)  # SQLite ignores this inside a transaction.
    try:
        with connection:
            connection.pragma("application_id", APPLICATION_ID)
            orphans = _orphans(connection)  # Old damage must not keep an archive from opening.
            for migration in MIGRATIONS[version:]:
                _run(migration, connection)
            if broken := _orphans(connection) - orphans:
                raise ChronicleError(
                    f"{path} was left as it was: migrating it would break the references in {', '.join(broken)}."
                )
            connection.pragma("user_version", len(MIGRATIONS))
    finally:
        connection.pragma("foreign_keys", True)


def _run(migration: Path, connection: apsw.Connection) -> None:
    if migration.suffix == ".py":
        runpy.run_path(str(migration))["migrate"](connection)
    else:
        connection.execute(migration.read_text(encoding="utf-8")).fetchall()


def _orphans(connection: apsw.Connection) -> Counter[str]:
    """Counts, for each table, the rows that refer to a row that is not there."""
    return Counter(table for table, *_ in connection.execute("PRAGMA foreign_key_check"))


def _version(connection: apsw.Connection, path: Path) -> int:
    with connection:
        owner, version, changes = map(connection.pragma, ("application_id", "user_version", "schema_version"))
    if owner != APPLICATION_ID and (owner or version or changes):
        raise _foreign(path)
    if version > len(MIGRATIONS):
        raise ChronicleError(
            f"{path} was written by a newer Chronicle (format {version}; this one reads up to {len(MIGRATIONS)}), "
            f"and was left untouched. Upgrade Chronicle. Or: {ELSEWHERE}"
        )
    return int(version)


def _foreign(path: Path) -> ChronicleError:
    return ChronicleError(f"{path} is not a Chronicle archive, and was left untouched. {ELSEWHERE}")
