"""Stores one read of one session's logs, a batch at a time."""

from collections.abc import Iterable
from contextlib import suppress

from chronicle.ingest.keeping.copier import Keeping
from chronicle.ingest.keeping.rereading import Rereading
from chronicle.ingest.machines.clones import may_be_same_folder
from chronicle.ingest.machines.succession import carry_project
from chronicle.ingest.pipeline.session_keeping import finish_keeping, home_of, keeping_of
from chronicle.ingest.pipeline.worker import EncodedBatch, End, Job, Message
from chronicle.ingest.projects import Folders
from chronicle.ingest.run import Summary
from chronicle.ingest.survey.sessions import FoundSession
from chronicle.ingest.survey.stamps import session_stamp, stamp_of
from chronicle.model.changes import Checkpoint
from chronicle.model.events import Problem
from chronicle.model.machines import machine_in
from chronicle.model.rows import Report
from chronicle.sources.base import Source
from chronicle.sources.registry import source_named
from chronicle.store import checkpoints, events, forks, locations, problems, removal
from chronicle.store.archive import Archive
from chronicle.store.checkpoints import ImportState
from chronicle.store.identities import find_session, get_or_create_session, inline_subagents_of
from chronicle.store.kept.writer import KeptWriter, Piece
from chronicle.store.locations import Location
from chronicle.store.machine_copies import mark_overtaken
from chronicle.store.merge import Merge
from chronicle.store.presence import save_presence, set_log_file, set_machine
from chronicle.store.search_index import IndexWriter
from chronicle.store.subagents import drop_repeated_edits, set_default_parent
from chronicle.store.writer import SessionWriter


class SessionImport:
    """Call `take` inside a transaction. If another process stores the same log meanwhile, this one backs off."""

    def __init__(
        self, archive: Archive, index: IndexWriter, found: FoundSession, state: ImportState | None, full: bool
    ) -> None:
        self.found = found
        self._archive, self._index, self._state = archive, index, state
        self._source = source_named(found.identity.source)
        self._new_reader = state is not None and state.version != self._source.version
        self._same_log = bool(
            state and self._new_reader and not found.standing and _is_unchanged(self._source, found, state)
        )
        self._superseding = state is not None and state.richness < found.listing.richness
        self._revision, self._checkpoint = checkpoints.checkpoint_of(archive, state.pk) if state else (0, None)
        self._is_other_log = found.standing == "leads"
        if full or self._new_reader or self._is_other_log or (state and state.richness != found.listing.richness):
            self._checkpoint = None
        self._writers: dict[str | None, SessionWriter] = {}
        """The session's writer is under None, and its inline subagents' are under their ids."""
        self._holds_removed = False
        self._was_kept_whole = False
        self._spared: frozenset[str] = frozenset()
        self._files: KeptWriter | None = None
        self._keeping: Keeping | None = None
        self._rereading: Rereading | None = None
        self.overtaken = self.ended = False

    def keep_first(self, files: KeptWriter, *, thorough: bool) -> None:
        """Has the session's files copied before they are read."""
        self._files, self._keeping = files, keeping_of(self._archive, self.found, self._state, thorough=thorough)

    def read_kept(self, state: ImportState) -> None:
        """Has the kept files read in place of the logs, which are gone."""
        self._rereading = Rereading.of(self._archive, state.pk)
        if has_earlier_states := len(self._rereading.layouts) > 1:
            self._rereading.stored_keys = events.keys_in_log(self._archive, state.pk)
        self._checkpoint = None
        self._was_kept_whole = state.stamp is not None and state.stamp == state.kept_stamp and not state.failed
        self._same_log = self._new_reader and self._was_kept_whole and not has_earlier_states
        if state.stamp is not None and not self._was_kept_whole:  # The log may have gone on since it was last kept.
            self._spared = events.keys_in_log(self._archive, state.pk)

    @property
    def job(self) -> Job:
        return Job(
            self._source.key,
            self.found.parts,
            self._checkpoint,
            self._keeping,
            self._rereading,
            home=home_of(self.found),
        )

    def take(self, messages: Iterable[Message], summary: Summary) -> list[int]:
        """Stores the next messages of the read, and returns the sessions whose read is now complete."""
        archive, identity = self._archive, self.found.identity
        self.overtaken |= checkpoints.revision_of(archive, find_session(archive, identity)) != self._revision
        self.overtaken |= removal.is_removed(archive, identity)
        if self.overtaken:
            self.ended = any(isinstance(message, End) for message in messages)
            return []
        if not self._writers:
            self._begin()
        for message in messages:
            if isinstance(message, End):
                self.ended = True
                return self._end(message, summary)
            if isinstance(message, Piece):
                assert self._files
                self._files.add(self._pk, message)
            else:
                self._store(message, summary)
        self._save(self._resumable_from())
        return []

    def give_up(self) -> list[int]:
        """Shows what an unfinished read stored of a log that is gone. Returns the sessions that it stored.

        It does not raise the revision, since a process that still has the log open can read it to its end.
        """
        self._begin()
        listing = self.found.listing
        set_log_file(self._archive, self._pk, listing, self.found.written_at)
        if self._publish():
            cause = "the log was gone before it had been read to its end"
            problems.add(self._archive, self._pk, [Problem("unfinished", listing.log.path, None, cause)])
        return [writer.pk for writer in self._writers.values()]

    @property
    def _pk(self) -> int:
        return self._writers[None].pk

    @property
    def _is_diverged(self) -> bool:
        return self.found.identity != self.found.logged_identity

    def _begin(self) -> None:
        pk = get_or_create_session(self._archive, self.found.identity)
        if self._is_other_log:
            mark_overtaken(self._archive, pk)
        if self.found.machine or self._is_other_log:
            set_machine(self._archive, pk, self.found.machine, self.found.listing.log.path)
        self._writers[None] = self._writer(pk)
        if self._is_diverged:
            forks.mark_diverged(self._archive, pk, self.found.listing.id)
        problems.clear_passing(self._archive, pk)
        for id in inline_subagents_of(self._archive, pk):
            self._inline_writer(id)

    def _writer(self, pk: int) -> SessionWriter:
        merge = Merge(self.found.listing, new_reader=self._new_reader, same_log=self._same_log)
        return SessionWriter(self._archive, self._index, pk, self.found.written_at, merge)

    def _inline_writer(self, id: str) -> SessionWriter | None:
        identity = self.found.identity.inline_subagent(id)
        if removal.is_removed(self._archive, identity):
            self._writers.pop(id, None)
            self._holds_removed = True
        elif id not in self._writers:
            pk = get_or_create_session(self._archive, identity, container=self._pk)
            self._writers[id] = self._writer(pk)
        return self._writers.get(id)

    def _store(self, batch: EncodedBatch, summary: Summary) -> None:
        if batch.from_start:
            problems.start_over(self._archive, self._pk, new_reader=self._new_reader)
            for writer in self._writers.values():
                writer.start_over()
        if self._is_diverged:
            _clear_ancestry(batch)
        self._writers[None].apply(batch.changes)
        for id, changes in batch.inline.items():
            if subagent := self._inline_writer(id):
                subagent.apply(changes)
        self._report(batch.problems, summary)
        self._checkpoint = batch.checkpoint

    def _end(self, end: End, summary: Summary) -> list[int]:
        archive, found = self._archive, self.found
        for id in [id for id in self._writers if id is not None]:
            self._inline_writer(id)  # This drops a subagent that the user has removed meanwhile.
        problems.drop_found_again(archive, self._pk)
        if end.error:
            self._report([Problem("unreadable", found.listing.log.path, None, end.error)], summary)
            self._save(self._resumable_from())
            checkpoints.save_failure(archive, self._pk, found.stamp if end.lasting else None)
            summary.failed += 1
        else:
            for writer in self._writers.values():
                writer.finish(superseding=self._superseding, spared=self._spared)
            self._save(self._checkpoint)
            checkpoints.save_success(archive, self._pk, found.stamp, self._source.version, found.listing.richness)
        if end.kept and not (end.error and end.kept.failures):  # A log that can't be opened is reported only once.
            finish_keeping(archive, self._pk, found, end.kept, summary)
        if end.error and not end.lasting:
            return []
        set_log_file(archive, self._pk, found.listing, found.written_at)
        if self._rereading:
            is_gone = not found.machine or bool(self._state and self._state.gone)
            save_presence(archive, [(self._pk, found.written_at, is_gone)])
            checkpoints.save_kept(archive, self._pk, found.stamp if self._was_kept_whole else None)
        if self._publish() and not end.error:
            summary.count(new=not (self._state and self._state.visible), subagent=bool(found.listing.parent_id))
        summary.events += sum(max(writer.added, 0) for writer in self._writers.values())
        return [writer.pk for writer in self._writers.values()]

    def _resumable_from(self) -> Checkpoint | None:
        return None if any(writer.rereading for writer in self._writers.values()) else self._checkpoint

    def _save(self, checkpoint: Checkpoint | None) -> None:
        # The reader's state may hold the words of a subagent that the user removed, or name files that were unpacked.
        if self._holds_removed or self._rereading:
            checkpoint = None
        checkpoints.save_progress(self._archive, self._pk, self.found.parts, self._source.version, checkpoint)
        self._revision += 1

    def _report(self, found: list[Problem], summary: Summary) -> None:
        problems.add(self._archive, self._pk, found)
        summary.report(Report(self._source.key, each.kind, each.file, each.line, each.cause) for each in found)

    def _publish(self) -> bool:
        """Puts the session and its inline subagents into their project. Returns whether the session is shown."""
        archive, listing, location = self._archive, self.found.listing, self._location()
        *_, before = locations.stored_location(archive, self._pk)
        set_default_parent(archive, self._pk, listing.parent_id)
        forks.join_diverged(archive, self._pk)
        shown = locations.publish(archive, self._pk, location)
        if before:
            carry_project(archive, before.folder, location.folder)
        drop_repeated_edits(archive, self._pk)
        for id, subagent in self._writers.items():
            if id is not None:
                set_default_parent(archive, subagent.pk, self.found.identity.native_id)
                locations.publish(archive, subagent.pk, location)
        return shown

    def _location(self) -> Location:
        listing = self.found.listing
        cwds, folder_key, before = locations.stored_location(self._archive, self._pk)
        folders = Folders(self._archive, self.found.machine)
        location = folders.location_of(self._source, listing.id, cwds or listing.cwds, folder_key or listing.folder_key)
        if before and before.cwd and (machine := machine_in(before.folder)) != self.found.machine:
            # A log that was copied to this machine, as `resume` does, still names the folder that it had there.
            is_copied = not self.found.machine and location.cwd == before.cwd
            if location.cwd and (not is_copied or may_be_same_folder(self._archive, machine, before.cwd)):
                return location
        # A worktree or a link may be gone by now, so a session moves only when its log names another folder.
        return before if before and location.cwd in (None, before.cwd) else location


def _clear_ancestry(batch: EncodedBatch) -> None:
    """A reader can't know that its log is a diverged copy, so what it says of originals and parents is wrong."""
    batch.changes.facts.forked_from = None
    for changes in batch.inline.values():
        changes.facts.parent_id = None
    for changes in (batch.changes, *batch.inline.values()):
        for event in changes.events:
            event.original = False
        for call in changes.calls:
            call.original = False


def _is_unchanged(source: Source, found: FoundSession, state: ImportState) -> bool:
    """Whether the logs are as they were when an older reader read them."""
    with suppress(OSError):
        stamps = {part.log.path: stamp_of(part.log) for part in found.parts}
        return not state.failed and state.stamp == session_stamp(source, found.parts, stamps, state.version)
    return False
