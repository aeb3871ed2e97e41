"""Groups the archive's sessions by the folder in which they ran, and tells how much of each may be shared."""

import os
from collections import defaultdict
from collections.abc import Collection
from functools import cache, partial
from typing import NamedTuple

from chronicle import paths
from chronicle.ingest.exclusions import Exclusions
from chronicle.ingest.machines.folders import facts_of, local_facts, local_place
from chronicle.model.machines import FolderFacts, folder_on
from chronicle.store.archive import Archive
from chronicle.store.machines import folder_facts
from chronicle.store.session_folders import PlacedSession, placed_sessions
from chronicle.team.choices import Choices, Level, Share, narrowest
from chronicle.team.ids import private_mark


class Family(NamedTuple):
    """A session, followed by its subagents at any depth. They are shared together, by the session's folder."""

    sessions: list[PlacedSession]

    @property
    def root(self) -> PlacedSession:
        return self.sessions[0]

    @property
    def cwds(self) -> set[str]:
        """All the working folders that their logs name."""
        named = {(session.machine, cwd) for session in self.sessions for cwd in session.cwds}
        return {folder_on(machine, paths.normalize(cwd)) for machine, cwd in named if paths.is_absolute(cwd)}


class SharedFamily(NamedTuple):
    family: Family
    share: Share
    chosen: Level
    """No more than this may stay in the team's database."""
    sendable: Level | None
    """This much has been confirmed."""


class Folders:
    def __init__(self, archive: Archive) -> None:
        self.sessions = placed_sessions(archive)
        self.families = _families(self.sessions)
        self._latest_in = {family.root.folder: family.root for family in self.families}
        self.remote = cache(self._remote)
        self._facts_on = cache(partial(folder_facts, archive))
        self._place = cache(self._find_place)
        self._exclusions = Exclusions(archive)

    def _remote(self, folder: str) -> str | None:
        """The folder's `origin` today, or at its machine's last pull."""
        if (session := self._latest_in.get(folder)) and session.machine and session.cwd:
            return facts_of(self._facts_on(session.machine), session.cwd).remote
        facts = local_facts(folder) if os.path.isdir(folder) else None
        return facts.remote if facts else None

    def pause_changed(self, choices: Choices) -> None:
        """Pauses the shares whose folder now holds another repository, such as a private fork."""
        for share in choices.shares:
            if self.remote(share.folder) not in (None, *share.remotes):
                share.paused = True

    def remember_repositories(self, choices: Choices) -> None:
        folders = {share.folder for share in choices.shares}
        families = (family for family in self.families if family.root.folder in folders)
        roots = {place.root for family in families for place in self._places(family) if place.root}
        choices.repositories = sorted(roots.union(choices.repositories))

    def shared(self, choices: Choices) -> list[SharedFamily]:
        shares = {share.folder: share for share in choices.shares}
        private, repositories = set(choices.private), set(choices.repositories)
        found = []
        for family in self.families:
            root = family.root
            share = shares.get(root.folder)
            if not share or root.logged_remote not in (None, *share.remotes):
                continue
            if not (kept := _without_private(family, private)).sessions:
                continue
            if any(map(self._exclusions.covers, {root.folder, *kept.cwds})):
                continue
            others = self._other_folders(kept) | self._other_repositories(kept, repositories)
            touched = [share, *map(shares.get, others)]
            chosen = narrowest([each.level if each else None for each in touched])
            sendable = narrowest([each.confirmed if each and not each.paused else None for each in touched])
            if chosen:
                found.append(SharedFamily(kept, share, chosen, sendable))
        return found

    def _other_folders(self, family: Family) -> set[str]:
        """Finds the folders of other sessions into which these went too, apart from those around or in their own."""
        own, found = family.root.folder, set()
        for cwd in family.cwds:
            for folder in paths.ancestors(cwd) if paths.relative(cwd, own) is None else ():
                if paths.relative(own, folder) is not None:
                    break
                if folder in self._latest_in:
                    found.add(folder)
                    break
        return found

    def _other_repositories(self, family: Family, remembered: Collection[str]) -> set[str]:
        """Finds the other repositories that these sessions worked in, also those around or in their own folder.

        Each is given by the nearest folder in it that has sessions, or else by its top.
        """
        if len(family.cwds) < 2:
            return set()
        places = self._places(family)
        tops = {place.root for place in places}

        def up_to_top(folder: str) -> list[str]:
            """Empty if the folder is in no repository."""
            line = paths.ancestors(folder)
            return next((line[:count] for count, each in enumerate(line, 1) if each in tops or each in remembered), [])

        own_top = up_to_top(family.root.folder)[-1:]
        lines = [line for place in places if (line := up_to_top(place.folder)) and line[-1:] != own_top]
        return {next((each for each in line if each in self._latest_in), line[-1]) for line in lines}

    def _places(self, family: Family) -> set[FolderFacts]:
        cwds = ((session.machine, cwd) for session in family.sessions for cwd in session.cwds)
        return {self._place(machine, paths.normalize(cwd)) for machine, cwd in cwds if paths.is_absolute(cwd)}

    def _find_place(self, machine: str, cwd: str) -> FolderFacts:
        """A working folder and the top of its repository, both spelled as by `folder_on`."""
        facts = (facts_of(self._facts_on(machine), cwd) if machine else local_place(cwd)) or FolderFacts(cwd)
        return FolderFacts(folder_on(machine, facts.folder), root=facts.root and folder_on(machine, facts.root))


def _families(sessions: list[PlacedSession]) -> list[Family]:
    pks = {session.pk for session in sessions}
    children: defaultdict[int | None, list[PlacedSession]] = defaultdict(list)
    for session in sessions:
        children[session.parent if session.parent in pks else None].append(session)
    families = [Family([root]) for root in children[None]]
    for family in families:
        for session in family.sessions:  # The list grows as it is walked.
            family.sessions.extend(children[session.pk])
    return families


def _without_private(family: Family, private: set[str]) -> Family:
    kept: dict[int | None, PlacedSession] = {}
    for session in family.sessions:
        if (session is family.root or session.parent in kept) and private_mark(session.identity) not in private:
            kept[session.pk] = session
    return Family(list(kept.values()))
