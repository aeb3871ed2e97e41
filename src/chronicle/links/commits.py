"""Finds the sessions behind commits. docs/commits.md explains each basis that a link may have."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple, get_args

from chronicle.git import Commit, Repository
from chronicle.links.commands import HOOK_SECONDS, CommitCommands, delegated, prints
from chronicle.links.contents import LOOK_BACK, Share, committed_work, recorded_work
from chronicle.links.lines import ChangedLines, file_changes, lines_of_edit
from chronicle.links.pull_requests import opened_in
from chronicle.links.repositories import commits_named, projects_in
from chronicle.model.links import CommitBasis, Evidence
from chronicle.model.time import from_epoch
from chronicle.store.archive import Archive
from chronicle.store.links.reading import (
    Delegation,
    Moment,
    StoredLink,
    committing_calls,
    links_to,
    unlogged_subagents,
)
from chronicle.store.session_info import active_between

COMMITS_AT_ONCE = 200
EDITS_REMEMBERED = 2000
RANKS = {basis: rank for rank, basis in enumerate(get_args(CommitBasis))}
ORDER = RANKS | {"edits": RANKS["rewritten"]}
"""In a list, these two rank alike, so that of a squash's authors the one with the most lines comes first."""


class CommitLink(NamedTuple):
    session: int
    session_id: str
    basis: CommitBasis
    key: str | None
    """With `seq`, it names the command that committed, or else the last edit that the commit holds."""
    seq: int | None
    lines: int = 0
    """This many of the lines that the commit adds or removes were found in the session's work."""
    paths: frozenset[str] = frozenset()
    """These files of the repository hold those lines."""
    seqs: frozenset[int] = frozenset()
    """These events wrote them."""

    @classmethod
    def at(cls, event: Moment | StoredLink, basis: CommitBasis) -> "CommitLink":
        return cls(event.session, event.session_id, basis, event.key, event.seq)

    @property
    def wrote(self) -> bool:
        """Whether the session had a part in the commit's content, and did not just precede it or move it."""
        return RANKS[self.basis] < RANKS["follows"]

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.basis, self.session_id, self.key, self.seq, self.lines)


def sessions_of_commits(archive: Archive, repository: Repository, ids: Iterable[str]) -> dict[str, list[CommitLink]]:
    """Maps full ids to the sessions that wrote those commits, the strongest link first. Others are left out."""
    wanted = set(ids)
    found = Linker(archive, repository).links(repository.commits(wanted, "--no-walk") if wanted else [])
    return {id: own for id, links in found.items() if (own := [link for link in links if link.wrote])}


class Linker:
    """Links the commits of one repository. It remembers the lines that it has read, so use one for a whole answer."""

    def __init__(self, archive: Archive, repository: Repository) -> None:
        self.archive, self.repository, self.projects = archive, repository, projects_in(archive, repository)
        self.changed_lines = ChangedLines(repository)
        self.edit_lines = lru_cache(EDITS_REMEMBERED)(partial(lines_of_edit, archive))

    def links(self, commits: Sequence[Commit], only: Collection[int] | None = None) -> dict[str, list[CommitLink]]:
        """Like `sessions_of_commits`, with the weak links too. With `only`, no other sessions count."""
        ordered = sorted(commits, key=lambda commit: commit.authored)
        found: dict[str, list[CommitLink]] = {}
        for start in range(0, len(ordered), COMMITS_AT_ONCE):
            found |= _Batch(self, ordered[start : start + COMMITS_AT_ONCE], only).links()
        return {id: links for id, links in found.items() if links}


class _Batch:
    """Gathers the evidence from around the time of some commits, and weighs it."""

    def __init__(self, linker: Linker, commits: Sequence[Commit], only: Collection[int] | None) -> None:
        archive, repository, projects = linker.archive, linker.repository, linker.projects
        self._archive, self._repository, self._projects, self._commits = archive, repository, projects, commits
        self._lines = linker.changed_lines
        times = [second for commit in commits for second in (commit.authored, commit.committed)]
        period = from_epoch(max(min(times) - LOOK_BACK, 0)), from_epoch(max(times) + HOOK_SECONDS)
        # A printed hash holds whatever the clocks say.
        by_hash = links_to(archive, "commit", {each.id[:n] for each in commits for n in range(7, len(each.id) + 1)})
        calls = {*committing_calls(archive, *period), *(call for call in by_hash if call.basis != "named")}
        self._calls = [call for call in calls if only is None or call.session in only]
        commands = CommitCommands(self._calls, projects)
        self._found = {each.id: [CommitLink.at(*found) for found in commands.behind(each)] for each in commits}
        # A session of another project may have edited the repository too, if it committed there.
        self._sessions = {link.session for links in self._found.values() for link in links}
        active = {session.pk for session in active_between(archive, projects, *period)}
        self._sessions |= active if only is None else active.intersection(only)
        self._shallow = repository.shallow_commits()
        comparable = [each for each in commits if each.id not in self._shallow]
        self._changes = file_changes(repository, comparable) if self._sessions else {}
        self._work = recorded_work(archive, self._sessions, linker.edit_lines)

    def links(self) -> dict[str, list[CommitLink]]:
        edited = self._work.shares(self._lines, self._commits, self._changes)
        by_hand = [each for each in self._commits if not any(link.wrote for link in self._found[each.id])]
        squashed = self._squashed(by_hand)
        for commit in by_hand:
            links = self._found[commit.id]
            links += [CommitLink.at(share.last, "rewritten") for share in squashed[commit.id]]
            if not (squashed[commit.id] or edited[commit.id]):
                links += self._indirect(commit)
        return {
            id: _ranked(
                [*links, *(CommitLink.at(share.last, "edits") for share in edited[id])],
                [*edited[id], *squashed.get(id, ())],
            )
            for id, links in self._found.items()
        }

    def _squashed(self, commits: list[Commit]) -> dict[str, list[Share]]:
        """Compares commits with those that the sessions printed, as far as the repository still has them."""
        paths = {change.path for commit in commits for change in self._changes.get(commit.id, ())}
        printing = {
            call.value: call for call in self._calls if call.basis == "printed" and call.project in self._projects
        }
        made = {
            commit: Moment(commit.committed, call.session, call.session_id, call.seq or 0, call.key or "")
            for hash, commit in commits_named(self._repository, printing if paths else ()).items()
            if prints(call := printing[hash], commit) and commit.id not in self._shallow
        }
        return committed_work(self._lines, made, paths).shares(self._lines, commits, self._changes)

    def _indirect(self, commit: Commit) -> Iterator[CommitLink]:
        """Yields the best that is left for a commit that holds no session's recorded work."""
        changes = self._changes.get(commit.id, [])
        if task := delegated(self._delegations, commit, [change.path for change in changes]):
            yield CommitLink.at(task, "delegated")
        elif opened := opened_in(self._archive, self._repository, self._projects, commit):
            yield from (CommitLink.at(link, "pull_request") for link in opened)
        elif edit := self._work.followed(self._repository, commit, changes):
            yield CommitLink.at(edit, "follows")

    @cached_property
    def _delegations(self) -> list[Delegation]:
        return list(unlogged_subagents(self._archive, self._sessions))


def _ranked(links: Iterable[CommitLink], shares: list[Share]) -> list[CommitLink]:
    """Keeps each session's strongest link, with the lines that it wrote."""
    best: dict[int, CommitLink] = {}
    for link in sorted(links, key=lambda link: RANKS[link.basis]):
        best.setdefault(link.session, link)
    for share in shares:
        link = best[share.last.session]
        paths, seqs = link.paths | share.paths, link.seqs | share.seqs
        best[link.session] = link._replace(lines=max(link.lines, share.lines), paths=paths, seqs=seqs)
    return sorted(best.values(), key=lambda link: (ORDER[link.basis], -link.lines))
