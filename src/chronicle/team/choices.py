"""What the member has chosen to share.

A choice names a folder on a machine, never a project: projects are merged, by hand and by themselves, and a private
fork may end up in one project with the repository that it came from.
"""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec

from chronicle.config import data_dir
from chronicle.team import files

Level = Literal["usage", "whole"]
WIDTH: dict[Level | None, int] = {None: 0, "usage": 1, "whole": 2}


def narrowest(levels: list[Level | None]) -> Level | None:
    return min(levels, key=WIDTH.__getitem__)


class Share(msgspec.Struct):
    folder: str
    """Another machine's folder is spelled as by `folder_on`."""
    remotes: list[str]
    """These are the repositories that were in the folder. A session that names another is not shared."""
    project: str
    """With `project_name`, this is what the team knows the folder as."""
    project_name: str
    level: Level
    confirmed: Level | None = None
    """The member has seen a preview at this level, and agreed. Nothing wider is sent."""
    paused: bool = False
    """The folder has got another remote since, so nothing more is sent until it is shared again."""

    @property
    def is_pending(self) -> bool:
        return self.level != self.confirmed and not self.paused


class Choices(msgspec.Struct):
    archive: uuid.UUID = msgspec.field(default_factory=uuid.uuid4)
    """It tells this archive from the member's others."""
    destination: str | None = None
    """The shares were confirmed for this team and member, and hold for no other."""
    shares: list[Share] = []
    private: list[str] = []
    """These sessions stay private although their folder is shared. Each is given by `ids.private_mark`."""
    repositories: list[str] = []
    """The tops of the repositories that the sessions of shared folders worked in. Deleting one must not share more."""

    def share_at(self, folder: str) -> Share | None:
        return next((each for each in self.shares if each.folder == folder), None)

    def put(self, new: Share) -> None:
        """Replaces the folder's share. An earlier confirmation holds as far as it covers the new one."""
        if old := self.share_at(new.folder):
            self.shares.remove(old)
            covers = set(new.remotes) <= set(old.remotes) and old.paused == new.paused
            new.confirmed = narrowest([old.confirmed, new.level]) if covers else None
        self.shares.append(new)

    def direct_to(self, destination: str | None) -> None:
        if destination != self.destination:
            self.destination = destination
            self.ask_again()

    def ask_again(self) -> None:
        """Nothing more is sent until the member has confirmed another preview."""
        for share in self.shares:
            share.confirmed = None


def choices_path() -> Path:
    return data_dir() / "team.json"


def load_choices() -> Choices:
    return files.read(choices_path(), Choices)


@contextmanager
def editing_choices() -> Iterator[Choices]:
    from filelock import FileLock

    with FileLock(data_dir() / "config.lock", mode=0o600):
        before = msgspec.to_builtins(choices := load_choices())
        yield choices
        if msgspec.to_builtins(choices) != before:
            files.write(choices_path(), choices)
