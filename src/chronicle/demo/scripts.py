"""The scripts of the demo's sessions. Each file in `sessions/` lists the actions of one."""

from importlib.resources import files

import msgspec

MAIN_BRANCH = "main"
COLOURS = {"<bold>": "\x1b[1m", "<red>": "\x1b[31m", "<green>": "\x1b[32m", "<yellow>": "\x1b[33m", "</>": "\x1b[0m"}


class _Action(msgspec.Struct, forbid_unknown_fields=True, tag_field="do", tag=str.lower):
    pass


class Prompt(_Action):
    text: str


class Think(_Action):
    text: str


class Say(_Action):
    text: str


class Read(_Action):
    path: str


class Create(_Action):
    path: str
    text: str
    by_hand: bool = False


class Edit(_Action):
    """`old` and `new` are whole lines."""

    path: str
    old: str
    new: str
    by_hand: bool = False

    def applied_to(self, before: str) -> str:
        above, below = before.split(self.old)
        return above + self.new + below


class Run(_Action):
    command: str
    prints: str
    exit_code: int = 0

    @property
    def output(self) -> str:
        text = self.prints
        for tag, escape in COLOURS.items():
            text = text.replace(tag, escape)
        return text


class Plan(_Action):
    """Updates the session's to-do list, whose first `done` items are complete."""

    done: int


class Delegate(_Action):
    """Starts a subagent, which changes no files."""

    description: str
    task: str
    actions: list[Think | Read | Run]
    answer: str


class Rewind(_Action):
    """Takes back the latest prompt and its answer, which changed no files."""


class Compact(_Action):
    """Replaces the context with a summary."""

    summary: str


class Commit(_Action):
    message: str
    by_tool: bool = False


class Merge(_Action):
    """Merges the session's branch, as GitHub does for the pull request with this number."""

    number: int


Action = Prompt | Think | Say | Read | Create | Edit | Run | Plan | Delegate | Rewind | Compact | Commit | Merge


class Script(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    source: str
    model: str
    title: str
    actions: list[Action]
    branch: str = MAIN_BRANCH
    machine: str | None = None
    """The session ran on the other machine that has this name."""
    log_deleted: bool = False
    """The tool deletes the log once the archive has it."""
    days_ago: int = 0
    hour: float = 0
    todos: list[str] = []
    live: list[Action] = []
    """These are written while the demo runs."""
    then_repeat: list[Action] = []


def scripts() -> list[Script]:
    paths = sorted((files(__package__) / "sessions").iterdir(), key=lambda file: file.name)
    return [msgspec.toml.decode(file.read_bytes(), type=Script) for file in paths if file.name.endswith(".toml")]
