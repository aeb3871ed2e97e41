"""The records of a transcript, as far as Chronicle needs them, and the types that are known to be noise."""

import re

import msgspec
from msgspec import Raw, field

from chronicle.sources.kit.decoding import CamelRecord, Count, Record

NOISE = frozenset({
    "agent-color", "agent-name", "agent-setting", "api-request", "api-request-blob", "api-request-route",
    "api-request-shape", "artifact-autoreact-ledger", "artifact-comment-monitor", "atis-latch", "attribution-snapshot",
    "bridge-session", "call-started", "content-replacement", "continued-in", "cost-state", "fork-context-ref",
    "frame-link", "last-prompt", "mode", "permission-mode", "session-owner", "speculation-accept", "tag",
    "task-summary", "tools-used", "worktree-state",
})  # fmt: skip
NOISE_SUBTYPES = frozenset({
    None, "agents_killed", "api_error", "api_metrics", "bridge_status", "informational",
    "memory_saved", "microcompact_boundary", "scheduled_task_fire", "stop_hook_summary", "turn_duration",
})  # fmt: skip
NOISE_ATTACHMENTS = frozenset({
    "agent_listing_delta", "agent_mention", "already_read_file", "async_hook_response", "auto_mode", "auto_mode_exit",
    "batching_reminder_sent", "budget_usd", "command_permissions", "compact_file_reference", "credential_org",
    "critical_system_reminder", "date", "date_change", "deferred_tools_delta", "deferred_tools_record", "diagnostics",
    "directory", "dynamic_skill", "environment", "file", "hook_additional_context", "hook_blocking_error",
    "hook_cancelled", "hook_error_during_execution", "hook_non_blocking_error", "hook_permission_decision",
    "hook_stopped_continuation", "hook_success", "hook_system_message", "instructions", "invoked_skills",
    "mcp_instructions_delta", "model", "nested_memory", "opened_file_in_ide", "output_style", "pdf_reference",
    "plan_file_reference", "plan_mode", "plan_mode_exit", "plan_mode_reentry", "prompt_snapshot",
    "read_truncation_notice", "relevant_memories", "remote_session_change", "secondary_reminder_sent",
    "selected_lines_in_ide", "session_context", "silent_turn_reminder", "skill_listing", "skill_mention",
    "task_reminder", "task_status", "thinking_drop", "thinking_stripped", "todo", "todo_reminder",
    "total_tokens_reminder", "ultra_effort_enter", "ultra_effort_exit", "ultrathink_effort", "workflow_keyword_request",
})  # fmt: skip
NOTICE_SUBTYPES = ("away_summary", "model_refusal_fallback")


class Media(Record):
    data: str = ""


class Block(Record):
    type: str = ""
    text: str | None = None
    thinking: str | None = None
    id: str | None = None
    name: str | None = None
    input: Raw = Raw(b"{}")
    tool_use_id: str | None = None
    content: "str | list[Block] | Block | None" = None
    is_error: bool | None = None
    source: Media | str | None = None
    tool_name: str | None = None
    # These are in the results of tools that run on the server.
    url: str | None = None
    error_code: str | int | None = None


class CacheWrites(Record):
    ephemeral_5m_input_tokens: object = None
    ephemeral_1h_input_tokens: object = None


class Usage(Record):
    """The counts may have any type, and are read with `token_count`."""

    input_tokens: object = None
    output_tokens: object = None
    cache_read_input_tokens: object = None
    cache_creation_input_tokens: object = None
    cache_creation: CacheWrites | float | str | None = None
    iterations: "list[Iteration] | None" = None

    @property
    def counts(self) -> tuple[object, ...]:
        return self.input_tokens, self.output_tokens, self.cache_read_input_tokens, self.cache_creation_input_tokens


class Iteration(Usage):
    """One of the model calls that the server made for a single response."""

    type: str | None = None
    model: str | None = None


class Message(Record):
    content: str | list[Block]
    id: str | None = None
    model: str | None = None
    usage: Usage | None = None


class Origin(Record):
    kind: str = "human"


class Exchange(Record):
    """Half of a call in the side log: what was sent names the model, and what came back has the usage."""

    model: str | None = None
    usage: Usage | None = None


class Attachment(Record):
    type: str
    prompt: str | list[Block] | None = None
    origin: Origin | None = None
    is_meta: bool | None = field(default=None, name="isMeta")
    command_mode: str | None = field(default=None, name="commandMode")
    filename: str | None = None
    sent: Exchange | None = None
    came: Exchange | None = None


class Backup(CamelRecord):
    backup_file_name: str | None = None
    version: Count = 1
    backup_time: str = ""


class Snapshot(CamelRecord):
    tracked_file_backups: dict[str, Backup] = {}
    timestamp: str = ""


class Reference(CamelRecord):
    session_id: str | None = None
    agent_id: str | None = None


class Line(CamelRecord):
    """Every type in one struct. A tagged union would read each line twice, since `type` follows the message."""

    type: str
    uuid: str = ""
    parent_uuid: str | None = None
    timestamp: str | None = None
    session_id: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    version: str | None = None
    is_sidechain: bool | None = None
    agent_id: str | None = None
    # user, assistant
    message: Message | None = None
    tool_use_result: Raw = Raw()
    origin: Origin | None = None
    prompt_source: str | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    request_session_id: str | None = None
    forked_from: Reference | None = None
    # attachment, system, progress
    attachment: Attachment | None = None
    subtype: str | None = None
    content: str | list[Block] | None = None
    data: Reference | None = None
    parent_tool_use_id: str | None = field(default=None, name="parentToolUseID")
    # titles
    custom_title: str | None = None
    ai_title: str | None = None
    summary: str | None = None
    # queue-operation
    operation: str | None = None
    reason: object = None
    # relocated
    relocated_cwd: str | None = None
    # pr-link
    pr_url: object = None
    # file history
    message_id: str = ""
    snapshot: Snapshot | None = None
    is_snapshot_update: bool | None = None
    tracking_path: str | None = None
    backup: Backup | None = None


class CompactMetadata(CamelRecord):
    trigger: str | None = None
    messages_summarized: int | None = None
    """It is set if only a part of the conversation was summarized."""


class CompactBoundary(CamelRecord):
    logical_parent_uuid: str
    compact_metadata: CompactMetadata

    @property
    def may_follow_rewind(self) -> bool:
        """Other compactions may branch off too, but there the summary stands for the turns that they pass over."""
        return self.compact_metadata.trigger == "manual" and self.compact_metadata.messages_summarized is None


class GoalStatus(Record):
    """How the condition of a `/goal` stands. A sentinel marks that it was set or cleared, and is no check."""

    condition: str = ""
    met: bool | None = None
    sentinel: bool | None = None
    reason: str | None = None

    @property
    def text(self) -> str:
        state = ("cleared" if self.met else "set") if self.sentinel else ("met" if self.met else "not met")
        return f"Goal {state}: {self.condition}\n\n{self.reason or ''}".strip()


class GoalRecord(Record):
    attachment: GoalStatus


class Head(Record):
    type: str


class AgentMeta(CamelRecord):
    """`agent-<id>.meta.json`."""

    tool_use_id: str | None = None
    description: str | None = None


LINE = msgspec.json.Decoder(Line)
HEAD = msgspec.json.Decoder(Head)
TITLE_TYPES = ("custom-title", "ai-title", "summary")  # The best comes first.
READ_TYPES = frozenset({
    "user", "assistant", "attachment", "system", "progress", "queue-operation", "file-history-snapshot",
    "file-history-delta", "relocated", "pr-link", *TITLE_TYPES,
})  # fmt: skip


def decode_record(line: bytes) -> Line:
    """A record of a type that is not read keeps only its type, so its fields may have any shape."""
    if line.startswith(b'{"type":"api-request'):  # These repeat the whole conversation, and are not worth building.
        return Line(HEAD.decode(line).type)
    try:
        record = LINE.decode(line)
    except msgspec.ValidationError:
        if (record_type := HEAD.decode(line).type) in READ_TYPES:
            raise
        return Line(record_type)
    if record.message is None and record.type in ("user", "assistant"):
        raise msgspec.ValidationError("Object missing required field `message`")
    return record


def blocks_of(content: str | list[Block] | Block | None) -> list[Block]:
    if isinstance(content, list):
        return content
    if isinstance(content, str):
        return [Block("text", content)]
    return [content] if content else []


def title_of(record: Line) -> str:
    return (record.custom_title or record.ai_title or record.summary or "").strip()


_REFORMATTED = re.compile(rb'PostToolUse hook modified ((?:[^"\\]|\\.)+?) after your edit')


def reformatted_in(line: bytes) -> str | None:
    """The file that a hook changed just after an edit, if the record says so."""
    found = _REFORMATTED.search(line)
    return msgspec.json.decode(b'"%b"' % found[1], type=str) if found else None
