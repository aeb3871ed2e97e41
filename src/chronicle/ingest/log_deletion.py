"""Deletes a session's source log, when that is safe."""

import filecmp
import os
from itertools import product
from pathlib import Path
from typing import Literal

from chronicle.errors import ConflictError
from chronicle.ingest.activity import current_session
from chronicle.ingest.keeping.frames import OpenFile
from chronicle.ingest.pipeline.batches import keep_session
from chronicle.ingest.survey.catalog import Catalog, survey
from chronicle.ingest.survey.sessions import FoundSession
from chronicle.ingest.survey.stamps import stamp_of
from chronicle.ingest.sync import sync_session
from chronicle.model.time import is_live
from chronicle.sources.base import Listing, Log
from chronicle.sources.kit.files import open_shared
from chronicle.sources.registry import source_named
from chronicle.store import checkpoints, kept, problems, sessions
from chronicle.store.archive import Archive
from chronicle.store.checkpoints import ImportState
from chronicle.store.identities import Identity, container_of, identity_of
from chronicle.store.kept import KeptFile
from chronicle.store.scans import dependents_of
from chronicle.store.subagents import descendants

Refusal = Literal["gone", "shared", "live", "needed", "elsewhere"]

REFUSALS: dict[Refusal, str] = {
    "gone": "The source log is already gone.",
    "shared": "This session is not a file of its own, so Chronicle won't delete its log.",
    "live": "The session or one of its subagents is live. Its log can be deleted after five quiet minutes.",
    "needed": "Another session's log depends on this one, and the tool could no longer open it.",
    "elsewhere": "The log is on another machine, and Chronicle only reads there.",
}


def refusal_to_delete(archive: Archive, pk: int) -> Refusal | None:
    session = current_session(archive, pk)
    if session.machine:
        return "elsewhere"
    if session.source_gone:
        return "gone"
    tree = sessions.sessions_by_pk(archive, descendants(archive, [pk]))
    if any(current_session(archive, each).live for each in tree):
        return "live"
    if container_of(archive, pk) != pk or not all(map(_is_own_file, checkpoints.parts_of(archive, pk))):
        return "shared"
    dependents = dependents_of(archive, identity_of(archive, pk))
    return "needed" if any(os.path.exists(each.log.path) for each in dependents) else None


def delete_source_log(archive: Archive, pk: int) -> None:
    """Syncs the session, and then deletes its log. The session stays in the archive.

    A reader leaves parts of a log out, so its bytes are kept first, even if keeping is off. Side files are not deleted.
    """
    _refuse_unless_safe(archive, pk)
    shown = sessions.session(archive, pk).file_path
    summary = sync_session(archive, pk)
    if summary.excluded:
        raise ConflictError("The log was kept, because its folder is excluded, so it can't be synced first.")
    paths = [part.log.path for part in checkpoints.parts_of(archive, pk)]
    try:
        stamps = [stamp_of(Log(path)) for path in paths]
    except OSError as error:
        raise ConflictError(f"Can't read {error.filename}: {error.strerror}.") from error
    identity = identity_of(archive, pk)
    catalog = survey(archive, [source_named(identity.source)])
    if _has_live_log(catalog, identity):
        raise _refused("live")
    if _is_part_of_another(catalog, identity, paths):
        raise _refused("needed")
    found, state = catalog.sessions.get(identity), checkpoints.import_states(archive, [identity.source])[identity]
    if summary.failed or not found or not _is_stored_whole(archive, found, state):
        cause = summary.problems[-1].cause if summary.problems else "part of it could not be stored"
        raise ConflictError(f"The log was kept, because it could not be synced first: {cause}")
    _refuse_unless_safe(archive, pk)
    if shown not in paths:
        message = f"Nothing was deleted, because the session's log is now {paths[-1]}. Check that, and try again."
        raise ConflictError(message, code="log_moved", path=paths[-1])
    try:
        _refuse_identical_copy(catalog, found)
        _keep_logs(archive, found, state, paths)
        if [stamp_of(Log(path)) for path in paths] != stamps:
            raise _refused("live")
        for path in paths:
            os.remove(path)
    except OSError as error:
        raise ConflictError(f"Can't delete {error.filename}: {error.strerror}.") from error


def _refuse_identical_copy(catalog: Catalog, found: FoundSession) -> None:
    """Of identical copies the latest is read. That may be the user's own backup, and not the tool's log."""
    listings = (listing for log in catalog.latest.logs for listing in log.listings)
    copies = [each.log.path for each in listings if each.id == found.listing.id and _is_own_file(each)]
    for path, copy in product([part.log.path for part in found.parts], copies):
        if not os.path.samefile(path, copy) and filecmp.cmp(path, copy, shallow=False):
            message = (
                f"Nothing was deleted, because {path} and {copy} are identical. Move away the one that should stay."
            )
            raise ConflictError(message, code="log_copied", path=path, copy=copy)


def _keep_logs(archive: Archive, found: FoundSession, state: ImportState, paths: list[str]) -> None:
    """Raises unless every byte of the logs can be read back from the kept files, and would outlast a power cut."""
    summary = keep_session(archive, found, state)
    with kept.held(archive):
        folder, files = kept.folder_of(archive), kept.of_sessions(archive, [state.pk])
        for path in paths:
            if not any(_holds_all_of(folder, file, path) for file in kept.latest(files)):
                cause = summary.problems[-1].cause if summary.problems else "the archive has no whole copy of it"
                raise ConflictError(f"The log was not deleted, because {cause}.")
    archive.flush_to_disk()


def _holds_all_of(folder: Path, file: KeptFile, path: str) -> bool:
    with open_shared(path, buffering=0) as log:
        return OpenFile(log).is_start_of(folder, file)


def _has_live_log(catalog: Catalog, identity: Identity) -> bool:
    """Whether the session or a subagent is being written. Unlike the archive, a catalog has removed subagents too."""
    live = (found for found in catalog.sessions.values() if is_live(found.written_at))
    return any(each.identity == identity for found in live for each in catalog.lineage(found))


def _is_part_of_another(catalog: Catalog, identity: Identity, paths: list[str]) -> bool:
    """Two copies of a session that went on differently can both begin in the same log."""
    others = (found for found in catalog.sessions.values() if found.identity != identity)
    return any(part.log.path in paths for found in others for part in found.parts)


def _refused(refusal: Refusal) -> ConflictError:
    return ConflictError(REFUSALS[refusal], code=f"log_{refusal}")


def _refuse_unless_safe(archive: Archive, pk: int) -> None:
    if refusal := refusal_to_delete(archive, pk):
        raise _refused(refusal)


def _is_own_file(part: Listing) -> bool:
    return part.whole_file and not part.log.database


def _is_stored_whole(archive: Archive, found: FoundSession, state: ImportState) -> bool:
    """Whether the log, as it is now, was read to its end, and every record of it was kept in some form."""
    return found.stamp == state.stamp and not state.failed and not problems.lost_any(archive, state.pk)
