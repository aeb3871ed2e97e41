"""A project's files as they are on disk today. It lists and reads only those that are the project's own."""

import os
import stat
from functools import cached_property
from pathlib import Path

import msgspec

from chronicle import paths
from chronicle.errors import InvalidError, NotFoundError
from chronicle.git import GitError
from chronicle.ingest.projects import location_at, project_holding
from chronicle.store import projects
from chronicle.store.archive import Archive
from chronicle.timetravel.blame.calls import ProjectCalls
from chronicle.timetravel.evidence.contents import LARGEST_TEXT
from chronicle.timetravel.evidence.folders import is_plain, repository_at, requested_path


class ProjectTree(msgspec.Struct):
    paths: list[str]
    has_repository: bool
    """Without one, only the files that sessions edited are listed."""


class ProjectFile(msgspec.Struct):
    path: str
    size: int
    content: str | None = None
    """It is null for a file that is binary or too large."""
    binary: bool = False
    too_large: bool = False


def locate(archive: Archive, target: Path) -> tuple[int, Path, str]:
    """Finds the project of a file or folder, the project's folder or worktree that holds it, and its path there."""
    target = target.resolve()
    folder = target if target.is_dir() else target.parent
    project = project_holding(archive, folder)
    root = projects.project(archive, project).path if project else None
    inside = paths.relative(location_at(paths.normalize(str(folder))).folder, root) if root else None
    if project is None or inside is None:
        raise NotFoundError(
            f"No session in the archive worked in {folder}. "
            "Run `chronicle import --all`, or associate the project if it has moved."
        )
    top = folder.parents[inside.count("/")] if inside else folder
    return project, top, "" if target == top else target.relative_to(top).as_posix()


class Checkout:
    """The project's own folder, or one of its linked worktrees."""

    def __init__(self, archive: Archive, project: int, folder: Path | None = None) -> None:
        found = projects.project(archive, project)
        if not (folder or (found.path and paths.is_here(found.path) and os.path.isdir(found.path))):
            raise NotFoundError(f"The folder of {found.name} is not on this machine.", code="no_folder")
        self.archive, self.project = archive, project
        self.folder = (folder or Path(found.path or "")).resolve()
        self.git = repository_at(str(self.folder))
        if self.git.git_error:
            raise GitError(self.git.git_error)
        self._real_folders: dict[str, bool] = {}

    @classmethod
    def holding(cls, archive: Archive, target: Path) -> tuple["Checkout", str]:
        """Finds the checkout of a file or folder, and its path there. The path of the checkout itself is empty."""
        if not os.path.exists(target):
            raise NotFoundError(f"There is no file or folder {target}.")
        project, top, path = locate(archive, target)
        return cls(archive, project, top), path

    @cached_property
    def sizes(self) -> dict[str, int]:
        """Maps each of the project's files to its size, in the order of their paths."""
        found = ((path, self._size(path)) for path in sorted(self._listed()))
        return {path: size for path, size in found if size is not None}

    def tree(self) -> ProjectTree:
        return ProjectTree(list(self.sizes), self.git.repository is not None)

    def file(self, requested: str) -> ProjectFile:
        path = requested_path(requested)
        if path not in self._listed(path) or (size := self._size(path)) is None:
            raise NotFoundError(f"The project has no file {path}.", code="no_file", path=path)
        try:
            return self._read(path, size)
        except OSError as error:
            raise InvalidError(f"Can't read {path}: {error.strerror}.") from error

    def text(self, path: str) -> str | None:
        """Reads one of the files in `sizes`. Returns None if it is binary, too large or can't be read."""
        try:
            return self._read(path, self.sizes[path]).content
        except OSError:
            return None

    def _read(self, path: str, size: int) -> ProjectFile:
        if size > LARGEST_TEXT:
            return ProjectFile(path, size, too_large=True)
        data = (self.folder / path).read_bytes()
        if b"\0" in data:
            return ProjectFile(path, size, binary=True)
        return ProjectFile(path, size, data.decode(errors="replace"))

    def _listed(self, only: str = "") -> set[str]:
        """Git says what belongs to the project. Without Git, nothing tells code from private files but the logs."""
        repository, prefix, _ = self.git
        if not repository:
            return set(ProjectCalls(self.archive, self.project).edited)
        # In a repository of dotfiles, everything else in the home folder is untracked.
        untracked = () if Path.home().resolve().is_relative_to(self.folder) else ("--others", "--exclude-standard")
        listing = repository.run("ls-files", "-z", "--cached", *untracked, "--", prefix + only or ".")
        return {name.removeprefix(prefix) for name in listing.decode(errors="replace").split("\0")[:-1]}

    def _size(self, path: str) -> int | None:
        """Returns None unless it is a regular file that is reached without a symbolic link."""
        parent = path.rpartition("/")[0]
        try:
            if parent not in self._real_folders:
                self._real_folders[parent] = Path(os.path.realpath(self.folder / parent)) == self.folder / parent
            found = os.lstat(os.path.join(self.folder, path))
        except OSError:
            return None
        return found.st_size if self._real_folders[parent] and is_plain(path) and stat.S_ISREG(found.st_mode) else None
