"""Finds the logs in a named folder that give no session because their start, which names the session, is damaged.

In a tool's own folders, `unread` reports them. A named folder may hold anything, so there it takes damage to be sure.
"""

from collections.abc import Collection, Iterator

import msgspec

from chronicle.errors import LogError
from chronicle.ingest.survey.logs import SurveyedLog, unreadable
from chronicle.model.rows import Report
from chronicle.sources.base import Source
from chronicle.sources.kit.decoding import DECODE_ERRORS, cause_of, decode
from chronicle.sources.kit.documents import document_bytes, is_document
from chronicle.sources.kit.scanning import peek
from chronicle.sources.unread import LINES, holds_conversation, is_known


def damaged_logs(logs: Collection[tuple[Source, SurveyedLog]]) -> Iterator[Report]:
    """Several sources may have found one file. It is reported once, and only if none of them took it."""
    taken = {path for _, each in logs if each.listings or each.error for path in (each.log.path, *each.log.beside)}
    taken.update(
        each.log.path for source, each in logs if each.log.path not in taken and is_known(source, each.log.path)
    )
    for source, (log, *_) in logs:
        if log.path not in taken and (damage := _damage(log.path)):
            yield unreadable(
                source, log.path, f"it holds a conversation, but is too damaged to name its session: {damage}"
            )
        taken.add(log.path)


def _damage(path: str) -> str | None:
    try:
        if path.endswith((*LINES, ".json")) and holds_conversation(path, both_sides=True):
            decode(msgspec.Raw, document_bytes(path) if is_document(path) else _first_line(path))
    except DECODE_ERRORS as error:
        return cause_of(error)
    except (OSError, LogError):  # It has changed since the scan, or is too large to be a log.
        pass
    return None


def _first_line(path: str) -> bytes:
    """A line that is too long to peek at is taken to be sound."""
    line, ended, _ = peek(path).head.lstrip().partition(b"\n")
    return line if ended else b"{}"
