"""The table that lists the kept files."""

from collections.abc import Callable, Collection, Iterable

import msgspec

from chronicle.store.archive import Archive

_CHOSEN = "IN (SELECT value FROM json_each(?1))"


class KeptFile(msgspec.Struct, frozen=True, array_like=True):
    """One generation of one file of a session. The migrations of `kept_files` explain each field."""

    file: str
    session: int
    name: str
    generation: int
    path: str
    size: int = 0
    hashes: bytes = b""
    mtime_ns: int = 0
    stored_size: int = 0
    packed_size: int = 0
    inode: int = 0
    stamp: int = 0
    machine: str = ""
    dropped: int = 0


class Totals(msgspec.Struct):
    sessions: int
    files: int
    size: int
    """It counts the bytes as the tools wrote them."""
    stored_size: int


_COLUMNS = ", ".join(KeptFile.__struct_fields__)
_MARKS = ", ".join(f"?{number + 1}" for number in range(len(KeptFile.__struct_fields__)))


def of_sessions(archive: Archive, pks: Collection[int]) -> list[KeptFile]:
    """Every generation of these sessions' own files. An inline subagent has none."""
    return _select(archive, f"session {_CHOSEN}", pks)


def borrowed_by(archive: Archive, pks: Collection[int]) -> list[KeptFile]:
    """Every generation of the logs that these sessions need, but that belong to other sessions."""
    names = f"SELECT name FROM borrowed_files WHERE session {_CHOSEN}"
    return _select(archive, f"name IN ({names}) AND session NOT {_CHOSEN}", pks)


def borrowed_names(archive: Archive, pk: int) -> list[str]:
    return archive.column("SELECT name FROM borrowed_files WHERE session = ?", (pk,))


def all_files(archive: Archive) -> list[KeptFile]:
    return _select(archive, "true")


def latest(files: Iterable[KeptFile]) -> list[KeptFile]:
    """For each name, the generation that the file had last."""
    return _one_per_name(files, lambda file: (file.generation, file.mtime_ns))


def fullest(files: Iterable[KeptFile]) -> list[KeptFile]:
    """For each name, the largest generation. Of equals, the later one."""
    return _one_per_name(files, lambda file: (file.size, file.generation))


def totals(archive: Archive) -> Totals:
    sql = "SELECT count(DISTINCT session), count(*), ifnull(sum(size), 0), ifnull(sum(stored_size), 0) FROM kept_files"
    return Totals(*archive.row(sql))


def sessions_without_copy(archive: Archive) -> int:
    """Counts the sessions of which the archive has only the rows."""
    sql = """SELECT count(*) FROM sessions
        WHERE visible AND container IS NULL AND NOT EXISTS (SELECT 1 FROM kept_files WHERE session = pk)"""
    return int(archive.value(sql))


def save(archive: Archive, file: KeptFile) -> None:
    sql = f"""INSERT INTO kept_files ({_COLUMNS}) VALUES ({_MARKS})
        ON CONFLICT (file) DO UPDATE SET ({_COLUMNS}) = ({_MARKS})"""
    archive.execute(sql, msgspec.structs.astuple(file))


def rename(archive: Archive, pk: int, old: str, new: str) -> None:
    """Follows a file that its tool has moved."""
    archive.execute("UPDATE kept_files SET name = ? WHERE session = ? AND name = ?", (new, pk, old))
    archive.execute("UPDATE OR REPLACE borrowed_files SET name = ? WHERE name = ?", (new, old))


def make_latest(archive: Archive, file: str) -> None:
    """Makes a kept file the last generation of its name."""
    sql = """UPDATE kept_files AS own SET generation = last + 1
        FROM (SELECT max(other.generation) AS last FROM kept_files chosen JOIN kept_files other USING (session, name)
            WHERE chosen.file = ?1 AND other.file != ?1)
        WHERE own.file = ?1 AND generation <= last"""
    archive.execute(sql, (file,))


def mark_dropped(archive: Archive, pk: int, present: Collection[str]) -> None:
    """Records which of its kept files the session no longer has."""
    is_dropped = "(name NOT IN (SELECT value FROM json_each(?2)))"
    sql = f"UPDATE kept_files SET dropped = {is_dropped} WHERE session = ?1 AND dropped != {is_dropped}"
    archive.execute(sql, (pk, present))


def borrow(archive: Archive, pk: int, names: Iterable[str]) -> None:
    archive.execute_many("INSERT OR IGNORE INTO borrowed_files VALUES (?, ?)", [(pk, name) for name in names])


def _select(archive: Archive, condition: str, *bindings: object) -> list[KeptFile]:
    sql = f"SELECT {_COLUMNS} FROM kept_files WHERE {condition} ORDER BY session, name, generation"
    return [KeptFile(*row) for row in archive.execute(sql, bindings)]


def _one_per_name(files: Iterable[KeptFile], rank: Callable[[KeptFile], tuple[int, int]]) -> list[KeptFile]:
    best = {file.name: file for file in sorted(files, key=rank)}
    return [best[name] for name in sorted(best)]
