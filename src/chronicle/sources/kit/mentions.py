"""Finds the side files that a log mentions, without decoding the log."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from re import Pattern
from typing import NamedTuple

from chronicle.model.events import fingerprint
from chronicle.sources.kit.files import open_shared

CHUNK_BYTES = 1 << 20
REACH = 512
OVERLAP = 2 * REACH


class Search(NamedTuple):
    """How far a log has been searched for one pattern, and what was found."""

    end: int
    digest: int
    """It hashes the bytes just before `end`, and so shows whether the log was replaced."""
    found: list[tuple[str, ...]]


Searches = dict[int, Search]
"""They are keyed by a hash of the log's path and the pattern."""

_searches: ContextVar[tuple[Searches, Searches]] = ContextVar("searches")


@contextmanager
def going_on_from(earlier: Searches) -> Iterator[Searches]:
    """In this block, a log that has only grown is searched from where an earlier search ended.

    It yields the searches of this block that are worth saving for the next.
    """
    later: Searches = {}
    token = _searches.set((earlier, later))
    try:
        yield later
    finally:
        _searches.reset(token)


def mentions(path: str, marker: bytes, pattern: Pattern[bytes]) -> list[tuple[str, ...]]:
    """The groups of each match of `pattern` that lies within `REACH` bytes of a `marker`."""
    key, (earlier, later) = fingerprint(path, marker, pattern.pattern), _searches.get(({}, {}))
    end, digest, known = earlier.get(key, Search(0, 0, []))
    with open_shared(path, buffering=0) as file:
        file.seek(max(end - OVERLAP, 0))
        if fingerprint(data := file.read(min(end, OVERLAP))) != digest:
            end, data, known = file.seek(0), b"", []
        found = set(known)
        while chunk := file.read(CHUNK_BYTES):
            end, data = end + len(chunk), data[-OVERLAP:] + chunk
            found.update(_matches(data, marker, pattern))
    if end > CHUNK_BYTES:
        later[key] = Search(end, fingerprint(data[-OVERLAP:]), sorted(found))
    return sorted(found)


def _matches(data: bytes, marker: bytes, pattern: Pattern[bytes]) -> Iterator[tuple[str, ...]]:
    at = data.find(marker)
    while at >= 0:
        for match in pattern.finditer(data, max(at - REACH, 0), at + REACH):
            yield tuple(group.decode(errors="replace") for group in match.groups())
        at = data.find(marker, at + 1)
