"""Reads what a session did, without its texts."""

from operator import attrgetter

import msgspec

from chronicle.store.archive import Archive
from chronicle.store.ids import id_range
from chronicle.store.outline import Stub


class Step(Stub, array_like=True, gc=False):
    tool_name: str | None = None
    ts: str | None = None


_STEPS = msgspec.json.Decoder(list[Step])


def own_steps(archive: Archive, session: int) -> list[Step]:
    """The session's events in order, without inherited history."""
    sql = f"""SELECT json_group_array(json_array({", ".join(Step.__struct_fields__)})) FROM events
        WHERE id BETWEEN ? AND ? AND NOT inherited"""
    return sorted(_STEPS.decode(archive.value(sql, id_range(session))), key=attrgetter("seq"))


def changed_files(archive: Archive, session: int) -> list[tuple[str, int, str, int]]:
    """Each file that the session changed: its path, the number of edits, and the key and `seq` of the first."""
    sql = """SELECT d.path, count(DISTINCT e.key), e.key, min(e.seq)
        FROM edits d JOIN events e ON (e.session, e.key) = (d.session, d.event_key)
        WHERE d.session = ? AND d.kind != 'seen' AND NOT e.inherited GROUP BY d.path ORDER BY 2 DESC, 1"""
    return archive.rows(sql, (session,))


def children(archive: Archive, session: int) -> list[int]:
    return archive.column("SELECT pk FROM sessions WHERE parent = ? AND visible ORDER BY started_at, pk", (session,))
