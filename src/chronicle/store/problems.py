"""Keeps the records that could not be shown, and says what they were."""

from collections.abc import Iterable

from chronicle.model.events import Problem
from chronicle.model.rows import Report
from chronicle.store.archive import Archive


def add(archive: Archive, pk: int, problems: Iterable[Problem]) -> None:
    rows = [(pk, problem.kind, problem.file, problem.line, problem.cause, problem.raw) for problem in problems]
    archive.execute_many("INSERT INTO problems VALUES (?, ?, ?, ?, ?, ?)", rows)


def clear(archive: Archive, pk: int, *, from_start: bool) -> None:
    """Before a read: forget what it will find again, if it still holds."""
    sql = """DELETE FROM problems WHERE session = ?
        AND (? OR kind = 'unfinished' OR (kind = 'unreadable' AND line IS NULL AND raw IS NULL))"""
    archive.execute(sql, (pk, from_start))


def reports(archive: Archive, source: str) -> list[Report]:
    sql = """SELECT source, kind, file, line, cause FROM problems JOIN sessions ON pk = session
        WHERE source = ? AND kind != 'unknown' ORDER BY file, line"""
    return [Report(*row) for row in archive.execute(sql, (source,))]


def unknown_types(archive: Archive, source: str) -> dict[str, int]:
    sql = """SELECT cause, count(*) FROM problems JOIN sessions ON pk = session
        WHERE source = ? AND kind = 'unknown' GROUP BY cause ORDER BY 2 DESC, 1"""
    return dict(archive.execute(sql, (source,)))


def lost_any(archive: Archive, pk: int) -> bool:
    """Whether a record, such as one past the size limit, is in the log alone."""
    sql = "SELECT 1 FROM problems WHERE session = ? AND kind = 'unreadable' AND raw IS NULL LIMIT 1"
    return bool(archive.value(sql, (pk,)))
