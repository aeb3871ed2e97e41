"""Gathers the evidence around one session, and rebuilds files from it when they are asked for."""

import os
import threading
from bisect import bisect_right
from functools import cached_property, partial
from operator import attrgetter
from pathlib import Path

from chronicle import live, paths
from chronicle.errors import NotFoundError
from chronicle.git import GitError
from chronicle.store.archive import Archive
from chronicle.store.session_info import SessionInfo, session_info
from chronicle.timetravel.cache import SizedCache
from chronicle.timetravel.evidence import related_sessions as related
from chronicle.timetravel.evidence.by_file import FileEvidence, PathSpan
from chronicle.timetravel.evidence.checkouts import CheckoutHistory, checkout_history, period_around
from chronicle.timetravel.evidence.commits import Commits
from chronicle.timetravel.evidence.contents import Contents
from chronicle.timetravel.evidence.folders import repository_of, warn_without_git
from chronicle.timetravel.evidence.likely_branch import likely_tip
from chronicle.timetravel.evidence.printed_commits import reports_in, with_commits
from chronicle.timetravel.evidence.timeline import SessionActivity, Timeline
from chronicle.timetravel.file_events import RecordedEdit
from chronicle.timetravel.rebuild.forwards import RebuiltFile
from chronicle.timetravel.version import UNKNOWN, Version
from chronicle.timetravel.when import Side, When, by_when

START = -1
"""The `seq` before a session's first message."""
CACHED_BYTES, REBUILT_BYTES = 16 << 20, 48 << 20
"""These bound all cached histories together, and the rebuilt files of one. The last session's stay at any size."""
EVENT_BYTES, EDIT_BYTES, PATH_BYTES = 600, 3000, 400
"""About this much memory goes to each event, edit and tracked file of a history."""


class ProjectHistory:
    """Gives any file of a project at any message of one session, which is called `focus`."""

    def __init__(self, archive: Archive, focus: SessionInfo, unsynced: live.Unsynced | None = None) -> None:
        self.focus, self.unsynced = focus, unsynced
        self.repository, self.prefix, self.git_error = repository_of(focus)
        self._git_state = self._read_git_state()
        self.contents = Contents(archive, self.repository, self.prefix, unsynced.blobs if unsynced else {})
        with archive.reading():
            own = related.activity_of(archive, focus, focus, unsynced)
            subagents = {
                each.pk: related.activity_of(archive, focus, each) for each in related.subagents(archive, focus)
            }
            self.reports = reports_in(archive, own, unsynced)
            """The commits that the session and its subagents printed."""
            self.reports += [report for each in subagents.values() for report in reports_in(archive, each, None)]
            checkouts = self._read_checkouts(own)
            self._period = period_around(checkouts, *own.first_and_last_second())
            self._nearby = related.nearby_sessions(archive, focus, self._period)
            sessions, cut_off = related.sessions_that_count(focus, self._nearby, checkouts.from_reflog)
            others = [subagents.get(each.pk) or related.activity_of(archive, focus, each) for each in sessions]
        others = [other for other in others if related.bears_on_project(focus, other)]
        self.activities = sorted([own, *others], key=lambda each: each.session.started_at or "")
        self.timeline = Timeline(focus.pk, self.activities)
        self.commits = self._read_commits(checkouts, min(filter(None, [self._period.until, cut_off]), default=None))
        self.evidence = FileEvidence(self.timeline, self.commits, self.contents)
        self.own_sessions = related.with_subagents(focus, sessions)
        self.own_edits = [each for each in self.evidence.edits if each.origin.session.pk in self.own_sessions]
        self.changing_paths = sorted({*self.evidence.logged, *self.commits.changes})
        """All other files are as in the base commit throughout."""
        self.contents.ran_on_windows = paths.is_windows(own.locate.cwd or "")
        has_attributes = any(path.endswith(".gitattributes") for path in self.commits.paths())
        self.contents.has_attributes = has_attributes or bool(self.prefix)  # A folder above the project may have some.
        self._rebuilt: SizedCache[PathSpan, RebuiltFile] = SizedCache(REBUILT_BYTES)
        self._prefetched = False

    def _read_checkouts(self, own: SessionActivity) -> CheckoutHistory:
        try:
            self.reports = with_commits(self.reports, self.repository)
            if repo := self.repository:
                printed = sorted((each.commit for each in self.reports if each.commit), key=attrgetter("committed"))
                return checkout_history(repo, own, printed, partial(likely_tip, repo, self.prefix, own, self.contents))
        except GitError as error:
            self._do_without_git(error)
        return CheckoutHistory([], from_reflog=False)

    def _read_commits(self, checkouts: CheckoutHistory, until: int | None) -> Commits:
        commits = Commits()
        try:
            if self.repository:
                commits.read(self.repository, self.prefix, checkouts, self.timeline, until)
        except GitError as error:
            self._do_without_git(error)
            return Commits()
        return commits

    def _do_without_git(self, error: GitError) -> None:
        """Goes on with the logs alone, and notes why."""
        self.git_error = str(error)
        warn_without_git(self.git_error)

    def _read_git_state(self) -> object:
        if self.repository:
            return self.repository.refs_modified()
        return bool(self.focus.project_path) and os.path.lexists(f"{self.focus.project_path}/.git")

    def is_current(self, archive: Archive, focus: SessionInfo, unsynced: live.Unsynced | None) -> bool:
        if self.git_error:  # The user may have mended the cause, and no file's time would show that.
            return False
        unchanged = (focus, unsynced, self._read_git_state()) == (self.focus, self.unsynced, self._git_state)
        return unchanged and related.nearby_sessions(archive, focus, self._period) == self._nearby

    def is_outdated(self, archive: Archive) -> bool:
        """Whether the archive or the repository has changed for it. What a running log has gained does not count."""
        try:
            return not self.is_current(archive, session_info(archive, self.focus.pk), self.unsynced)
        except NotFoundError:
            return True

    def when_at(self, seq: int | None) -> When:
        """None stands for the last message. The `seq` before the first live one is the end of the stored events."""
        events = self.timeline.events
        last = events[-1].seq if events else START
        if seq is not None and last < seq < live.FIRST_LIVE_SEQ - 1:
            raise NotFoundError(f"Session {self.focus.id} has no message {seq}. Its last is {last}.")
        return self.timeline.when_at(last if seq is None else seq)

    def version_at(self, path: str, when: When) -> Version:
        rebuilt = self.rebuilt_file(self.evidence.span_at(path, when))
        return rebuilt.versions[bisect_right(rebuilt.events, when, key=by_when) - 1]

    def rebuilt_file(self, span: PathSpan) -> RebuiltFile:
        """Rebuilds a file once, under all the paths that it has had."""
        first = self.evidence.earlier_span(span)
        if not (rebuilt := self._rebuilt.get(first)):
            rebuilt = RebuiltFile(
                first.path, self._first_version(first), self.evidence.events_from(first), self.contents
            )
            self._rebuilt.put(first, rebuilt, rebuilt.versions.size)
        return rebuilt

    @property
    def size(self) -> int:
        """About how many bytes it holds. That grows as files are asked for."""
        logged = sum(EVENT_BYTES * len(each.events) + EDIT_BYTES * len(each.edits) for each in self.activities)
        return logged + PATH_BYTES * len(self.commits.base or ()) + self._rebuilt.size

    def _first_version(self, span: PathSpan) -> Version:
        if move := self.evidence.opening_move(span):  # A move has just taken the previous file away.
            return Version(None, move.doubt or "logged")
        base = self.commits.base
        return UNKNOWN if base is None else self.contents.checked_out(span.path, base.get(span.path))

    def versions_around(self, edit: RecordedEdit) -> tuple[Version, Version]:
        """Gives the file just before an edit, and just after it."""
        before = self.version_at(edit.path, edit.when.on(Side.BEFORE))
        return before, self.version_at(edit.new_path, edit.when.on(Side.AFTER))

    def prefetch(self) -> None:
        """Reads at once what rebuilding all files would ask Git for one by one."""
        if not self._prefetched:
            self.contents.fetch_attributes(self.changing_paths)
            entries = [(self.commits.base or {}).get(path) for path in self.evidence.logged]
            entries += [each.entry for path in self.evidence.logged for each in self.commits.changes.get(path, ())]
            self.contents.fetch(entries)
            self._prefetched = True

    @cached_property
    def fixed_paths(self) -> list[str]:
        """The files that nothing changed, sorted."""
        tracked = {path for path, entry in (self.commits.base or {}).items() if entry}
        return sorted(tracked.difference(self.changing_paths))


Histories = dict[bool, ProjectHistory]
"""One session's histories, by whether they have its live events. One answer may need both, so they stay together."""

_cache: SizedCache[tuple[Path, int], Histories] = SizedCache(CACHED_BYTES)
_lock = threading.Lock()


def project_history(archive: Archive, pk: int, *seqs: int | None) -> ProjectHistory:
    """Gives a session's history, from the cache if it is current.

    If one of `seqs` is a live event's, what the log holds beyond the archive counts too.
    """
    focus = session_info(archive, pk)
    is_live = any(seq is not None and seq >= max(live.FIRST_LIVE_SEQ, focus.size) for seq in seqs)
    unsynced = live.unsynced(archive, pk) if is_live else None
    key = archive.path, pk
    with _lock:
        histories = _cache.get(key) or {}
        if is_live not in histories or not histories[is_live].is_current(archive, focus, unsynced):
            histories.pop(is_live, None)
            _make_room(archive, key)
            histories[is_live] = ProjectHistory(archive, focus, unsynced)
        _cache.put(key, histories, _counted_size(histories))
        return histories[is_live]


def _make_room(archive: Archive, wanted: tuple[Path, int]) -> None:
    """Leaves only the latest histories that are current and fit in half of the cache, before another is built."""
    room = CACHED_BYTES // 2
    for key, histories in reversed(_cache.items()):
        if key[0] == archive.path:
            for is_live in [is_live for is_live, each in histories.items() if each.is_outdated(archive)]:
                del histories[is_live]
        if histories and key != wanted and (size := _counted_size(histories)) <= room:
            room -= size
        else:
            _cache.drop(key)


def _counted_size(histories: Histories) -> int:
    """Files are rebuilt only later, so a session counts as at least a quarter of the cache."""
    return max(sum(each.size for each in histories.values()), CACHED_BYTES // 4)
