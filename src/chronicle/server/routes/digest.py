"""The route for the digest of a period."""

from litestar import get
from litestar.params import FromQuery

from chronicle.digest.types import Digest
from chronicle.server.parameters import MachineFilter, ProjectFilter, Since, TheArchive, Until, Zone
from chronicle.usage.filter import ReportFilter


@get("/digest", sync_to_thread=True)
def get_digest(
    archive: TheArchive,
    source: FromQuery[str | None] = None,
    project: ProjectFilter = None,
    machine: MachineFilter = None,
    since: Since = None,
    until: Until = None,
    tz: Zone = None,
) -> Digest:
    """By project and day, the sessions and what came of them, redacted. By default, of the past seven days."""
    from chronicle.digest.report import digest  # Its Markdown library would slow the server's start.

    return digest(archive, ReportFilter(source, project, machine, since, until, tz))
