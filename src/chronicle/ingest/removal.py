"""Removes sessions and projects from Chronicle, and deletes a source log when that is safe."""

import os
from typing import Literal

from chronicle.errors import ConflictError
from chronicle.ingest import originals
from chronicle.ingest.activity import current_session
from chronicle.ingest.catalog import survey
from chronicle.ingest.sync import sync_session
from chronicle.sources.base import Listing
from chronicle.sources.registry import source_named
from chronicle.store import copies, ledger, problems, projects, removal
from chronicle.store.archive import Archive
from chronicle.store.sessions import descendants

Refusal = Literal["gone", "shared", "live", "needed"]

REFUSALS: dict[Refusal, str] = {
    "gone": "The source log is already gone.",
    "shared": "This session is not a file of its own, so Chronicle won't delete its log.",
    "live": "The session is live. Its log can be deleted once it has been quiet for five minutes.",
    "needed": "Another session's log depends on this one, and the tool could no longer open it.",
}


def remove_sessions(archive: Archive, pks: list[int]) -> None:
    """With their subagents. History that forks copied from them becomes the forks' own."""
    with archive.writing():
        pks = descendants(archive, pks)
        families = copies.families_of(archive, pks)
        removal.delete_sessions(archive, pks)
        originals.decide(archive, families)


def remove_project(archive: Archive, project_id: int) -> None:
    with archive.writing():
        projects.project(archive, project_id)
        remove_sessions(archive, removal.sessions_in(archive, project_id))
        removal.delete_project(archive, project_id)


def refusal_to_delete(archive: Archive, pk: int) -> Refusal | None:
    session = current_session(archive, pk)
    if session.source_gone:
        return "gone"
    if session.live:
        return "live"
    if ledger.host_of(archive, pk) != pk or not all(map(_is_own_file, ledger.parts_of(archive, pk))):
        return "shared"
    dependents = ledger.dependents_of(archive, ledger.identity_of(archive, pk))
    return "needed" if any(os.path.exists(each.log.path) for each in dependents) else None


def delete_source_log(archive: Archive, pk: int) -> None:
    """The only write that Chronicle makes outside its own folder. The imported copy stays, synced first."""
    _refuse_unless_safe(archive, pk)
    summary = sync_session(archive, pk)
    if summary.failed or not _is_stored_whole(archive, pk):
        cause = summary.problems[-1].cause if summary.problems else "part of it could not be stored"
        raise ConflictError(f"The log was kept, because it could not be synced first: {cause}")
    _refuse_unless_safe(archive, pk)
    archive.flush_to_disk()
    for part in ledger.parts_of(archive, pk):
        try:
            os.remove(part.log.path)
        except OSError as error:
            raise ConflictError(f"Can't delete {part.log.path}: {error.strerror}.") from error


def _refuse_unless_safe(archive: Archive, pk: int) -> None:
    if refusal := refusal_to_delete(archive, pk):
        raise ConflictError(REFUSALS[refusal])


def _is_own_file(part: Listing) -> bool:
    return part.whole_file and not part.log.database


def _is_stored_whole(archive: Archive, pk: int) -> bool:
    """Whether the log, as it is now, was read to its end, and every record of it was kept in some form."""
    identity = ledger.identity_of(archive, pk)
    found = survey(archive, [source_named(identity.source)]).sessions.get(identity)
    entry = ledger.entries(archive, [identity.source])[identity]
    return bool(found and found.stamp == entry.stamp and not entry.failed and not problems.lost_any(archive, pk))
