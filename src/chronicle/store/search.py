"""Searches the archive.

Weeks are read from the latest back until they hold enough matches to rank. Within those, prompts come first, then
replies, then the rest, and of each kind the latest session. Later pages go on into earlier weeks.
"""

from collections.abc import Iterator
from itertools import islice

import msgspec

from chronicle.model.events import Kind
from chronicle.model.rows import Hit, Page
from chronicle.store import cursors, sessions
from chronicle.store.archive import Archive
from chronicle.store.ids import COUNTER_BITS, KIND_BITS, KIND_CODES
from chronicle.store.packing import unpack_body
from chronicle.store.query import Query
from chronicle.store.search_index import FIRST_WEEK, LAST_WEEK, week_of, weeks
from chronicle.store.terms import searchable_text

ENOUGH_TO_RANK = 300

Place = tuple[int, int]
"""The latest week of a ranked set, and a position in that set."""


class SearchFilter(sessions.SessionFilter, frozen=True):
    kinds: tuple[Kind, ...] = ()
    session: str | None = None
    children: bool = True


def search(archive: Archive, text: str, only: SearchFilter, limit: int = 50, cursor: str | None = None) -> Page[Hit]:
    query = Query(text)
    if not query.terms:
        return Page([], None)
    start = cursors.decode(cursor, tuple[int, int]) if cursor else (LAST_WEEK, 0)
    with archive.reading():
        hits = (
            (place, hit)
            for place, event_id in _ranked(archive, query, only, start)
            if (hit := _hit(archive, event_id, query, only))
        )
        found = list(islice(hits, limit + 1))
    return Page([hit for _, hit in found[:limit]], cursors.encode(found[limit][0]) if len(found) > limit else None)


def _ranked(archive: Archive, query: Query, only: SearchFilter, start: Place) -> Iterator[tuple[Place, int]]:
    latest = min(start[0], week_of(only.until) if only.until else LAST_WEEK)
    earliest = week_of(only.since) if only.since else FIRST_WEEK
    ahead = [week for week in weeks(archive) if earliest <= week <= latest]
    position = max(start[1], 0)
    while ahead:
        depth = position + ENOUGH_TO_RANK
        matches: list[tuple[int, str, int]] = []
        used = 0
        while used < len(ahead) and len(matches) < ENOUGH_TO_RANK:
            matches += _best_of_week(archive, ahead[used], query, only, depth)
            used += 1
        for index, (_, _, event_id) in enumerate(sorted(matches, reverse=True)[position:depth], position):
            yield (ahead[0], index), event_id
        ahead, position = (ahead, depth) if len(matches) >= depth else (ahead[used:], 0)


def _best_of_week(
    archive: Archive, week: int, query: Query, only: SearchFilter, count: int
) -> list[tuple[int, str, int]]:
    kind = f"(f.rowid & {(1 << KIND_BITS) - 1})"
    codes = ", ".join(str(KIND_CODES[name]) for name in only.kinds or KIND_CODES)
    sql = f"""
        SELECT -{kind}, {sessions.ACTIVITY}, f.rowid >> {KIND_BITS}
        FROM search_{week} f CROSS JOIN sessions s ON s.pk = f.rowid >> {KIND_BITS + COUNTER_BITS}
        WHERE f.terms MATCH :match AND {kind} IN ({codes}) AND {sessions.MATCHES_FILTER}
            AND (:session IS NULL OR s.id = :session)
        ORDER BY 1 DESC, 2 DESC, 3 DESC LIMIT :count"""
    return archive.rows(sql, msgspec.structs.asdict(only) | {"match": query.expression(), "count": count})


def _hit(archive: Archive, event_id: int, query: Query, only: SearchFilter) -> Hit | None:
    sql = """SELECT session, key, seq, kind, tool_name, ts, body FROM events WHERE id = ?1 AND NOT inherited
        AND (ts IS NULL OR (ts >= coalesce(?2, ts) AND (?3 IS NULL OR ts < ?3)))"""
    row = archive.row(sql, (event_id, only.since, only.until))
    if not row:
        return None
    pk, key, seq, kind, tool_name, ts, body = row
    heading = sessions.heading(archive, pk)
    snippet, highlights = query.snippet(searchable_text(unpack_body(body)))
    return Hit(heading.id, key, seq, snippet, highlights, kind, tool_name, ts, *heading[1:])
