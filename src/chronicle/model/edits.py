"""What a log tells of files, in terms that no longer depend on the tool."""

from typing import Literal

import msgspec

Precision = Literal["bytes", "printed", "no_bom", "lf", "lines"]


class Content(msgspec.Struct, frozen=True, omit_defaults=True):
    """A file's whole text, from `Changes.keep_content`."""

    hash: str
    precision: Precision = "bytes"
    """It says how the text may differ from the file.

    `printed`: it is a command's output, to which the shell may have added. `no_bom`: a byte-order mark may be missing.
    `lf`: CRLF may have become LF. `lines`: both of those, and the final newline may be missing or added.
    """


class Hunk(msgspec.Struct, omit_defaults=True):
    """Neighbouring changed lines of a diff, with the unchanged lines around them."""

    lines: list[str]
    """Each starts with " ", "-" or "+", and ends as it does in the file: with LF, CRLF or, at its end, nothing."""
    start: int | None = None
    """This is the number of the first old line, counted from 1, where the log gives it."""
    anchors: list[str] = []
    """Where the log gives no number, these lines are found first, in order."""
    at_end: bool = False


class Range(msgspec.Struct, array_like=True):
    """New text for a span. Lines and columns count from 1, columns in UTF-16 units, and the end is exclusive."""

    start_line: int
    start_column: int
    end_line: int
    end_column: int
    text: str


class Whole(msgspec.Struct, tag="whole"):
    """The file was written, and the edit's `after` is its new content."""


class Replace(msgspec.Struct, tag="replace", omit_defaults=True):
    """The text `old` became `new`, at one place or at `every` place."""

    old: str
    new: str
    every: bool = False
    shown: list[Hunk] = []
    """The tool displayed this diff. Its line numbers are right, but its white space may not be."""
    evens_endings: bool = False
    """The tool gave every line the ending that most had."""


class Patch(msgspec.Struct, tag="patch", omit_defaults=True):
    """A diff was applied to the file."""

    hunks: list[Hunk]
    style: Literal["unified", "envelope", "shown", "block"] = "unified"
    """`unified` is exact. `envelope` is `*** Begin Patch`, matched loosely. `shown` lost indentation and CRs.

    A `block` replaces the first lines that match but for their indentation, or is appended if it has no old lines. The
    whole file gets its line ending, and a final one.
    """


class Ranges(msgspec.Struct, tag="ranges"):
    """Spans of the file were replaced by their position, as an editor does."""

    batches: list[list[Range]]
    """The batches apply one after another. All ranges of a batch refer to the text before that batch."""


class Move(msgspec.Struct, tag="move"):
    """The file was renamed. `to` is spelled like the edit's `path`."""

    to: str


class Delete(msgspec.Struct, tag="delete"):
    """The file was removed."""


class Seen(msgspec.Struct, tag="seen"):
    """Nothing changed, but the file was seen to hold the edit's `after`, or not to exist if that is None."""


class Touched(msgspec.Struct, tag="touched"):
    """The file changed, and the log does not say how."""


Change = Whole | Replace | Patch | Ranges | Move | Delete | Seen | Touched


class Edit(msgspec.Struct, omit_defaults=True):
    """A change that succeeded, or a sighting of a file. The edits of one event apply in the order they are sent."""

    key: str
    """It ends in `/TOOL_USE_ID/NUMBER` if the log only repeats the edit, from that call of a subagent."""
    event_key: str
    """The edit holds from this event on, which as a rule is the `tool_use`."""
    path: str
    """The path is absolute where the log allows, and otherwise relative to the session's folder."""
    change: Change
    before: Content | None = None
    after: Content | None = None
    created: bool = False
    """The log says that the file did not exist before."""
    confirmed: bool = True
    """It is False where the log does not say whether the edit worked."""
    ts: str | None = None
    """The edit reached the disk at this time. It is set only where the log knows better than the event's time."""
