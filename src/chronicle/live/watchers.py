"""The running watchers, one for each session that has viewers."""

from chronicle.ingest.catalog import survey
from chronicle.live.follower import Follower
from chronicle.live.overlay import Unsynced
from chronicle.sources.snapshot import keep_snapshots
from chronicle.store.archive import Archive


def unsynced(archive: Archive, pk: int) -> Unsynced:
    """What a session's logs hold now beyond its stored copy, with the `seq` that a stream gives each event."""
    follower = Follower(archive, pk)
    with keep_snapshots():
        follower.relocate(survey(archive, [follower.source]))
        return follower.catch_up()
