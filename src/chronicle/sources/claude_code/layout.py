"""Where transcripts lie, and the side files that belong to each."""

import os
import re
import string
import struct
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from chronicle.sources.base import Log
from chronicle.sources.kit.walking import files_under

AGENT = "agent-"
DOUBTFUL = "doubtful"
LONGEST_SLUG = 200

_SIDE_LOG = os.path.join("subagents", "model-calls", "calls.jsonl.record")
_SLUG = re.compile(r"-[A-Za-z0-9-]*|[A-Za-z]--[A-Za-z0-9-]*")
_LOG_NAME = re.compile(r"(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|agent-[0-9a-f]{7,})\.jsonl")
_NO_LOGS = frozenset({".git", "node_modules", "memory", "tool-results", "file-history"})
# Other tools name their logs by UUID too.
_OTHER_TOOLS = frozenset({"agent-transcripts", "chatSessions", "emptyWindowChatSessions", "chats"})


class TranscriptPath(NamedTuple):
    """What a transcript's path says."""

    project: str
    """The folder that is named after the working folder."""
    id: str
    is_agent: bool
    session: str | None
    """The session in whose folder the side files are. The path of a flat agent file names none."""
    parent: str | None

    @classmethod
    def of(cls, path: str) -> "TranscriptPath":
        folder, name = os.path.split(path.removesuffix(".jsonl"))
        if not name.startswith(AGENT):
            return cls(folder, name, False, name, None)
        agent, divider = name.removeprefix(AGENT), f"{os.sep}subagents{os.sep}"
        above, root, below = (folder + os.sep).rpartition(f"{os.sep}projects{os.sep}")
        *owners, _ = below.split(divider)
        if not owners:
            return cls(folder, agent, True, None, None)
        project, session = os.path.split(above + root + owners[0])
        starter = os.path.basename(owners[-1])
        return cls(project, agent, True, session, starter.removeprefix(AGENT) if len(owners) > 1 else session)

    @property
    def side_log(self) -> str:
        return os.path.join(self.project, self.id, _SIDE_LOG)

    @property
    def backups(self) -> str:
        return os.path.join(os.path.dirname(os.path.dirname(self.project)), "file-history", self.session or self.id)


def meta_path(log_path: str) -> str:
    return log_path.removesuffix(".jsonl") + ".meta.json"


def slug(folder: str) -> str:
    """The tool counts in UTF-16, so an emoji becomes two dashes."""
    return re.sub(r"[^A-Za-z0-9]", lambda other: "--" if other[0] > "\uffff" else "-", folder)


def project_name(folder: str) -> str:
    """The name of a working folder's folder of transcripts. A long slug is cut, and ends in a hash of the path."""
    if len(name := slug(folder)) <= LONGEST_SLUG:
        return name
    number = 0
    for (unit,) in struct.iter_unpack("<H", folder.encode("utf-16-le", "surrogatepass")):
        number = (number * 31 + unit) % 2**32
    number, digits = min(number, 2**32 - number), ""  # This is the absolute value of a signed 32-bit number.
    while number or not digits:
        number, digit = divmod(number, 36)
        digits = (string.digits + string.ascii_lowercase)[digit] + digits
    return f"{name[:LONGEST_SLUG]}-{digits}"


def find_logs(folder: Path, roots: Collection[Path]) -> Iterator[Log]:
    """Any `.jsonl` file in a project's folder is a transcript.

    Elsewhere it must lie near the top of `folder`. If it is not named like one, the scan looks for a prompt in it.
    """
    if os.path.isdir(inside := folder / ".claude" / "projects"):
        folder = inside
    top, known = str(folder), {str(root) for root in roots}
    for path in files_under(folder, ".jsonl", skip=_NO_LOGS.__contains__):
        transcript = TranscriptPath.of(path)
        above, name = os.path.split(transcript.project)
        beside = (meta_path(path) if transcript.is_agent else transcript.side_log,)
        near_top = top in (transcript.project, above, os.path.dirname(path))
        if above in known or above.endswith(os.path.join(".claude", "projects")) or _SLUG.fullmatch(name):
            yield Log(path, beside)
        elif near_top and _OTHER_TOOLS.isdisjoint(transcript.project.split(os.sep)[-3:]):
            named = _LOG_NAME.fullmatch(os.path.basename(path))
            yield Log(path, beside, {} if named else {DOUBTFUL: "name"})
