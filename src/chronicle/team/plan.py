"""Compares what this archive shares with what the team's database has of it."""

import uuid
from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property
from typing import NamedTuple

from chronicle.config import load_settings
from chronicle.store.archive import Archive
from chronicle.store.removal import removed_sessions
from chronicle.team import members
from chronicle.team.choices import WIDTH, Level, editing_choices
from chronicle.team.commits import FoundCommit, commits_of
from chronicle.team.connection import Connection, value
from chronicle.team.folders import Folders, SharedFamily
from chronicle.team.ids import digest, team_id
from chronicle.team.rows import RULES, RowBuilder, team_redactor
from chronicle.team.writer import Writer


class Due(NamedTuple):
    """A family that has changed since it was last pushed."""

    shared: SharedFamily
    version: str


class Plan:
    """With `as_if_confirmed`, it shows what a push would do once the member has agreed to all that is pending."""

    def __init__(self, archive: Archive, connection: Connection, *, as_if_confirmed: bool = False) -> None:
        self._archive = archive
        self.member = members.require_member(connection)
        self.folders = Folders(archive)
        with editing_choices() as saved:
            self.folders.pause_changed(saved)
            self.folders.remember_repositories(saved)
        self.saved_choices, choices = saved, deepcopy(saved)
        choices.direct_to(f"{self.member}@{value(connection, 'SELECT team FROM schema_version')}")
        self.choices = choices
        self.shared = self.folders.shared(choices)
        if as_if_confirmed:
            self.shared = [each if each.share.paused else each._replace(sendable=each.chosen) for each in self.shared]
        self.writer = Writer(connection, choices.archive)
        self.copies = self.writer.copies()

    @cached_property
    def withdrawn(self) -> set[uuid.UUID]:
        """These sessions were removed, unshared or narrowed. A narrowed one is then sent anew."""
        allowed: dict[uuid.UUID, Level | None] = {}
        for identity in [*removed_sessions(self._archive), *(each.identity for each in self.folders.sessions)]:
            allowed[team_id(self.member, identity)] = None
        for shared in self.shared:
            allowed |= dict.fromkeys(self._ids(shared), shared.chosen)
        # A session may be unknown here, as after restoring an older backup. It stays while its project is shared.
        by_project: dict[str, Level] = {}
        if self.copies.keys() - allowed.keys():
            by_width = sorted(self.choices.shares, key=lambda share: WIDTH[share.level])
            by_project = {team_redactor().redact(share.project): share.level for share in by_width}
        return {
            id
            for id, copy in self.copies.items()
            if WIDTH[allowed.get(id, by_project.get(copy.project))] < WIDTH["usage" if copy.usage_only else "whole"]
        }

    @cached_property
    def builder(self) -> RowBuilder:
        return RowBuilder(self._archive, self.member, self._commits)

    @cached_property
    def due(self) -> list[Due]:
        """The latest sessions come first, so that an interrupted first push has sent the most useful ones."""
        basis = RULES, load_settings().redaction, self.builder.prices.basis
        current = {id: copy.version for id, copy in self.copies.items() if id not in self.withdrawn}
        found = []
        for shared in sorted(self.shared, key=lambda each: -each.family.root.started):
            states = [(each.version, each.revision, self._commits.get(each.pk)) for each in shared.family.sessions]
            version = digest((basis, shared.sendable, shared.share.project, states)).hex()
            if shared.sendable and any(current.get(id) != version for id in self._ids(shared)):
                found.append(Due(shared, version))
        return found

    @cached_property
    def _commits(self) -> dict[int, list[FoundCommit]]:
        return commits_of(self._archive, self.shared)

    def _ids(self, shared: SharedFamily) -> Iterator[uuid.UUID]:
        return (team_id(self.member, session.identity) for session in shared.family.sessions)
