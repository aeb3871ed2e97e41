"""Usage and cost."""

from typing import Annotated

from litestar import get
from litestar.params import FromPath, FromQuery, QueryParameter

from chronicle.server.parameters import ProjectFilter, Since, TheArchive, Until
from chronicle.store.sessions import pk_of
from chronicle.usage.overview import Overview, overview
from chronicle.usage.report import Usage, usage

Zone = Annotated[str | None, QueryParameter(description="A time zone such as Asia/Tokyo. By default, the server's.")]


@get("/usage", sync_to_thread=True)
def get_usage(
    archive: TheArchive,
    source: FromQuery[str | None] = None,
    project: ProjectFilter = None,
    since: Since = None,
    until: Until = None,
    tz: Zone = None,
) -> Usage:
    """Tokens and their cost at list prices, by day, project, source and model, and the dearest sessions."""
    return usage(archive, source, project, since, until, tz)


@get("/sessions/{id:str}/overview", sync_to_thread=True)
def get_overview(archive: TheArchive, id: FromPath[str]) -> Overview:
    """What the session cost and what it did, without inherited history."""
    with archive.reading():
        return overview(archive, pk_of(archive, id))


ROUTES = [get_usage, get_overview]
