"""The `digest` command."""

import typer

from chronicle.cli.options import (
    Json,
    MachineName,
    ProjectName,
    Since,
    SourceKey,
    Until,
    Zone,
    opened_archive,
    source_and_project,
)
from chronicle.cli.panels import Panel
from chronicle.cli.terminal import print_bytes, print_json, warn

app = typer.Typer()


@app.command(rich_help_panel=Panel.SHARE)
def digest(
    since: Since = None,
    until: Until = None,
    source: SourceKey = None,
    project: ProjectName = None,
    machine: MachineName = None,
    tz: Zone = None,
    as_json: Json = False,
) -> None:
    """Sum up the past week, or another period, as a status note.

    It is written in Markdown.
    """
    from chronicle.digest import report
    from chronicle.ingest.machines.status import known_machine
    from chronicle.usage.filter import ReportFilter

    with opened_archive() as archive:
        where = *source_and_project(archive, source, project), known_machine(archive, machine), since, until
        found = report.digest(archive, ReportFilter(*where, tz))
    if as_json:
        print_json(found)
        return
    print_bytes(found.markdown.encode())
    for error in found.git_errors:
        warn(f"Commits may be missing. {error}")
