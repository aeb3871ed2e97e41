"""The records of a rollout, with only the fields that Chronicle uses."""

from typing import Any, Literal

import msgspec

from chronicle.sources.kit.decoding import Count, ExitCode, Record
from chronicle.sources.kit.tokens import token_count

# The header, and settings


class Git(Record):
    commit_hash: str | None = None
    branch: str | None = None
    repository_url: str | None = None


class Spawn(Record):
    agent_path: str | None = None
    parent_thread_id: str | None = None


class Subagent(Record):
    thread_spawn: Spawn | None = None


class Origin(Record):
    subagent: Subagent | str | None = None


class HistoryBase(Record):
    thread_id: str
    end_ordinal_exclusive: Count


class Header(Record):
    id: str = ""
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
    def spawn(self) -> Spawn:
        return (self.subagent.thread_spawn if isinstance(self.subagent, Subagent) else None) or Spawn()

    @property
    def parent_id(self) -> str | None:
        return self.parent_thread_id or self.spawn.parent_thread_id


class Settings(Record):
    model: str | None = None
    cwd: str | None = None


class Compaction(Record):
    """Its `replacement_history` repeats earlier messages and their images, and is never decoded."""

    message: str | None = None


# Usage


class Usage(Record):
    """A count may be logged as `10.0`, `"10"` or null. It is an integer once it is decoded."""

    input_tokens: Any = 0
    cached_input_tokens: Any = 0
    cache_write_input_tokens: Any = 0
    output_tokens: Any = 0

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            if (count := token_count(logged := getattr(self, name))) is logged:
                continue
            if not count and logged not in (0, "0", None):
                raise ValueError(f"`{name}` is no possible count")
            setattr(self, name, count)


class UsageRecord(Record):
    usage: Usage
    response_id: str | None = None
    model: str | None = None


class Totals(Record):
    total_token_usage: Usage | None = None
    last_token_usage: Usage | None = None


class TokenCount(Record, tag="token_count"):
    info: Totals | None = None


# What the model was sent, and sent back


class Part(Record):
    text: str | None = None
    image_url: str | None = None
    encrypted_content: str | None = None


def text_of(parts: list[Part], separator: str = "\n") -> str:
    return separator.join(part.text for part in parts if part.text)


class ModelMessage(Record, tag="message"):
    role: str = ""
    content: list[Part] | str = ""


class ModelReasoning(Record, tag="reasoning"):
    summary: list[Part] | None = None


class Mail(Record, tag="agent_message"):
    """A message from one agent to another."""

    content: list[Part]
    author: str | None = None
    recipient: str | None = None


class OldMail(Record):
    """Mail between agents, as earlier releases logged it."""

    author: str = ""
    recipient: str = ""
    content: str = ""
    encrypted_content: str | None = None
    trigger_turn: bool = False


class FunctionCall(Record, tag="function_call"):
    call_id: str
    name: str
    arguments: str | dict[str, Any] = ""


class CustomCall(Record, tag="custom_tool_call"):
    call_id: str
    name: str
    input: str = ""


class LocalShellCall(Record, tag="local_shell_call"):
    call_id: str
    action: dict[str, Any]


class ToolSearchCall(Record, tag="tool_search_call"):
    call_id: str | None = None
    arguments: Any = None


class WebSearchCall(Record, tag="web_search_call"):
    id: str | None = None
    status: str | None = None
    action: dict[str, Any] | None = None


class ImageCall(Record, tag="image_generation_call"):
    id: str | None = None
    status: str | None = None
    revised_prompt: str | None = None
    result: str | None = None


class FunctionOutput(Record, tag="function_call_output"):
    """One that the app sends unasked has a name, and no call."""

    output: str | list[Part] | dict[str, Any]
    call_id: str | None = None
    name: str | None = None


class CustomOutput(FunctionOutput, tag="custom_tool_call_output"):
    """The result of a `CustomCall`."""


class Tool(Record):
    name: str = ""


class ToolSearchOutput(Record, tag="tool_search_output"):
    call_id: str | None = None
    tools: list[Tool] = []


# Files and commands


class Added(Record, tag="add"):
    content: str


class Deleted(Record, tag="delete"):
    content: str | None = None


class Updated(Record, tag="update"):
    unified_diff: str
    move_path: str | None = None


FileChanges = dict[str, Added | Deleted | Updated]


class FileChange(Record, tag="FileChange"):
    id: str
    changes: FileChanges
    status: str | None = None


class PatchEnd(Record, tag="patch_apply_end"):
    call_id: str
    success: bool
    changes: FileChanges = {}
    status: str | None = None


class CommandExecution(Record, tag="CommandExecution"):
    id: str
    command: list[str] | str
    cwd: str | None = None
    source: str | None = None
    aggregated_output: str | None = None
    exit_code: ExitCode | None = None


class SubagentActivity(Record, tag="SubAgentActivity"):
    id: str = ""
    agent_thread_id: str = ""
    kind: str = ""


class SubagentEvent(SubagentActivity, tag="sub_agent_activity", rename={"id": "event_id"}):
    """The same, in a log without items."""

    id: str = ""


ExtensionKind = Literal["web.search", "image_gen.generation", "clock.sleep"]


class ExtensionItem(Record, tag="Extension", rename="camel"):
    id: str
    kind: ExtensionKind
    status: str | None = None
    query: str | None = None
    action: dict[str, Any] | None = None
    results: list[Any] | None = None
    revised_prompt: str | None = None
    result: str | None = None


# Goals, hooks, approvals and voice calls


class Goal(Record, rename="camel"):
    objective: str = ""
    status: str = "active"
    created_at: Any = None
    updated_at: Any = None


class GoalUpdated(Record, tag="thread_goal_updated"):
    goal: Goal = msgspec.field(default_factory=Goal)


class HookItem(Record, tag="HookPrompt"):
    fragments: list[Part]


class Assessment(Record, tag="guardian_assessment"):
    status: str | None = None
    rationale: str | None = None
    action: Any = None


class Transcript(Record, tag="transcript_segment"):
    role: str
    text: str


class Channels(Record):
    voice_transcript: Transcript


class Frame(Record, tag="frame"):
    channels: Channels


# The conversation as paginated logs tell it


class UserItem(Record, tag="UserMessage"):
    content: list[Part]
    id: str | None = None


class AgentItem(Record, tag="AgentMessage"):
    content: list[Part]
    id: str | None = None


class ReasoningItem(Record, tag="Reasoning"):
    id: str | None = None
    summary_text: list[str] = []
    raw_content: list[str] = []


class PlanItem(Record, tag="Plan"):
    text: str
    id: str | None = None


class ReviewItem(Record, tag="EnteredReviewMode"):
    user_facing_hint: str | None = None


MessageItem = UserItem | AgentItem | ReasoningItem | PlanItem | ReviewItem | HookItem
Item = MessageItem | FileChange | CommandExecution | SubagentActivity | ExtensionItem


class ItemCompleted(Record, tag="item_completed"):
    item: Item
    turn_id: str | None = None


# The conversation as earlier logs tell it


class UserMessage(Record, tag="user_message"):
    message: str
    kind: str | None = None
    images: list[str] | None = None


class AgentMessage(Record, tag="agent_message"):
    message: str


class AgentReasoning(Record, tag="agent_reasoning"):
    text: str


class RawReasoning(AgentReasoning, tag="agent_reasoning_raw_content"):
    """The reasoning itself, where the model gives more than a summary."""


class ReviewEntered(ReviewItem, tag="entered_review_mode"):
    """The same, in a log without items."""


# Turns


class Failure(Record, tag="error"):
    message: str = ""


class TurnStarted(Record, tag="task_started"):
    turn_id: str | None = None


class TurnComplete(Record, tag="task_complete"):
    error: Failure | None = None


class TurnAborted(Record, tag="turn_aborted"):
    reason: str | None = None


class RolledBack(Record, tag="thread_rolled_back"):
    num_turns: Count


class Renamed(Record, tag="thread_name_updated"):
    thread_name: str | None = None


# Lines

Call = FunctionCall | CustomCall | LocalShellCall | ToolSearchCall | WebSearchCall | ImageCall
Response = ModelMessage | ModelReasoning | Mail | Call | FunctionOutput | CustomOutput | ToolSearchOutput
MessageEvent = UserMessage | AgentMessage | AgentReasoning | RawReasoning | ReviewEntered
Progress = TurnStarted | TurnComplete | TurnAborted | Failure | RolledBack | Renamed
EventPayload = (
    ItemCompleted | MessageEvent | Progress | TokenCount | PatchEnd | SubagentEvent | GoalUpdated | Assessment
)
Voice = Transcript | Frame


class Line(Record, kw_only=True):
    timestamp: str | None = None
    ordinal: Count | None = None


class HeaderLine(Line, tag="session_meta"):
    payload: Header


class SettingsLine(Line, tag="turn_context"):
    payload: Settings


class ResponseLine(Line, tag="response_item"):
    payload: Response


class EventLine(Line, tag="event_msg"):
    payload: EventPayload


class CompactionLine(Line, tag="compacted"):
    payload: Compaction


class UsageLine(Line, tag="token_usage_record"):
    payload: UsageRecord


class OldMailLine(Line, tag="inter_agent_communication"):
    payload: OldMail


class VoiceLine(Line, tag="realtime_item"):
    payload: Voice


AnyLine = HeaderLine | SettingsLine | ResponseLine | EventLine | CompactionLine | UsageLine | OldMailLine | VoiceLine
LINE: msgspec.json.Decoder[AnyLine] = msgspec.json.Decoder(AnyLine, strict=False)  # A number may be written as 10.0.
