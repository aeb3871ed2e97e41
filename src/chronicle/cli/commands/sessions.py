"""The `sessions`, `projects` and `show` commands."""

from pathlib import Path
from typing import Annotated

import typer

from chronicle.cli.options import (
    Cursor,
    FirstMessage,
    Json,
    LastMessage,
    Limit,
    MachineName,
    ProjectName,
    SessionId,
    Since,
    SourceKey,
    Until,
    opened_archive,
    source_and_project,
)
from chronicle.cli.panels import Panel
from chronicle.cli.terminal import counted, local_time, print_json, print_table, say
from chronicle.model.machines import LOCAL
from chronicle.model.naming import one_line

app = typer.Typer()


@app.command(rich_help_panel=Panel.READ)
def sessions(
    source: SourceKey = None,
    project: ProjectName = None,
    machine: MachineName = None,
    since: Since = None,
    until: Until = None,
    children: Annotated[bool, typer.Option("--children", help="List subagents too.")] = False,
    commit: Annotated[
        str | None, typer.Option(metavar="HASH", help="Only the sessions behind this commit. HEAD~2 works too.")
    ] = None,
    branch: Annotated[str | None, typer.Option(metavar="NAME", help="Only those that worked on this branch.")] = None,
    pr: Annotated[
        str | None, typer.Option("--pr", metavar="URL_OR_NUMBER", help="Only those behind this pull request.")
    ] = None,
    limit: Limit = 50,
    cursor: Cursor = None,
    as_json: Json = False,
) -> None:
    """List sessions: running ones first, then the latest.

    By commit, branch or PR, the strongest link is first.
    """
    from chronicle.cli.links import described
    from chronicle.cli.teammates import print_teammates, teammates_linked_to, with_teammates
    from chronicle.ingest.machines.status import known_machine
    from chronicle.links.lookup import Wanted, commit_hash, find_sessions, hash_of_revision
    from chronicle.model.time import period
    from chronicle.store.sessions import SessionFilter, short_id

    with opened_archive() as archive:
        where = *source_and_project(archive, source, project), *period(since, until)
        wanted = Wanted(commit and hash_of_revision(commit, Path()), branch, pr)
        only = SessionFilter(*where, children=children, orphans=True, machine=known_machine(archive, machine))
        page = find_sessions(archive, only, wanted, limit, cursor)
        has_others = any(each.machine for each in page.items)
        rows = []
        for each in page.items:
            id, name = short_id(archive, each.id), one_line(each.project_name, 24)
            active = "live" if each.running else local_time(each.ended_at)
            about = described(each.link, each.id) if each.link else each.message_count
            ran_on = [one_line(each.machine or LOCAL, 16)] if has_others else []
            rows.append((id, each.source, *ran_on, name, active, about, each.title))
    team_hash = commit_hash(wanted.commit) if wanted.commit and not (branch or pr or machine or cursor) else None
    teammates = teammates_linked_to(team_hash, only) if team_hash else None
    if as_json:
        print_json(with_teammates(page, teammates))
        return
    if rows:
        columns = [
            "ID",
            "Source",
            *(["Machine"] if has_others else []),
            "Project",
            "Active",
            "Link" if any(wanted) else "Messages",
            "Title",
        ]
        print_table(columns, rows, flexible="Title", optional=["Messages", "Source", "Machine", "Project"])
        if page.next:
            say("There are more. Raise --limit, or filter.", "dim")
    elif teammates and teammates.sessions:
        say("None of your own sessions match.")
    else:
        is_filtered = any((*where, *wanted, machine))
        say("No sessions match." if is_filtered else "No sessions yet. Run `chronicle import --all`.")
    if teammates:
        print_teammates(teammates)


@app.command(rich_help_panel=Panel.READ)
def projects(as_json: Json = False) -> None:
    """List the projects in the archive."""
    from chronicle.model.rows import Page
    from chronicle.store.projects import list_projects

    with opened_archive() as archive:
        found = list_projects(archive)
    if as_json:
        print_json(Page(found, None))
        return
    rows = [
        (str(p.id), p.name, p.session_count, local_time(p.last_active_at), p.path or "needs association") for p in found
    ]
    print_table(["ID", "Name", "Sessions", "Active", "Folder"], rows, flexible="Folder")


@app.command(rich_help_panel=Panel.READ)
def show(
    id: SessionId,
    start: FirstMessage = 0,
    last: LastMessage = None,
    whole: Annotated[bool, typer.Option("--full", help="Fold nothing: all output, and inherited history.")] = False,
    as_json: Json = False,
) -> None:
    """Print a session."""
    from chronicle.cli.messages import print_message
    from chronicle.ingest.activity import current_session
    from chronicle.ingest.on_demand import synced_pk
    from chronicle.store.events import messages

    with opened_archive() as archive:
        session = current_session(archive, pk := synced_pk(archive, id))
        if as_json:
            print_json({"session": session, "messages": list(messages(archive, pk, start, last))})
            return
        say(session.title, "bold")
        place = (session.cwd or session.project_name) + (f" on {session.machine}" if session.machine else "")
        facts = session.id, session.source, place, local_time(session.started_at)
        gone = ["source gone"] if session.source_gone else []
        say(" · ".join([*facts, counted(session.message_count, "message"), *gone]), "dim")
        if session.forked_from:
            say(f"Forked from {session.forked_from}" + ("" if whole else "; --full shows inherited history."), "dim")
        say()
        for message in messages(archive, pk, start, last):
            if whole or not message.inherited:
                print_message(message, whole=whole)
