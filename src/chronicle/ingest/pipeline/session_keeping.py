"""Stores the copies that a worker makes of one session's files."""

import os
from collections.abc import Iterable

from chronicle.ingest.keeping.copier import Keeping, Kept, half_replaced
from chronicle.ingest.pipeline.worker import End, Job, Message
from chronicle.ingest.run import Summary
from chronicle.ingest.survey.sessions import FoundSession
from chronicle.model.rows import Report
from chronicle.store import checkpoints, kept
from chronicle.store.archive import Archive
from chronicle.store.checkpoints import ImportState
from chronicle.store.kept import table
from chronicle.store.kept.folder import session_folder
from chronicle.store.kept.writer import KeptWriter, Piece


class SessionKeeping:
    """Keeps a session that needs no reading, since the archive has its rows. It is used like a `SessionImport`."""

    def __init__(
        self, archive: Archive, files: KeptWriter, found: FoundSession, state: ImportState, *, thorough: bool
    ) -> None:
        self.found = found
        self._archive, self._files, self._pk = archive, files, state.pk
        self._revision = checkpoints.revision_of(archive, state.pk)
        keeping = keeping_of(archive, found, state, thorough=thorough)
        self.job = Job(found.identity.source, found.parts, None, keeping, reads=False, home=home_of(found))
        self.overtaken = self.ended = False

    def take(self, messages: Iterable[Message], summary: Summary) -> list[int]:
        revision = checkpoints.revision_of(self._archive, self._pk)
        self.overtaken |= not revision or revision != self._revision  # A removed session has no revision.
        for message in messages:
            self.ended = isinstance(message, End)
            if not self.overtaken:
                self._store(message, summary)
        return []

    def _store(self, message: Message, summary: Summary) -> None:
        if isinstance(message, Piece):
            self._files.add(self._pk, message)
            checkpoints.raise_revision(self._archive, self._pk)
            self._revision += 1
        elif isinstance(message, End):
            outcome = message.kept or Kept(failures={self.found.listing.log.path: message.error or ""})
            finish_keeping(self._archive, self._pk, self.found, outcome, summary)


def keeping_of(archive: Archive, found: FoundSession, state: ImportState | None, *, thorough: bool) -> Keeping:
    """Call it after reading the session's revision, so that a writer who came in between is noticed."""
    files = kept.of_sessions(archive, [state.pk]) if state else []
    searches = checkpoints.searches_of(archive, state.pk) if state and not thorough else {}
    folders = str(kept.folder_of(archive)), session_folder(found.identity)
    return Keeping(*folders, kept.latest(files), thorough, found.machine, searches, half_replaced(files))


def home_of(found: FoundSession) -> str | None:
    return str(found.home.folder) if found.home else None


def finish_keeping(archive: Archive, pk: int, found: FoundSession, outcome: Kept, summary: Summary) -> None:
    """If a file could not be kept, the next sync tries again."""
    table.borrow(archive, pk, outcome.borrowed)
    # A tool that is deleting the whole session has not taken back any part of it.
    if outcome.present and all(os.path.exists(part.log.path) for part in found.parts):
        table.mark_dropped(archive, pk, outcome.present)
    checkpoints.save_kept(archive, pk, None if outcome.failures else found.stamp, outcome.searches)
    summary.report(
        Report(found.identity.source, "unreadable", path, None, f"no copy could be kept: {cause}")
        for path, cause in outcome.failures.items()
    )
