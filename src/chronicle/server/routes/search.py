"""Search."""

from litestar import get
from litestar.params import FromQuery

from chronicle.model.events import Kind
from chronicle.model.rows import Hit, Page
from chronicle.model.time import period
from chronicle.server.parameters import Limit, ProjectFilter, Since, TheArchive, Until
from chronicle.store.search import SearchFilter, search


@get("/search", sync_to_thread=True)
def search_archive(
    archive: TheArchive,
    q: FromQuery[str] = "",
    source: FromQuery[str | None] = None,
    project: ProjectFilter = None,
    kind: FromQuery[list[Kind] | None] = None,
    since: Since = None,
    until: Until = None,
    session: FromQuery[str | None] = None,
    limit: Limit = 50,
    cursor: FromQuery[str | None] = None,
) -> Page[Hit]:
    """Words, "phrases" and prefixes*. The last word counts as a prefix, so it works as one types."""
    only = SearchFilter(source, project, *period(since, until), kinds=tuple(kind or ()), session=session)
    return search(archive, q, only, limit, cursor)


ROUTES = [search_archive]
