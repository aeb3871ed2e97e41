"""Stores the rows of another archive's copy of a session. Call these inside a transaction."""

from collections import defaultdict

from chronicle.ingest.forks import decide_originals, join_conversions
from chronicle.ingest.pipeline.session_import import SessionImport
from chronicle.ingest.pipeline.worker import EncodedBatch, End
from chronicle.ingest.run import Summary
from chronicle.ingest.survey.machine_copies import stored_content
from chronicle.ingest.survey.sessions import FoundSession
from chronicle.ingest.transfer.copies import Copy
from chronicle.model.changes import Changes, Checkpoint
from chronicle.sources.registry import source_named
from chronicle.store import checkpoints, events, forks
from chronicle.store.archive import Archive
from chronicle.store.encoding import encode_changes, packed_problem
from chronicle.store.identities import find_session
from chronicle.store.machine_copies import inline_subagents
from chronicle.store.merge import Merge
from chronicle.store.search_index import IndexWriter
from chronicle.store.writer import SessionWriter


def store_leading(archive: Archive, found: FoundSession, version: int, copy: Copy, summary: Summary) -> int:
    """Stores the copy like a read of its log from the start, and returns the session.

    If `version` is older than this Chronicle's reader, the next sync reads the kept files again.
    """
    identity, index, own_version = found.identity, IndexWriter(archive), source_named(found.identity.source).version
    state = checkpoints.import_states(archive, [identity.source], [identity.native_id]).get(identity)
    if state and version <= state.version:  # The rows are not a newer reader's, so they take nothing back.
        state = state._replace(version=own_version)
    session = SessionImport(archive, index, found._replace(standing="leads"), state, full=True)
    missing: defaultdict[str | None, list[str]] = defaultdict(list)
    for number, chunk in enumerate(copy.chunks()):
        changes, problems = encode_changes(chunk.changes), list(map(packed_problem, chunk.problems))
        own, inline = (changes, {}) if chunk.inline is None else (encode_changes(Changes()), {chunk.inline: changes})
        session.take([EncodedBatch(own, inline, problems, Checkpoint(), from_start=not number)], summary)
        missing[chunk.inline] += chunk.missing
    pks = session.take([End()], summary)
    pk = find_session(archive, identity)
    assert pk is not None
    for id, each in _by_inline_id(archive, pk).items():
        events.mark_missing(archive, each, missing[id])
    checkpoints.save_progress(archive, pk, found.parts, version, checkpoint=None)
    checkpoints.save_success(archive, pk, found.stamp, min(version, own_version), found.listing.richness)
    _finish(archive, index, pks)
    return pk


def store_missing(archive: Archive, pk: int, found: FoundSession, copy: Copy) -> int:
    """Adds the events that only the other archive still holds, or holds whole. Returns how many those are."""
    lost = copy.ever.sizes.keys() - copy.present.sizes.keys()
    stored = stored_content(archive, pk)[1].sizes if lost else {}
    if not (wanted := {key for key in lost if copy.ever.sizes[key] > stored.get(key, -1)}):
        return 0
    index, sessions, added = IndexWriter(archive), _by_inline_id(archive, pk), 0
    for id in sessions.keys() & {inline for inline, _, _ in wanted}:
        changes, order = _changes_of(copy, id, {key for inline, _, key in wanted if inline == id})
        writer = SessionWriter(archive, index, sessions[id], found.written_at, Merge(found.listing))
        writer.add_missing(encode_changes(changes), order)
        added += len(changes.events)
    checkpoints.raise_revision(archive, pk)
    _finish(archive, index, list(sessions.values()))
    return added


def store_adopted(archive: Archive, pk: int, copy: Copy) -> None:
    """What the other archive would never send to a team, this one must not send either."""
    sessions = _by_inline_id(archive, pk)
    forks.add_adopted(archive, [(sessions[inline], key) for inline, key in copy.adopted if inline in sessions])


def _changes_of(copy: Copy, inline: str | None, keys: set[str]) -> tuple[Changes, list[str]]:
    """Returns these events with all that hangs on them, and the keys of all of the copy's events in order."""
    chosen, order, hashes = Changes(), [], set[str]()
    for changes in (chunk.changes for chunk in copy.chunks() if chunk.inline == inline):
        order += [event.key for event in changes.events]
        chosen.events += (events := [event for event in changes.events if event.key in keys])
        chosen.calls += [call for call in changes.calls if call.event_key in keys]
        chosen.edits += (edits := [edit for edit in changes.edits if edit.event_key in keys])
        hashes.update(image for event in events for image in event.images)
        hashes.update(content.hash for edit in edits for content in (edit.before, edit.after) if content)
        chosen.blobs |= {digest: data for digest, data in changes.blobs.items() if digest in hashes}
    return chosen, order


def _by_inline_id(archive: Archive, pk: int) -> dict[str | None, int]:
    return dict([(None, pk), *inline_subagents(archive, pk).items()])


def _finish(archive: Archive, index: IndexWriter, pks: list[int]) -> None:
    index.flush()
    join_conversions(archive, pks)
    decide_originals(archive, forks.fork_groups_of(archive, pks))
