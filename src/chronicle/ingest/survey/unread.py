"""Finds recent conversations in a tool's folders that no reader took, which is how a new log format shows."""

import os
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from stat import S_ISREG

import msgspec

from chronicle.config import load_settings
from chronicle.errors import LogError
from chronicle.ingest.survey.logs import SurveyedLog
from chronicle.ingest.survey.other_home import OtherHome
from chronicle.model.events import fingerprint
from chronicle.model.time import from_epoch
from chronicle.sources.base import Listing, Log, Source
from chronicle.sources.kit.snapshot import database_log
from chronicle.sources.registry import folders_of
from chronicle.sources.unread import DATABASES, LINES, SUFFIXES, holds_conversation, is_known, unread_tables
from chronicle.store import checked_files
from chronicle.store.archive import Archive
from chronicle.store.checked_files import Check

RECENT_SECONDS = 30 * 86_400


class UnreadData(msgspec.Struct, frozen=True):
    source: str
    file: str
    cause: str


def unread_data(
    archive: Archive,
    source: Source,
    logs: Collection[SurveyedLog],
    visited: Collection[tuple[str, list[str]]],
    home: OtherHome | None,
) -> list[UnreadData]:
    """`visited` has the folders in which the source looked, with their files. An unchanged file is not opened."""
    # A folder that the user once imported from may hold anything, so only the tool's own are checked.
    own = _own_folders(source, home) if visited or logs else ()
    files = [
        inside + name
        for folder, names in visited
        if (inside := os.path.join(folder, "")).startswith(own)
        for name in names
        if name.endswith(SUFFIXES)
    ]
    logs = [each for each in logs if (each.log.path + os.sep).startswith(own)]
    owner = f"{source.key}@{home.machine}" if home else source.key
    earlier, checks = checked_files.checks(archive, owner), {}
    for log, listings, is_found in _suspects(source, logs, files):
        stats = list(_stats(log))
        written = max((stat.st_mtime for stat in stats), default=0)
        if time.time() - written > RECENT_SECONDS:
            continue
        stamp = fingerprint(source.version, repr([(stat.st_size, stat.st_mtime_ns) for stat in stats]))
        check = earlier.get(log.path)
        if not check or check.stamp != stamp:
            check = Check(stamp, _cause(source, log, listings, from_epoch(written), is_found=is_found))
        checks[log.path] = check
    if checks != earlier:
        with archive.writing():
            checked_files.save(archive, owner, checks)
    return [UnreadData(source.key, path, check.cause) for path, check in sorted(checks.items()) if check.cause]


def _own_folders(source: Source, home: OtherHome | None) -> tuple[str, ...]:
    folders = home.tool_folders(source) if home else folders_of(source, load_settings())
    return tuple(os.path.join(folder, "") for folder in folders)


def _suspects(
    source: Source, logs: list[SurveyedLog], files: Iterable[str]
) -> Iterator[tuple[Log, list[Listing], bool]]:
    """Yields every database, log without a session, and file that is no log. The flag is true for a found log."""
    taken = {path for each in logs for path in (each.log.path, *each.log.beside)}
    for log, _, listings, error in logs:
        if log.database or not (listings or error or is_known(source, log.path)):
            yield log, listings, True
    for path in files:
        if path not in taken and path.removesuffix(".zst") not in taken and not is_known(source, path):
            yield database_log(path) if path.endswith(DATABASES) else Log(path), [], False


def _stats(log: Log) -> Iterator[os.stat_result]:
    """The status of the log's regular files. A name that is not UTF-8 can't be stored, so it is passed over."""
    for path in (log.path, *log.beside):
        with suppress(OSError, UnicodeError):
            if S_ISREG((stat := os.stat(path.encode())).st_mode):
                yield stat


def _cause(source: Source, log: Log, listings: list[Listing], written: str, *, is_found: bool) -> str | None:
    try:
        if log.database:
            last_read = max((listing.modified_at or written for listing in listings), default=None)
            tables = unread_tables(source, log.path, last_read)
            return f"has new rows in tables that Chronicle doesn't read: {', '.join(tables)}" if tables else None
        # Readers leave out a session without a reply on purpose, and many settings files name a role.
        if holds_conversation(log.path, both_sides=is_found or not log.path.endswith(LINES)):
            return "looks like a conversation, in a place or format that Chronicle doesn't read"
    except (OSError, LogError):  # It is no database after all, or it is a log whose scan reports the same fault.
        pass
    return None
