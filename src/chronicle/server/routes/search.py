"""Search."""

from litestar import get

from chronicle.model.events import Kind
from chronicle.model.rows import Hit, Page
from chronicle.model.time import period
from chronicle.server.parameters import Limit, ProjectFilter, Since, Until
from chronicle.store.archive import Archive
from chronicle.store.search import SearchFilter, search


@get("/search", sync_to_thread=True)
def search_archive(
    archive: Archive,
    q: str = "",
    source: str | None = None,
    project: ProjectFilter = None,
    kind: list[Kind] | None = None,
    since: Since = None,
    until: Until = None,
    session: str | None = None,
    limit: Limit = 50,
    cursor: str | None = None,
) -> Page[Hit]:
    """Words, "phrases" and prefixes*. The last word counts as a prefix, so it works as one types."""
    only = SearchFilter(source, project, *period(since, until), kinds=tuple(kind or ()), session=session)
    return search(archive, q, only, limit, cursor)


ROUTES = [search_archive]
