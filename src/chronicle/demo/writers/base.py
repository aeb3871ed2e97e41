"""What all writers share: a clock, ids, and the count of tokens."""

import json
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import apsw
import msgspec

from chronicle.demo.scripts import Action, Prompt, Read, Run, Script
from chronicle.model.events import Tokens

Json = dict[str, Any]

SYSTEM_PROMPT_TOKENS = 14_200
CHARACTERS_PER_TOKEN = 3


class Writer(ABC):
    """Writes one session's log. It gets each action before that action changes the project's files."""

    path: Path

    def __init__(self, home: Path, project: Path, script: Script, now: datetime) -> None:
        self.home, self.project, self.script, self.now = home, project, script, now
        self.model, self.cwd = script.model, str(project)
        self.id = str(uuid.uuid5(uuid.NAMESPACE_OID, script.title))
        self.tokens = Tokens()
        self._ids = 0
        self._cached, self._fresh = 0, SYSTEM_PROMPT_TOKENS

    @abstractmethod
    def begin(self) -> None:
        """Starts the log."""

    @abstractmethod
    def write(self, action: Action) -> None:
        """Writes the action's records. `tokens` are those of the model call that made it."""

    def add(self, action: Action, now: datetime) -> None:
        """Moves the clock to `now`, makes up the action's token counts, and writes it."""
        self.now = now
        size = 40 + len(msgspec.json.encode(action)) // CHARACTERS_PER_TOKEN
        if not isinstance(action, Prompt):
            output = 90 if isinstance(action, Run) else size
            self.tokens = Tokens(input=self._fresh, output=output, cache_read=self._cached)
            self._cached, self._fresh = self._cached + self._fresh, 0
        file = self.content(action.path) if isinstance(action, Read) else ""
        self._fresh += size + len(file) // CHARACTERS_PER_TOKEN
        self.write(action)

    def clear_context(self) -> None:
        self._cached, self._fresh = 0, SYSTEM_PROMPT_TOKENS

    def new_id(self) -> uuid.UUID:
        self._ids += 1
        return uuid.uuid5(uuid.NAMESPACE_OID, f"{self.id}/{self._ids}")

    @property
    def timestamp(self) -> str:
        return iso_time(self.now)

    @property
    def millis(self) -> int:
        return int(self.now.timestamp() * 1000)

    def absolute(self, path: str) -> str:
        return str(self.project / path)

    def content(self, path: str) -> str:
        return (self.project / path).read_bytes().decode()

    def todos(self, done: int) -> list[tuple[str, str]]:
        statuses = ["completed"] * done + ["in_progress"] + ["pending"] * len(self.script.todos)
        return list(zip(self.script.todos, statuses, strict=False))


def iso_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def append(path: Path, record: Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(as_json(record).encode() + b"\n")


def save(path: Path, document: Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(msgspec.json.encode(document))


@contextmanager
def open_database(path: Path) -> Iterator[apsw.Connection]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(apsw.Connection(str(path))) as connection:
        connection.pragma("synchronous", "off")
        yield connection


def editor_uri(path: Path | str) -> Json:
    """A file's URI, as VS Code and Cursor store it."""
    return {"$mid": 1, "scheme": "file", "path": "/" + Path(path).as_posix().lstrip("/")}
