"""Fetches the rows of another archive's copy of a session, checks them, and finds the session that they belong to."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import msgspec

from chronicle.ingest.machines.succession import succeeds
from chronicle.ingest.survey.diverged import fork_id, fork_name
from chronicle.ingest.survey.machine_copies import Content, stored_content
from chronicle.ingest.survey.sessions import FoundSession
from chronicle.ingest.transfer import messages
from chronicle.ingest.transfer.messages import Ask, BrokenError, RefusedError, expect
from chronicle.model.events import timestamp
from chronicle.store.archive import Archive
from chronicle.store.chunks import Chunk, chunks_of
from chronicle.store.machine_copies import StoredLog
from chronicle.store.packing import pack, unpack

_CHUNK = msgspec.msgpack.Decoder(Chunk)


class Copy:
    """Its rows stay compressed in memory, and are unpacked a chunk at a time."""

    def __init__(self, archive: Archive, ask: Ask, pk: int, similar: Iterable[StoredLog]) -> None:
        """`pk` is the other archive's. Whatever the `similar` sessions hold already is not fetched."""
        with archive.reading():
            own = (msgspec.msgpack.encode(chunk) for log in similar for chunk in chunks_of(archive, log.pk))
            held = {messages.digest_of(data): pack(data) for data in own}
        answer = ask(messages.GetSession(pk, set(held)))
        self.manifest = expect(messages.Manifest, next(answer, None))
        self._packed = list(_packed_chunks(answer, held))
        self.present, self.ever = Content(), Content()
        """These are what its log held when it was last read, and all that it ever held."""
        self.adopted: list[tuple[str | None, str]] = []
        """It has the inline subagent and the key of each event that came from a removed session."""
        for chunk in self.chunks():
            _check(chunk)
            self._add(chunk)

    def chunks(self) -> Iterator[Chunk]:
        return (_CHUNK.decode(unpack(each)) for each in self._packed)

    def _add(self, chunk: Chunk) -> None:
        self.adopted += [(chunk.inline, key) for key in chunk.adopted]
        for event in chunk.changes.events:
            self.ever.add(chunk.inline, event)
            if event.key not in chunk.missing:
                self.present.add(chunk.inline, event)
        for call in chunk.changes.calls:
            self.present.sizes[chunk.inline, "call", call.key] = call.tokens.prompt + call.tokens.output


def _packed_chunks(answer: Iterator[messages.Reply], held: Mapping[bytes, bytes]) -> Iterator[bytes]:
    size = 0
    for reply in answer:
        if isinstance(reply, messages.HeldChunk) and reply.digest in held:
            size += len(held[reply.digest])
            yield held[reply.digest]
        else:
            size += len(data := expect(messages.NewChunk, reply).data)
            yield pack(data)
        if size > messages.LARGEST_ROWS:
            raise BrokenError(f"The other side sent more than {messages.LARGEST_ROWS >> 30} GiB for one session.")


def _check(chunk: Chunk) -> None:
    changes = chunk.changes
    if any(hashlib.sha256(data).hexdigest()[:32] != digest for digest, data in changes.blobs.items()):
        raise RefusedError("an image or a file's content has the wrong hash")
    if any(timestamp(event.ts) != event.ts for event in changes.events):
        raise RefusedError("the time of an event is not valid")
    if changes.withdrawn or changes.rewinds:
        raise RefusedError("it would take back events, which no stored session does")


class Placement(NamedTuple):
    native_id: str
    """The copy belongs to this session, which may be a fork, and may be new."""
    leads: bool
    """It takes the place of what is stored. Otherwise it can only add what the log has lost."""


def place(archive: Archive, found: FoundSession, version: int, copy: Copy, logs: Mapping[str, StoredLog]) -> Placement:
    """The rules are those of `survey.machine_copies`, but this copy also knows what its log has lost.

    `version` is that of its reader, and `logs` has the session and its forks as the archive holds them.
    """
    others: set[int] = set()
    for id, log in sorted(logs.items(), key=lambda each: each[0] != found.identity.native_id):
        if log.richness != found.listing.richness:  # Two forms of a log have different keys.
            return Placement(id, found.listing.richness > log.richness)
        present, ever = stored_content(archive, log.pk)
        others.update(ever.steps)
        goes_further, lacks = copy.present.has_steps_beyond(ever), present.has_steps_beyond(copy.ever)
        if goes_further and lacks:
            continue
        if goes_further or lacks:
            return Placement(id, goes_further)
        if log.machine == found.machine and found.written_at != log.written_at:
            return Placement(id, found.written_at > (log.written_at or ""))
        # An older reader may have seen more in the same log, but only what a newer one has since put right.
        takes_over = succeeds(found.machine, log.machine) and not present.has_details_beyond(copy.present)
        is_fuller = log.machine == found.machine or takes_over or copy.present.has_details_beyond(ever)
        return Placement(id, is_fuller and version >= log.version)
    id = found.identity.native_id
    return Placement(fork_id(fork_name(copy.present.steps, others), found.listing.id) if id in logs else id, True)
