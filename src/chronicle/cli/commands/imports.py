"""The `scan`, `import` and `sync` commands."""

from pathlib import Path
from typing import Annotated

import typer

from chronicle.cli.completion import session_ids
from chronicle.cli.options import Json, ProjectName, SourceKey, opened_archive, project_id
from chronicle.cli.panels import Panel
from chronicle.cli.terminal import local_time, print_json, print_table, printable, remark, say
from chronicle.errors import InvalidError
from chronicle.model.naming import one_line

Folder = Annotated[
    Path | None, typer.Option("--dir", help="Look in this folder, or at this one log, in place of the usual folders.")
]
Full = Annotated[bool, typer.Option("--full", help="Read every log again from its start.")]

app = typer.Typer()


@app.command(rich_help_panel=Panel.IMPORT)
def scan(
    source: SourceKey = None,
    folder: Folder = None,
    sessions: Annotated[bool, typer.Option("--sessions", help="List each session.")] = False,
    as_json: Json = False,
) -> None:
    """List the projects and sessions that the tools have logged."""
    from chronicle.cli.import_summary import print_problems
    from chronicle.ingest.scan import scan
    from chronicle.ingest.survey.folders import chosen_folder
    from chronicle.sources.registry import sources_named

    chosen = chosen_folder(folder) if folder else None
    with opened_archive() as archive:
        found, unreadable = scan(archive, sources_named(source), chosen)
    projects = [project for each in found.values() for project in each]
    if as_json:
        print_json(found)
    elif not projects and chosen:
        _explain_empty_folder(chosen, source)
    elif not projects:
        say("No logs found. `chronicle doctor` shows where Chronicle looked.")
    elif sessions:
        rows = []
        for project in projects:
            for each in project.sessions:
                name, written = one_line(project.name, 24), local_time(each.modified_at)
                imported = "yes" if each.imported else "left out" if each.left_out else "no"
                rows.append((each.id, project.source, name, written, each.message_estimate, imported, each.label))
        print_table(
            ["ID", "Source", "Project", "Written", "~Messages", "Imported", "Title"],
            rows,
            flexible="Title",
            optional=["~Messages", "Source", "Project"],
        )
    else:
        totals = [
            (p.source, p.session_count, sum(s.imported for s in p.sessions), p.message_estimate, p.key)
            for p in projects
        ]
        print_table(["Source", "Sessions", "Imported", "~Messages", "Project"], totals, flexible="Project")
    if not as_json:
        print_problems(unreadable, len(unreadable))


@app.command("import", rich_help_panel=Panel.IMPORT)
def import_(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Sessions, as `scan` lists them.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Import all sessions.")] = False,
    source: SourceKey = None,
    project: Annotated[str | None, typer.Option(help="Only this project: its name or folder.")] = None,
    folder: Folder = None,
    full: Full = False,
    as_json: Json = False,
) -> None:
    """Import sessions into the archive.

    Importing again changes nothing.
    """
    from chronicle.cli.import_summary import print_summary, run_with_progress
    from chronicle.ingest.survey.folders import chosen_folder
    from chronicle.ingest.sync import import_sessions
    from chronicle.sources.registry import sources_named

    if not (ids or everything or source or project or folder):
        raise InvalidError("Say what to import: --all, or session ids, --source, --project or --dir.")
    chosen = chosen_folder(folder) if folder else None
    with opened_archive() as archive, run_with_progress(full=full) as run:
        summary = import_sessions(
            archive, sources_named(source), ids=ids or None, project=project, folder=chosen, run=run
        )
    print_summary(summary, as_json)
    succeeded = summary.imported or summary.updated or summary.unchanged
    if chosen and not (succeeded or summary.failed):
        _explain_empty_folder(chosen, source)
    raise typer.Exit(bool(summary.failed) and not succeeded)


@app.command(rich_help_panel=Panel.IMPORT)
def sync(
    id: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="Only this session and its subagents.", autocompletion=session_ids),
    ] = None,
    project: ProjectName = None,
    full: Full = False,
    watch: Annotated[bool, typer.Option("--watch", help="Go on syncing everything as it changes.")] = False,
    as_json: Json = False,
) -> None:
    """Read what is new or has changed.

    What you removed or left unticked stays out.
    """
    from chronicle.cli.import_summary import print_summary, run_with_progress
    from chronicle.ingest.sync import sync_all, sync_projects, sync_session
    from chronicle.store.sessions import pk_of, session

    if watch:
        if id is not None or project is not None:
            raise InvalidError("--watch keeps the whole archive current. To follow one session, use `chronicle tail`.")
        _watch(full, as_json)
        return
    with opened_archive() as archive, run_with_progress(full=full) as run:
        if id is not None:
            summary = sync_session(archive, pk := pk_of(archive, id), run)
            if session(archive, pk).source_gone:
                remark("The session's log is gone. The archive keeps what it has.")
        elif chosen := project_id(archive, project):
            summary = sync_projects(archive, [chosen], run)
        else:
            summary = sync_all(archive, run=run)
    print_summary(summary, as_json)
    raise typer.Exit(bool(id and summary.failed))


def _explain_empty_folder(folder: Path, source: str | None) -> None:
    """Says which logs Chronicle looked for. It prints on standard error, so that `--json` stays JSON."""
    from chronicle.sources.registry import sources_named

    lines = [
        f"No sessions found in {folder}. Chronicle looked there for logs like those that these tools keep:",
        *(f"  {each.label}{f' in {each.hint}' if each.hint else ''}" for each in sources_named(source)),
        "Give a copy of such a folder, a folder inside it, or one log, with the names that the tool gave them.",
    ]
    typer.echo("\n".join(map(printable, lines)), err=True)


def _watch(full: bool, as_json: bool) -> None:
    from chronicle.cli.import_summary import print_summary
    from chronicle.cli.interrupts import stop_on_interrupt
    from chronicle.ingest.archiver import Archiver
    from chronicle.recall.meaning.background import keeping_vectors_current

    with opened_archive() as archive, keeping_vectors_current(archive):
        stop = stop_on_interrupt()
        remark("Keeping the archive current. Ctrl-C stops.")
        Archiver(archive, lambda summary: print_summary(summary, as_json), full=full).run(stop)
