"""Tells apart the copies of one session's log that each went on differently.

The copy that the archive has read stays the session. Each other way that the session went becomes a fork of it.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import cache
from pathlib import PurePath

from chronicle.ingest.survey.logs import SurveyedLog
from chronicle.model.events import Event, fingerprint
from chronicle.model.rows import Message
from chronicle.sources.base import Listing, Source
from chronicle.sources.kit.jsonl import is_start_of
from chronicle.sources.kit.scanning import peek
from chronicle.store import checkpoints, compared_copies
from chronicle.store.archive import Archive
from chronicle.store.compared_copies import Comparison, Verdict
from chronicle.store.identities import Identity, find_session
from chronicle.store.merge.content import without_tag_lines

MAIN = ""

Fingerprints = dict[int, None]
"""An ordered set that stands for the prompts, replies and tool calls of a log."""


class CopyComparer:
    """It reads copies only when one of them has changed, and comparing their bytes is not enough."""

    def __init__(
        self,
        archive: Archive,
        source: Source,
        logs: Mapping[str, SurveyedLog],
        ids: Collection[str] | None,
        machine: str,
    ) -> None:
        """`logs` has all that the catalog knows, by path. With `ids`, only those sessions can be compared."""
        self._archive, self._source, self._logs = archive, source, logs
        self._known = compared_copies.comparisons(archive, source.key)
        self._machine, self._read_from = machine, checkpoints.logs_read(archive, source.key, machine, ids)
        self._fresh: dict[Identity, Comparison] = {}

    def sessions(self, identity: Identity, copies: list[Listing]) -> dict[Identity, list[Listing]]:
        """Divides the copies among the session and its forks. A copy that another has outgrown is dropped."""
        read_from, known = self._read_from.get((identity.scope, identity.native_id)), self._known.get(identity)
        every_copy = self._read_elsewhere(identity, read_from) + copies
        if not known and len(every_copy) == 1:
            return {identity: copies}
        rivals: defaultdict[tuple[int, str], list[Listing]] = defaultdict(list)
        for copy in every_copy:
            rivals[copy.richness, copy.part].append(copy)
        if not known and all(len(each) == 1 for each in rivals.values()):
            return {identity: copies}
        stamp = fingerprint(repr([self._stamp(copy) for each in rivals.values() for copy in each]))
        if not known or known.stamp != stamp:
            verdicts = dict(known.verdicts) if known else {}
            for each in rivals.values():
                verdicts |= self._compare(each, _parts_before(each[0], copies), verdicts, read_from)
            known = self._fresh[identity] = Comparison(stamp, verdicts)
        return _by_session(identity, copies, known.verdicts)

    def save(self) -> None:
        if self._fresh:
            with self._archive.writing():
                compared_copies.save(self._archive, self._fresh)

    def _stamp(self, copy: Listing) -> tuple[str, str | int | None]:
        surveyed = self._logs.get(copy.log.path)
        return copy.log.path, copy.revision or (surveyed and surveyed.stamp.digest)

    def _read_elsewhere(self, identity: Identity, path: str | None) -> list[Listing]:
        """The logs that the session was read from, if they lie outside the folders of this survey."""
        if self._machine or not path or path in self._logs or not os.path.exists(path):
            return []
        parts = checkpoints.parts_of(self._archive, pk) if (pk := find_session(self._archive, identity)) else []
        return [part for part in parts if part.log.path not in self._logs]

    def _compare(
        self, rivals: list[Listing], before: list[Listing], earlier: dict[str, Verdict], stored_path: str | None
    ) -> dict[str, Verdict]:
        """Assigns each copy to a fork. An earlier verdict stands, so that a session and its fork never swap."""

        def fork_of(copy: Listing) -> str:
            return earlier[copy.log.path].fork if copy.log.path in earlier else MAIN

        by_path = {copy.log.path: copy for copy in rivals}
        fingerprints = cache(lambda path: _fingerprints(self._source, [*before, by_path[path]]))
        furthest: dict[str, Listing] = {}
        verdicts: dict[str, Verdict] = {}
        for copy in sorted(rivals, key=lambda copy: (copy.log.path != stored_path, fork_of(copy) == MAIN)):
            fork, behind = fork_of(copy), False
            if fork == MAIN or fork in furthest:
                for fork in sorted(furthest, key=lambda each: each != fork_of(copy)):
                    if (lead := _lead(copy, furthest[fork], fingerprints)) is not None:
                        behind = lead < 0
                        if lead > 0:
                            verdicts |= {path: Verdict(fork, True) for path in verdicts if verdicts[path].fork == fork}
                        break
                else:
                    others = {each for other in furthest.values() for each in fingerprints(other.log.path)}
                    fork = fork_name(fingerprints(copy.log.path), others) if MAIN in furthest or fork_of(copy) else MAIN
            if not behind:
                furthest[fork] = copy
            verdicts[copy.log.path] = Verdict(fork, behind)
        return verdicts


def _by_session(
    identity: Identity, copies: list[Listing], verdicts: dict[str, Verdict]
) -> dict[Identity, list[Listing]]:
    forks: defaultdict[str, list[Listing]] = defaultdict(list)
    for copy in copies:
        forks[verdicts[copy.log.path].fork].append(copy)
    sessions = {}
    for fork, logs in forks.items():
        ahead = {(copy.richness, copy.part) for copy in logs if not verdicts[copy.log.path].behind}
        logs = [copy for copy in logs if not verdicts[copy.log.path].behind or (copy.richness, copy.part) not in ahead]
        if fork == MAIN:
            sessions[identity] = logs
        else:
            first = min(logs, key=lambda copy: copy.part)
            sessions[identity._replace(native_id=fork_id(fork, identity.native_id))] = (
                _parts_before(first, copies) + logs
            )
    return sessions


def _parts_before(copy: Listing, copies: list[Listing]) -> list[Listing]:
    """The earlier logs of a session that runs on through several. Of each, it takes the nearest copy."""
    earlier = [each for each in copies if each.part < copy.part and each.richness == copy.richness]
    folders = set(PurePath(copy.log.path).parents) if earlier else set()
    earlier.sort(key=lambda each: (each.part, len(folders.intersection(PurePath(each.log.path).parents))))
    return list({each.part: each for each in earlier}.values())


def _lead(copy: Listing, other: Listing, fingerprints: Callable[[str], Fingerprints]) -> int | None:
    """Above zero if `copy` holds more than `other`, below zero if less, and None if each has something of its own."""
    path, other_path = copy.log.path, other.log.path
    try:
        if copy.revision or copy.log.database:
            if copy.revision and copy.revision == other.revision:
                return 0
        elif is_start_of(path, other_path):
            return -1
        elif is_start_of(other_path, path):
            return 1
        elif os.path.getsize(path) == os.path.getsize(other_path) and peek(path) == peek(other_path):
            return 0
        more, less = (
            fingerprints(path).keys() - fingerprints(other_path),
            fingerprints(other_path).keys() - fingerprints(path),
        )
    except Exception:  # noqa: BLE001  The import reports a log that can't be read.
        return 0
    return None if more and less else len(more) - len(less)


def _fingerprints(source: Source, parts: list[Listing]) -> Fingerprints:
    fingerprints: dict[str, int] = {}
    for batch in source.read(parts, None):
        for key in batch.changes.withdrawn:
            fingerprints.pop(key, None)
        for event in batch.changes.events:
            if (step := step_of(event)) is not None:
                fingerprints[event.key] = step
    return dict.fromkeys(fingerprints.values())


def step_of(event: Event | Message) -> int | None:
    """A reply or a call may be a draft in one copy, so only a prompt is known by its text as well as its key."""
    if event.kind not in ("user", "assistant", "tool_use"):
        return None
    return prompt_step(event) if event.kind == "user" else fingerprint(event.key, None)


def prompt_step(event: Event | Message) -> int:
    return fingerprint(event.key, event.text and without_tag_lines(event.text))


def fork_id(name: str, logged_id: str) -> str:
    return f"copy-{name}-{logged_id}"


def fork_name(fingerprints: Fingerprints, others: Collection[int]) -> str:
    """Names a fork after the first event that only it holds, so that moving its log does not rename it."""
    own = next((each for each in fingerprints if each not in others), fingerprint(*fingerprints))
    return f"{own & 0xFFFFFF:06x}"
