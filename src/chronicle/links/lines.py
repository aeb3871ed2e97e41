"""Reduces commits and edits to the lines that they add and remove, so that the two can be compared."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from chronicle.git import EXECUTABLE, REGULAR, Commit, Repository, TreeEntry
from chronicle.model.edits import Patch, Ranges, Replace
from chronicle.store.archive import Archive
from chronicle.store.blobs import read_content
from chronicle.store.edits import edit_with_id

LARGEST_FILE = 1 << 20  # A larger file is data or was generated, and is not compared.
BYTES_AT_ONCE = 16 << 20
MOST_REMEMBERED = 200_000  # This many changed lines are kept for the next batch of commits.

_WORD = re.compile(r"\w\w")


class Lines(NamedTuple):
    """Lines have no white space, so that a formatter's work does not hide them. Those without a word are left out."""

    added: frozenset[str] = frozenset()
    removed: frozenset[str] = frozenset()

    @classmethod
    def between(cls, old: str, new: str) -> "Lines":
        """A line that both texts hold counts as neither: `return nil` once more says nothing of who wrote it."""
        before, after = set(old.split("\n")), set(new.split("\n"))
        added, removed = telling(after - before), telling(before - after)
        return cls(added - removed, removed - added)


class FileChange(NamedTuple):
    path: str
    old: str | None
    """It is a blob's id, or None if there was no file."""
    new: str | None


def telling(lines: Iterable[str]) -> frozenset[str]:
    return frozenset("".join(line.split()) for line in lines if _WORD.search(line))


def lines_of_edit(archive: Archive, id: int) -> Lines:
    if not (edit := edit_with_id(archive, id)):
        return Lines()
    text_of = partial(read_content, archive)
    change = edit.change
    if edit.before and edit.after:
        return Lines.between(text_of(edit.before), text_of(edit.after))
    if isinstance(change, Replace) and not change.shown:
        return Lines.between(change.old, change.new)
    if isinstance(change, Replace | Patch):
        lines = [line for hunk in (change.hunks if isinstance(change, Patch) else change.shown) for line in hunk.lines]
        old, new = ("\n".join(line[1:] for line in lines if line[:1] == sign) for sign in "-+")
        return Lines.between(old, new)
    if isinstance(change, Ranges):
        return Lines.between("", "\n".join(span.text for batch in change.batches for span in batch))
    return Lines.between(text_of(edit.before) if edit.before else "", text_of(edit.after) if edit.after else "")


def file_changes(repository: Repository, commits: Sequence[Commit]) -> dict[str, list[FileChange]]:
    """Lists the files that each commit changed. A merge has none of its own."""
    ordinary = [commit for commit in commits if len(commit.parents) == 1]
    pairs = [pair for each in ordinary for pair in ((each.id, each.parents[0]), (each.parents[0], each.id))]
    sides = repository.differences(pairs)
    changes = {
        commit.id: [FileChange(path, _blob(old[path]), _blob(new[path])) for path in new]
        for commit, old, new in zip(ordinary, sides[::2], sides[1::2], strict=True)
    }
    for root in (commit for commit in commits if not commit.parents):
        changes[root.id] = [FileChange(path, None, _blob(entry)) for path, entry in repository.tree(root.id).items()]
    return changes


class ChangedLines:
    """Reads the lines that commits changed. Batches of commits need many of the same, so it remembers them."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._known: dict[FileChange, Lines] = {}

    def of(self, changes: Iterable[FileChange]) -> dict[FileChange, Lines]:
        """Leaves out the files that are binary, too large or not in this clone."""
        wanted = set(changes)
        if sum(len(added) + len(removed) for added, removed in self._known.values()) > MOST_REMEMBERED:
            self._known = {change: lines for change, lines in self._known.items() if change in wanted}
        self._known |= _read_lines(self.repository, wanted - self._known.keys())
        return {change: self._known[change] for change in wanted if change in self._known}


def _read_lines(repository: Repository, wanted: set[FileChange]) -> dict[FileChange, Lines]:
    sizes: dict[str | None, int] = {None: 0}
    sizes.update(repository.sizes({id for change in wanted for id in change[1:] if id}).items())
    groups: list[list[FileChange]] = []
    room = 0
    for change in sorted(wanted, key=lambda change: change.path):
        if all(sizes.get(id, LARGEST_FILE) < LARGEST_FILE for id in change[1:]):
            if room <= 0:
                groups.append([])
                room = BYTES_AT_ONCE
            groups[-1].append(change)
            room -= sizes[change.old] + sizes[change.new]
    found = {}
    for group in groups:
        blobs = repository.blobs({id for change in group for id in change[1:] if id})
        for change in group:
            old, new = (blobs.get(id or "", b"") for id in change[1:])
            if b"\0" not in old and b"\0" not in new:
                found[change] = Lines.between(old.decode(errors="replace"), new.decode(errors="replace"))
    return found


def _blob(entry: TreeEntry | None) -> str | None:
    return entry.id if entry and entry.mode in (REGULAR, EXECUTABLE) else None
