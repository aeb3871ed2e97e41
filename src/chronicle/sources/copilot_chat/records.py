"""The parts of a session's document that Chronicle reads."""

import msgspec
from msgspec import Raw

from chronicle import paths
from chronicle.sources.kit.decoding import CamelRecord, ExitCode
from chronicle.sources.vscode import Uri

NULL = Raw(b"null")
LoggedCount = object  # A token count may have any type, and is read with `token_count`.
COMPLETE, CANCELLED, FAILED = 1, 2, 3  # These values of `modelState` end a request.


class Markdown(CamelRecord):
    value: str = ""


def plain(text: str | Markdown | None) -> str:
    return text.value if isinstance(text, Markdown) else text or ""


class Repository(CamelRecord):
    local_branch: str | None = None
    local_head_commit: str | None = None


class Header(CamelRecord):
    """The document without its requests."""

    creation_date: float | None = None
    custom_title: str | None = None
    working_directory: str | Uri | None = None
    repo_data: Repository | None = None


class Message(CamelRecord):
    text: str = ""


class ModelState(CamelRecord):
    value: int = 0
    completed_at: float | None = None


class FileEvent(CamelRecord):
    uri: Uri
    event_kind: int = 0


class ModelTotal(CamelRecord):
    """All of a request's calls to one model. The input includes what was cached."""

    model: str | None = None
    input_tokens: LoggedCount = None
    cached_tokens: LoggedCount = None
    output_tokens: LoggedCount = None


class Comment(CamelRecord):
    text: str = ""
    resource_uri: Uri | None = None

    @property
    def wording(self) -> str:
        return f"On {self.resource_uri.path}: {self.text}" if self.resource_uri else self.text


class Variable(CamelRecord):
    """Something that is attached to a prompt."""

    kind: str | None = None
    value: Raw = NULL
    code: str | None = None
    """The text of a paste."""
    feedback_items: list[Comment] = []
    """The user's comments on a diff."""


class Variables(CamelRecord):
    variables: list[Variable] = []


class ToolCall(CamelRecord):
    """A call as the model made it."""

    id: str
    name: str
    arguments: str = ""


class Round(CamelRecord):
    tool_calls: list[ToolCall] = []
    timestamp: float | None = None
    summary: str | None = None


class Node(CamelRecord):
    """A tool's result, or a branch of the tree that it was rendered from."""

    text: str | None = None
    line_break_before: bool | None = None
    value: "str | Node | None" = None
    node: "Node | None" = None
    children: "list[Node]" = []
    content: "list[Node]" = []


class Metadata(CamelRecord):
    tool_call_rounds: list[Round] = []
    tool_call_results: dict[str, Raw] = {}
    max_tool_calls_exceeded: bool | None = None
    cache_key: str | None = None
    resolved_model: str | None = None
    prompt_tokens: LoggedCount = None
    output_tokens: LoggedCount = None

    def is_held_back(self, call: ToolCall) -> bool:
        """At the limit of calls, the editor asks whether to go on before it runs the last round."""
        in_last_round = any(call in round.tool_calls for round in self.tool_call_rounds[-1:])
        return bool(self.max_tool_calls_exceeded) and in_last_round and call.id not in self.tool_call_results


class Usage(CamelRecord):
    prompt_tokens: LoggedCount = None
    completion_tokens: LoggedCount = None


class Failure(CamelRecord):
    message: str = ""
    code: str | int | None = None


class Timings(CamelRecord):
    total_elapsed: float | None = None


class Result(CamelRecord):
    metadata: Metadata = msgspec.field(default_factory=Metadata)
    usage: Usage = msgspec.field(default_factory=Usage)
    timings: Timings = msgspec.field(default_factory=Timings)
    error_details: Failure | None = None


class Request(Usage, kw_only=True):
    """A prompt and its whole reply. What is `Raw` is decoded apart, so that a fault there spares the prompt."""

    message: str | Message
    request_id: str | None = None
    timestamp: float | None = None
    model_id: str | None = None
    model_state: ModelState | None = None
    is_canceled: bool | None = None
    confirmation: str | None = None
    is_system_initiated: bool | None = None
    hidden_from_transcript: bool | None = None
    request_hidden_from_transcript: bool | None = None
    should_be_removed_on_send: dict[str, object] | bool | None = None
    is_hidden: bool | None = None
    edited_file_events: list[FileEvent] | None = None
    model_totals: list[ModelTotal] | None = None
    variable_data: Raw = NULL
    result: Raw = NULL

    @property
    def text(self) -> str:
        return self.message if isinstance(self.message, str) else self.message.text

    @property
    def is_typed(self) -> bool:
        unseen = self.hidden_from_transcript or self.request_hidden_from_transcript
        return not (self.confirmation or self.is_system_initiated or unseen)


class Part(CamelRecord):
    """A part of a reply, before its kind is known."""

    kind: str | None = None


class Text(CamelRecord):
    value: str = ""
    content: Markdown | None = None
    base_uri: Uri | None = None

    @property
    def text(self) -> str:
        return self.value or plain(self.content)


class Target(CamelRecord):
    """A file, a range in one, or a symbol."""

    path: str = ""
    uri: Uri | None = None
    name: str | None = None


class Reference(CamelRecord):
    inline_reference: Target
    name: str | None = None

    @property
    def text(self) -> str:
        target = self.inline_reference
        return f"`{self.name or target.name or paths.name(target.uri.path if target.uri else target.path)}`"


class Thinking(CamelRecord):
    value: str | list[str] | None = None


class Dialog(CamelRecord):
    """A warning, or a question that the editor put to the user."""

    title: str | Markdown | None = None
    message: str | Markdown | None = None
    content: str | Markdown | None = None
    accepted_result: dict[str, object] | None = None
    """The user's answers, where the question was a form."""

    @property
    def text(self) -> str:
        answers = [f"Answer: {name}: {value}" for name, value in (self.accepted_result or {}).items()]
        return "\n".join([*filter(None, map(plain, (self.title, self.message, self.content))), *answers])


class CommandLine(CamelRecord):
    original: str = ""
    user_edited: str | None = None


class TerminalOutput(CamelRecord):
    text: str = ""


class TerminalState(CamelRecord):
    exit_code: ExitCode | None = None


class ToolData(CamelRecord):
    command: object = None
    """A shell command in older files. A pull request has one of the editor's own commands here."""
    command_line: CommandLine | None = None
    terminal_command_output: TerminalOutput | None = None
    terminal_command_state: TerminalState | None = None
    description: str | None = None
    prompt: str | None = None
    result: str | None = None
    input: str | None = None
    output: str | None = None
    raw_input: object = None
    todo_list: object = None


class Output(CamelRecord):
    value: str | None = None
    is_text: bool | None = None
    mime_type: str | None = None
    base64_data: str | None = None


class Details(CamelRecord):
    input: str | None = None
    output: list[Output] | str | Output | None = None
    is_error: bool | None = None

    @property
    def outputs(self) -> list[Output]:
        output = Output(self.output, is_text=True) if isinstance(self.output, str) else self.output
        return [output] if isinstance(output, Output) else output or []


class Confirmation(CamelRecord):
    type: int = 1


class Invocation(CamelRecord):
    """A call as the editor showed it."""

    tool_id: str = ""
    tool_call_id: str = ""
    invocation_message: str | Markdown | None = None
    past_tense_message: str | Markdown | None = None
    is_confirmed: bool | Confirmation | None = None
    result_details: Details | list[Raw] | None = None
    tool_specific_data: ToolData | None = None
    subagent_id: str | None = msgspec.field(name="subAgentInvocationId", default=None)
    """The subagent that made this call."""


class Replacement(CamelRecord):
    file_path: str | None = None


class Arguments(CamelRecord):
    file_path: str | None = None
    dir_path: str | None = None
    path: str | None = None
    command: str | None = None
    query: str | None = None
    description: str | None = None
    prompt: str | None = None
    urls: list[str] = []
    input: str | None = None
    replacements: list[Replacement] = []
    old_string: str | None = None
    new_string: str | None = None
    start_line: int | None = None
    end_line: int | None = None


class Span(CamelRecord):
    """The numbers are floats, because "to the end" may be written as JavaScript's largest number."""

    start_line_number: float
    start_column: float
    end_line_number: float
    end_column: float


class TextEdit(CamelRecord):
    range: Span
    text: str = ""


class TextEdits(CamelRecord):
    uri: Uri
    edits: list[list[TextEdit]] = []
    done: bool | None = None


class OpaqueEdit(CamelRecord):
    """A change to a notebook's cells, or one that another program made."""

    uri: Uri
    edit_kind: str | None = None
    original_uri: Uri | None = None


class FileEdit(CamelRecord):
    old_resource: Uri | None = None
    new_resource: Uri | None = None


class FileEdits(CamelRecord):
    edits: list[FileEdit] = []
