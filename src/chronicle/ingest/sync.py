"""Import and sync: each chooses sessions from a survey, and reads those that changed."""

import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from chronicle.config import settings_path
from chronicle.errors import ConflictError
from chronicle.ingest.archiver_state import mark_current
from chronicle.ingest.keeping.gone import due_from_kept
from chronicle.ingest.presence import update_presence
from chronicle.ingest.run import Run, Summary
from chronicle.ingest.selection import Selection
from chronicle.ingest.survey.catalog import Catalog
from chronicle.ingest.survey.session_catalog import SessionCatalog
from chronicle.ingest.survey.sessions import FoundSession
from chronicle.ingest.wizard_choice import Choice, never_chosen
from chronicle.model.rows import Report
from chronicle.sources.base import Source
from chronicle.sources.kit.snapshot import keep_snapshots
from chronicle.sources.registry import all_sources, source_named
from chronicle.store import erasure, left_out, projects
from chronicle.store.archive import Archive
from chronicle.store.checkpoints import ImportState
from chronicle.store.identities import container_of, identity_of
from chronicle.store.kept.writer import tidy
from chronicle.store.scans import remember_folder
from chronicle.store.subagents import descendants

Chooser = Callable[[Selection], list[FoundSession]]
Scope = Callable[[ImportState], bool]

# Two processes that read one log from its start could overtake each other for ever, so the attempts are bounded.
ROUNDS = 3


def import_sessions(
    archive: Archive,
    sources: Sequence[Source],
    *,
    ids: Collection[str] | None = None,
    project: str | None = None,
    folder: Path | None = None,
    restore: bool = True,
    run: Run | None = None,
) -> Summary:
    """Imports the sessions that the user named, or all that these sources have.

    Without `restore`, removed sessions stay out, and so do left-out sessions that are not named.
    """

    def choose(selection: Selection) -> list[FoundSession]:
        chosen = selection.sessions if ids is None else selection.under(selection.named(ids))
        if ids and all(map(selection.is_excluded, chosen)):
            raise ConflictError(f"That session is from a folder that {settings_path()} excludes from the archive.")
        chosen = selection.in_project(chosen, project) if project else chosen
        if not restore and ids is None:
            chosen = [found for found in chosen if not selection.is_left_out(found)]
        return _accept(selection, chosen, restore)

    return _survey_and_sync(
        Catalog(archive, sources, folder), choose, run, everything=ids is None and not project, retry=True
    )


def import_choice(
    archive: Archive,
    sources: Sequence[Source],
    choice: Choice,
    *,
    folder: Path | None = None,
    restore: bool = True,
    run: Run | None = None,
) -> Summary:
    """Imports the ticked sessions. The unticked stay out, and so do the present sessions of tools never chosen."""
    vanished: list[Report] = []
    unseen = [source for source in all_sources().values() if folder or source not in sources]

    def choose(selection: Selection) -> list[FoundSession]:
        chosen, vanished[:] = choice.chosen(selection)
        if not chosen:
            return []
        offered = (found for found in choice.offered(selection) if not selection.is_excluded(found))
        others = {found.identity for found in [*offered, *never_chosen(archive, unseen)]}
        with archive.writing():
            left_out.add(archive, others - selection.states.keys() - {found.identity for found in chosen})
            return _accept(selection, chosen, restore)

    # An unreadable log has no box to tick, so a choice among all logs of a source reports it.
    summary = _survey_and_sync(
        Catalog(archive, sources, folder), choose, run, everything=None not in choice.ticked, retry=True
    )
    summary.failed += len(vanished)
    summary.report(vanished)
    return summary


def sync_all(archive: Archive, sources: Sequence[Source] | None = None, run: Run | None = None) -> Summary:
    """Syncs everything on disk, new sessions included, but not what the user removed or left out."""
    catalog = Catalog(archive, sources or all_sources().values())
    return _survey_and_sync(catalog, _synced, run, everything=True, rereads=lambda state: True)


def sync_surveyed(catalog: Catalog, run: Run) -> Summary:
    """Like `sync_all`, for the sessions that the catalog's latest survey looked at."""
    return _sync(catalog, _synced, run, everything=True, rereads=lambda state: True)


def sync_projects(archive: Archive, project_ids: Collection[int] | None = None, run: Run | None = None) -> Summary:
    """Syncs these projects, or all that were imported, with their new sessions from any tool."""
    chosen = (
        projects.list_projects(archive)
        if project_ids is None
        else [projects.project(archive, id) for id in project_ids]
    )
    keys = {project.key for project in chosen}
    if not keys:
        erasure.retry_pending(archive)
        return Summary()

    def choose(selection: Selection) -> list[FoundSession]:
        return [found for found in _synced(selection) if selection.project_key(found) in keys]

    ids = {project.id for project in chosen}
    catalog = Catalog(archive, all_sources().values())
    return _survey_and_sync(catalog, choose, run, rereads=lambda state: state.project in ids)


def sync_session(archive: Archive, pk: int, run: Run | None = None) -> Summary:
    """Syncs one session and its subagents."""
    pks = descendants(archive, [container_of(archive, pk)])
    tree = [identity_of(archive, each) for each in pks]
    catalog = SessionCatalog(archive, source_named(tree[0].source), pks)
    return _survey_and_sync(
        catalog, lambda selection: selection.under(set(tree)), run, retry=True, rereads=lambda state: state.pk in pks
    )


def _synced(selection: Selection) -> list[FoundSession]:
    return list(filter(selection.is_synced, selection.sessions))


def _unreadable_among(selection: Selection, scope: Scope | None) -> list[Report]:
    """The survey's problems with the logs of these stored sessions, or with a folder that holds one."""
    if not (scope and (problems := selection.catalog.latest.problems)):
        return []
    logs = {Path(state.file_path) for state in selection.states.values() if scope(state)}
    places = logs.union(*(log.parents for log in logs))
    return [problem for problem in problems if Path(problem.file) in places]


def _accept(selection: Selection, chosen: list[FoundSession], restore: bool) -> list[FoundSession]:
    """Remembers what the user chose, so that later syncs keep it current."""
    chosen = chosen if restore else [found for found in chosen if not selection.is_removed(found)]
    selection.accept(chosen)
    archive, folder = selection.catalog.archive, selection.catalog.folder
    for source in {found.identity.source for found in chosen} if folder else ():
        remember_folder(archive, source, str(folder))
    return chosen


def _survey_and_sync(
    catalog: Catalog,
    choose: Chooser,
    run: Run | None,
    *,
    everything: bool = False,
    retry: bool = False,
    rereads: Scope | None = None,
) -> Summary:
    run, started = run or Run(), time.time()
    with keep_snapshots(), catalog.archive.bulk_reads():
        catalog.survey_all(again=run.full, retry=retry)
        summary = _sync(catalog, choose, run, everything=everything, retry=retry, rereads=rereads)
    if everything and not catalog.folder and catalog.sources == all_sources() and not run.stop.is_set():
        mark_current(catalog.archive.path.parent, started)
    return summary


def _sync(
    catalog: Catalog, choose: Chooser, run: Run, *, everything: bool, retry: bool = False, rereads: Scope | None = None
) -> Summary:
    """`everything` also reports the logs that could not be scanned. `retry` also reads those that failed before.

    `rereads` says which of the sessions whose logs are gone may be read again from their kept files. Their logs
    are reported even without `everything`.
    """
    erasure.retry_pending(catalog.archive)
    selection = Selection(catalog, catalog.latest.ids)
    update_presence(selection)
    unreadable = catalog.latest.problems if everything else _unreadable_among(selection, rereads)
    summary = Summary(failed=len(unreadable), unread=catalog.latest.unread)
    summary.report(unreadable)
    wanted = choose(selection)
    chosen = [found for found in wanted if not selection.is_excluded(found)]
    summary.excluded = len(wanted) - len(chosen)
    gone = due_from_kept(selection, rereads, full=run.full) if rereads else []
    for _ in range(ROUNDS):
        chosen = [found for found in chosen if not selection.is_removed(found)]
        due = selection.due(chosen, full=run.full, retry=retry)
        summary.unchanged += len(chosen) - len(due)
        read = {found.identity for found, _ in due}
        unkept = selection.unkept(found for found in chosen if found.identity not in read)
        if not (due or unkept or gone):
            tidy(catalog.archive)
            return summary
        from chronicle.ingest.pipeline.batches import read_sessions  # A sync with nothing new starts sooner without it.

        overtaken = read_sessions(catalog.archive, due, run, summary, unkept=unkept, gone=gone)
        overtaken, gone = overtaken & catalog.sessions.keys(), []
        if not overtaken or run.stop.is_set():
            return summary
        # The other process may have read a log before its last lines were written, or may have been stopped.
        catalog.survey_changes({part.log.path for identity in overtaken for part in catalog.sessions[identity].parts})
        selection = Selection(catalog, catalog.latest.ids)
        chosen = [found for found in selection.sessions if found.identity in overtaken]
    summary.unchanged += len(chosen)
    return summary
