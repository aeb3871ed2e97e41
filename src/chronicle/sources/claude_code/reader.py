"""Reads a transcript: hands each record to its conversation, and gathers the facts of the session."""

import os
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from chronicle.model.changes import Changes, Facts
from chronicle.model.events import fingerprint, timestamp
from chronicle.model.links import Link, pull_requests_in
from chronicle.sources.base import Listing
from chronicle.sources.claude_code import records
from chronicle.sources.claude_code.conversation import BLOCKS, Conversation, ConversationState
from chronicle.sources.claude_code.layout import TranscriptPath, meta_path
from chronicle.sources.claude_code.progress import RepeatedCalls, has_own_transcript
from chronicle.sources.claude_code.prompts import is_warm_up, user_text_of
from chronicle.sources.claude_code.queue import Queue
from chronicle.sources.claude_code.records import Attachment, Line, Message, blocks_of, decode_record
from chronicle.sources.claude_code.tools import without_repeated_output
from chronicle.sources.claude_code.usage import SideCalls
from chronicle.sources.kit.bounded import remember
from chronicle.sources.kit.decoding import decode, decode_or_none
from chronicle.sources.kit.files import read_side_file
from chronicle.sources.kit.jsonl import LineReader
from chronicle.sources.kit.lenient import decode_leniently
from chronicle.sources.kit.reader import note_folder
from chronicle.sources.kit.tokens import has_impossible_count

CHAINED = frozenset({"user", "assistant", "attachment", "system", "progress"})


class Sidechain(Struct):
    """A subagent of the first versions, whose records lie among the session's own."""

    memory: ConversationState
    call_id: str | None = None
    is_warm_up: bool = False


class State(Struct):
    memory: ConversationState = msgspec.field(default_factory=ConversationState)
    facts: Facts = msgspec.field(default_factory=Facts)
    titles: dict[str, str] = {}
    side_calls: SideCalls = msgspec.field(default_factory=SideCalls)
    queue: Queue = msgspec.field(default_factory=Queue)
    repeated_calls: RepeatedCalls = msgspec.field(default_factory=RepeatedCalls)
    sidechains: dict[str, Sidechain] = {}
    sidechain_of: dict[str, str] = {}
    """The subagent of each recent sidechain record, by uuid."""
    sidechain_tips: dict[str, str] = {}
    """Each subagent's last record, which stays known however long the others run."""


def _may_be_task(record: Line) -> bool:
    blocks = blocks_of(record.message.content) if record.message else []
    return record.type == "user" and all(block.type != "tool_result" for block in blocks)


class TranscriptReader(LineReader[State]):
    state_type = State

    def __init__(self, parts: Sequence[Listing], state: bytes = b"") -> None:
        super().__init__(parts, state)
        self.transcript = TranscriptPath.of(self.listing.log.path)
        self.state.memory.is_agent = self.transcript.is_agent
        self.main = Conversation(self.state.memory, self.changes, self.transcript)

    def abridged(self, line: bytes) -> bytes:
        return without_repeated_output(line)

    def take(self, line: bytes) -> None:
        try:
            record = decode_record(line)
        except msgspec.ValidationError:
            record, error = decode_leniently(Line, line)
            if not (error and record.message) or b'"tool_' in line:  # A dropped field could make an edit wrong.
                raise
            self.report("unreadable", error, line)
        if record.type in records.NOISE:
            return
        self.main.changes = self.changes
        if record.type not in CHAINED:
            self._metadata(record, line)
            return
        record.timestamp = timestamp(record.timestamp)
        record.uuid = record.uuid or f"{fingerprint(line.strip()) % 16**12:x}-{self.line_number}"
        if record.is_sidechain and not self.transcript.is_agent:
            conversation = self._sidechain(record)
        else:
            conversation = self.main
            self._note_facts(record)
        if not conversation:
            return
        if self._chained(conversation, record, line):
            conversation.memory.branches.silent.clear()
        else:
            conversation.memory.branches.pass_over(record)

    def _chained(self, conversation: Conversation, record: Line, line: bytes) -> bool:
        """Returns whether the record is part of the conversation, and not only a link in its chain."""
        if record.type == "progress":
            self._progress(conversation, record, line)
            return False
        if record.type == "system":
            return self._system(conversation, record, line)
        if record.type == "attachment":
            return self._attachment(conversation, record, record.attachment or Attachment(""), line)
        return bool(record.message and self._message(conversation, record, record.message, line))

    def _progress(self, conversation: Conversation, record: Line, line: bytes) -> None:
        call = conversation.memory.open_calls.calls.get(record.parent_tool_use_id or "")
        if call and record.data and (agent := record.data.agent_id):
            conversation.link(agent, call)
            if not has_own_transcript(self.transcript, agent):
                changes = conversation.changes
                changes.edits += self.state.repeated_calls.edits_in(record, line, call, changes)

    def _message(self, conversation: Conversation, record: Line, message: Message, line: bytes) -> bool:
        blocks = blocks_of(message.content)
        if conversation.memory.branches.is_replayed(record, blocks):
            return True
        for block in blocks:
            if block.type not in BLOCKS[record.type]:
                self.unknown(f"{record.type}/{block.type}", line)
                break
        if not conversation.memory.is_agent:
            self._note_parent(record)
        if record.type == "assistant":
            if message.usage and has_impossible_count(*message.usage.counts):
                self.report("unreadable", "impossible token counts", line)
            if self.state.queue.sent and conversation is self.main:
                for queued in self.state.queue.take_sent(record):
                    conversation.user_message(queued, [])
            conversation.assistant(record, message, blocks)
            return True
        if record.is_compact_summary and record.timestamp:
            remember(self.state.side_calls.summaries, record.uuid, record.timestamp)
        return conversation.user(record, blocks)

    def _attachment(self, conversation: Conversation, record: Line, attachment: Attachment, line: bytes) -> bool:
        if attachment.type == "queued_command":  # This prompt was typed while a tool ran.
            self.state.queue.note_attachment(attachment)
            is_hidden = attachment.is_meta and not user_text_of(record)
            return not is_hidden and conversation.user_message(record, blocks_of(attachment.prompt))
        if attachment.type == "goal_status":
            conversation.notice(record, "info", decode(records.GoalRecord, line).attachment.text)
        elif attachment.type in ("edited_text_file", "edited_image_file") and attachment.filename:
            conversation.outside_change(record, attachment.filename)
        elif attachment.type == "hook_additional_context" and (path := records.reformatted_in(line)):
            conversation.outside_change(record, path)
        elif attachment.type not in records.NOISE_ATTACHMENTS:
            self.unknown(f"attachment/{attachment.type}", line)
        return False

    def _system(self, conversation: Conversation, record: Line, line: bytes) -> bool:
        if record.subtype == "compact_boundary":
            boundary = decode_or_none(records.CompactBoundary, line)
            is_repeated = (record.timestamp or "") < conversation.memory.branches.latest
            if boundary and boundary.may_follow_rewind and not is_repeated:
                conversation.branch_off(boundary.logical_parent_uuid, afresh=True)
            return True
        if record.subtype == "local_command":
            is_command = isinstance(record.content, str) and record.content.startswith("<command-")
            return is_command and conversation.user_message(record, [])
        if record.subtype in records.NOTICE_SUBTYPES:
            if record.content and isinstance(record.content, str):
                conversation.notice(record, "info", record.content)
        elif record.subtype not in records.NOISE_SUBTYPES:
            self.unknown(f"system/{record.subtype}", line)
        return False

    def _metadata(self, record: Line, line: bytes) -> None:
        state = self.state
        if record.type in records.TITLE_TYPES:
            state.titles[record.type] = records.title_of(record)
        elif record.type in ("file-history-snapshot", "file-history-delta"):
            state.memory.backups.note(record)
            self.main.add_backup_edits()
        elif record.type == "relocated":  # The log was moved to the folder of this path.
            self._note_folder(record.relocated_cwd)
        elif record.type == "pr-link":
            self.changes.links += [each.link("logged") for each in pull_requests_in(str(record.pr_url))]
        elif record.type == "queue-operation":
            # A headless run queues its prompt before it writes anything else, a fork's copied history included.
            state.facts.opened_at = state.facts.opened_at or timestamp(record.timestamp)
            state.queue.apply(record)
            if self.trace and record.operation == "enqueue":
                self.trace.name([state.queue.waiting[-1].key], self.log_record(line))
        else:
            self.unknown(record.type, line)

    def _note_facts(self, record: Line) -> None:
        facts = self.state.facts
        facts.opened_at = facts.opened_at or record.timestamp
        self._note_folder(record.cwd)
        if record.git_branch and record.git_branch not in ("HEAD", facts.git_branch):
            facts.git_branch = record.git_branch
            self.changes.links.append(Link("branch", record.git_branch))

    def _note_folder(self, cwd: str | None) -> None:
        note_folder(self.state.facts, cwd)
        self.state.memory.folder = self.state.memory.folder or cwd or None

    def _note_parent(self, record: Line) -> None:
        """Copied records may name the session that they came from. The last one names the nearest."""
        source = record.forked_from.session_id if record.forked_from else record.request_session_id or record.session_id
        if source and source != self.transcript.id:
            self.state.facts.forked_from = source

    def _sidechain(self, record: Line) -> Conversation | None:
        state, parent = self.state, record.parent_uuid or ""
        agent = record.agent_id or state.sidechain_tips.pop(parent, None) or state.sidechain_of.get(parent)
        if not agent and not _may_be_task(record):  # Its chain is broken, so it goes to the latest subagent.
            agent = next(reversed(state.sidechain_of.values()), None)
        agent = agent or record.uuid
        remember(state.sidechain_of, record.uuid, agent)
        remember(state.sidechain_tips, record.uuid, agent)
        sidechain = state.sidechains.get(agent) or self._open_sidechain(agent, record)
        if sidechain.is_warm_up:
            return None
        return Conversation(sidechain.memory, self.inline.setdefault(agent, Changes()), self.transcript)

    def _open_sidechain(self, agent: str, record: Line) -> Sidechain:
        """Nothing but the words of its task ties a sidechain to the call that started it."""
        sidechain = Sidechain(ConversationState(is_agent=True, folder=record.cwd), is_warm_up=is_warm_up(record))
        if not sidechain.is_warm_up:
            facts = Facts(git_branch=self.state.facts.git_branch)
            blocks = blocks_of(record.message.content) if record.message else []
            task = "".join(block.text or "" for block in blocks)
            if call := self.main.call_with_task(task, {other.call_id for other in self.state.sidechains.values()}):
                facts.parent_tool_use_id = sidechain.call_id = call.tool_use_id
                facts.summary = call.tool_target
            self.inline[agent] = Changes(facts)
        remember(self.state.sidechains, agent, sidechain)
        return sidechain

    def finish(self) -> None:
        state = self.state
        self.main.changes = Changes()  # Otherwise the batch would stay in memory until the next line.
        facts = self.changes.facts = msgspec.structs.replace(state.facts)
        facts.summary = next(filter(None, map(state.titles.get, records.TITLE_TYPES)), None)
        facts.folder_key = os.path.basename(self.transcript.project)
        if not self.transcript.is_agent:
            self.changes.calls += state.side_calls.new_calls(self.transcript.side_log, self.problems)
            return
        facts.parent_id = self.listing.parent_id
        if meta := decode_or_none(records.AgentMeta, read_side_file(meta_path(self.listing.log.path))):
            facts.parent_tool_use_id, facts.summary = meta.tool_use_id, meta.description
