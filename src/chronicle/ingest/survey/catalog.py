"""The catalog of the sessions on disk. A survey fills it, and later surveys can renew just what has changed."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from chronicle.ingest.survey.damaged import damaged_logs
from chronicle.ingest.survey.folders import folders_to_survey
from chronicle.ingest.survey.logs import ScanCache, SurveyedLog, find_logs, stamp_logs, unreadable
from chronicle.ingest.survey.machine_copies import across_machines
from chronicle.ingest.survey.other_home import OtherHome
from chronicle.ingest.survey.project_logs import KnownProjects, logs_in_projects, looks_in_projects
from chronicle.ingest.survey.sessions import FoundSession, sessions_in
from chronicle.ingest.survey.unread import UnreadData, unread_data
from chronicle.model.machines import HERE
from chronicle.model.rows import Report
from chronicle.sources.base import Log, Source
from chronicle.sources.kit.homes import reading_home
from chronicle.sources.kit.snapshot import keep_snapshots
from chronicle.sources.kit.walking import narrowed_to, noting_files, noting_folder_stamps
from chronicle.sources.registry import BrokenSource
from chronicle.store import listed_folders
from chronicle.store.archive import Archive
from chronicle.store.identities import Identity

MOST_CHANGED_PATHS = 1000  # With more, a survey of everything is quicker.


@dataclass
class Survey:
    """What one survey looked at and found."""

    ids: set[str] | None
    """The ids of the sessions that it looked at, with their parents. None if it looked at all."""
    logs: list[SurveyedLog] = field(default_factory=list)
    visited: set[str] = field(default_factory=set)
    """Every folder that was listed."""
    problems: list[Report] = field(default_factory=list)
    unread: list[UnreadData] = field(default_factory=list)


class Catalog:
    """Covers the usual folders of these sources, on this machine or under another's `home`, or `folder` alone."""

    def __init__(
        self, archive: Archive, sources: Iterable[Source], folder: Path | None = None, home: OtherHome | None = None
    ) -> None:
        self.archive, self.folder, self.home = archive, folder, home
        self.machine = home.machine if home else HERE
        self.sources = {source.key: source for source in sources}
        self.folders: dict[str, list[Path]] = {key: [] for key in self.sources}
        """Where the logs of each source were sought."""
        self.sessions: dict[Identity, FoundSession] = {}
        self.latest = Survey(None)
        self._logs: dict[str, dict[str, SurveyedLog]] = {key: {} for key in self.sources}
        self._in_projects: dict[str, dict[str, Log]] = {key: {} for key in self.sources}
        """The logs that lie inside projects, by path. They are found without a walk, so no folder leads to them."""

    def survey_all(self, *, again: bool = False, retry: bool = False) -> None:
        """`again` scans every log anew. `retry` does so where a scan failed or lost a removed session's title."""
        with reading_home(self.home.folder if self.home else None):
            self._survey_all(again=again, retry=retry)

    def survey_changes(self, paths: Collection[str]) -> None:
        """Looks again at these files and folders only. They may be new, changed or gone."""
        if self.home or len(paths) > MOST_CHANGED_PATHS:
            self.survey_all()
        else:
            self._survey_changes(paths)

    def _survey_all(self, *, again: bool, retry: bool) -> None:
        self.sessions, self.latest = {}, Survey(None)
        projects = KnownProjects(self.archive, self.working_folders, self.home)
        # The other tools' sessions name the projects to look in, so those tools are surveyed first.
        for key, source in sorted(self.sources.items(), key=lambda each: looks_in_projects(each[1])):
            self.folders[key] = self._folders_of(source)
            if isinstance(source, BrokenSource):
                self.latest.problems.append(source.problem)
            logs = self._logs[key] = {}
            cache = ScanCache(self.archive, source, home=self.home, again=again, retry=retry)
            # The top levels of a home folder hold much that is no project, so a folder that is closed is no problem.
            is_guess = self.home and looks_in_projects(source)
            refusals: list[Report] = []
            with noting_files() as visited, noting_folder_stamps() as listed:
                found = find_logs(source, self.folders[key], refusals)
            self.latest.problems += [] if is_guess else refusals
            self._look_in_projects(source, projects)
            found = (self._in_projects[key] | {log.path: log for log in found}).values()
            for log, stamp in stamp_logs(source, found, self.latest.problems):
                self._add(source, cache.scan(log, stamp))
            cache.save(vanished=() if self.folder else cache.unused)
            if not (self.folder or self.home):
                listed_folders.save(self.archive, key, source.version, {} if refusals else listed)
            self.sessions.update((each.identity, each) for each in self._sessions_of(source, None))
            self.latest.visited.update(folder for folder, _ in visited)
            if not self.folder:
                self.latest.unread += unread_data(self.archive, source, logs.values(), visited, self.home)
        if self.folder:
            logs_found = [(self.sources[key], each) for key, logs in self._logs.items() for each in logs.values()]
            self.latest.problems += damaged_logs(logs_found)

    def _survey_changes(self, paths: Collection[str]) -> None:
        self.latest = Survey(set())
        projects = KnownProjects(self.archive, self.working_folders, self.home)
        for key, source in self.sources.items():
            before, self.folders[key] = self.folders[key], self._folders_of(source)
            added_or_dropped = set(before).symmetric_difference(self.folders[key])
            changed = {*paths, *map(str, added_or_dropped)}
            if any(str(folder) in paths for folder in self.folders[key]):  # That may be the tool's index of projects.
                changed |= self._look_in_projects(source, projects)
            if ids := self._renew_logs(source, changed):
                self._renew_sessions(source, ids)

    def new_logs_in_projects(self) -> set[str]:
        """Looks for logs that have appeared in a known project, or left one. Pass them to `survey_changes`."""
        projects = KnownProjects(self.archive, self.working_folders, self.home)
        return {path for source in self.sources.values() for path in self._look_in_projects(source, projects)}

    def parent_of(self, found: FoundSession) -> FoundSession | None:
        source, scope, _ = found.identity
        parent = found.listing.parent_id
        candidates = (self.sessions.get(Identity(source, each, parent)) for each in (scope, "")) if parent else ()
        return next((other for other in candidates if other and other is not found), None)

    def lineage(self, found: FoundSession) -> list[FoundSession]:
        """The session, then its parent, then that one's parent, and so on."""
        line = [found]
        while (parent := self.parent_of(line[-1])) and parent not in line:
            line.append(parent)
        return line

    def working_folders(self) -> set[str]:
        """The folders in which the sessions on disk were at work."""
        return {cwd for found in self.sessions.values() for cwd in found.listing.cwds}

    def _sessions_of(self, source: Source, ids: set[str] | None) -> list[FoundSession]:
        found = list(sessions_in(self.archive, source, self._logs[source.key], ids, self.home))
        return across_machines(self.archive, source, found, self.latest.problems)

    def _folders_of(self, source: Source) -> list[Path]:
        if self.home:
            # Under a mount, the top levels may hold projects.
            return [self.home.folder] if looks_in_projects(source) else self.home.tool_folders(source)
        return [self.folder] if self.folder else folders_to_survey(self.archive, source)

    def _look_in_projects(self, source: Source, projects: KnownProjects) -> set[str]:
        """Returns the paths that have come or gone since the last look."""
        before = self._in_projects[source.key]
        now = self._in_projects[source.key] = (
            {} if self.folder else logs_in_projects(source, projects, self.latest.problems)
        )
        return before.keys() ^ now.keys()

    def _add(self, source: Source, surveyed: SurveyedLog) -> None:
        self._logs[source.key][surveyed.log.path] = surveyed
        self.latest.logs.append(surveyed)
        if surveyed.error:
            self.latest.problems.append(unreadable(source, surveyed.log.path, surveyed.error))

    def _renew_logs(self, source: Source, paths: set[str]) -> set[str]:
        """Returns the ids of the sessions that the changed logs held before, or hold now."""
        logs, below = self._logs[source.key], tuple(os.path.join(path, "") for path in paths)
        touched = paths.union(map(os.path.dirname, paths))
        stale = {
            path: each
            for path, each in logs.items()
            if path in paths or path.startswith(below) or not touched.isdisjoint(each.log.beside)
        }
        for path in stale:
            del logs[path]
        found = [log for log in self._find_near(source, paths.union(stale)) if log.path not in logs]
        cache, ids = ScanCache(self.archive, source, load=()), set[str]()
        for log, stamp in stamp_logs(source, found, self.latest.problems):
            before = stale.get(log.path)
            self._add(source, before if before and before.stamp == stamp else cache.scan(log, stamp))
            ids.update(listing.id for listing in logs[log.path].listings)
        cache.save(vanished=[path for path in stale if path not in logs])
        return ids.union(listing.id for each in stale.values() for listing in each.listings)

    def _find_near(self, source: Source, paths: set[str]) -> list[Log]:
        """The logs at or below these paths, and those in the folders that lead to them."""
        folders = [folder for folder in self.folders[source.key] if any(_overlap(str(folder), each) for each in paths)]
        with noting_files() as visited, narrowed_to(paths):
            found = list(find_logs(source, folders, self.latest.problems))
        self.latest.visited.update(folder for folder, _ in visited)
        in_projects = {path: log for path, log in self._in_projects[source.key].items() if path in paths}
        return list((in_projects | {log.path: log for log in found}).values())

    def _renew_sessions(self, source: Source, ids: set[str]) -> None:
        before = [
            each for each in self.sessions.values() if each.listing.id in ids and each.identity.source == source.key
        ]
        for each in before:
            del self.sessions[each.identity]
        now = self._sessions_of(source, ids)
        self.sessions.update((each.identity, each) for each in now)
        assert self.latest.ids is not None
        self.latest.ids.update(each.identity.native_id for found in before + now for each in self.lineage(found))


def survey(archive: Archive, sources: Iterable[Source], folder: Path | None = None, *, retry: bool = False) -> Catalog:
    catalog = Catalog(archive, sources, folder)
    with keep_snapshots():
        catalog.survey_all(retry=retry)
    return catalog


def _overlap(path: str, other: str) -> bool:
    """Whether the two are the same, or one lies inside the other."""
    path, other = os.path.join(path, ""), os.path.join(other, "")
    return path.startswith(other) or other.startswith(path)
