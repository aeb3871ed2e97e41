"""Wipes what the user removed from every file in the data folder.

Deleting rows is not enough. Their bytes stay in free pages and in the write-ahead log, their words in the search index,
and their titles in the scan cache. A migration's backup and the kept files hold the whole session.
"""

import logging
import time
from contextlib import closing
from pathlib import Path

from chronicle.errors import ChronicleError
from chronicle.store import authorship_cache, removal, schema, search_index
from chronicle.store.archive import Archive, DatabaseError, explain, is_damage
from chronicle.store.identities import Identity
from chronicle.store.kept.writer import erase_kept_files
from chronicle.store.scans import redact_scans, save_scans, stored_scans
from chronicle.store.usage_cache import clear

RETRY_SECONDS = 10 * 60

_retry_at: dict[Path, float] = {}


def finish_pending(archive: Archive) -> None:
    """Does nothing unless something was removed since the last erasure. If it fails, the next call tries again."""
    if _latest(archive) is None:
        return
    from filelock import FileLock  # It is slow to import, and rarely needed.

    try:
        with FileLock(archive.path.with_name("erasure.lock"), mode=0o600):
            if latest := _latest(archive):  # Another thread or process may have done it meanwhile.
                _erase(archive)
                with archive.writing():
                    archive.execute("DELETE FROM pending_erasures WHERE id <= ?", (latest,))
    except (ChronicleError, DatabaseError, OSError) as error:
        cause = explain(error, archive.path) if isinstance(error, DatabaseError) else error
        raise ChronicleError(
            f"What you removed is out of view, but not yet wiped from the disk. The next sync tries again. {cause}"
        ) from error


def retry_pending(archive: Archive) -> None:
    """Finishes an erasure for a sync, which must go on if that fails. After a failure it waits ten minutes."""
    if time.monotonic() < _retry_at.get(archive.path, 0):
        return
    try:
        finish_pending(archive)
    except ChronicleError as error:
        _retry_at[archive.path] = time.monotonic() + RETRY_SECONDS
        logging.getLogger(__name__).warning("%s", error)


def _latest(archive: Archive) -> int | None:
    latest: int | None = archive.value("SELECT max(id) FROM pending_erasures")
    return latest


def _erase(archive: Archive) -> None:
    from chronicle.store import turn_cache, vectors  # They are slow to import, and every sync loads this module.

    removed = removal.removed_sessions(archive)
    erase_kept_files(archive, removed)
    with archive.writing():
        for source in {identity.source for identity in removed}:
            save_scans(archive, source, redact_scans(archive, source, stored_scans(archive, source)), ())
        search_index.purge_deleted(archive)
    archive.compact()
    clear(archive.path)
    authorship_cache.clear(archive)
    turn_cache.erase_removed(archive)
    vectors.erase_removed(archive)
    for path in schema.backups_of(archive.path):
        _erase_from_backup(path, removed)


def _erase_from_backup(path: Path, removed: set[Identity]) -> None:
    """The backup keeps its other sessions, and its old format. One that is too damaged for that is deleted."""
    try:
        with closing(Archive.unmigrated(path)) as backup:
            backup.connection.pragma("secure_delete", True)
            with backup.writing():
                backup.execute_many("INSERT OR IGNORE INTO removed_sessions VALUES (?, ?, ?)", removed)
                pks = backup.column("SELECT pk FROM sessions JOIN removed_sessions USING (source, scope, native_id)")
                removal.delete_rows(backup, pks)
                backup.execute("DELETE FROM logs")
                if pks:  # The checkpoint of a log that stays may hold text of an inline subagent that was removed.
                    backup.execute("UPDATE checkpoints SET checkpoint = NULL")
                search_index.purge_deleted(backup)
            if pks or backup.connection.pragma("freelist_count"):
                backup.compact()
    except (ChronicleError, DatabaseError) as error:
        if not is_damage(error):
            raise
        path.unlink()
