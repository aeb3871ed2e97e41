"""Finds out which repository a working folder is in, on this machine or under a mounted home folder."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from chronicle import paths
from chronicle.git import GitError, Repository, remote_url_in
from chronicle.ingest.survey.other_home import Mount
from chronicle.ingest.worktrees import main_by_convention, main_folder
from chronicle.model.machines import FolderFacts
from chronicle.sources.kit.files import read_side_file
from chronicle.sources.kit.homes import leads_outside, reading_home


def local_facts(cwd: str) -> FolderFacts | None:
    """What this machine knows of one of its own working folders. None for a path that it can't have."""
    if (facts := local_place(cwd)) and facts.root:
        return FolderFacts(facts.folder, facts.worktree, facts.root, *_remote_and_root_commit(facts.root))
    return facts


def local_place(cwd: str) -> FolderFacts | None:
    """Like `local_facts`, but without the remote and the root commit, for which Git must be run."""
    if not paths.is_here(cwd) or "\0" in cwd:
        return None
    folder, worktree = main_folder(paths.normalize(os.path.realpath(cwd)))
    root = next((each for each in paths.ancestors(folder) if os.path.lexists(os.path.join(each, ".git"))), None)
    # A home folder under version control does not make clones of the folders in it.
    if not root or Path.home().resolve().is_relative_to(root):
        return FolderFacts(folder, worktree)
    return FolderFacts(folder, worktree, root)


def mounted_facts(mount: Mount, cwds: Iterable[str]) -> dict[str, FolderFacts]:
    """The same for another machine's folders, as far as they can be seen under its home folder."""
    identify, found = cache(_remote_and_root_commit), {}
    with reading_home(mount.folder):
        for cwd in cwds:
            folder, worktree = _main_folder(mount, mount.there(cwd))
            if (root := _root_of(mount, folder)) and os.path.isdir(os.path.join(root, ".git")):
                found[cwd] = FolderFacts(folder, worktree, mount.there(root), *identify(root))
            else:
                found[cwd] = FolderFacts(folder, worktree)
    return found


def facts_of(known: Mapping[str, FolderFacts], cwd: str) -> FolderFacts:
    """What is known of another machine's folder: from that machine, or else from its path and its neighbours."""
    if cwd in known:
        return known[cwd]
    folder, worktree = main_by_convention(cwd)
    by_root = {facts.root: facts for facts in known.values()}
    repository = next((by_root[each] for each in paths.ancestors(folder) if each in by_root), FolderFacts(folder))
    return repository._replace(folder=folder, worktree=worktree)


def _root_of(mount: Mount, folder: str) -> str | None:
    """The top of the folder's repository or worktree, as a path under the mount."""
    here = mount.here(folder)
    below_home = (each for each in paths.ancestors(here) if paths.relative(each, mount.folder)) if here else ()
    markers = (os.path.join(each, ".git") for each in below_home)
    return next((os.path.dirname(each) for each in markers if not leads_outside(each) and os.path.exists(each)), None)


def _main_folder(mount: Mount, folder: str) -> tuple[str, str | None]:
    """A linked worktree's `.git` is a file, which names the main repository by that machine's path."""
    root = _root_of(mount, folder)
    if not (root and (marker := read_side_file(root, ".git"))):
        return main_by_convention(folder)
    root = mount.there(root)
    git_dir = paths.segments(paths.join(root, marker.decode(errors="replace").removeprefix("gitdir:").strip()))
    if git_dir[-3:-1] != [".git", "worktrees"]:
        return folder, None
    return paths.join(paths.from_segments(git_dir[:-3]), paths.relative(folder, root) or "."), paths.name(root)


def _remote_and_root_commit(root: str) -> tuple[str | None, str | None]:
    """Git refuses a repository of another user, as on many mounts. Its config file can be read all the same."""
    config, root_commit, remote = Path(root, ".git", "config"), None, None
    with suppress(GitError):
        repository = Repository.holding(Path(root))
        if repository and repository.root.samefile(root) and not leads_outside(repository.common_dir):
            config, root_commit = repository.common_dir / "config", repository.root_commit()
    with suppress(GitError):
        remote = None if leads_outside(config) else paths.repository_url(remote_url_in(config))
    return remote, root_commit
