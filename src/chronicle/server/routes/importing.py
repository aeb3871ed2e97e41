"""Sources, scan and import."""

from typing import Annotated

import msgspec
from litestar import get, post
from litestar.params import FromQuery, JSONBody, QueryParameter

from chronicle.ingest import scan, sync
from chronicle.ingest.catalog import chosen_folder
from chronicle.ingest.summary import Progress, Summary
from chronicle.model.rows import Page
from chronicle.server.parameters import Limit, TheArchive, TheImports
from chronicle.sources.registry import all_sources, source_named, sources_named
from chronicle.store import cursors


class SourceTile(msgspec.Struct):
    key: str
    label: str
    hint: str
    icon: str


class ImportRequest(msgspec.Struct, rename="camel"):
    source: str | None = None
    session_ids: list[str] | None = None
    dir: str | None = None
    selection: dict[str, list[str]] | None = None
    """Session ids by source, to import from several at once."""
    new_only: bool = False
    """Leave out what the user removed."""
    full: bool = False


@get("/sources", sync_to_thread=False)
def list_sources(limit: Limit = 100, cursor: FromQuery[str | None] = None) -> Page[SourceTile]:
    """The tools that Chronicle can import from."""
    tiles = [SourceTile(each.key, each.label, each.hint, each.icon) for each in all_sources().values()]
    return cursors.page_of(tiles, limit, cursor)


@get("/scan", sync_to_thread=True)
def scan_logs(
    archive: TheArchive,
    source: FromQuery[str | None] = None,
    folder: Annotated[str | None, QueryParameter(name="dir")] = None,
) -> dict[str, list[scan.ScannedProject]]:
    """The projects and sessions on disk, by source."""
    return scan.scan(archive, sources_named(source), chosen_folder(folder) if folder else None).projects


@get("/scan/new", sync_to_thread=True)
def count_new_sessions(archive: TheArchive) -> scan.NewSessions:
    """How many sessions are neither imported nor removed."""
    return scan.new_sessions(archive, sources_named(None))


@post("/import", status_code=200, sync_to_thread=True)
def import_logs(archive: TheArchive, imports: TheImports, data: JSONBody[ImportRequest]) -> Summary:
    """Answers when the import is done. Without a source, it takes all."""
    sources, ids = sources_named(data.source), data.session_ids
    if data.selection is not None:
        sources, ids = list(map(source_named, data.selection)), [id for ids in data.selection.values() for id in ids]
    folder = chosen_folder(data.dir) if data.dir else None
    with imports.run(full=data.full) as run:
        return sync.import_sessions(archive, sources, ids=ids, folder=folder, restore=not data.new_only, run=run)


@get("/import/progress", sync_to_thread=False)
def import_progress(imports: TheImports) -> Progress:
    """Of all imports and syncs that are running."""
    return imports.progress()


@post("/sync", status_code=200, sync_to_thread=True)
def sync_everything(archive: TheArchive, imports: TheImports) -> Summary:
    """Read all that changed or is new, except what the user removed."""
    with imports.run() as run:
        return sync.sync_all(archive, run=run)


ROUTES = [list_sources, scan_logs, count_new_sessions, import_logs, import_progress, sync_everything]
