"""Where rollouts lie, what their names say, and what is looked up beside them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from chronicle.sources.base import Log
from chronicle.sources.kit.decoding import Record, decode_or_none
from chronicle.sources.kit.files import open_shared
from chronicle.sources.kit.scanning import line_around
from chronicle.sources.kit.walking import files_under

SESSIONS, ARCHIVE = "sessions", "archived_sessions"
INDEX = "session_index.jsonl"

_ID = "[0-9a-f-]{36}"
_NAME = re.compile(rf"(rollout-)?(?:\d{{4}}-\d\d-\d\dT\d\d-\d\d-\d\d-)?(.*?)(?:_({_ID}))?\.jsonl(?:\.zst)?", re.DOTALL)
_DATED = re.compile(r"(?:[/\\]\d+)*")


class Name(NamedTuple):
    thread: str
    rollout: str
    """Empty in a thread's first log. After a rewind a version 7 UUID, so it sorts by time."""
    is_rollout: bool
    """A file of any other name is a rollout only if it begins with a header."""


class _Title(Record):
    id: str
    thread_name: str


def name_of(path: str) -> Name:
    found = _NAME.fullmatch(os.path.basename(path))
    return Name(found[2], found[3] or "", bool(found[1])) if found else Name(path, "", False)


def _rollouts(folder: Path) -> Iterator[tuple[str, Name]]:
    for path in files_under(folder, ".jsonl", ".jsonl.zst", skip=("node_modules", ".git").__contains__):
        superseded = path.endswith(".zst") and os.path.exists(path.removesuffix(".zst"))
        if not superseded:
            yield path, name_of(path)


def home_of(folder: str) -> str:
    """Codex's own folder, given one that holds rollouts."""
    above = folder
    while True:
        above, name = os.path.split(above)
        if name in (SESSIONS, ARCHIVE):
            return above
        if not name:
            return folder


def _titles(path: str) -> dict[str, str]:
    with suppress(OSError), open_shared(path) as index:
        return {title.id: title.thread_name for line in index if (title := decode_or_none(_Title, line))}
    return {}


def index_lines(thread: str, index: bytes) -> Iterator[bytes]:
    """The lines of the index that give this thread a title."""
    for found in re.finditer(re.escape(thread.encode()), index):
        line = line_around(index, found.start())
        if (title := decode_or_none(_Title, line)) and title.id == thread:
            yield line


def find(folder: Path) -> Iterator[Log]:
    """Each log with its own title only, so that renaming one thread leaves the others unchanged.

    A log that has been given another name may be any thread, so it depends on the whole index.
    """
    index_of, titles = cache(lambda parent: os.path.join(home_of(parent), INDEX)), cache(_titles)
    for path, name in _rollouts(folder):
        index = index_of(parent := os.path.dirname(path))
        if title := titles(index).get(name.thread):
            yield Log(path, context={"title": title})
        elif name.is_rollout:
            yield Log(path, () if re.fullmatch(_ID, name.thread) else (index,))
        elif home_of(parent) != parent or _DATED.fullmatch(parent.removeprefix(str(folder))):
            yield Log(path, (index,))


def title_of(log: Log, thread: str) -> str | None:
    return _titles(log.beside[0]).get(thread) if log.beside else log.context.get("title")


def logs_of(thread: str, near: str) -> list[str]:
    """The logs that a thread's id names, in the same Codex folder as the log `near`."""
    home = Path(home_of(os.path.dirname(near)))
    found = (*_rollouts(home / SESSIONS), *_rollouts(home / ARCHIVE))
    return [path for path, name in found if (name.rollout or name.thread) == thread]
