"""Decides what becomes of a stored event when a read sends it again with other content.

Tools cut old outputs, delete side files and rewrite logs, and none of that may cost the archive a text. But drafts
grow, and a new reader corrects an old one, and those changes must get through.
"""

import os
import re
from enum import Enum, auto
from typing import NamedTuple

from msgspec.structs import replace

from chronicle.model.events import Event
from chronicle.model.rows import Message
from chronicle.store.packing import body_of

LONGEST_MARK = 80
"""A tool marks a cut with at most this many characters, such as "… [output truncated]"."""
LONGEST_WRAPPER = 1000
"""A tool puts at most this many characters around a command's output."""

_WORD = re.compile(r"\w+")
_TAG_LINE = re.compile(r"^</?\w[^<>\n]*>$\n?", re.MULTILINE)
_MARK = re.compile(r"…|\.\.\.|[\[<(]|truncat|omit", re.IGNORECASE)


class Cause(Enum):
    """Why an event may read differently now."""

    APPENDED = auto()
    """The log went on, and a later record revises the event."""
    OVERWRITTEN = auto()
    """The tool changes its records in place, as in a database, and so replaces a draft with the finished text."""
    REWRITTEN = auto()
    """The log or a side file may no longer hold what it did."""
    NEW_READER = auto()
    """The reader is new, and the log is as it was. Side files may still be gone."""
    NEW_READER_AND_LOG = auto()

    @property
    def is_new_reader(self) -> bool:
        return self in (Cause.NEW_READER, Cause.NEW_READER_AND_LOG)


class Merged(NamedTuple):
    event: Event
    missing: bool
    """Part of the event is no longer in the log."""
    displaces: bool
    """The event says something else than its old version, which must be kept beside it."""


def merge_content(old: Event | Message, new: Event, cause: Cause, *, missing: bool) -> Merged:
    """`missing` says that the log had lost the old version, or part of it, before this read."""
    by_reader = cause.is_new_reader
    if missing:
        cause = Cause.NEW_READER_AND_LOG if by_reader and old.kind != new.kind else Cause.REWRITTEN
    if cause is Cause.APPENDED and new.kind != "tool_result":
        return Merged(new, missing=False, displaces=False)
    text, tool_input, target = (
        was if _is_loss(was or "", now or "", old, new, cause) else now
        for was, now in zip(body_of(old), body_of(new), strict=True)
    )
    if by_reader and tool_input == new.tool_input:  # The reader derives the target from the input.
        target = new.tool_target
    images = new.images if set(old.images) <= set(new.images) else tuple(dict.fromkeys(old.images + new.images))
    merged = replace(new, text=text, tool_input=tool_input, tool_target=target, images=images)
    return Merged(merged, missing=merged != new, displaces=_displaces(old, merged, cause))


def _displaces(old: Event | Message, new: Event, cause: Cause) -> bool:
    if cause is Cause.NEW_READER_AND_LOG:
        # A new reader adds words or takes some away. If a text does both, it was the log that changed.
        pairs = (old.text, new.text), (old.tool_input, new.tool_input)
        return any(not _holds(was, now) and not _holds(now, was) for was, now in pairs)
    if cause is Cause.OVERWRITTEN and old.kind not in ("user", "tool_result") and _length(new) >= _length(old):
        return False  # The old version was a draft.
    return cause in (Cause.OVERWRITTEN, Cause.REWRITTEN) and not all(map(_holds, body_of(new), body_of(old)))


def is_cut(whole: str, part: str) -> bool:
    """Whether `part` is the start of `whole`, perhaps with a mark of the cut."""
    mark = min(len(part) // 2, LONGEST_MARK)
    return len(part) < len(whole) and whole.startswith(part[: len(part) - mark])


def without_tag_lines(text: str) -> str:
    """A tool marks a paste with such lines, which one reader may leave in a prompt and the next take off."""
    return _TAG_LINE.sub("", text).strip("\n")


def _is_loss(was: str, now: str, old: Event | Message, new: Event, cause: Cause) -> bool:
    """Whether `now` is what is left of `was`, or a stand-in for it."""
    if len(now) >= len(was):
        return False
    is_output = old.kind == new.kind == "tool_result"
    if not cause.is_new_reader:
        if is_output:
            return is_cut(was, now) or old.is_error == new.is_error
        return is_cut(was, now) and not _ends_in_other_words(was, now)
    if old.kind != new.kind or (not is_output and without_tag_lines(was) == without_tag_lines(now)):
        return False
    # A reader that takes a wrapper off an output adds no words, but a tool's note that the output is elsewhere does.
    if is_output and not _holds(was, now):
        return True
    if cause is Cause.NEW_READER and not (is_output and len(was) - len(now) > LONGEST_WRAPPER):
        return False
    ends_in_tag = bool(now) and was.removeprefix(now).lstrip().startswith("<") and was.rstrip().endswith(">")
    return is_cut(was, now) and not ends_in_tag


def _ends_in_other_words(was: str, now: str) -> bool:
    """Whether `now` was reworded after the start that it shares with `was`, and bears no mark of a cut."""
    ending = now[len(os.path.commonprefix([was, now])) :]  # noqa: RUF071  These are texts, not paths.
    return bool(_WORD.search(ending)) and not _MARK.search(ending)


def _length(event: Event | Message) -> int:
    return sum(map(len, filter(None, body_of(event))))


def _holds(text: str | None, other: str | None) -> bool:
    """Whether every word of `other` is in `text`, if only as part of a longer one."""
    text, other = text or "", other or ""
    return other in text or all(word in text for word in set(_WORD.findall(other)) - set(_WORD.findall(text)))
