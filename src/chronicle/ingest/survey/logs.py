"""Finds, stamps and scans one source's logs. Scans are cached, so a log whose stamp is unchanged is not opened."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from chronicle.errors import LogError
from chronicle.ingest.exclusions import Exclusions
from chronicle.ingest.survey.other_home import OtherHome
from chronicle.ingest.survey.stamps import Stamp, stamp_of
from chronicle.model.events import fingerprint
from chronicle.model.machines import HERE
from chronicle.model.naming import one_line
from chronicle.model.rows import Report
from chronicle.sources.base import Listing, Log, Source
from chronicle.sources.kit.homes import is_other_home, refuse_outside
from chronicle.sources.kit.walking import narrowed_to, noting_refusals
from chronicle.store import scans
from chronicle.store.archive import Archive
from chronicle.store.scans import SCANNED_LOG, Scan


class SurveyedLog(NamedTuple):
    log: Log
    stamp: Stamp
    listings: list[Listing]
    error: str | None
    """Why it could not be scanned."""


def cause_of(error: Exception) -> str:
    """Why a log could not be read, in words for the user."""
    if isinstance(error, LogError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return f"the reader failed with {type(error).__name__}: {error}"[:500].encode(errors="replace").decode()


def unreadable(source: Source, path: object, cause: str) -> Report:
    return Report(source.key, "unreadable", str(path).encode(errors="replace").decode(), None, cause)


def find_logs(source: Source, folders: Iterable[Path], problems: list[Report]) -> Iterable[Log]:
    """Adds the folders that can't be searched to `problems`."""
    logs: dict[str, Log] = {}
    with noting_refusals() as refusals:
        for folder in folders:
            try:
                logs.update((log.path, log) for log in _find(source, folder))
            except Exception as error:  # noqa: BLE001  One folder's fault must not hide the other folders.
                problems.append(unreadable(source, folder, cause_of(error)))
    causes = {refusal.filename: cause_of(refusal) for refusal in refusals}
    problems += (unreadable(source, path, cause) for path, cause in causes.items())
    return logs.values()


def stamp_logs(source: Source, logs: Iterable[Log], problems: list[Report]) -> Iterator[tuple[Log, Stamp]]:
    """Leaves out the logs that are gone, and adds those that can't be stamped to `problems`."""
    for log in logs:
        try:
            log.path.encode()
            refuse_outside(log.path)
            yield log, stamp_of(log)
        except FileNotFoundError:
            continue
        except OSError as error:
            problems.append(unreadable(source, log.path, cause_of(error)))
        except UnicodeError:
            problems.append(unreadable(source, log.path, "its name is not UTF-8"))


class ScanCache:
    """The scans of one source's logs that the archive holds."""

    def __init__(
        self,
        archive: Archive,
        source: Source,
        *,
        home: OtherHome | None = None,
        load: Collection[str] | None = None,
        again: bool = False,
        retry: bool = False,
    ) -> None:
        """With `load`, it starts with only these paths. `Catalog.survey_all` explains `again` and `retry`."""
        self._archive, self._source, self._again, self._retry = archive, source, again, retry
        self._machine = home.machine if home else HERE
        self.unused = scans.stored_scans(archive, source.key, load, self._machine)
        """The stored scans that nobody has asked for yet, by path."""
        self._redacted = set(scans.redacted_scans(archive, source.key) if self.unused else ())
        self._fresh: dict[str, Scan] = {}
        self._exclusions = Exclusions(archive, machine=self._machine)

    def scan(self, log: Log, stamp: Stamp) -> SurveyedLog:
        # A scan lacks the titles of excluded sessions, so it holds only while the same folders are excluded.
        key = fingerprint(stamp.digest, self._source.version, *self._exclusions.folders)
        scanned = self.unused.pop(log.path, None)
        is_redacted = log.path in self._redacted
        if self._again or not scanned or scanned.stamp != key or (self._retry and (scanned.error or is_redacted)):
            scanned = self._fresh[log.path] = _scan(self._source, log, key, self._exclusions)
        # A redacted scan has lost its log's context with the titles.
        listings = [
            msgspec.structs.replace(each, log=log) if is_redacted or each.log == SCANNED_LOG else each
            for each in scanned.listings
        ]
        return SurveyedLog(log, stamp, listings, scanned.error)

    def save(self, vanished: Collection[str]) -> None:
        archive, key = self._archive, self._source.key
        if self._fresh or vanished:
            with archive.writing():
                scans.save_scans(archive, key, scans.redact_scans(archive, key, self._fresh), vanished, self._machine)


def _find(source: Source, path: Path) -> Iterable[Log]:
    """Sources search folders. For a file, this gives the log itself, and the subagents in a folder of its name."""
    refuse_outside(path)
    if is_other_home() or not os.path.isfile(path) or path in source.folders():
        return source.find(path)
    with narrowed_to([str(subagents := path.with_suffix(""))]):
        found = list(source.find(path.parent))
    return [log for log in found if Path(log.path) == path or subagents in Path(log.path).parents]


def _scan(source: Source, log: Log, key: int, exclusions: Exclusions) -> Scan:
    try:
        # The round trip checks the types, since a plug-in's listing may hold a wrong one.
        listings = msgspec.msgpack.decode(msgspec.msgpack.encode(list(source.scan(log))), type=list[Listing])
        listings = [exclusions.without_titles(source, _with_shown_label(each)) for each in listings]
        listings = [msgspec.structs.replace(each, log=SCANNED_LOG) if each.log == log else each for each in listings]
        return Scan(key, None, msgspec.msgpack.encode(listings))
    except Exception as error:  # noqa: BLE001  One log's fault must not stop the survey.
        # A database can fail for lack of room for its snapshot, so its failure is not cached.
        return Scan(0 if log.database else key, cause_of(error), msgspec.msgpack.encode([]))


def _with_shown_label(listing: Listing) -> Listing:
    """Every sync reads all scans, so they hold no more of a label than is ever shown."""
    return msgspec.structs.replace(listing, label=listing.label and one_line(listing.label))
