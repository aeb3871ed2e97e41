"""Routes that list the sources, scan their logs and import them."""

from typing import Annotated

import msgspec
from litestar import get, post
from litestar.params import FromQuery, JSONBody, QueryParameter

from chronicle.ingest import scan, sync
from chronicle.ingest.run import Progress, Summary
from chronicle.ingest.survey.folders import chosen_folder
from chronicle.ingest.wizard_choice import Choice
from chronicle.model.rows import Page, Report
from chronicle.server.parameters import Limit, TheArchive, TheImports
from chronicle.sources.registry import all_sources, source_named, sources_named
from chronicle.store import paging
from chronicle.store.identities import has_sessions_of

Folder = Annotated[str | None, QueryParameter(name="dir")]


class SourceTile(msgspec.Struct):
    key: str
    label: str
    hint: str
    icon: str
    in_archive: bool
    """Whether the archive has any of its sessions."""


class ImportRequest(msgspec.Struct, rename="camel"):
    source: str | None = None
    session_ids: list[str] | None = None
    dir: str | None = None
    selection: dict[str, list[str]] | None = None
    """These are the ticked session ids by source, for importing from several sources at once."""
    unticked: dict[str, list[str]] | None = None
    """These are the other ids that were on offer. If it is null, all other sessions on disk count as unticked."""
    new_only: bool = False
    """Skips removed sessions, and sessions that were left unticked before unless they are named now."""
    full: bool = False


@get("/sources", sync_to_thread=True)
def list_sources(archive: TheArchive, limit: Limit = 100, cursor: FromQuery[str | None] = None) -> Page[SourceTile]:
    """The tools that Chronicle can import from."""
    tiles = [
        SourceTile(key, each.label, each.hint, each.icon, has_sessions_of(archive, key))
        for key, each in all_sources().items()
    ]
    return paging.page_of(tiles, limit, cursor)


@get("/scan", sync_to_thread=True)
def scan_logs(
    archive: TheArchive, source: FromQuery[str | None] = None, folder: Folder = None
) -> dict[str, list[scan.ScannedProject]]:
    """The projects and sessions on disk, by source."""
    return scan.scan(archive, sources_named(source), chosen_folder(folder) if folder else None).projects


@get("/scan/unreadable", sync_to_thread=True)
def list_unreadable_logs(
    archive: TheArchive,
    source: FromQuery[str | None] = None,
    folder: Folder = None,
    limit: Limit = 200,
    cursor: FromQuery[str | None] = None,
) -> Page[Report]:
    """The logs and folders that a scan could not read."""
    found = scan.unreadable(archive, sources_named(source), chosen_folder(folder) if folder else None)
    return paging.page_of(found, limit, cursor)


@get("/scan/sources", sync_to_thread=True)
def list_sources_with_logs(archive: TheArchive, limit: Limit = 100, cursor: FromQuery[str | None] = None) -> Page[str]:
    """The keys of the sources that have a log in their folders. It is quick, since it opens none."""
    return paging.page_of(scan.sources_with_logs(archive, sources_named(None)), limit, cursor)


@get("/scan/new", sync_to_thread=True)
def count_new_sessions(archive: TheArchive) -> scan.NewSessions:
    """How many sessions are not imported, removed or left out, and how many each source has on disk."""
    return scan.new_sessions(archive, sources_named(None))


@post("/import", status_code=200, sync_to_thread=True)
def import_logs(archive: TheArchive, imports: TheImports, data: JSONBody[ImportRequest]) -> Summary:
    """Imports from one source or from all, and answers when done.

    If the request names session ids, later syncs skip the sessions that it left unticked.
    """
    sources, choice = sources_named(data.source), None
    if data.selection is not None:
        sources, choice = list(map(source_named, data.selection)), Choice(dict(data.selection.items()), data.unticked)
    elif data.session_ids is not None:
        choice = Choice({None: data.session_ids}, data.unticked)
    folder, restore = chosen_folder(data.dir) if data.dir else None, not data.new_only
    with imports.run(full=data.full) as run:
        imports.last_summary = None
        if not folder:
            scan.wait_for_scan()
        if choice:
            summary = sync.import_choice(archive, sources, choice, folder=folder, restore=restore, run=run)
        else:
            summary = sync.import_sessions(archive, sources, folder=folder, restore=restore, run=run)
        imports.last_summary = summary
    return summary


@get("/import/last", sync_to_thread=False)
def last_import(imports: TheImports) -> Summary | None:
    """What the latest import did, if this server has finished one."""
    return imports.last_summary


@get("/import/progress", sync_to_thread=False)
def import_progress(imports: TheImports) -> Progress:
    """The combined progress of all running imports and syncs."""
    return imports.progress()


@post("/sync", status_code=200, sync_to_thread=True)
def sync_everything(archive: TheArchive, imports: TheImports) -> Summary:
    """Read all that changed or is new, except what the user removed or left out."""
    with imports.run() as run:
        return sync.sync_all(archive, run=run)
