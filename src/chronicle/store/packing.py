"""Compresses what is large. Packed bytes start with one byte that says how they are stored."""

import threading

import msgspec
import zstandard

from chronicle.model.events import Event
from chronicle.model.rows import Message

PLAIN, ZSTD = b"\0", b"\1"
WORTH_COMPRESSING = 250

Body = tuple[str | None, str | None, str | None]
"""A body is an event's text, tool_input and tool_target."""

_BODY = msgspec.msgpack.Decoder(Body)


class _Codecs(threading.local):
    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_codecs = _Codecs()


def pack(data: bytes) -> bytes:
    if len(data) >= WORTH_COMPRESSING and len(smaller := _codecs.compress(data)) < len(data):
        return ZSTD + smaller
    return PLAIN + data


def unpack(packed: bytes) -> bytes:
    return _codecs.decompress(memoryview(packed)[1:]) if packed.startswith(ZSTD) else packed[1:]


def body_of(event: Event | Message) -> Body:
    return event.text, event.tool_input, event.tool_target


def pack_body(body: Body) -> bytes:
    return pack(msgspec.msgpack.encode(body))


def unpack_body(packed: bytes) -> Body:
    return _BODY.decode(unpack(packed))
