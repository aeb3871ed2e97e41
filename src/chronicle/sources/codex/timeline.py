"""What the reader remembers between lines, and how it names events so that a fork's copies can be recognized."""

import msgspec

from chronicle.model.changes import Facts
from chronicle.model.events import Event, Kind, ModelCall, fingerprint, timestamp
from chronicle.sources.codex.records import HistoryBase, Usage
from chronicle.sources.jsonl import LineReader

UNIQUE_ID_LENGTH = 20  # gateways and early releases number their calls and turns, and such ids recur
SCOPE_LIMIT = 256


class Identity(msgspec.Struct, gc=False):
    key: str
    fingerprint: int


class Prompt(msgspec.Struct, array_like=True, gc=False):
    """A place that a rewind can go back to."""

    key: str
    ordinal: int
    model: str | None


class OpenCall(msgspec.Struct, array_like=True, gc=False):
    """A tool call that later records may add to."""

    event: Event
    turn: str | None
    folder: str | None
    patch: str | None = None
    """The envelope, until an event tells what it changed."""
    printed: str | None = None
    """The file that the command prints whole."""
    commands: list[str] = []
    output: str = ""
    """What its commands printed, before that was cut for the model."""
    exit_code: int | None = None
    edits: int = 0


class State(msgspec.Struct):
    facts: Facts = msgspec.field(default_factory=Facts)
    has_header: bool = False
    paginated: bool = False
    subagent: bool = False
    base: HistoryBase | None = None
    first_ordinal: int = 0
    copying: bool = False
    """The log began with a copy of its parent's, and nothing shows yet that the copy has ended."""
    copied_turn: bool = False
    """The turn is known to be older than the thread."""

    cwd: str | None = None
    model: str | None = None
    turn: str | None = None
    reviewing: bool = False
    images: tuple[str, ...] = ()
    prompts: list[Prompt] = []
    last_key: str | None = None
    told: list[Kind] = []
    """The kinds of message that this log is known to repeat as events."""
    stand_ins: dict[str, Kind] = {}
    """The latest messages, by key, while only the model's copy of them has been read."""

    scope: str = ""
    """The turn, or in logs without turns the thread that the history began in. Copies keep both."""
    repeats: dict[int, int] = {}

    has_calls: bool = False
    """The log holds the model's own tool calls, so a command's item only adds to one of those."""
    calls: dict[str, OpenCall] = {}
    scripts: list[OpenCall] = []
    """The last answered script of each recent turn, whose commands may still be running."""

    total: Usage | None = None
    last_call: ModelCall | None = None
    silent_call: bool = False
    """The last call produced no event."""
    last_response: str | None = None
    """None for as long as the log has had no `token_usage_record`."""
    spoke: bool = False
    """The model produced an event since the last model call was counted."""


class Timeline(LineReader[State]):
    """The session so far, which each kind of record adds to."""

    state_type = State
    stamp: str | None = None
    ordinal = 0

    @property
    def now(self) -> str | None:
        return timestamp(self.stamp)

    def enter(self, scope: str) -> None:
        if scope != self.state.scope:
            self.state.scope, self.state.repeats = scope, {}

    def identify(self, label: str, content: str = "", form: int = 0) -> Identity:
        """Name a record by what it says. Each `form` counts its own repeats, so a thing told in two has one name."""
        state = self.state
        digest = fingerprint(f"{state.scope} {label} {content}".encode())
        earlier = state.repeats.get(digest ^ form, 0)
        state.repeats[digest ^ form] = earlier + 1
        if earlier:
            digest = fingerprint(digest, earlier)
        key = f"{digest % 2**64:016x}"
        if len(state.repeats) > SCOPE_LIMIT:
            self.enter(key)
        return Identity(key, digest)

    def identify_by(self, own_id: str) -> Identity:
        return Identity(own_id, fingerprint(own_id)) if len(own_id) >= UNIQUE_ID_LENGTH else self.identify(own_id)

    def add(self, identity: Identity, kind: Kind, text: str | None = None) -> Event:
        """A new event at the end, for the caller to fill in."""
        state = self.state
        event = Event(identity.key, kind, text, self.now, fingerprint=identity.fingerprint, original=not state.copying)
        if kind in ("assistant", "thinking", "tool_use"):
            event.model, state.spoke = state.model, True
        self.changes.events.append(event)
        state.last_key = event.key
        if state.stand_ins and kind not in state.stand_ins.values():
            state.stand_ins = {}
        return event
