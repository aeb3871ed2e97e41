"""Defines what a reader hands over: batches of changes to sessions, each with a checkpoint to go on from."""

import binascii
import hashlib
import io

import msgspec

from chronicle.model.edits import Content, Edit, Precision
from chronicle.model.events import Event, ModelCall, Problem
from chronicle.model.links import Link

BASE64_SLICE = 1 << 20  # This must be a multiple of four.


class Facts(msgspec.Struct, omit_defaults=True):
    """What a log says about its session as a whole. A field left at None keeps its earlier value."""

    cwds: list[str] | None = None
    """This lists each working folder so far once, the latest last. Each is a path of any system, or a URI."""
    folder_key: str | None = None
    """A log that names no folder may give a key made from it, such as a hash. See `Source.folder_keys`."""
    summary: str | None = None
    opened_at: str | None = None
    """The tool created the session at this time. In a fork, that is later than the copied events."""
    parent_id: str | None = None
    parent_tool_use_id: str | None = None
    forked_from: str | None = None
    git_branch: str | None = None
    git_commit: str | None = None
    """This commit was checked out at `opened_at`."""
    git_remote: str | None = None
    """It is the repository's URL, as `repository_url` spells it."""


class Changes(msgspec.Struct):
    """Holds what one session gained. The changes are applied in the order of these fields.

    An event, call or edit whose key is known replaces the earlier one in its place. Others go at the end.
    """

    facts: Facts = msgspec.field(default_factory=Facts)
    withdrawn: list[str] = []
    """The log took back the drafts with these keys. They go, with their edits and calls, unless sent again."""
    events: list[Event] = []
    rewinds: list[tuple[str, str]] = []
    """Each pair is the first and last key of a run of events that the user undid."""
    calls: list[ModelCall] = []
    edits: list[Edit] = []
    spawns: dict[str, str] = {}
    """It maps the id of each subagent that this session started to the `tool_use_id` that started it."""
    blobs: dict[str, bytes] = {}
    links: list[Link] = []
    """The log records these outside any event. Links in messages and commands are found without the reader's help."""

    def withdraw(self, keys: list[str]) -> None:
        """Takes back events that were sent, with this batch or an earlier one."""
        if keys:
            self.withdrawn += keys
            self.events = [event for event in self.events if event.key not in keys]

    def keep(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()[:32]
        self.blobs[digest] = data
        return digest

    def keep_content(self, text: str, precision: Precision = "bytes") -> Content:
        return Content(self.keep(text.encode()), precision)

    def keep_image(self, encoded: str) -> tuple[str, ...]:
        """Keeps base64 or a `data:` URL. Returns what to add to `Event.images`, which is nothing for other text."""
        decoded = io.BytesIO()
        try:
            # Cutting a URL's prefix off would copy the whole image, so it is decoded a slice at a time.
            for start in range(encoded.rfind(",") + 1, len(encoded), BASE64_SLICE):
                decoded.write(binascii.a2b_base64(encoded[start : start + BASE64_SLICE], strict_mode=True))
        except (binascii.Error, ValueError):
            return ()
        return (self.keep(data),) if (data := decoded.getvalue()) else ()


class Position(msgspec.Struct, array_like=True):
    """How far one append-only file has been read."""

    part: str
    offset: int
    lines: int
    digest: int
    """It hashes the bytes at the start and just before `offset`, and so shows whether the file was replaced."""


class Checkpoint(msgspec.Struct):
    """How far a session's logs were read, with the reader's state. A source gets back the last one that it sent."""

    positions: list[Position] = []
    state: bytes = b""


class Batch(msgspec.Struct):
    """What `Source.read` yields. Its changes are stored together with its checkpoint, or not at all."""

    changes: Changes
    inline: dict[str, Changes] = {}
    """These are the changes of subagents that have no log of their own, by id."""
    problems: list[Problem] = []
    checkpoint: Checkpoint = msgspec.field(default_factory=Checkpoint)
    from_start: bool = False
    """It is set on the first batch of a read from the start. What that read does not send again is `missing`."""
