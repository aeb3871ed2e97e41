"""Adds teammates' sessions to what `sessions --commit` and `blame` print. Without a team, it adds nothing."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import msgspec

from chronicle.cli.links import described
from chronicle.cli.terminal import local_time, print_table, remark, say
from chronicle.model.naming import one_line
from chronicle.team.connection import team_url

if TYPE_CHECKING:
    from chronicle.store.sessions import SessionFilter
    from chronicle.team.reading.commits import Teammates


def teammates_who_wrote(hashes: Collection[str]) -> "Teammates | None":
    if not team_url():
        return None
    from chronicle.team.reading.commits import teammates_behind

    return teammates_behind(hashes)


def teammates_linked_to(hash: str, only: "SessionFilter") -> "Teammates | None":
    """A project or a machine of this archive means nothing to the team, so only the tool and period are passed on."""
    if not team_url():
        return None
    from chronicle.team.reading.commits import ANY_BASIS, teammates_behind
    from chronicle.team.reading.queries import TeamFilter

    return teammates_behind([hash], TeamFilter(source=only.source, since=only.since, until=only.until), ANY_BASIS)


def with_teammates(answer: msgspec.Struct, teammates: "Teammates | None") -> object:
    """In JSON they have a field of their own, so that the other fields stay about this archive."""
    return {**msgspec.structs.asdict(answer), "team": teammates} if teammates else answer


def print_teammates(teammates: "Teammates") -> None:
    from chronicle.team.reading.queries import short_id

    rows = [
        (
            short_id(each.id),
            one_line(each.member, 16),
            one_line(each.source, 16),
            one_line(each.project_name, 24),
            local_time(each.ended_at),
            described(each.link, each.id),
            one_line(each.title),
        )
        for each in teammates.sessions
    ]
    if rows:
        say("\nFrom the team:", "dim")
        print_table(
            ["ID", "Member", "Source", "Project", "Active", "Link", "Title"],
            rows,
            flexible="Title",
            optional=["Source", "Project", "Active"],
        )
    if teammates.note:
        remark(teammates.note)
