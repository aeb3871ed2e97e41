"""Images and file contents, which are stored once under their hash."""

from collections.abc import Iterable

from chronicle.model.edits import Content
from chronicle.store.archive import Archive
from chronicle.store.packing import unpack


def blob(archive: Archive, digest: str) -> bytes | None:
    """Returns an image or a file's content."""
    packed = archive.value("SELECT data FROM blobs WHERE hash = ?", (digest,))
    return None if packed is None else unpack(packed)


def read_content(archive: Archive, content: Content) -> str:
    return (blob(archive, content.hash) or b"").decode(errors="replace")


def blobs_held(archive: Archive, digests: Iterable[str]) -> list[str]:
    return archive.column("SELECT hash FROM blobs WHERE hash IN (SELECT value FROM json_each(?))", (digests,))
