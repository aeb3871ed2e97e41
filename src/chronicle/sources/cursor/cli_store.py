"""Lists and reads the CLI's `store.db`: one chat, as blobs named by their hashes."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import apsw
import msgspec

from chronicle import paths
from chronicle.errors import LogError
from chronicle.model.changes import Batch, Changes, Facts
from chronicle.model.events import Event, timestamp
from chronicle.sources.base import Listing, Log
from chronicle.sources.cursor.database import Values, parse, parse_or_none
from chronicle.sources.cursor.forms import Form
from chronicle.sources.cursor.messages import Block, blocks_of, prompt_event, reply_event, text_of
from chronicle.sources.cursor.records import Record
from chronicle.sources.cursor.tools import Call, unwrap
from chronicle.sources.jsonl import BATCH_BYTES, MB, RECORD_LIMIT
from chronicle.sources.salvage import DECODE_ERRORS, cause_of
from chronicle.sources.snapshot import snapshot

UNTITLED = "New Agent"
MESSAGE_FIELD = b"\x0a\x20"  # protobuf for "field 1, 32 bytes long"

_WORKSPACE = re.compile(r"^Workspace Path: (.+)$", re.MULTILINE)
_EXIT_CODE = re.compile(r"Exit code: (-?\d{1,10})\b")


class Meta(Record):
    agent_id: str | None = None
    latest_root_blob_id: str | None = None
    name: str | None = None
    created_at: float | None = None

    @property
    def title(self) -> str | None:
        return self.name if self.name and self.name != UNTITLED else None


class Sidecar(Record):
    cwd: str | None = None


class Verdict(Record):
    is_error: bool = False


class CursorOptions(Record):
    is_summary: bool = False
    high_level_tool_call_result: Verdict | None = None


class Options(Record):
    cursor: CursorOptions = msgspec.field(default_factory=CursorOptions)


class Message(Record):
    role: str
    content: str | list[Block] = ""
    provider_options: Options = msgspec.field(default_factory=Options)


def _meta(connection: apsw.Connection) -> Meta:
    row = connection.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0' AND value NOT NULL").fetchone()
    try:
        return parse(Meta, bytes.fromhex(row[0])) if row else Meta()
    except (ValueError, *DECODE_ERRORS) as error:
        raise LogError(f"the chat's description can't be read: {cause_of(error)}") from error


def _blob(connection: apsw.Connection, blob_id: str) -> bytes | None:
    query = "SELECT CAST(data AS BLOB) FROM blobs WHERE id = ? AND octet_length(data) <= ?"
    row = connection.execute(query, (blob_id, RECORD_LIMIT)).fetchone()
    return row[0] if row else None


def _message_ids(connection: apsw.Connection, meta: Meta) -> list[str]:
    """From the latest root, since the rows also hold abandoned branches. Protobuf writes field 1 first."""
    if not meta.latest_root_blob_id:
        return []
    root = _blob(connection, meta.latest_root_blob_id)
    if root is None:
        raise LogError("the chat's list of messages is missing")
    ids: list[str] = []
    while root.startswith(MESSAGE_FIELD, start := 34 * len(ids)):
        ids.append(root[start + 2 : start + 34].hex())
    return ids


def scan_store(log: Log) -> list[Listing]:
    with snapshot(log.path) as connection:
        meta = _meta(connection)
        count = len(_message_ids(connection, meta))
    folder = Path(log.path).parent
    sidecar = parse_or_none(Sidecar, file.read_bytes()) if (file := folder / "meta.json").is_file() else None
    listing = Listing(
        meta.agent_id or folder.name,
        log,
        cwds=(paths.normalize(sidecar.cwd),) if sidecar and sidecar.cwd else (),
        folder_key=None if folder.parent.name == "acp-sessions" else folder.parent.name,
        label=meta.title,
        message_estimate=count,
        richness=Form.CLI_STORE.value,
        whole_file=False,
    )
    return [listing] if count else []


class StoreReader(Values):
    def __init__(self, listing: Listing) -> None:
        super().__init__(listing.log.path)
        self.listing = listing
        self.changes = Changes()
        self.meta = Meta()
        self.folder = listing.cwds[0] if listing.cwds else None
        self.unanswered: dict[str | None, tuple[Event, Call]] = {}

    def batches(self) -> Iterator[Batch]:
        repeats: Counter[str] = Counter()  # equal messages share a blob
        size, from_start = 0, True
        with snapshot(self.path) as connection:
            self.meta = _meta(connection)
            for blob_id in _message_ids(connection, self.meta):
                repeats[blob_id] += 1
                data = _blob(connection, blob_id)
                self._take(f"{blob_id[:12]}-{repeats[blob_id]}", data)
                size += len(data or b"")
                if size > BATCH_BYTES:
                    yield self._hand_over(from_start)
                    size, from_start = 0, False
        yield self._hand_over(from_start)

    def _hand_over(self, from_start: bool) -> Batch:
        changes, self.changes = self.changes, Changes()
        cwds = [self.folder] if self.folder else None
        changes.facts = Facts(cwds, self.listing.folder_key, self.meta.title, timestamp(self.meta.created_at))
        return Batch(changes, problems=self.take_problems(), from_start=from_start)

    def _take(self, key: str, data: bytes | None) -> None:
        if data is None:
            cause = f"A message was skipped: it is missing, or over the limit of {RECORD_LIMIT // MB} MB."
            self.report("unreadable", cause)
            self.changes.events.append(Event(key, "notice", cause, notice="skipped"))
            return
        message = self.decode(Message, data, f"message {key}")
        if not message or message.role == "system":
            return
        blocks, options = blocks_of(message.content), message.provider_options.cursor
        if options.is_summary:
            self.changes.events.append(Event(key, "notice", text_of(blocks) or None, notice="compaction"))
        elif message.role == "user":
            self._prompt(key, blocks)
        elif message.role in ("assistant", "tool"):
            for number, block in enumerate(blocks):
                if block.type == "tool-result":
                    self._result(f"{key}-{number}", block, options.high_level_tool_call_result or Verdict())
                else:
                    self._reply(f"{key}-{number}", block, data)
        else:
            self.report("unknown", message.role, data)

    def _prompt(self, key: str, blocks: list[Block]) -> None:
        if not self.folder and (named := _WORKSPACE.search(text_of(blocks).partition("<user_query>")[0])):
            self.folder = paths.normalize(named[1].strip())
        if event := prompt_event(key, blocks, self.changes, is_task=False):
            self.changes.events.append(event)

    def _reply(self, key: str, block: Block, data: bytes) -> None:
        if found := reply_event(key, block, lambda name: self.report("unknown", name, data)):
            event, call = found
            self.changes.events.append(event)
            if call:
                self.unanswered[event.tool_use_id] = event, call

    def _result(self, key: str, block: Block, verdict: Verdict) -> None:
        text = unwrap(block.result)
        use, call = self.unanswered.pop(block.tool_call_id, (None, None))
        event = Event(key, "tool_result", text or None, tool_use_id=block.tool_call_id)
        if call and call.kind == "shell" and (ended := _EXIT_CODE.match(text)):
            event.exit_code = int(ended[1])
        refused = bool(call and call.kind == "edit") and text.startswith(("Error", "Rejected"))
        event.is_error = block.is_error or verdict.is_error or refused or bool(event.exit_code)
        self.changes.events.append(event)
        if use and call and not event.is_error:
            self.changes.edits += call.edits(self.changes, use.key, self.folder)
