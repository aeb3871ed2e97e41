"""Decides which project a session belongs to."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from chronicle import paths
from chronicle.errors import InvalidError
from chronicle.sources.base import Source
from chronicle.sources.registry import all_sources
from chronicle.store import links, projects
from chronicle.store.archive import Archive
from chronicle.store.links import Place

_HOME = re.compile(
    r"(?:[\w+.-]+://[^/]*)?(?:/root|/(?:home|Users)(?:/[^/]+)?)|[A-Z]:\\Users(?:\\[^\\]+)?", re.IGNORECASE
)
_WORKTREES_BESIDE = re.compile(r"(.+)[.-]worktrees")
_HASH = re.compile(r"[0-9a-f]{16,}")


def place_of(source: Source, session_id: str, cwds: Sequence[str], folder_key: str | None) -> Place:
    seen = [paths.normalize(cwd) for cwd in cwds if paths.is_absolute(cwd) and "\0" not in cwd]
    if seen:
        return place_at(_working_folder(seen))
    key = folder_key or session_id
    digest = folder_key if folder_key and _HASH.fullmatch(folder_key) else hashlib.sha256(key.encode()).hexdigest()[:16]
    return Place(None, f"{source.project_prefix or source.key}-project:{digest}")


def place_at(cwd: str) -> Place:
    physical = paths.normalize(os.path.realpath(cwd)) if _is_here(cwd) else cwd
    folder, worktree = _main_folder(physical)
    return Place(cwd, folder, worktree)


def associate(archive: Archive, project_id: int, path: str) -> int:
    """Set the folder of a virtual or moved project. Returns the project that its sessions are in afterwards."""
    path = os.path.expanduser(path.strip()) if "\0" not in path else ""
    if not paths.is_absolute(path):
        raise InvalidError(f"{path!r} is not a full path. Give one like /home/me/app or C:\\code\\app.")
    folder = place_at(paths.normalize(path)).folder
    with archive.writing():
        projects.project(archive, project_id)
        if _is_here(folder) and not os.path.isdir(folder) and not projects.project_at(archive, folder):
            raise InvalidError(f"There is no folder {folder}, and no project has that path.")
        return projects.move(archive, project_id, folder)


def project_holding(archive: Archive, folder: Path) -> int | None:
    """The project of this folder, or of the nearest one above it that has any."""
    known = projects.folders(archive)
    above = paths.ancestors(place_at(paths.normalize(str(folder.absolute()))).folder)
    return next((known[each][0] for each in above if each in known), None)


def folders_by_key(source: Source, known: Sequence[str]) -> dict[str, str]:
    return {key: folder for folder in known for key in source.folder_keys(folder)}


def recover_folders(archive: Archive) -> None:
    """Place the sessions that only have a hash or slug of their folder, by trying every folder that is known."""
    if not links.unplaced(archive):
        return
    with archive.writing():
        known = links.known_folders(archive)
        candidates = {key: folders_by_key(source, known) for key, source in all_sources().items()}
        moves = {}
        for pk, source, folder_key, project_id, virtual in links.unplaced(archive):
            if folder := candidates.get(source, {}).get(folder_key):
                place = place_at(paths.normalize(folder))
                links.set_cwd(archive, pk, place)
                if virtual:
                    moves[project_id] = place.folder
        present = projects.folders(archive)
        for project_id, folder in moves.items():
            projects.move(archive, project_id, present[folder][1] if folder in present else folder)


def _is_here(path: str) -> bool:
    """Whether this system could have such a folder."""
    return paths.is_windows(path) if os.name == "nt" else path.startswith("/")


def _working_folder(seen: list[str]) -> str:
    """The latest folder, or the shortest of its ancestors that the log has seen, inside its repository."""
    chosen = seen[-1]
    if len(set(seen)) == 1:
        return chosen
    for folder in paths.ancestors(chosen)[:-1]:
        if _HOME.fullmatch(folder) or paths.relative(paths.normalize(str(Path.home())), folder) is not None:
            break
        if folder in seen:
            chosen = folder
        if _is_here(folder) and os.path.lexists(os.path.join(folder, ".git")):
            break
    return chosen


def _main_folder(folder: str) -> tuple[str, str | None]:
    """For a folder in a linked worktree: the same folder in the main repository, and the worktree's name."""
    for root in paths.ancestors(folder) if _is_here(folder) and os.path.isdir(folder) else ():
        if os.path.lexists(marker := os.path.join(root, ".git")):
            main = _main_repository(Path(marker))
            return (paths.join(main, paths.relative(folder, root) or "."), paths.name(root)) if main else (folder, None)
    return _by_convention(folder)


def _main_repository(marker: Path) -> str | None:
    """A linked worktree's `.git` is a file that reads `gitdir: <repository>/.git/worktrees/<name>`."""
    try:
        git_dir = (marker.parent / os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()).resolve()
    except (OSError, ValueError):
        return None
    if git_dir.parent.name != "worktrees":
        return None
    common = git_dir.parent.parent
    return paths.normalize(str(common.parent if common.name in (".git", ".bare") else common))


def _by_convention(folder: str) -> tuple[str, str | None]:
    """A worktree that is gone, or on another machine, is known only by where such folders are usually put."""
    parts = paths.segments(folder)
    for at, name in enumerate(parts[1:-1], 1):
        if name == ".worktrees":
            main = parts[:at]
        elif name == "worktrees" and parts[at - 1] in (".claude", ".gemini"):
            main = parts[: at - 1]
        elif beside := _WORKTREES_BESIDE.fullmatch(name):
            main = [*parts[:at], beside[1]]
        else:
            continue
        if len(main) > 1 and not _HOME.fullmatch(paths.from_segments(main)):
            return paths.from_segments(main), "/".join(parts[at + 1 :])
    return folder, None
