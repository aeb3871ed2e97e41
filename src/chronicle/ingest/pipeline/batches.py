"""Keeps and reads the chosen sessions in parallel, newest first, and commits them in bounded transactions."""

from collections.abc import Iterable
from itertools import groupby

import msgspec

from chronicle.config import load_settings
from chronicle.ingest import worktrees
from chronicle.ingest.forks import converted_sources, decide_originals, join_conversions
from chronicle.ingest.machines.clones import join_clones
from chronicle.ingest.pipeline.pool import Pool, worker_count
from chronicle.ingest.pipeline.session_import import SessionImport
from chronicle.ingest.pipeline.session_keeping import SessionKeeping
from chronicle.ingest.pipeline.worker import LARGE_FRAME, Frame, Message
from chronicle.ingest.projects import recover_folders
from chronicle.ingest.run import Run, Summary
from chronicle.ingest.survey.sessions import FoundSession
from chronicle.memory import release_memory
from chronicle.store import forks, removal
from chronicle.store.archive import Archive
from chronicle.store.checkpoints import ImportState
from chronicle.store.identities import Identity
from chronicle.store.kept.writer import KeptWriter, kept_writer
from chronicle.store.search_index import IndexWriter

Task = SessionImport | SessionKeeping

_MESSAGE: msgspec.msgpack.Decoder[Message] = msgspec.msgpack.Decoder(Message)


def read_sessions(
    archive: Archive,
    due: Iterable[tuple[FoundSession, ImportState | None]],
    run: Run,
    summary: Summary,
    *,
    unkept: Iterable[tuple[FoundSession, ImportState]] = (),
    gone: Iterable[tuple[FoundSession, ImportState]] = (),
) -> set[Identity]:
    """Keeps and reads what is `due`, only keeps what is `unkept`, and reads what is `gone` from its kept files.

    Returns the sessions on which another process overtook this one.
    """
    index, keeps_logs = IndexWriter(archive), load_settings().archive.keep_logs

    def is_kept(found: FoundSession) -> bool:
        return keeps_logs and not removal.holds_removed(archive, found.identity)

    with kept_writer(archive) as files:
        tasks: list[Task] = []
        for found, state in sorted(due, key=lambda pair: pair[0].written_at, reverse=True):
            tasks.append(session := SessionImport(archive, index, found, state, run.full))
            if is_kept(found):
                session.keep_first(files, thorough=run.full)
        tasks += (SessionKeeping(archive, files, *each, thorough=run.full) for each in unkept if is_kept(each[0]))
        for found, state in gone:
            tasks.append(session := SessionImport(archive, index, found, state, run.full))
            session.read_kept(state)
        # A conversion has its original's id. It is read last, so that it is the one whose id gets a suffix.
        converted = converted_sources()
        for is_conversion in (False, True):
            if group := [each for each in tasks if (each.found.identity.source in converted) == is_conversion]:
                _run(archive, index, files, group, run, summary)
    if any(isinstance(each, SessionImport) for each in tasks):
        recover_folders(archive)
        worktrees.join_repositories(archive)
        join_clones(archive)
    return {each.found.identity for each in tasks if each.overtaken}


def keep_session(archive: Archive, found: FoundSession, state: ImportState) -> Summary:
    """Keeps a session's files and checks their copies, even if keeping is off."""
    summary = Summary()
    with kept_writer(archive) as files:
        task = SessionKeeping(archive, files, found, state, thorough=True)
        _run(archive, IndexWriter(archive), files, [task], Run(), summary)
    return summary


def give_up(archive: Archive, found: FoundSession, state: ImportState) -> None:
    """Shows what an unfinished read stored of a log that is gone. Call it inside a transaction."""
    unfinished = SessionImport(archive, IndexWriter(archive), found, state, full=False)
    decide_originals(archive, forks.fork_groups_of(archive, unfinished.give_up()))


def _run(
    archive: Archive, index: IndexWriter, files: KeptWriter, tasks: list[Task], run: Run, summary: Summary
) -> None:
    unread = {each: _unread_bytes(each) for each in tasks}
    order = {each: number for number, each in enumerate(tasks)}
    progress = run.progress
    progress.total += len(tasks)
    progress.total_bytes += sum(unread.values())
    workers = worker_count(sum(unread.values()), len(tasks))
    with archive.bulk_writes(), Pool([(each, each.job) for each in tasks], workers) as pool:
        for frames in pool:
            if run.stop.is_set():
                break
            frames.sort(key=lambda pair: order[pair[0]])  # Rows that come in the order of their ids fill pages best.
            has_large = any(len(frame) >= LARGE_FRAME for _, frame in frames)
            for each in _commit(archive, index, files, frames, summary):
                left = 0 if each.ended else min(_unread_bytes(each), unread[each])
                progress.done += each.ended
                progress.done_bytes += unread[each] - left
                unread[each] = left
            if has_large:  # A reader may need the room for the next large record.
                archive.connection.release_memory()
                release_memory()


def _commit(
    archive: Archive, index: IndexWriter, files: KeptWriter, frames: list[tuple[Task, Frame]], summary: Summary
) -> list[Task]:
    """Stores the frames, which are sorted by task, in one transaction. Returns their tasks."""
    taken: list[Task] = []
    if not frames:
        return taken
    with archive.writing():
        complete: list[int] = []
        for task, own in groupby(frames, key=lambda pair: pair[0]):
            complete += task.take((_used_up(frame) for _, frame in own), summary)
            taken.append(task)
        index.flush()
        join_conversions(archive, complete)
        decide_originals(archive, forks.fork_groups_of(archive, complete))
        files.flush()
    return taken


def _used_up(frame: Frame) -> Message:
    message = _MESSAGE.decode(frame)
    frame.clear()
    return message


def _unread_bytes(session: Task) -> int:
    checkpoint = session.job.checkpoint
    read = sum(position.offset for position in checkpoint.positions) if checkpoint else 0
    return max(session.found.size - read, 0)
