"""Walks a tool's folders: through links, but never in circles, noting those that can't be opened."""

import os
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from chronicle.sources.kit.homes import is_other_home, refuse_outside

Value = TypeVar("Value")

# A file system's clock may tick this slowly. A folder that has just changed can change again, and keep its times.
SETTLE_SECONDS = 2

_refusals: ContextVar[list[OSError]] = ContextVar("refusals")
_seen: ContextVar[list[tuple[str, list[str]]]] = ContextVar("seen")
_may_enter: ContextVar[Callable[[str], bool] | None] = ContextVar("may_enter", default=None)
_may_list: ContextVar[Callable[[str, list[str]], list[str]] | None] = ContextVar("may_list", default=None)
_stamps: ContextVar[dict[str, int]] = ContextVar("stamps")


def noting_refusals() -> AbstractContextManager[list[OSError]]:
    """Collects the errors of folders that walks in this block could not open, so that the walks can go on."""
    return _setting(_refusals, [])


def noting_files() -> AbstractContextManager[list[tuple[str, list[str]]]]:
    """Collects each folder that the walks in this block visit, with its files' names, to spare a second walk."""
    return _setting(_seen, [])


def noting_folder_stamps() -> AbstractContextManager[dict[str, int]]:
    """Collects the `folder_stamp` of each folder that the walks in this block meet.

    That of a folder which has not settled is made negative, so that the folder counts as changed.
    """
    return _setting(_stamps, {})


def folder_stamp(folder: str) -> int | None:
    """It changes when the folder gains or loses an entry. A folder that is gone has none."""
    try:
        return _stamp(os.stat(folder))
    except OSError:
        return None


@contextmanager
def passing_over(listed: Collection[str], changed: Collection[str], paths: Collection[str]) -> Iterator[None]:
    """In this block, walks leave out what they can of the `listed` folders, other than the `changed` and `paths`."""
    needed = set[str]()
    for path in (*changed, *paths):
        while path not in needed:
            needed.add(path)
            path = os.path.dirname(path)
    needed_names = set(map(os.path.basename, paths))

    def may_list(folder: str, names: list[str]) -> list[str]:
        return names if folder in changed or folder not in listed else sorted(needed_names.intersection(names))

    with _setting(_may_enter, lambda folder: folder in needed or folder not in listed), _setting(_may_list, may_list):
        yield


def narrowed_to(paths: Collection[str]) -> AbstractContextManager[object]:
    """In this block, a walk enters only the folders that lead to these paths, and those that lie below them."""
    above = {str(parent) for path in paths for parent in Path(path).parents}
    below = tuple(os.path.join(path, "") for path in paths)
    return _setting(_may_enter, lambda folder: folder in above or (folder + os.sep).startswith(below))


@contextmanager
def _setting(variable: ContextVar[Value], value: Value) -> Iterator[Value]:
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


def walk(top: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    """Like `os.walk`, but in a fixed order."""
    seen: set[tuple[int, int]] = set()
    if not _stays_inside(top):
        return
    for parent, folders, names in os.walk(top, onerror=_note, followlinks=True):
        if _is_first_visit(parent, seen):
            if may_enter := _may_enter.get():
                folders[:] = [name for name in folders if may_enter(os.path.join(parent, name))]
            folders.sort()
            _seen.get([]).append((parent, names))
            yield parent, folders, sorted(names)
            if is_other_home():
                inside = (os.path.join(parent, name) for name in folders)
                folders[:] = [
                    os.path.basename(each) for each in inside if not os.path.islink(each) or _stays_inside(each)
                ]
        else:
            folders.clear()


def files_under(folder: Path, *suffixes: str, skip: Callable[[str], bool] | None = None) -> Iterator[str]:
    """The files below `folder` whose names end so, in a fixed order. `skip` names folders to stay out of."""
    for parent, folders, names in walk(folder):
        folders[:] = [name for name in folders if not (skip and skip(name))]
        if may_list := _may_list.get():
            names = may_list(parent, names)
        inside = os.path.join(parent, "")
        yield from (inside + name for name in names if name.endswith(suffixes))


def _stays_inside(folder: str | Path) -> bool:
    try:
        refuse_outside(folder)
    except PermissionError as refusal:
        _note(refusal)
        return False
    return True


def _is_first_visit(folder: str, seen: set[tuple[int, int]]) -> bool:
    try:
        stat = os.stat(folder)
    except OSError:
        return False
    is_settled = time.time() - max(stat.st_mtime, stat.st_ctime) > SETTLE_SECONDS
    _stamps.get({}).setdefault(folder, _stamp(stat) if is_settled else -_stamp(stat))
    count = len(seen)
    seen.add((stat.st_dev, stat.st_ino))
    return len(seen) > count or not stat.st_ino  # Some network drives give every file the inode 0.


def _stamp(stat: os.stat_result) -> int:
    """A copying tool may set the modification time back, but not the change time."""
    return stat.st_mtime_ns + stat.st_ctime_ns


def _note(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        _refusals.get([]).append(error)


def walk_tool_folder(folder: Path, usual: str) -> Iterator[tuple[str, list[str], list[str]]]:
    """Walks only the tool's `usual` place, such as `.pi/agent/sessions`, if `folder` leads there, else all of it."""
    for parent, folders, names in walk(_narrow(folder, usual)):
        folders[:] = [name for name in folders if name not in (".git", "node_modules")]
        yield parent, folders, names


def tool_files(folder: Path, usual: str, suffix: str) -> Iterator[str]:
    """The files of `walk_tool_folder` whose names end so."""
    for parent, _, names in walk_tool_folder(folder, usual):
        yield from (os.path.join(parent, name) for name in names if name.endswith(suffix))


def _narrow(folder: Path, usual: str) -> Path:
    """Goes down to the `usual` place from a home folder or one on the way there."""
    steps = usual.split("/")
    inside = (
        folder.joinpath(*steps[start:]) for start in range(len(steps)) if not start or folder.name == steps[start - 1]
    )
    return next(filter(os.path.isdir, inside), folder)
