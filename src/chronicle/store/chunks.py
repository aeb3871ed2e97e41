"""Gives a stored session back as changes, like those of its reader.

They are cut into chunks by a fixed rule. Two archives therefore make the same chunks of the rows that they share, and
of a session that has grown only the last few chunks differ.
"""

import json
from collections.abc import Iterator
from typing import Any

import msgspec

from chronicle.model.changes import Changes, Facts
from chronicle.model.events import ModelCall, Problem, Tokens
from chronicle.model.links import Link
from chronicle.store.archive import Archive
from chronicle.store.encoding import EditRow, EventRow, edit_of, event_of
from chronicle.store.machine_copies import inline_subagents
from chronicle.store.packing import unpack

CHUNK_ROWS = 100
CHUNK_BYTES = 1 << 20
"""A chunk ends once its rows take this much room in the archive."""


class Chunk(msgspec.Struct, omit_defaults=True):
    inline: str | None
    """This is the id of the inline subagent that the rows belong to, or None for the session itself."""
    changes: Changes = msgspec.field(default_factory=Changes)
    missing: list[str] = []
    """These are the keys of those of its events that the log has lost."""
    problems: list[Problem] = []
    adopted: list[str] = []
    """These are the keys of the events that came from a session that was removed since."""


def chunks_of(archive: Archive, pk: int) -> Iterator[Chunk]:
    """Call it inside `archive.reading`."""
    for inline, each in [(None, pk), *sorted(inline_subagents(archive, pk).items())]:
        yield Chunk(inline, _header(archive, each))
        for rows in _runs(archive, each, f"missing, {', '.join(EventRow.__struct_fields__)}", "events", "seq"):
            events = [event_of(EventRow(*row[1:])) for row in rows]
            for event in events:
                event.is_error, event.undone, event.original = map(bool, (event.is_error, event.undone, event.original))
            yield Chunk(inline, Changes(events=events), missing=[key for missing, key, *_ in rows if missing])
        for rows in _runs(archive, each, "key", "adopted_events", "key"):
            yield Chunk(inline, adopted=[key for (key,) in rows])
        columns = f"key, model, ts, event_key, side, fingerprint, original, {', '.join(Tokens.__struct_fields__)}"
        for rows in _runs(archive, each, columns, "calls", "+id"):
            yield Chunk(inline, Changes(calls=list(map(_call_of, rows))))
        for rows in _runs(archive, each, ", ".join(EditRow.__struct_fields__), "edits", "+id"):
            yield Chunk(inline, Changes(edits=[edit_of(EditRow(*row)) for row in rows]))
        sql = "SELECT hash, data FROM blob_uses JOIN blobs USING (hash) WHERE session = ? ORDER BY hash"
        for digest, data in archive.execute(sql, (each,)):
            yield Chunk(inline, Changes(blobs={digest: unpack(data)}))
    for rows in _runs(archive, pk, "kind, file, line, cause, raw", "problems", "rowid", "state != 'outdated'"):
        problems = [Problem(kind, file, line, cause, raw and unpack(raw)) for kind, file, line, cause, raw in rows]
        yield Chunk(None, problems=problems)


def _header(archive: Archive, pk: int) -> Changes:
    # That a session is a diverged copy is the archive's own finding, and no fact of its log.
    sql = """SELECT cwds, folder_key, summary, opened_at, logged_parent_id, logged_tool_use_id,
        iif(diverged, NULL, logged_forked_from), git_branch, git_commit, git_remote FROM sessions WHERE pk = ?"""
    cwds, *facts = archive.row(sql, (pk,))
    spawns = archive.rows("SELECT child, tool_use_id FROM spawns WHERE session = ? ORDER BY child", (pk,))
    sql = "SELECT kind, value, basis, detail FROM links WHERE session = ? AND event_key = '' ORDER BY 1, 2, 3, 4"
    links = [Link(*row) for row in archive.rows(sql, (pk,))]
    return Changes(Facts(cwds and json.loads(cwds), *facts), spawns=dict(spawns), links=links)


def _runs(archive: Archive, pk: int, columns: str, table: str, order: str, only: str = "true") -> Iterator[list[Any]]:
    rows, size = [], 0
    for row in archive.execute(f"SELECT {columns} FROM {table} WHERE session = ? AND {only} ORDER BY {order}", (pk,)):
        rows.append(row)
        size += len(row[-1]) if isinstance(row[-1], bytes) else 0
        if len(rows) == CHUNK_ROWS or size >= CHUNK_BYTES:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows


def _call_of(row: Any) -> ModelCall:
    key, model, ts, event_key, side, fingerprint, original, *tokens = row
    return ModelCall(key, model, Tokens(*tokens), ts, event_key, bool(side), fingerprint, bool(original))
