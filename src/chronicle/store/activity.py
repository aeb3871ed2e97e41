"""Reads what sessions did in their folders: the order of their events, their commands and their edits."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from chronicle.model.edits import Edit
from chronicle.model.events import Kind, ToolKind
from chronicle.store import edits
from chronicle.store.archive import Archive, listed
from chronicle.store.ids import id_range
from chronicle.store.packing import unpack_body
from chronicle.store.sessions import ACTIVITY, START


class Visit(NamedTuple):
    """Where and when a session worked."""

    pk: int
    id: str
    source: str
    project: int
    project_path: str | None
    cwd: str | None
    folder: str | None
    worktree: str | None
    branch: str | None
    commit: str | None
    opened_at: str | None
    started_at: str | None
    ended_at: str | None
    parent: int | None
    spawned_by: str | None
    """The `tool_use_id` in the parent."""
    family: int | None
    size: int
    """In events."""
    revision: int | None
    """Grows whenever its log is read further."""


class Beat(msgspec.Struct, array_like=True, gc=False):
    """An event without its prose. Its flags are 0 or 1."""

    seq: int
    key: str
    ts: str | None
    kind: Kind
    tool_kind: ToolKind | None
    tool_use_id: str | None
    fingerprint: int | None
    is_error: int
    inherited: int
    undone: int
    tool_target: str | None = None
    """Of a command only, like `tool_input`."""
    tool_input: str | None = None


_VISITS = f"""
    SELECT s.pk, s.id, s.source, s.project, p.path, s.cwd, s.folder, s.worktree, s.git_branch, s.git_commit,
        s.opened_at, {START}, {ACTIVITY}, s.parent,
        coalesce(s.said_tool_use_id, (SELECT tool_use_id FROM spawns WHERE session = s.parent AND child = s.native_id)),
        s.family, s.message_count, (SELECT turn FROM checkpoints WHERE session = coalesce(s.host, s.pk))
    FROM sessions s JOIN projects p ON p.id = s.project WHERE s.visible"""
_BEATS = msgspec.json.Decoder(list[Beat])


def visit(archive: Archive, session: int) -> Visit:
    return Visit._make(archive.row(f"{_VISITS} AND s.pk = ?", (session,)))


def project_paths(archive: Archive) -> dict[int, str]:
    return dict(archive.rows("SELECT id, path FROM projects WHERE path IS NOT NULL"))


def visits(archive: Archive, projects: Iterable[int], since: str, until: str) -> list[Visit]:
    """The sessions of these projects that were active in this period, the earliest first."""
    sql = f"""{_VISITS} AND s.project IN (SELECT value FROM json_each(?))
        AND {ACTIVITY} >= ? AND {START} <= ? ORDER BY {START}, s.pk"""
    return list(map(Visit._make, archive.rows(sql, (listed(projects), since, until))))


def relatives(archive: Archive, of: Visit) -> list[Visit]:
    """A session, its parent, its subagents at any depth, and the sessions that share its history."""
    sql = f"""WITH RECURSIVE team(pk) AS (
            SELECT ?1 UNION SELECT child.pk FROM sessions child JOIN team ON child.parent = team.pk)
        {_VISITS} AND s.pk IN (SELECT pk FROM team UNION SELECT ?2 UNION SELECT pk FROM sessions WHERE family = ?3)"""
    return list(map(Visit._make, archive.rows(sql, (of.pk, of.parent, of.family))))


def beats(archive: Archive, session: int) -> list[Beat]:
    """In `seq` order."""
    columns = ", ".join(Beat.__struct_fields__[:-2])
    sql = f"SELECT json_group_array(json_array({columns})) FROM events WHERE id BETWEEN ? AND ?"
    found = {beat.seq: beat for beat in _BEATS.decode(archive.value(sql, id_range(session)))}
    sql = "SELECT seq, body FROM events WHERE id BETWEEN ? AND ? AND kind = 'tool_use' AND tool_kind = 'shell'"
    for seq, body in archive.execute(sql, id_range(session)):
        _, found[seq].tool_input, found[seq].tool_target = unpack_body(body)
    return [found[seq] for seq in sorted(found)]


def all_edits(archive: Archive, session: int) -> list[Edit]:
    """Each event's in order."""
    sql = f"SELECT {edits.COLUMNS} FROM edits d WHERE session = ? ORDER BY +id"
    return list(map(edits.edit_of, archive.rows(sql, (session,))))


def editors(archive: Archive, projects: Iterable[int], name: str) -> list[Visit]:
    """The sessions of these projects that changed a file whose path ends in `name`, the earliest first."""
    sql = f"""{_VISITS} AND s.project IN (SELECT value FROM json_each(?1)) AND EXISTS (
            SELECT 1 FROM edits d WHERE d.session = s.pk AND d.kind != 'seen'
            AND ?2 IN (substr(d.path, -length(?2)), substr(d.moved_to, -length(?2))))
        ORDER BY {START}"""
    return list(map(Visit._make, archive.rows(sql, (listed(projects), name))))
