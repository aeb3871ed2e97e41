"""What a session is made of: events, model calls, and the problems met while reading them."""

import hashlib
from datetime import UTC, datetime
from typing import Literal

import msgspec

Kind = Literal["user", "assistant", "thinking", "tool_use", "tool_result", "notice"]
ToolKind = Literal["edit", "shell", "read", "search", "web", "todo", "agent", "other"]
NoticeKind = Literal["compaction", "interruption", "task", "error", "skipped", "info"]
ProblemKind = Literal["unreadable", "repaired", "unfinished", "unknown"]

TOTAL = "total"
"""A `ModelCall` whose key starts with this is the sum of many requests, for a log that has no finer counts."""
ESTIMATE = "estimate"
"""A `ModelCall` whose key starts with this has counts that the tool rounded or guessed."""


class Event(msgspec.Struct, gc=False):
    """One thing that was said or done."""

    key: str
    """The key is unique in its session, the same on every read, and never reused for other content."""
    kind: Kind
    text: str | None = None
    ts: str | None = None
    """It has the form that `timestamp` returns."""
    notice: NoticeKind | None = None
    tool_name: str | None = None
    tool_kind: ToolKind | None = None
    tool_input: str | None = None
    """It is JSON or raw text."""
    tool_target: str | None = None
    """It says what the call is about: the whole command, the path, the pattern, the URL or the task."""
    tool_use_id: str | None = None
    uuid: str | None = None
    model: str | None = None
    is_error: bool = False
    exit_code: int | None = None
    undone: bool = False
    images: tuple[str, ...] = ()
    """These hashes come from `Changes.keep_image`."""
    fingerprint: int | None = None
    """It is equal in every log that holds a copy of this event, and in no other."""
    original: bool = False
    """The reader knows that this is no copy, so it is never taken for inherited."""


class Tokens(msgspec.Struct, gc=False):
    """The tokens of a model call. Each token counts in only one field."""

    input: int = 0
    """It leaves out cached tokens."""
    output: int = 0
    """It includes reasoning."""
    cache_read: int = 0
    cache_write_5m: int = 0
    """Cache writes of no stated lifetime count here too."""
    cache_write_1h: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write_5m + self.cache_write_1h


class ModelCall(msgspec.Struct, gc=False):
    """One request to a model. Sent again under the same key, it replaces the earlier counts."""

    key: str
    model: str
    tokens: Tokens
    ts: str | None = None
    event_key: str | None = None
    """It names an event that the call produced, else the last one before it, and so ties the cost to a prompt."""
    side: bool = False
    """A side call, such as a compaction, is paid for, but says nothing of the context's size."""
    fingerprint: int | None = None
    original: bool = False


class Problem(msgspec.Struct, gc=False):
    """A record or a log that could not be shown as it stands."""

    kind: ProblemKind
    file: str
    line: int | None
    cause: str
    """For an `unknown` record, this is its type."""
    raw: bytes | None = None


def fingerprint(*parts: str | bytes | int | None) -> int:
    """Returns a hash that fits an SQLite integer."""
    if len(parts) == 1 and isinstance(text := parts[0], str):  # This is how most events get theirs, and it is quicker.
        data = text.encode()
    else:
        data = b"\0".join([part if isinstance(part, bytes) else str(part).encode() for part in parts])
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


def timestamp(moment: str | float | datetime | None) -> str | None:
    """Turns ISO 8601, epoch milliseconds or a datetime into `2026-01-31T12:00:00.000Z`, and all else into None."""
    try:
        if isinstance(moment, str):
            parsed = datetime.fromisoformat(moment)
            if len(moment) == 24 and moment[10::9] == "T." and moment[23] == "Z":
                return moment
            moment = parsed
        elif not moment:
            return None
        elif not isinstance(moment, datetime):
            moment = datetime.fromtimestamp(moment / 1000, UTC)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError, OSError):
        return None
    return moment.isoformat("T", "milliseconds").removesuffix("+00:00") + "Z"
