"""The `recall` command."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated

import typer

from chronicle.cli.options import (
    Cursor,
    Json,
    Limit,
    MachineName,
    ProjectName,
    Since,
    SourceKey,
    Until,
    opened_archive,
    source_and_project,
)
from chronicle.cli.panels import Panel
from chronicle.cli.terminal import console, counted, print_json, remark, say
from chronicle.errors import InvalidError

app = typer.Typer()


@app.command(rich_help_panel=Panel.READ, context_settings={"ignore_unknown_options": True})
def recall(
    words: Annotated[list[str], typer.Argument(metavar="QUERY...", help="Keywords, a question or a pasted error.")],
    source: SourceKey = None,
    project: ProjectName = None,
    machine: MachineName = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 10,
    cursor: Cursor = None,
    as_json: Json = False,
) -> None:
    """Find a session that you half remember.

    Not every word has to match, and the best fit comes first.
    """
    from chronicle.cli.hits import print_recalled
    from chronicle.ingest.machines.status import known_machine
    from chronicle.model.time import period
    from chronicle.recall.meaning.switch import meaning_status
    from chronicle.recall.results import recall
    from chronicle.store import turn_cache
    from chronicle.store.sessions import SessionFilter

    with opened_archive() as archive:
        where = *source_and_project(archive, source, project), *period(since, until)
        only = SessionFilter(*where, machine=known_machine(archive, machine))
        if sys.stderr.isatty():
            turn_cache.fill(archive, track=_with_progress_bar)
        page = recall(archive, " ".join(words), only, limit, cursor)
        if as_json:
            print_json(page)
        elif page.items:
            print_recalled(archive, page.items)
        else:
            say("Nothing found.", "dim")
        with suppress(InvalidError):  # A fault in `config.toml` has been reported above.
            if not as_json and (meaning := meaning_status(archive)).state == "waiting":
                due = counted(meaning.total - meaning.done, "session")
                remark(f"Search by meaning is behind by {due}. `chronicle meaning build` catches up.")


def _with_progress_bar(steps: range) -> Iterable[int]:
    if len(steps) <= 1:
        return steps
    from rich.progress import track

    return track(steps, "Indexing for recall", console=console(stderr=True), transient=True)
