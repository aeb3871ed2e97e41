"""Lists the projects and sessions on disk for `scan` and the import wizard, and tells which are imported."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

import msgspec

from chronicle.ingest.presence import update_presence
from chronicle.ingest.selection import Selection
from chronicle.ingest.survey.catalog import survey
from chronicle.ingest.survey.folders import folders_to_survey
from chronicle.ingest.survey.sessions import FoundSession
from chronicle.ingest.survey.unread import UnreadData
from chronicle.model.naming import is_virtual, one_line
from chronicle.model.rows import Report
from chronicle.sources.base import Source
from chronicle.store.archive import Archive
from chronicle.store.identities import Identity

_surveying = threading.Lock()
"""A survey stores its scans only as it finishes each source, so one that began meanwhile would open every log too."""


class ScannedSession(msgspec.Struct, rename="camel"):
    id: str
    file: str
    label: str
    modified_at: str
    message_estimate: int
    """It includes the subagents, which are imported with the session."""
    imported: bool
    removed: bool
    left_out: bool
    """The user chose others and left it unticked, so no sync imports it."""


class ScannedProject(msgspec.Struct, rename="camel"):
    source: str
    key: str
    name: str
    physical_path: str | None
    needs_association: bool
    session_count: int
    message_estimate: int
    imported: bool
    """True if all of its sessions are imported."""
    sessions: list[ScannedSession]


class SourceCounts(msgspec.Struct):
    """What a scan would list for one source."""

    projects: int
    sessions: int
    new: int
    """The sessions that a scan would not mark as imported, removed or left out."""


class NewSessions(msgspec.Struct):
    """The sessions that are not imported, removed or left out."""

    count: int
    by_source: dict[str, int]
    unread: list[UnreadData]
    """Recent conversations that can't be imported, since no reader took them."""
    found: dict[str, SourceCounts]
    """It has each source that has sessions on disk, new or not."""


class Scan(NamedTuple):
    projects: dict[str, list[ScannedProject]]
    """The projects of each source. Projects and their sessions come latest first."""
    unreadable: list[Report]


def scan(archive: Archive, sources: Sequence[Source], folder: Path | None = None) -> Scan:
    # The scan cache lacks the titles of removed sessions, so `retry` reads those from their logs.
    selection = _surveyed(archive, sources, folder, retry=True)
    roots: dict[Identity, FoundSession] = {}
    estimates: Counter[Identity] = Counter()
    for found, root in _offered(selection):
        roots[root.identity] = root
        estimates[root.identity] += sum(part.message_estimate for part in found.parts)
    grouped: defaultdict[tuple[str, str], list[ScannedSession]] = defaultdict(list)
    for found in sorted(roots.values(), key=lambda found: found.written_at, reverse=True):
        session = _session(selection, found, estimates[found.identity])
        grouped[found.identity.source, selection.project_key(found)].append(session)
    result: dict[str, list[ScannedProject]] = {source.key: [] for source in sources}
    for (source, key), sessions in grouped.items():
        result[source].append(_project(source, key, selection.project_name(key), sessions))
    return Scan(result, selection.catalog.latest.problems)


def unreadable(archive: Archive, sources: Sequence[Source], folder: Path | None = None) -> list[Report]:
    return survey(archive, sources, folder).latest.problems


def new_sessions(archive: Archive, sources: Sequence[Source]) -> NewSessions:
    selection = _surveyed(archive, sources)
    counts = Counter(
        found.identity.source
        for found in selection.sessions
        if found.identity not in selection.states or selection.states[found.identity].stamp is None
        if not selection.catalog.parent_of(found) and selection.is_new(found)
    )
    return NewSessions(counts.total(), dict(counts), selection.catalog.latest.unread, _counts(selection))


def sources_with_logs(archive: Archive, sources: Sequence[Source]) -> list[str]:
    """It stops at each source's first log and opens none, so it answers long before a scan of many logs does."""

    def has_log(source: Source, folder: Path) -> bool:
        try:
            return any(source.find(folder))
        except Exception:  # noqa: BLE001  The scan reports a folder that can't be searched.
            return False

    return [each.key for each in sources if any(has_log(each, folder) for folder in folders_to_survey(archive, each))]


def wait_for_scan() -> None:
    """An import that calls this first finds the scans that the wizard has begun, and need not make them again."""
    with _surveying:
        pass


def _surveyed(
    archive: Archive, sources: Sequence[Source], folder: Path | None = None, *, retry: bool = False
) -> Selection:
    with nullcontext() if folder else _surveying:
        catalog = survey(archive, sources, folder, retry=retry)
    update_presence(selection := Selection(catalog))
    return selection


def _offered(selection: Selection) -> Iterator[tuple[FoundSession, FoundSession]]:
    """Yields each session that may be imported, with the one that it is listed under: its topmost parent, or itself."""
    for found in filterfalse(selection.is_excluded, selection.sessions):
        yield found, selection.catalog.lineage(found)[-1]


def _counts(selection: Selection) -> dict[str, SourceCounts]:
    by_source: defaultdict[str, list[FoundSession]] = defaultdict(list)
    for identity, root in {root.identity: root for _, root in _offered(selection)}.items():
        by_source[identity.source].append(root)
    return {
        source: SourceCounts(len(set(map(selection.project_key, roots))), len(roots), sum(map(selection.is_new, roots)))
        for source, roots in by_source.items()
    }


def _session(selection: Selection, found: FoundSession, estimate: int) -> ScannedSession:
    listing = found.listing
    label = next((part.label for part in found.parts if part.label), listing.id)
    flags = selection.is_imported(found), selection.is_removed(found), selection.is_left_out(found)
    return ScannedSession(
        found.identity.native_id, listing.log.path, one_line(label), found.written_at, estimate, *flags
    )


def _project(source: str, key: str, name: str, sessions: list[ScannedSession]) -> ScannedProject:
    return ScannedProject(
        source=source,
        key=key,
        name=name,
        physical_path=None if is_virtual(key) else key,
        needs_association=is_virtual(key),
        session_count=len(sessions),
        message_estimate=sum(session.message_estimate for session in sessions),
        imported=all(session.imported for session in sessions),
        sessions=sessions,
    )
