"""The `usage` command."""

from typing import Annotated, Literal

import typer

from chronicle.cli.options import (
    Csv,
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
from chronicle.cli.terminal import print_json, say
from chronicle.errors import InvalidError

app = typer.Typer()


@app.command(rich_help_panel=Panel.SHARE)
def usage(
    by: Annotated[Literal["day", "project", "source", "model"], typer.Option(help="What each row is.")] = "day",
    since: Since = None,
    until: Until = None,
    source: SourceKey = None,
    project: ProjectName = None,
    machine: MachineName = None,
    tz: Zone = None,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Show tokens and their cost at list prices."""
    from chronicle.cli.usage_table import print_usage
    from chronicle.ingest.machines.status import known_machine
    from chronicle.usage import report, table
    from chronicle.usage.filter import ReportFilter

    if as_json and as_csv:
        raise InvalidError("Choose either --json or --csv.")
    with opened_archive() as archive:
        where = *source_and_project(archive, source, project), known_machine(archive, machine), since, until
        found = report.usage(archive, ReportFilter(*where, tz))
    rows = table.table(found, by)
    if as_json:
        print_json(rows)
    elif as_csv:
        say(table.as_csv(by, rows.items).removesuffix("\n"))
    elif found.sessions:
        print_usage(by, rows.items, found, "Add prices in config.toml.")
        say(f"These are list prices in US dollars (genai-prices {rows.price_table}), not a bill.", "dim")
    else:
        say("No usage matches." if any(where) else "No sessions yet. Run `chronicle import --all`.")
