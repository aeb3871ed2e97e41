"""Fetches the texts that logs and commits refer to, and caches them."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from sys import getsizeof

from chronicle.git import Repository, TreeEntry
from chronicle.model.edits import Content
from chronicle.store.archive import Archive
from chronicle.store.blobs import blob
from chronicle.timetravel.cache import SizedCache
from chronicle.timetravel.texts import decoded, encoded, with_ending
from chronicle.timetravel.version import Form, Version

LARGEST_TEXT = 10 << 20  # Edits are not replayed on a blob of more bytes, and the API leaves its content out.
CACHED_BYTES = 16 << 20

_texts: SizedCache[tuple[Path, str], str] = SizedCache(CACHED_BYTES)
"""Texts by their archive and hash, or by their repository and id. The sessions of a project need the same ones."""


class Contents:
    def __init__(
        self, archive: Archive, repository: Repository | None, prefix: str, unstored: Mapping[str, bytes]
    ) -> None:
        self._archive, self._repository, self._prefix, self._unstored = archive, repository, prefix, unstored
        self._kept: dict[str, str] = {}
        self._unreadable: set[str] = set()
        self._sizes: dict[str, int | None] = {}
        self._attributes: dict[str, dict[str, str]] = {}
        self.has_attributes = False
        self.ran_on_windows = False

    def logged(self, content: Content) -> str | None:
        if content.hash in self._kept:
            return self._kept[content.hash]
        if (text := _texts.get(key := (self._archive.path, content.hash))) is None:
            data = self._unstored.get(content.hash)
            data = blob(self._archive, content.hash) if data is None else data
            return None if data is None else _cached(key, data)
        return text

    def keep(self, text: str) -> Content:
        """Stores a text that is in a log but not among the archive's file contents, such as a here-document."""
        content = Content(f"text:{len(self._kept)}")
        self._kept[content.hash] = text
        return content

    def text(self, version: Version) -> str | None:
        """Returns None if there is no file, and also for a blob that is too large or that the repository lacks."""
        if not isinstance(version.body, TreeEntry):
            return version.body
        if (text := self._cached_blob(id := version.body.id)) is not None or id in self._unreadable:
            return text
        return self._read([version.body]).get(id)

    def _cached_blob(self, id: str) -> str | None:
        return _texts.get((self._repository.common_dir, id)) if self._repository else None

    def size(self, version: Version) -> int | None:
        if (text := self.text(version)) is not None:
            return len(encoded(text))
        return self._sizes.get(version.body.id) if isinstance(version.body, TreeEntry) else None

    def data(self, versions: Collection[Version]) -> list[bytes | None]:
        """Reads the bytes of versions of any size, without caching them."""
        ids = {each.body.id for each in versions if isinstance(each.body, TreeEntry)}
        blobs = self._repository.blobs(ids) if self._repository else {}
        bodies = (version.body for version in versions)
        return [
            blobs.get(each.id) if isinstance(each, TreeEntry) else None if each is None else encoded(each)
            for each in bodies
        ]

    def sizes(self, entries: Iterable[TreeEntry]) -> dict[str, int]:
        return self._repository.sizes({entry.id for entry in entries}) if self._repository else {}

    def fetch(self, entries: Iterable[TreeEntry | None]) -> None:
        """Reads blobs ahead of their use, as many as the cache holds, with two Git processes."""
        unread = (entry for entry in entries if entry and entry.id not in self._sizes)
        self._read([entry for entry in unread if self._cached_blob(entry.id) is None])

    def _read(self, entries: list[TreeEntry]) -> dict[str, str]:
        if not (entries and self._repository):
            return {}
        sizes = self.sizes(entries)
        readable = {id: size for id, size in sizes.items() if size <= LARGEST_TEXT}
        ids = [id for id, total in zip(readable, accumulate(readable.values()), strict=True) if total <= CACHED_BYTES]
        self._sizes |= {entry.id: sizes.get(entry.id) for entry in entries}
        self._unreadable |= {entry.id for entry in entries}.difference(readable)
        blobs = self._repository.blobs(ids)
        return {id: _cached((self._repository.common_dir, id), data) for id, data in blobs.items()}

    def fetch_attributes(self, paths: Iterable[str]) -> None:
        wanted = [path for path in paths if path not in self._attributes]
        if wanted and self._repository and self.has_attributes:
            found = self._repository.attributes((self._prefix + path for path in wanted), "text", "eol")
            self._attributes |= {path: found.get(self._prefix + path, {}) for path in wanted}

    def checked_out(self, path: str, entry: TreeEntry | None) -> Version:
        """Gives a commit's file as it was on disk, where Git may have written other line endings than it stores."""
        self.fetch_attributes([path])
        attributes = self._attributes.get(path, {})
        if not entry or attributes.get("text") == "unset" or attributes.get("eol") == "lf":
            return Version(entry, "unedited")
        if attributes.get("eol") == "crlf" or self._autocrlf == "true" or (attributes and self.ran_on_windows):
            text = self.text(Version(entry, "unedited"))
            if text and "\0" not in text and "\r" not in text:
                return Version(with_ending(text, "\r\n"), "unedited", "guessed")
        converts = attributes or self._autocrlf == "input" or (self.ran_on_windows and self._autocrlf == "unset")
        form: Form = "proven" if not converts else "guessed" if self.ran_on_windows else "carried"
        return Version(entry, "unedited", form)

    @cached_property
    def _autocrlf(self) -> str:
        return self._repository.setting("core.autocrlf") if self._repository else "unset"


def _cached(key: tuple[Path, str], data: bytes) -> str:
    _texts.put(key, text := decoded(data), getsizeof(text))
    return text
