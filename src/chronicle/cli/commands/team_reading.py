"""The `team` commands that read everyone's sessions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from chronicle.cli.options import (
    Csv,
    Cursor,
    FirstMessage,
    Json,
    Kinds,
    LastMessage,
    Limit,
    SessionId,
    Since,
    SourceKey,
    Until,
    Words,
    Zone,
    kinds_named,
)
from chronicle.cli.team_group import team
from chronicle.cli.terminal import counted, local_time, print_json, print_table, say
from chronicle.errors import InvalidError
from chronicle.model.naming import one_line

if TYPE_CHECKING:
    from chronicle.team.connection import Connection
    from chronicle.team.reading.queries import TeamFilter

USAGE_ONLY = "(shared as usage only)"
MORE = "There are more. Raise --limit, or filter."

Member = Annotated[str | None, typer.Option(help="Only this member.")]
Project = Annotated[str | None, typer.Option(help="Only this project: its name, or its remote's URL.")]
Model = Annotated[str | None, typer.Option(help="Only this model, or the sessions that used it.")]

app = typer.Typer()


@team.command()
def sessions(
    member: Member = None,
    project: Project = None,
    source: SourceKey = None,
    model: Model = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 50,
    cursor: Cursor = None,
    as_json: Json = False,
) -> None:
    """List everyone's sessions, the latest first."""
    from chronicle.team.reading.queries import short_id
    from chronicle.team.reading.sessions import list_sessions

    with _reading(member, project, source, model, since, until) as (connection, only):
        page = list_sessions(connection, only, limit, cursor)
    rows = [
        (
            short_id(each.id),
            one_line(each.member, 16),
            one_line(each.source, 16),
            one_line(each.project_name, 24),
            local_time(each.ended_at),
            each.message_count,
            USAGE_ONLY if each.usage_only else one_line(each.title),
        )
        for each in page.items
    ]
    if as_json:
        print_json(page)
    elif rows:
        print_table(
            ["ID", "Member", "Source", "Project", "Active", "Messages", "Title"],
            rows,
            flexible="Title",
            optional=["Messages", "Source", "Project"],
        )
        if page.next:
            say(MORE, "dim")
    else:
        say("The team has no sessions that match.")


@team.command(context_settings={"ignore_unknown_options": True})
def search(
    words: Words,
    member: Member = None,
    project: Project = None,
    source: SourceKey = None,
    model: Model = None,
    kind: Kinds = None,
    session: Annotated[str | None, typer.Option(metavar="ID", help="Only this session, with all of its hits.")] = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 20,
    cursor: Cursor = None,
    as_json: Json = False,
) -> None:
    """Search everyone's messages and titles, the latest session first, with a few hits of each."""
    from chronicle.cli.hits import print_snippet
    from chronicle.team.reading.queries import short_id
    from chronicle.team.reading.search import search
    from chronicle.team.reading.sessions import uuid_of

    with _reading(member, project, source, model, since, until) as (connection, only):
        within = uuid_of(connection, session) if session else None
        page = search(connection, " ".join(words), only, limit, cursor, kinds_named(kind), within)
    if as_json:
        print_json(page)
        return
    for hit in page.items:
        label = "title" if hit.in_title else hit.tool_name or hit.kind
        about = hit.member, label, local_time(hit.ts), one_line(hit.project_name, 24), hit.title
        location = f"{short_id(hit.session_id)} #{hit.seq}"
        print_snippet(location, "  ".join(map(one_line, about)), hit.snippet, hit.highlights)
    if page.next or not page.items:
        say(MORE if page.next else "Nothing found.", "dim")


@team.command()
def show(
    id: SessionId,
    start: FirstMessage = 0,
    last: LastMessage = None,
    whole: Annotated[bool, typer.Option("--full", help="Fold no output.")] = False,
    as_json: Json = False,
) -> None:
    """Print one of the team's sessions."""
    from chronicle.cli.messages import print_message
    from chronicle.team.reading.playback import PushedSession
    from chronicle.team.reading.queries import reading_team
    from chronicle.team.reading.sessions import session, uuid_of

    with reading_team() as connection:
        found = session(connection, uuid := uuid_of(connection, id))
        messages = list(PushedSession(connection, uuid).messages(start, last))
    if as_json:
        print_json({"session": found, "messages": messages})
        return
    say(USAGE_ONLY if found.usage_only else one_line(found.title), "bold")
    facts = found.id, found.member, found.source, found.project_name, local_time(found.started_at)
    say(" · ".join([*map(one_line, facts), counted(found.message_count, "message")]) + "\n", "dim")
    for message in messages:
        print_message(message, whole=whole)


@team.command()
def usage(
    by: Annotated[
        Literal["member", "day", "project", "source", "model"], typer.Option(help="What each row is.")
    ] = "member",
    member: Member = None,
    project: Project = None,
    source: SourceKey = None,
    model: Model = None,
    since: Since = None,
    until: Until = None,
    tz: Zone = None,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Show everyone's tokens and their cost at list prices."""
    from chronicle.cli.usage_table import print_usage
    from chronicle.model.time import zone_named
    from chronicle.team.reading.usage import usage
    from chronicle.usage import table

    if as_json and as_csv:
        raise InvalidError("Choose either --json or --csv.")
    with _reading(member, project, source, model, since, until, tz) as (connection, only):
        found = usage(connection, only, zone_named(tz))
    items = found.members if by == "member" else table.rows(found, by)
    if as_json:
        print_json({"by": by, "items": items, "total": found.total, "duplicates": found.duplicates})
    elif as_csv:
        say(table.as_csv(by, items).removesuffix("\n"))
    elif found.sessions:
        print_usage(by, items, found, "Their members can add prices in config.toml, and push again.")
        if found.duplicates:
            say(f"Counted once: {counted(found.duplicates, 'session')} that several members pushed.", "dim")
        say("These are US dollars by each member's price list, not a bill.", "dim")
    else:
        say("The team has no usage that matches.")


@contextmanager
def _reading(
    member: str | None,
    project: str | None,
    source: str | None,
    model: str | None,
    since: str | None,
    until: str | None,
    tz: str | None = None,
) -> Iterator[tuple["Connection", "TeamFilter"]]:
    from chronicle.model.time import period, zone_named
    from chronicle.team.reading.queries import TeamFilter, reading_team
    from chronicle.team.reading.sessions import require_known

    only = TeamFilter(member, project, source, model, *period(since, until, zone_named(tz)))
    with reading_team() as connection:
        if member or project or source or model:
            require_known(connection, only)
        yield connection, only
