"""Turns the messages of one conversation, the session's own or a subagent's, into events, calls and edits."""

import msgspec
from msgspec import Struct

from chronicle import paths
from chronicle.model.changes import Changes
from chronicle.model.edits import Edit, Touched
from chronicle.model.events import Event, Kind, NoticeKind, fingerprint
from chronicle.sources.claude_code import tools
from chronicle.sources.claude_code.backups import Backups
from chronicle.sources.claude_code.branches import Branches
from chronicle.sources.claude_code.edits import FileCall, files_changed_by_command
from chronicle.sources.claude_code.layout import TranscriptPath
from chronicle.sources.claude_code.prompts import UserText, user_text_of
from chronicle.sources.claude_code.records import Block, Line, Message
from chronicle.sources.claude_code.tools import TOOLS, AgentArguments, AgentOutcome, ResultDetails
from chronicle.sources.claude_code.usage import inner_calls, model_call
from chronicle.sources.kit.decoding import decode_or_none
from chronicle.sources.kit.edits import CallEdits
from chronicle.sources.kit.tools import OpenCalls, Outcome, result_event

PLAN_ACCEPTED = "Implement the following plan:"  # The tool sends this into a cleared context.
MARK_LENGTH = 200  # This much of a reply tells it from others where ids and times recur.
NO_CONTENT = "(no content)"
NO_RESPONSE = "No response requested."
CALLS = ("tool_use", "server_tool_use")
SERVER_RESULTS = ("advisor_tool_result", "web_search_tool_result")
BLOCKS = {
    "assistant": frozenset({"text", "thinking", "redacted_thinking", "fallback", *CALLS, *SERVER_RESULTS}),
    "user": frozenset({"text", "image", "document", "tool_result"}),
}


class LastPrompt(Struct, array_like=True, gc=False):
    """The latest prompt. In an older version's fork, its text and each image have a record of their own."""

    uuid: str
    event: Event

    def continues_in(self, record: Line, text: str | None) -> bool:
        follows = record.parent_uuid == self.uuid and record.timestamp == self.event.ts
        return follows and bool(record.timestamp) and not (text and self.event.text)


class ConversationState(Struct):
    is_agent: bool = False
    folder: str | None = None
    """Where the conversation started."""
    last_key: str | None = None
    compacted: bool = False
    can_rewind: bool = False
    """The tool has taken a snapshot of the files for a prompt."""
    injected_at: str | None = None
    """The time of the last record that holds only an editor's context. A fork splits that off from its prompt."""
    last_prompt: LastPrompt | None = None
    open_calls: OpenCalls[ResultDetails] = msgspec.field(default_factory=OpenCalls)
    branches: Branches = msgspec.field(default_factory=Branches)
    backups: Backups = msgspec.field(default_factory=Backups)


class Conversation:
    """Adds one conversation's records to `changes`.

    Fingerprints are made of times, not uuids: older versions give a copied record a new uuid, but keep its time.
    """

    def __init__(self, memory: ConversationState, changes: Changes, transcript: TranscriptPath) -> None:
        self.memory = memory
        self.changes = changes
        self.transcript = transcript

    def add(self, event: Event) -> None:
        self.changes.events.append(event)
        self._note_last(event.key)

    def _note_last(self, key: str) -> None:
        self.memory.last_key, self.memory.last_prompt = key, None

    def notice(
        self, record: Line, kind: NoticeKind, text: str, key: str | None = None, wrapped: str | None = None
    ) -> None:
        mark = fingerprint(record.timestamp or record.uuid, kind, wrapped or text)
        self.add(Event(key or record.uuid, "notice", text, record.timestamp, kind, uuid=record.uuid, fingerprint=mark))

    def assistant(self, record: Line, message: Message, blocks: list[Block]) -> None:
        uuid, ts, model = record.uuid, record.timestamp, message.model
        response = message.id or uuid
        for index, block in enumerate(blocks):
            key = f"{uuid}.{index}" if index else uuid
            text = block.text or block.thinking
            if block.type in CALLS:
                self._call(record, key, block, model)
            elif block.type in SERVER_RESULTS:
                self._result(record, key, block)
            elif not text or text.isspace() or text == NO_CONTENT:
                continue
            elif model != "<synthetic>" and not record.is_api_error_message:
                kind: Kind = "thinking" if block.type == "thinking" else "assistant"
                mark = fingerprint(f"{response} {ts} {kind} {text[:MARK_LENGTH]}")
                self.add(Event(key, kind, text, ts, uuid=uuid, model=model, fingerprint=mark))
            elif text != NO_RESPONSE:
                self.notice(record, "error", text, key)
        if message.usage and (call := model_call(response, model, message.usage, ts, self.memory.last_key)):
            # Each block of a response repeats its usage, and only the last count is final.
            calls = self.changes.calls
            if calls and calls[-1].key == response:
                calls.pop()
            if not message.id:  # A record's uuid alone may recur in an unrelated log.
                call.fingerprint = fingerprint(uuid, ts, repr(call.tokens), blocks[0].text if blocks else None)
            calls.append(call)
        if message.usage and message.usage.iterations:
            self.changes.calls += inner_calls(response, model, message.usage, ts, self.memory.last_key)

    def _call(self, record: Line, key: str, block: Block, model: str | None) -> None:
        call = TOOLS.call_event(key, block.name or "unknown", block.input, block.id, record.timestamp)
        call.uuid, call.model = record.uuid, model
        call.fingerprint = fingerprint(f"{call.tool_use_id} {record.timestamp} use")
        self._note_last(key)
        if pair := self.memory.open_calls.add_call(self.changes, call):
            self._complete(*pair)

    def user(self, record: Line, blocks: list[Block]) -> bool:
        """Returns whether the record is part of the conversation."""
        rest = []
        for index, block in enumerate(blocks):
            if block.type == "tool_result":
                self._result(record, f"{record.uuid}.{index}" if len(blocks) > 1 else record.uuid, block)
            else:
                rest.append(block)
        if not rest or (record.is_meta and not user_text_of(record)):
            return len(rest) < len(blocks)
        if record.is_compact_summary:
            self.notice(record, "compaction", "\n\n".join(block.text for block in rest if block.text))
            self.memory.compacted = True
            return True
        return self.user_message(record, rest) or len(rest) < len(blocks)

    def user_message(self, record: Line, blocks: list[Block]) -> bool:
        said, images = user_text_of(record), self._images(blocks)
        if not said:
            if images:
                self._prompt(record, None, images)
            elif blocks and (blocks[0].text or "").startswith("<ide_"):
                self.memory.injected_at = record.timestamp
        elif said.role == "prompt":
            self._prompt(record, said.text, images, said.wrapped)
        elif said.role == "setting":
            self.notice(record, "info", said.text)
            return False
        elif said.role in ("interruption", "info"):
            self.notice(record, said.role, said.text, wrapped=said.wrapped)
        else:
            self._typed_command(record, said)
        if document := any(block.type == "document" for block in blocks):
            self.notice(record, "info", "A document was attached.", f"{record.uuid}.document")
        return bool(said or images or document)

    def _prompt(self, record: Line, text: str | None, images: tuple[str, ...], wrapped: str | None = None) -> None:
        memory, uuid, ts = self.memory, record.uuid, record.timestamp
        last_prompt = memory.last_prompt
        if last_prompt and last_prompt.continues_in(record, text):
            first = last_prompt.event
            event = msgspec.structs.replace(first, text=text or first.text, images=first.images + images)
        else:
            event = Event(uuid, "notice" if memory.is_agent else "user", text, ts, uuid=uuid, images=images)
            event.notice = "task" if memory.is_agent else None
            self._begin_turn(record, text or "")
        # Runs that a script starts together may open with the same words in the same millisecond.
        opening = not (
            memory.compacted or event.images or ts in memory.branches.multi_block or ts == memory.injected_at
        )
        by_uuid = not ts or (opening and memory.branches.turns[0].key == uuid)
        event.fingerprint = fingerprint(uuid if by_uuid else ts, wrapped or event.text)
        self.add(event)
        memory.last_prompt = LastPrompt(uuid, event)
        self.add_backup_edits()

    def _begin_turn(self, record: Line, text: str) -> None:
        memory, branches = self.memory, self.memory.branches
        if branches.knows(record.uuid):
            return
        if record.type == "user":
            afresh = not memory.can_rewind or memory.compacted or text.startswith(PLAN_ACCEPTED)
            self.branch_off(record.parent_uuid, afresh)
        branches.begin_turn(record)

    def branch_off(self, parent: str | None, afresh: bool) -> None:
        """The conversation goes on from `parent`, which undoes any turns that followed it."""
        memory = self.memory
        if not memory.is_agent and memory.last_key and (first := memory.branches.rewind(parent, afresh)):
            self.changes.rewinds.append((first, memory.last_key))
            memory.backups.sent = {}  # Files may have been restored, and only the next snapshot shows it.

    def add_backup_edits(self) -> None:
        memory = self.memory
        if memory.branches.turns and memory.branches.turns[-1].key == memory.backups.prompt:
            memory.can_rewind = True
            if memory.backups.waiting:
                self.changes.edits += memory.backups.seen_edits(self.transcript.backups, memory.folder, self.changes)

    def _typed_command(self, record: Line, said: UserText) -> None:
        """A command run with `!`. It is shown as a call, since it may change files like any other."""
        uuid, ts = record.uuid, record.timestamp
        if said.role == "shell":
            event = TOOLS.call_event(uuid, "Shell", {"command": said.text}, ts=ts)
        else:
            event = result_event(uuid, self.memory.last_key, Outcome(said.text), ts)
        event.uuid, event.fingerprint = uuid, fingerprint(ts or uuid, said.role, said.text)
        self.add(event)

    def _images(self, blocks: list[Block]) -> tuple[str, ...]:
        media = (block.source for block in blocks if block.type == "image")
        sources = (source.data for source in media if source and not isinstance(source, str))
        return tuple(image for data in sources for image in self.changes.keep_image(data))

    def _result(self, record: Line, key: str, block: Block) -> None:
        call_id, raw = block.tool_use_id, tools.result_text(block)
        text = tools.readable(raw)
        if text.startswith("<persisted-output>"):
            text = tools.whole_output(text, record.tool_use_result, self.transcript)
        failed = bool(block.is_error or (isinstance(block.content, Block) and block.content.error_code))
        outcome = Outcome(text, failed, tools.exit_code(text) if failed else None)
        result = result_event(key, call_id, outcome, record.timestamp)
        result.uuid, result.fingerprint = record.uuid, fingerprint(f"{call_id} {record.timestamp} result")
        if isinstance(block.content, list):
            result.images = self._images(block.content)
        details = ResultDetails(raw, bytes(record.tool_use_result), record.cwd, record.version)
        if pair := self.memory.open_calls.add_result(self.changes, result, details):
            self._complete(*pair)
        elif not call_id:  # One that waits for its call may still move, so no tokens may be tied to it.
            self._note_last(key)

    def _complete(self, call: Event, result: Event, details: ResultDetails) -> None:
        """Adds what follows from a call once its result is known: its edits, or the link to its subagent."""
        self._note_last(result.key)
        if result.is_error:
            return
        memory, folder = self.memory, details.cwd or self.memory.folder
        edits = CallEdits(self.changes, call.key, folder, result.ts, first=0, separator="/")
        match call.tool_kind:
            case "edit" | "read" if call.tool_target:
                backup = None
                if call.key in memory.backups.first_backups:
                    path = paths.join(folder, call.tool_target)
                    backup = memory.backups.taken_for(call.key, path, self.transcript.backups, memory.folder)
                FileCall(call, details, edits, backup).add_edits()
            case "shell":
                for path in files_changed_by_command(details):
                    edits.add(path, Touched())
            case "agent" if agent := decode_or_none(AgentOutcome, details.outcome):
                self.link(agent.agent_id, call)
        self.changes.edits += edits

    def link(self, agent: str | None, call: Event) -> None:
        """A call that resumes a subagent did not start it."""
        arguments = decode_or_none(AgentArguments, call.tool_input)
        if agent and call.tool_use_id and not (arguments and arguments.resume):
            self.changes.spawns[agent] = call.tool_use_id

    def call_with_task(self, task: str, taken: set[str | None]) -> Event | None:
        """The running call that gave a subagent this task."""
        for call in self.memory.open_calls.calls.values():
            arguments = decode_or_none(AgentArguments, call.tool_input) if call.tool_kind == "agent" else None
            if arguments and arguments.prompt == task and call.tool_use_id not in taken:
                return call
        return None

    def outside_change(self, record: Line, filename: str) -> None:
        if event_key := self.memory.last_key:
            self.changes.edits.append(Edit(record.uuid, event_key, paths.join(record.cwd, filename), Touched()))
