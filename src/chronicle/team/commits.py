"""Finds the commits that hold shared sessions' work, also where no log names them, as when the member commits by hand.

That means comparing commits with edits, which is slow. So the results are cached, and a push looks only at new commits
and at those that were made since a changed session began.
"""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from chronicle.config import data_dir
from chronicle.errors import InvalidError
from chronicle.git import GitError, Repository
from chronicle.links.commits import Linker
from chronicle.links.repositories import repository_at, tips_of
from chronicle.store.archive import Archive
from chronicle.store.session_folders import PlacedSession
from chronicle.team import files
from chronicle.team.folders import SharedFamily


class FoundCommit(NamedTuple):
    id: str
    basis: str
    key: str | None


class _Examined(msgspec.Struct):
    """What is known of one folder's repository."""

    tips: list[str] = []
    versions: dict[int, int] = {}
    """It has the version of each session, by `pk`, with which the commits were compared."""
    commits: dict[int, list[FoundCommit]] = {}


class _Cache(msgspec.Struct):
    folders: dict[str, _Examined] = {}


def _cache_path() -> Path:
    return data_dir() / "team-commits.json"


def commits_of(archive: Archive, shared: list[SharedFamily]) -> dict[int, list[FoundCommit]]:
    """Returns the commits of each session that is shared whole, by `pk`. Only its own folder's repository is read."""
    by_folder: defaultdict[str, list[PlacedSession]] = defaultdict(list)
    for each in shared:
        if each.sendable == "whole" and not each.family.root.machine:
            by_folder[each.share.folder] += each.family.sessions
    cached = _Cache()
    with suppress(InvalidError):
        cached = files.read(_cache_path(), _Cache)
    # A preview may have examined a folder that is not confirmed yet.
    chosen = {each.share.folder for each in shared if each.chosen == "whole"}
    fresh = _Cache({folder: examined for folder, examined in cached.folders.items() if folder in chosen})
    for folder, sessions in by_folder.items():
        with suppress(GitError):  # The links that the logs give are sent all the same.
            if repository := repository_at(folder):
                fresh.folders[folder] = _examine(archive, repository, sessions, fresh.folders.get(folder, _Examined()))
    if fresh != cached:
        files.write(_cache_path(), fresh)
    return {pk: found for examined in fresh.folders.values() for pk, found in examined.commits.items()}


def _examine(archive: Archive, repository: Repository, sessions: list[PlacedSession], known: _Examined) -> _Examined:
    tips, versions = tips_of(repository), {session.pk: session.version for session in sessions}
    first = max(min(session.started for session in sessions), 0)
    commits = set(repository.commits([*tips, *(f"^{tip}" for tip in known.tips)], f"--max-age={first}"))
    if changed := [session.started for session in sessions if known.versions.get(session.pk) != session.version]:
        commits.update(repository.commits(tips, f"--max-age={max(min(changed), 0)}"))
    ids = {commit.id for commit in commits}
    found = {pk: [each for each in known.commits.get(pk, ()) if each.id not in ids] for pk in versions}
    for id, links in Linker(archive, repository).links(list(commits)).items() if commits else ():
        for link in links:
            if link.wrote and link.session in found:
                found[link.session].append(FoundCommit(id, link.basis, link.key))
    return _Examined(tips, versions, {pk: sorted(each, key=str) for pk, each in found.items() if each})
