"""Finds a piece of text within one session, in every part of every card, folded or not."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from chronicle.errors import InvalidError
from chronicle.model.rows import Message
from chronicle.playback.cards import Part, parts

MAX_QUERY = 500

_COLOURS = r"(?:\x1b\[[0-9;]*[mK])*"


class Match(msgspec.Struct, gc=False):
    """The first place in an event that holds the text."""

    key: str
    part: Part
    offset: int


def find(messages: Iterable[Message], query: str) -> Iterator[Match]:
    """Case is ignored, and so are colour codes and the escapes of JSON, which a reader would not type."""
    if not 0 < len(query) <= MAX_QUERY:
        raise InvalidError(f"Give between 1 and {MAX_QUERY} characters to find.")
    plain = query.lower()
    escaped = msgspec.json.encode(plain).decode()[1:-1]
    coloured = re.compile(_COLOURS.join(map(re.escape, plain)))
    for message in messages:
        for part, text in parts(message).items():
            lowered = text.lower()
            if "\x1b" in lowered:
                offset = found.start() if (found := coloured.search(lowered)) else -1
            else:
                offset = lowered.find(plain)
            if offset < 0 and part == "input" and escaped != plain:
                offset = lowered.find(escaped)
            if offset >= 0:
                yield Match(message.key, part, offset)
                break
