"""Groups the listings of a source's logs into sessions. One session may lie in several logs, or in copies of one."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Literal, NamedTuple

from chronicle.ingest.survey.diverged import CopyComparer
from chronicle.ingest.survey.logs import SurveyedLog
from chronicle.ingest.survey.other_home import OtherHome
from chronicle.ingest.survey.stamps import session_stamp
from chronicle.model.machines import HERE
from chronicle.model.time import from_epoch
from chronicle.sources.base import Listing, Source
from chronicle.sources.log_choice import parts_to_read
from chronicle.store.archive import Archive
from chronicle.store.identities import Identity


class FoundSession(NamedTuple):
    """A session on disk, in the form that would be read."""

    identity: Identity
    parts: list[Listing]
    stamp: int
    written_at: str
    size: int
    machine: str = HERE
    home: OtherHome | None = None
    """The logs lie under this home folder of another machine."""
    standing: Literal["leads", "behind"] | None = None
    """If the session was last read from another machine's log, this says how this copy compares with it."""

    @property
    def listing(self) -> Listing:
        return self.parts[-1]

    @property
    def logged_identity(self) -> Identity:
        """It differs from `identity` for a copy of a log that went on differently, which is kept as a fork."""
        return self.identity._replace(native_id=self.listing.id)

    def is_among(self, identities: Collection[Identity]) -> bool:
        """What the user chose for a session also holds for a copy of its log that went on differently."""
        return self.identity in identities or self.logged_identity in identities


def sessions_in(
    archive: Archive,
    source: Source,
    logs: Mapping[str, SurveyedLog],
    ids: Collection[str] | None,
    home: OtherHome | None,
) -> Iterator[FoundSession]:
    """All sessions of these logs, or those that are logged under these ids."""
    listings: defaultdict[Identity, list[Listing]] = defaultdict(list)
    for listing in (each for log in logs.values() for each in log.listings if ids is None or each.id in ids):
        listings[Identity(source.key, listing.scope, listing.id)].append(listing)
    if not listings:
        return
    comparer = CopyComparer(archive, source, logs, ids, home.machine if home else HERE)
    for logged, copies in listings.items():
        for identity, own in comparer.sessions(logged, copies).items():
            yield _session(source, identity, own, logs, home)
    comparer.save()


def _session(
    source: Source, identity: Identity, copies: list[Listing], logs: Mapping[str, SurveyedLog], home: OtherHome | None
) -> FoundSession:
    stamps = {copy.log.path: logs[copy.log.path].stamp for copy in copies}

    def written(listing: Listing) -> str:
        return listing.modified_at or from_epoch(stamps[listing.log.path].modified)

    parts = parts_to_read(copies, written) if len(copies) > 1 else copies
    size = sum(0 if part.log.database else stamps[part.log.path].size for part in parts)
    stamp, written_at = session_stamp(source, parts, stamps), max(map(written, parts))
    return FoundSession(identity, parts, stamp, written_at, size, home.machine if home else HERE, home)
