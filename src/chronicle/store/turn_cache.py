"""Keeps the index of turns, in a file beside the archive that can always be made again.

An import never touches it. Whoever asks it a question first indexes the turns that changed since the last one, unless
that has been done in the background.
"""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar, get_args

from chronicle.errors import ChronicleError
from chronicle.model.events import fingerprint
from chronicle.model.naming import one_line
from chronicle.store.archive import Archive, DatabaseError, explain, is_damage
from chronicle.store.sessions import ACTIVITY
from chronicle.store.swap import TURN_INDEX, TURN_INDEX_FILES
from chronicle.store.turn_terms import TOKENIZER, turn_terms
from chronicle.store.turns import Passage, Role, Turn, turns_of

RULES = 3
"""Raise this when the schema or a turn's terms change, so that the index is made again."""
DOCUMENT_LENGTH = 6000
"""A longer turn is split between passages. Else a reply in hours of work on one prompt would count for nothing."""
SESSIONS_AT_ONCE = 50
WORTH_A_NOTICE = 500

COLUMNS = ("title", *get_args(Role))

Answer = TypeVar("Answer")
Track = Callable[[range], Iterable[int]]
"""It yields the steps that it is given, and may show how far they have come."""

_SCHEMA = f"""
    DROP TABLE IF EXISTS indexed;
    DROP TABLE IF EXISTS documents;
    DROP TABLE IF EXISTS words;
    CREATE TABLE indexed (session INTEGER PRIMARY KEY, version INTEGER NOT NULL);
    CREATE TABLE documents (id INTEGER PRIMARY KEY, session INTEGER NOT NULL, seq INTEGER, digest INTEGER NOT NULL);
    CREATE INDEX documents_by_session ON documents (session);
    CREATE VIRTUAL TABLE words USING fts5(
        {", ".join(COLUMNS)}, content='', contentless_delete=1, tokenize='{TOKENIZER}');
    INSERT INTO words (words, rank) VALUES ('hashsize', {16 << 20});
    PRAGMA user_version = {RULES}"""

_CHOSEN = "IN (SELECT value FROM json_each(?1))"


class Document(NamedTuple):
    seq: int | None
    """It is the turn's. A session's title is a document of its own, which has none."""
    texts: tuple[str, ...]
    """There is one for each of `COLUMNS`."""


def ask(archive: Archive, question: Callable[[Archive], Answer]) -> Answer:
    """Brings the index up to date, and calls `question` with it. A damaged index is made again."""
    try:
        return _ask(archive, question)
    except (ChronicleError, DatabaseError) as error:
        if not is_damage(error):
            raise
    discard(archive)
    return _ask(archive, question)


def fill(archive: Archive, stop: threading.Event | None = None, track: Track = iter) -> None:
    """Catches up, so that the next question need not. That question meets any fault again, and mends or reports it."""
    with suppress(ChronicleError, DatabaseError, OSError), closing(_open(archive)) as index:
        _index(archive, index, _outdated(archive, index), stop, track)


def discard(archive: Archive) -> None:
    try:
        for name in TURN_INDEX_FILES:
            archive.path.with_name(name).unlink(missing_ok=True)
    except OSError as error:
        raise ChronicleError(f"Can't delete {error.filename}: {error.strerror}.") from error


def erase_removed(archive: Archive) -> None:
    """Wipes the words of removed sessions from the file, and keeps the rest."""
    if not _path(archive).exists():
        return
    try:
        with closing(_open(archive)) as index:
            with index.writing():
                _forget(index, _outdated(archive, index))
                index.execute("INSERT INTO words (words) VALUES ('optimize')")  # Deleted words stay until a merge.
            index.compact()
    except (ChronicleError, DatabaseError) as error:
        if not is_damage(error):
            raise
        discard(archive)


def _ask(archive: Archive, question: Callable[[Archive], Answer]) -> Answer:
    with closing(_open(archive)) as index:
        _catch_up(archive, index)
        with index.reading():
            return question(index)


def _path(archive: Archive) -> Path:
    return archive.path.with_name(TURN_INDEX)


def _open(archive: Archive) -> Archive:
    path = _path(archive)
    try:
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise ChronicleError(f"Can't use {path}: {error.strerror}.") from error
    index = Archive.unmigrated(path)
    try:
        if index.connection.pragma("user_version") != RULES:
            _create_tables(index)
    except BaseException as error:
        index.close()
        if isinstance(error, DatabaseError):  # The caller would take it for a fault of the archive's file.
            raise explain(error, path) from error
        raise
    return index


def _create_tables(index: Archive) -> None:
    from filelock import FileLock  # It is slow to import, and rarely needed.

    # SQLite does not wait for others when it changes the journal mode.
    with FileLock(index.path.with_name("migration.lock"), mode=0o600):
        if index.connection.pragma("user_version") != RULES:
            index.connection.pragma("journal_mode", "wal")
            with index.writing():
                index.rows(_SCHEMA)


def _outdated(archive: Archive, index: Archive) -> set[int]:
    """Returns the sessions that are new, changed or gone."""
    checksum = "SELECT sum(version >> 20) FROM {}"  # Versions are random, so equal sums mean that nothing changed.
    if archive.value(checksum.format("usage_versions")) == index.value(checksum.format("indexed")):
        return set()
    current = dict(archive.rows_at_once("session, version", "usage_versions"))
    done = dict(index.rows_at_once("session, version", "indexed"))
    return {pk for pk, _ in current.items() ^ done.items()}


def _catch_up(archive: Archive, index: Archive) -> None:
    if not (outdated := _outdated(archive, index)):
        return
    if len(outdated) >= WORTH_A_NOTICE:
        logging.getLogger(__name__).warning("Indexing %s sessions for recall. This is done once.", len(outdated))
    _index(archive, index, outdated)


def _index(
    archive: Archive, index: Archive, outdated: set[int], stop: threading.Event | None = None, track: Track = iter
) -> None:
    # The latest go last, so that a higher id means a later document.
    sql = f"SELECT value FROM json_each(?) LEFT JOIN sessions s ON pk = value ORDER BY {ACTIVITY}"
    due = archive.column(sql, (outdated,))
    for start in track(range(0, len(due), SESSIONS_AT_ONCE)):
        if stop and stop.is_set():
            return
        # The archive is read after the lock is taken, so that nothing comes back in after `erase_removed`.
        with index.writing(), archive.reading():
            _update(archive, index, due[start : start + SESSIONS_AT_ONCE])


def _update(archive: Archive, index: Archive, pks: list[int]) -> None:
    current = dict(archive.execute(f"SELECT session, version FROM usage_versions WHERE session {_CHOSEN}", (pks,)))
    done = dict(index.execute(f"SELECT * FROM indexed WHERE session {_CHOSEN}", (pks,)))  # Others may be at work too.
    _forget(index, done.keys() - current.keys())
    for pk in pks:
        if pk in current and current[pk] != done.get(pk):
            _replace_documents(index, pk, _documents(archive, pk))
            index.execute("REPLACE INTO indexed VALUES (?, ?)", (pk, current[pk]))


def _replace_documents(index: Archive, pk: int, documents: Iterable[Document]) -> None:
    """Writes only those that differ from the stored ones."""
    stored = dict(index.execute("SELECT digest, id FROM documents WHERE session = ?", (pk,)))
    wanted = {fingerprint(document.seq, *document.texts): document for document in documents}
    dropped = [(id,) for digest, id in stored.items() if digest not in wanted]
    index.execute_many("DELETE FROM words WHERE rowid = ?", dropped)
    index.execute_many("DELETE FROM documents WHERE id = ?", dropped)
    insert = f"INSERT INTO words (rowid, {', '.join(COLUMNS)}) VALUES (last_insert_rowid(){', ?' * len(COLUMNS)})"
    for digest, (seq, texts) in wanted.items():
        if digest not in stored:
            index.execute("INSERT INTO documents VALUES (NULL, ?, ?, ?)", (pk, seq, digest))
            index.execute(insert, [turn_terms(text) for text in texts])


def _forget(index: Archive, pks: set[int]) -> None:
    for sql in (
        f"DELETE FROM words WHERE rowid IN (SELECT id FROM documents WHERE session {_CHOSEN})",
        f"DELETE FROM documents WHERE session {_CHOSEN}",
        f"DELETE FROM indexed WHERE session {_CHOSEN}",
    ):
        index.execute(sql, (pks,))


def _documents(archive: Archive, pk: int) -> Iterator[Document]:
    """A session has none until its first read is complete."""
    title = archive.value("SELECT concat_ws(' ', name, summary) FROM sessions WHERE pk = ? AND visible", (pk,))
    if title is None:
        return
    try:
        for turn in turns_of(archive, pk):
            title = title or one_line(turn.prompt)  # Lists show it as the title, so that is how people remember it.
            for part in _parts(turn):
                texts = ("\n".join(passage.text for passage in part if passage.role == column) for column in COLUMNS)
                yield Document(turn.seq, tuple(texts))
    except DatabaseError as error:  # The index's open transaction would report this as a fault of its own file.
        raise explain(error, archive.path) from error
    if title:
        yield Document(None, tuple(title if column == "title" else "" for column in COLUMNS))


def _parts(turn: Turn) -> Iterator[list[Passage]]:
    part: list[Passage] = []
    length = 0
    for passage in turn.passages:
        if length > DOCUMENT_LENGTH:
            yield part
            part, length = [], 0
        part.append(passage)
        length += len(passage.text)
    yield part
