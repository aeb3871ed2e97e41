"""Stores what a survey has learnt of the imported sessions' logs: when each was last written, and which are gone."""

import os
import time

from chronicle.ingest.selection import Selection
from chronicle.ingest.survey.sessions import FoundSession
from chronicle.model.time import from_epoch
from chronicle.store import checkpoints
from chronicle.store.archive import Archive
from chronicle.store.checkpoints import ImportState
from chronicle.store.identities import Identity, find_session
from chronicle.store.presence import save_presence


def update_presence(selection: Selection) -> None:
    """Also brings `selection.states` up to date."""
    archive, catalog, states = selection.catalog.archive, selection.catalog, selection.states
    home = catalog.home
    if catalog.folder:  # A survey of only some logs can't tell that one is gone.
        return
    readable = {each.log.path for each in catalog.latest.logs if not each.error}
    changes = []
    for identity, state in states.items():
        if state.machine != catalog.machine or (home and not home.holds(state.file_path)):
            continue
        found = catalog.sessions.get(identity)
        cannot_go_on = not found or (not state.visible and found.listing.richness < state.richness)
        if state.stamp is None and not state.gone and cannot_go_on:
            state = states[identity] = _give_up_if_gone(archive, identity, state, readable)
        gone = not found and _is_gone(state.file_path, readable)
        written_at = found.written_at if found else state.written_at
        if state.visible and (written_at, gone) != (state.written_at, state.gone):
            changes.append((state.pk, written_at, gone))
            states[identity] = state._replace(written_at=written_at, gone=gone)
    if changes:
        with archive.writing():
            save_presence(archive, changes)


def _is_gone(path: str, readable: set[str]) -> bool:
    """Whether a session that the survey did not find is gone from this log, and not merely unreadable."""
    return path in readable or not os.path.exists(path)


def _give_up_if_gone(archive: Archive, identity: Identity, state: ImportState, readable: set[str]) -> ImportState:
    """Shows what an interrupted import stored of a log that is now gone, since that may be the only copy."""
    from chronicle.ingest.pipeline.batches import give_up  # Few syncs need it, and it is slow to load.

    with archive.writing():
        parts = checkpoints.parts_of(archive, state.pk) if find_session(archive, identity) == state.pk else []
        if not (parts and _is_gone(parts[-1].log.path, readable)):
            return state
        written_at = state.written_at or parts[-1].modified_at or from_epoch(time.time())
        found = FoundSession(identity, parts, stamp=0, written_at=written_at, size=0, machine=state.machine)
        give_up(archive, found, state)
        save_presence(archive, [(state.pk, written_at, True)])
        return checkpoints.import_states(archive, [identity.source], [identity.native_id])[identity]
