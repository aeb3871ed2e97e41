"""The parts of a trajectory, in versions 1.0 to 1.8.

Each `extra` is free-form. Its fields here are those that Harbor's own converters and Chronicle's export write.
"""

from msgspec import Raw

from chronicle.model.events import NoticeKind, ToolKind
from chronicle.sources.kit.decoding import ExitCode, Record, decode_or_none

NOTHING = Raw(b"{}")


class Media(Record):
    path: str


class Part(Record):
    type: str
    text: str | None = None
    source: Media | None = None


Content = str | list[Part] | None


class ToolCall(Record):
    tool_call_id: str
    function_name: str
    arguments: Raw = NOTHING
    extra: Raw = NOTHING


class CallExtra(Record):
    kind: ToolKind | None = None
    target: str | None = None


class SubagentRef(Record):
    session_id: str | None = None
    """Before version 1.7, this alone could name the subagent."""
    trajectory_id: str | None = None
    trajectory_path: str | None = None


class Result(Record):
    source_call_id: str | None = None
    content: Content = None
    subagent_trajectory_ref: list[SubagentRef] | None = None
    extra: Raw = NOTHING


class ResultExtra(Record):
    is_error: bool | None = None
    tool_result_is_error: bool | None = None
    exit_code: ExitCode | None = None


class Observation(Record):
    results: list[Result] = []


class Metrics(Record):
    prompt_tokens: object = None
    completion_tokens: object = None
    cached_tokens: object = None
    extra: Raw = NOTHING


class CacheLifetimes(Record):
    ephemeral_1h_input_tokens: object = None


class MetricsExtra(Record):
    cache_creation_input_tokens: object = None
    cache_write_input_tokens: object = None
    cache_write_tokens: object = None
    cache_creation: CacheLifetimes | None = None
    model_call_id: str | None = None
    """It is the same in every export that holds this call."""
    is_total: bool = False
    """The counts are the sum of an unknown number of requests."""
    is_estimate: bool = False
    """The tool rounded or guessed the counts."""


class Step(Record):
    source: str
    timestamp: str | None = None
    model_name: str | None = None
    message: Content = None
    reasoning_content: str | None = None
    tool_calls: list[ToolCall] | None = None
    observation: Observation | None = None
    metrics: Metrics | None = None
    is_copied_context: bool | None = None
    llm_call_count: int | None = None
    extra: Raw = NOTHING

    @property
    def is_prompt(self) -> bool:
        """Harbor passes on what Codex tells its model in the user's name."""
        is_context = text_of(self.message).startswith(("<environment_context>", "# AGENTS.md instructions"))
        return self.source == "user" and not is_context

    @property
    def results(self) -> list[Result]:
        return self.observation.results if self.observation else []

    @property
    def contents(self) -> list[Content]:
        return [self.message, *(result.content for result in self.results)]


class StepExtra(Record):
    notice: NoticeKind | None = None
    context_management: object = None
    is_sidechain: bool | None = None
    undone: bool = False


class Agent(Record):
    name: str = ""
    model_name: str | None = None
    extra: Raw = NOTHING


class AgentExtra(Record):
    cwd: str | None = None
    cwds: list[str] = []
    git_branches: list[str] = []


class FinalMetrics(Record):
    total_prompt_tokens: object = None
    total_completion_tokens: object = None
    total_cached_tokens: object = None


class TrajectoryExtra(Record):
    title: str | None = None


class Trajectory(Record):
    schema_version: str = ""
    session_id: str | None = None
    trajectory_id: str | None = None
    agent: Agent | None = None
    steps: list[Raw] = []
    final_metrics: FinalMetrics | None = None
    subagent_trajectories: "list[Trajectory] | None" = None
    extra: Raw = NOTHING

    @property
    def title(self) -> str | None:
        return (decode_or_none(TrajectoryExtra, self.extra) or TrajectoryExtra()).title

    @property
    def place(self) -> AgentExtra:
        return (self.agent and decode_or_none(AgentExtra, self.agent.extra)) or AgentExtra()

    @property
    def cwds(self) -> list[str]:
        place = self.place
        return [place.cwd] if place.cwd else place.cwds

    def readable_steps(self) -> list[Step]:
        """Returns the steps that can be decoded, with those of the embedded subagents."""
        own = [step for raw in self.steps if (step := decode_or_none(Step, raw))]
        return own + [step for child in self.subagent_trajectories or () for step in child.readable_steps()]


def text_of(content: Content) -> str:
    return "\n".join(part.text for part in content if part.text) if isinstance(content, list) else content or ""
