"""The records of a rollout, with only the fields that Chronicle uses, and the types that are noise."""

from typing import Annotated, Any, get_args

import msgspec

Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)]
ExitCode = Annotated[int, msgspec.Meta(ge=-(2**32), le=2**32)]


class Node(msgspec.Struct, gc=False):
    """Decoded JSON has no cycles, so the garbage collector need not track it."""


# The header, and settings


class Git(Node):
    commit_hash: str | None = None
    branch: str | None = None


class Spawn(Node):
    parent_thread_id: str | None = None


class Subagent(Node):
    thread_spawn: Spawn | None = None


class Origin(Node):
    subagent: Subagent | str | None = None


class HistoryBase(Node):
    thread_id: str
    end_ordinal_exclusive: Count


class Header(Node):
    id: Annotated[str, msgspec.Meta(min_length=1)]
    timestamp: str | None = None
    cwd: str | None = None
    source: Origin | str | None = None
    git: Git | None = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    history_mode: str | None = None
    history_base: HistoryBase | None = None
    subagent_history_start_ordinal: Count | None = None

    @property
    def subagent(self) -> Subagent | str | None:
        return self.source.subagent if isinstance(self.source, Origin) else None

    @property
    def parent_id(self) -> str | None:
        spawn = self.subagent.thread_spawn if isinstance(self.subagent, Subagent) else None
        return self.parent_thread_id or (spawn.parent_thread_id if spawn else None)


class Settings(Node):
    model: str | None = None
    cwd: str | None = None


class Compaction(Node):
    """Its `replacement_history` repeats earlier messages and their images, and is never decoded."""

    message: str | None = None


# Usage


class Usage(Node):
    input_tokens: Count = 0
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0
    output_tokens: Count = 0


class UsageRecord(Node):
    usage: Usage
    response_id: str | None = None
    model: str | None = None


class Totals(Node):
    total_token_usage: Usage
    last_token_usage: Usage


class TokenCount(Node, tag="token_count"):
    info: Totals | None = None


# What the model was sent, and sent back


class Part(Node):
    text: str | None = None
    image_url: str | None = None
    encrypted_content: str | None = None


class Picture(Node):
    image_url: str | None = None


class ModelMessage(Node, tag="message"):
    """Events repeat its text without what Codex injected, so only its images are read."""

    role: str = ""
    content: list[Picture] = []


class ModelReasoning(Node, tag="reasoning"):
    """Events repeat all of it that is readable."""


class Mail(Node, tag="agent_message"):
    content: list[Part]
    author: str | None = None


class FunctionCall(Node, tag="function_call"):
    call_id: str
    name: str
    arguments: str = ""


class CustomCall(Node, tag="custom_tool_call"):
    call_id: str
    name: str
    input: str = ""


class LocalShellCall(Node, tag="local_shell_call"):
    call_id: str
    action: dict[str, Any]


class ToolSearchCall(Node, tag="tool_search_call"):
    call_id: str | None = None
    arguments: Any = None


class WebSearchCall(Node, tag="web_search_call"):
    id: str | None = None
    status: str | None = None
    action: dict[str, Any] | None = None


class ImageCall(Node, tag="image_generation_call"):
    id: str | None = None
    status: str | None = None
    revised_prompt: str | None = None
    result: str | None = None


class FunctionOutput(Node, tag="function_call_output"):
    call_id: str
    output: str | list[Part]


class CustomOutput(FunctionOutput, tag="custom_tool_call_output"):
    pass


class Tool(Node):
    name: str = ""


class ToolSearchOutput(Node, tag="tool_search_output"):
    call_id: str | None = None
    tools: list[Tool] = []


# Files and commands


class Added(Node, tag="add"):
    content: str


class Deleted(Node, tag="delete"):
    content: str | None = None


class Updated(Node, tag="update"):
    unified_diff: str
    move_path: str | None = None


FileChanges = dict[str, Added | Deleted | Updated]


class FileChange(Node, tag="FileChange"):
    id: str
    changes: FileChanges
    status: str | None = None


class PatchEnd(Node, tag="patch_apply_end"):
    call_id: str
    success: bool
    changes: FileChanges = {}
    status: str | None = None


class CommandExecution(Node, tag="CommandExecution"):
    id: str
    command: list[str] | str
    cwd: str | None = None
    source: str | None = None
    aggregated_output: str | None = None
    exit_code: ExitCode | None = None


class SubagentActivity(Node, tag="SubAgentActivity"):
    id: str
    agent_thread_id: str
    kind: str = ""


# The conversation as paginated logs tell it


class UserItem(Node, tag="UserMessage"):
    content: list[Part]
    id: str | None = None


class AgentItem(Node, tag="AgentMessage"):
    content: list[Part]
    id: str | None = None


class ReasoningItem(Node, tag="Reasoning"):
    id: str | None = None
    summary_text: list[str] = []
    raw_content: list[str] = []


class PlanItem(Node, tag="Plan"):
    text: str
    id: str | None = None


class ReviewItem(Node, tag="EnteredReviewMode"):
    user_facing_hint: str | None = None


Item = UserItem | AgentItem | ReasoningItem | PlanItem | ReviewItem | FileChange | CommandExecution | SubagentActivity


class ItemCompleted(Node, tag="item_completed"):
    item: Item
    turn_id: str | None = None


# The conversation as earlier logs tell it


class UserMessage(Node, tag="user_message"):
    message: str
    kind: str | None = None
    images: list[str] | None = None


class AgentMessage(Node, tag="agent_message"):
    message: str


class AgentReasoning(Node, tag="agent_reasoning"):
    text: str


class RawReasoning(AgentReasoning, tag="agent_reasoning_raw_content"):
    pass


class ReviewEntered(ReviewItem, tag="entered_review_mode"):
    pass


# Turns


class Failure(Node, tag="error"):
    message: str = ""


class TurnStarted(Node, tag="task_started"):
    turn_id: str | None = None


class TurnComplete(Node, tag="task_complete"):
    error: Failure | None = None


class TurnAborted(Node, tag="turn_aborted"):
    reason: str | None = None


class RolledBack(Node, tag="thread_rolled_back"):
    num_turns: Count


class Renamed(Node, tag="thread_name_updated"):
    thread_name: str | None = None


# Lines

Call = FunctionCall | CustomCall | LocalShellCall | ToolSearchCall | WebSearchCall | ImageCall
Response = ModelMessage | ModelReasoning | Mail | Call | FunctionOutput | CustomOutput | ToolSearchOutput
Speech = UserMessage | AgentMessage | AgentReasoning | RawReasoning | ReviewEntered
Progress = TurnStarted | TurnComplete | TurnAborted | Failure | RolledBack | Renamed
Happening = ItemCompleted | Speech | Progress | TokenCount | PatchEnd


class Line(Node, kw_only=True):
    timestamp: str | None = None
    ordinal: Count | None = None


class HeaderLine(Line, tag="session_meta"):
    payload: Header


class SettingsLine(Line, tag="turn_context"):
    payload: Settings


class ResponseLine(Line, tag="response_item"):
    payload: Response


class EventLine(Line, tag="event_msg"):
    payload: Happening


class CompactionLine(Line, tag="compacted"):
    payload: Compaction


class UsageLine(Line, tag="token_usage_record"):
    payload: UsageRecord


Record = HeaderLine | SettingsLine | ResponseLine | EventLine | CompactionLine | UsageLine
RECORD: msgspec.json.Decoder[Record] = msgspec.json.Decoder(Record)


# Everything else

_NOISE = {
    "": "world_state inter_agent_communication_metadata",
    "response_item/": "additional_tools ghost_snapshot compaction compaction_summary context_compaction",
    "event_msg/": """
        thread_settings_applied context_compacted exited_review_mode item_started undo_completed exec_command_end
        mcp_tool_call_end web_search_end image_generation_end view_image_tool_call dynamic_tool_call_request
        dynamic_tool_call_response collab_agent_spawn_end collab_agent_interaction_end collab_waiting_end
        collab_close_end collab_resume_end""",
    "event_msg/item_completed/": """
        ContextCompaction CollabAgentToolCall McpToolCall DynamicToolCall WebSearch ImageView ImageGeneration
        ExitedReviewMode""",
}
NOISE = frozenset(prefix + name for prefix, names in _NOISE.items() for name in names.split())

_READ = {"": Record, "response_item/": Response, "event_msg/": Happening, "event_msg/item_completed/": Item}
READ = frozenset(prefix + kind.__struct_config__.tag for prefix, kinds in _READ.items() for kind in get_args(kinds))


class _Shape(Node):
    type: str = ""
    payload: "_Shape | list[Any] | str | None" = None
    item: "_Shape | list[Any] | str | None" = None


_SHAPE = msgspec.json.Decoder(_Shape)


def type_of(line: bytes) -> str:
    """The type of a record that `RECORD` refused, as `NOISE` and `READ` spell it. Empty if it has none."""
    shape = _SHAPE.decode(line)
    payload = shape.payload
    if shape.type not in ("response_item", "event_msg") or not (isinstance(payload, _Shape) and payload.type):
        return shape.type
    if payload.type == "item_completed" and isinstance(payload.item, _Shape):
        return f"{shape.type}/{payload.type}/{payload.item.type}"
    return f"{shape.type}/{payload.type}"
