"""Finds the sessions whose work a commit holds, by comparing its lines with their edits, commands and commits."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from chronicle.git import Commit, Repository
from chronicle.links.lines import LARGEST_FILE, ChangedLines, FileChange, Lines, file_changes, telling
from chronicle.store.archive import Archive
from chronicle.store.links.reading import Moment, edit_moments, shell_commands

LOOK_BACK = 30 * 24 * 60 * 60  # Work that is older than this when a commit is authored is not compared with it.
FOLLOW_UP = 60 * 60  # A commit by hand within this time of an edit to the same file follows it up.
ENOUGH_CHARACTERS = 120  # So much of the same text in the same files is no accident.
ENOUGH_SHARE = 1 / 3  # Less text than that must be this much of what the commit changed in the session's files.

_WRITES = re.compile(r"<<|\b(?:sed|perl) +-\w*i|\.write|writeFile|Set-Content")
_DISCARDS = re.compile(r"\b(?:rm|git +(?:checkout|restore)) ([^\n;&|]+)|\bgit +reset +--hard\b")
_FILE_NAME = re.compile(r"[\w@+.-]+")


class Work(NamedTuple):
    """Something that a session did to a file."""

    moment: Moment
    path: str
    """It has forward slashes, and may be absolute or only a file's name."""
    lines: Callable[[], Lines]
    is_exact: bool = True
    """It is False for a command, whose text does not tell what it adds from what it looks for."""


@dataclass
class Share:
    """The lines of one commit that came from one session."""

    last: Moment
    seqs: set[int] = field(default_factory=set)
    lines: int = 0
    characters: int = 0
    in_held_work: int = 0
    """This many of the characters are from edits of which the commit holds the greater part."""
    paths: set[str] = field(default_factory=set)


class Discard(NamedTuple):
    """A session removed a file or a folder, or put Git's version back."""

    moment: Moment
    name: str
    """It is the last part of the path, or `.` for all files."""


class WorkIndex:
    def __init__(self, work: Iterable[Work], discards: Iterable[Discard] = ()) -> None:
        self._discards = defaultdict(list)
        for moment, name in discards:
            self._discards[moment.session, name].append(moment)
        self._discards_of_file: dict[tuple[int, str], list[Moment]] = {}
        self._by_name = defaultdict(list)
        for each in work:
            self._by_name[posixpath.basename(each.path)].append(each)

    def shares(
        self, changed: ChangedLines, commits: Sequence[Commit], changes: dict[str, list[FileChange]]
    ) -> dict[str, list[Share]]:
        """Gives each commit's shares, the largest first."""
        candidates = {
            commit.id: {
                change: self._ranked(work, commit)
                for change in changes.get(commit.id, ())
                if (work := self._on(change, commit))
            }
            for commit in commits
        }
        lines = changed.of(change for files in candidates.values() for change in files)
        return {id: _shares(files, lines) for id, files in candidates.items()}

    def followed(self, repository: Repository, commit: Commit, changes: list[FileChange]) -> Moment | None:
        """Finds the latest recent edit that the commit builds on: a file that it changes still has that edit's lines.

        Time alone would also match a colleague's commit to the same file.
        """
        recent = [
            (each, change.new)
            for change in changes
            for each in self._on(change, commit)
            if change.new and each.is_exact and 0 <= commit.authored - each.moment.at <= FOLLOW_UP
        ]
        small = [id for id, size in repository.sizes({id for _, id in recent}).items() if size < LARGEST_FILE]
        texts = {id: telling(data.decode(errors="replace").split("\n")) for id, data in repository.blobs(small).items()}
        for each, id in sorted(recent, key=lambda pair: pair[0].moment, reverse=True):
            added = each.lines().added
            if 2 * len(added & texts.get(id, frozenset())) > len(added):
                return each.moment
        return None

    def _on(self, change: FileChange, commit: Commit) -> list[Work]:
        """Lists the work on a file that the commit may hold."""
        return [
            each
            for each in self._by_name.get(posixpath.basename(change.path), ())
            if commit.authored - LOOK_BACK <= each.moment.at <= commit.committed and _is_file(each.path, change.path)
        ]

    def _ranked(self, found: list[Work], commit: Commit) -> list[Work]:
        """Puts work in the order in which it gets to claim lines."""

        def rank(work: Work) -> tuple[bool, bool, bool, Moment]:
            # Resolving a conflict during a rebase writes lines again, so work from before the first version goes first.
            return self._was_kept(work, commit), work.is_exact, work.moment.at <= commit.authored, work.moment

        return sorted(found, key=rank)[::-1]

    def _was_kept(self, work: Work, commit: Commit) -> bool:
        """Tells whether its session had not thrown the work away by the time of the commit."""
        if (place := (work.moment.session, work.path)) not in self._discards_of_file:
            names = [".", *work.path.split("/")]
            self._discards_of_file[place] = [
                each for name in names for each in self._discards.get((work.moment.session, name), ())
            ]
        discards = self._discards_of_file[place]
        return not (discards and any(work.moment.seq < each.seq and each.at < commit.authored for each in discards))


def recorded_work(archive: Archive, sessions: Collection[int], edit_lines: Callable[[int], Lines]) -> WorkIndex:
    """Gathers the sessions' edits, and their commands that write text. An edit is decoded only once it is needed."""
    work, discards = [], []
    for moment, id, path, deletes in edit_moments(archive, sessions):
        work.append(Work(moment, path.replace("\\", "/"), partial(edit_lines, id)))
        if deletes:
            discards.append(Discard(moment, posixpath.basename(work[-1].path)))
    for moment, command in shell_commands(archive, sessions):
        discards += [Discard(moment, name) for name in _discarded_names(command)]
        if "\n" in command and _WRITES.search(command):
            names = {name for name in _FILE_NAME.findall(command) if "." in name or name.endswith("file")}
            work += [Work(moment, name, partial(_command_lines, command), is_exact=False) for name in names]
    return WorkIndex(work, discards)


def committed_work(changed: ChangedLines, made: dict[Commit, Moment], paths: Collection[str]) -> WorkIndex:
    """Gathers what the sessions' own commits changed in these files. It finds lines that no log holds."""
    changes = file_changes(changed.repository, list(made))
    pairs = [(moment, each) for commit, moment in made.items() for each in changes.get(commit.id, ())]
    pairs = [(moment, change) for moment, change in pairs if change.path in paths]
    lines = changed.of(change for _, change in pairs)
    found = [(moment, change) for moment, change in pairs if change in lines]
    return WorkIndex(Work(moment, f"/{change.path}", partial(lines.__getitem__, change)) for moment, change in found)


def _discarded_names(command: str) -> set[str]:
    """Gives the last part of each operand. Options and branches are among them, but seldom match a path."""
    operands = (word for found in _DISCARDS.finditer(command) for word in (found[1] or ".").split())
    return {posixpath.basename(word.strip("'\"").rstrip("/")) for word in operands} - {""}


def _command_lines(command: str) -> Lines:
    lines = telling(command.split("\n"))
    return Lines(lines, lines)


def _is_file(logged: str, path: str) -> bool:
    """The ends of the paths decide, since a session may have run in a worktree or a subfolder, or before a move."""
    return logged.endswith(f"/{path}") or f"/{path}".endswith(f"/{logged}")


def _shares(files: dict[FileChange, list[Work]], lines: dict[FileChange, Lines]) -> list[Share]:
    shares: dict[int, Share] = {}
    changed: defaultdict[int, int] = defaultdict(int)
    for change, work in files.items():
        whole = lines.get(change, Lines())
        added, removed = whole
        for session in {each.moment.session for each in work}:
            changed[session] += _size(added) + _size(removed)
        for each in work:
            if not (added or removed):
                break
            own = each.lines()
            if claimed := (added & own.added) | (removed & own.removed):
                added, removed = added - claimed, removed - claimed
                share = shares.setdefault(each.moment.session, Share(each.moment))
                share.last = max(share.last, each.moment)
                share.seqs.add(each.moment.seq)
                share.paths.add(change.path)
                share.lines += len(claimed)
                share.characters += _size(claimed)
                share.in_held_work += _size(claimed) if not each.is_exact or _holds(whole, own) else 0
    enough = [share for pk, share in shares.items() if _is_enough(share, changed[pk])]
    return sorted(enough, key=lambda share: -share.characters)


def _holds(commit: Lines, work: Lines) -> bool:
    """Whether a commit has most of what an edit added or, if it added nothing, lacks most of what it removed."""
    ours, theirs = (work.added, commit.added) if work.added else (work.removed, commit.removed)
    return 2 * _size(ours & theirs) >= _size(ours)


def _is_enough(share: Share, changed: int) -> bool:
    """Colleagues' commits share stray lines with an edit by accident, but hardly ever hold most of it."""
    if share.in_held_work:
        return share.in_held_work >= ENOUGH_CHARACTERS or share.characters >= changed * ENOUGH_SHARE
    return share.characters >= max(ENOUGH_CHARACTERS, changed * ENOUGH_SHARE)


def _size(lines: frozenset[str]) -> int:
    return sum(map(len, lines))
