"""Turns a trajectory's steps into events. Embedded subagents become sessions of their own."""

from collections.abc import Iterator

import msgspec
from msgspec import Raw

from chronicle.model.changes import Changes
from chronicle.model.edits import Touched
from chronicle.model.events import ESTIMATE, TOTAL, Event, Kind, ModelCall, NoticeKind, Tokens, fingerprint, timestamp
from chronicle.sources.atif import records
from chronicle.sources.atif.layout import image_path, parent_of
from chronicle.sources.atif.records import Content, Metrics, Step, StepExtra, Trajectory, text_of
from chronicle.sources.atif.tools import EDITORS, TOOLS
from chronicle.sources.kit.decoding import Record, decode_or_none
from chronicle.sources.kit.documents import DocumentReader, read_document
from chronicle.sources.kit.edits import CallEdits
from chronicle.sources.kit.files import read_side_file
from chronicle.sources.kit.text import short_hash
from chronicle.sources.kit.tools import Outcome, result_event

UNIQUE_ID_LENGTH = 16
UNKNOWN_MODEL = "unknown"


class State(msgspec.Struct):
    seen: dict[str, int] = {}
    """It counts the steps with each hash, which tells equal ones apart."""
    writes_apart: bool = False


class FileArguments(Record):
    command: object = None
    path: str | None = None
    file_path: str | None = None
    camel_path: str | None = msgspec.field(default=None, name="filePath")


class AtifReader(DocumentReader[State]):
    state_type = State

    # These describe the trajectory whose steps are being taken.
    trajectory: Trajectory
    inline_id: str | None
    has_metrics = False

    @property
    def current(self) -> Changes:
        return self.inline.setdefault(self.inline_id, Changes()) if self.inline_id else self.changes

    def messages(self, path: str) -> Iterator[Raw]:
        trajectory = read_document(path, Trajectory)
        if self.listing.parent_id and (parent := parent_of(self.listing.log, trajectory)):
            self.changes.facts.parent_id, self.changes.facts.parent_tool_use_id = parent.id, parent.call_id
        return self._steps(trajectory, None, None)

    def _steps(self, trajectory: Trajectory, id: str | None, parent: tuple[str, Trajectory] | None) -> Iterator[Raw]:
        self.trajectory, self.inline_id = trajectory, id
        facts = self.current.facts
        facts.summary, facts.git_branch = trajectory.title, next(iter(trajectory.place.git_branches), None)
        facts.cwds = trajectory.cwds or (parent and parent[1].cwds) or None
        if parent:
            facts.parent_id = parent[0]
        yield from trajectory.steps
        for number, child in enumerate(trajectory.subagent_trajectories or (), 1):
            yield from self._steps(
                child, self._child_id(id, child.trajectory_id or str(number)), (id or self.listing.id, trajectory)
            )
        if not parent and not self.has_metrics and len(self.parts) == 1:
            self._add_totals(trajectory)

    def _child_id(self, parent: str | None, trajectory_id: str) -> str:
        """An id need be unique only among siblings, so a short one that lies deeper gets its parent's in front."""
        is_unique = len(trajectory_id) >= UNIQUE_ID_LENGTH or not parent
        return trajectory_id if is_unique else f"{parent}.{trajectory_id}"

    def take(self, line: bytes) -> None:
        step = self.decode_leniently(Step, line)
        if step.source not in ("user", "agent", "system"):
            self.unknown(step.source, line)
            return
        extra = decode_or_none(StepExtra, step.extra) or StepExtra()
        key, changes = self._key(step), self.current
        first = len(changes.events)
        if step.is_copied_context:
            # Its calls and tokens are in the trajectory that it was copied from.
            self._add(key, "notice", step.message, "info")
        elif step.source == "agent":
            self._add_response(key, step)
        elif not step.is_prompt:
            notice = extra.notice or ("compaction" if extra.context_management else "info")
            self._add(key, "notice", step.message, notice)
        elif self.inline_id or self.listing.parent_id or extra.is_sidechain or extra.notice == "task":
            self._add(key, "notice", step.message, "task")
        else:
            self._add(key, "user", step.message)
        if not step.is_copied_context:
            self._add_results(key, step)

        ts, model = timestamp(step.timestamp), step.model_name or self._default_model()
        for event in changes.events[first:]:
            event.ts, event.undone, event.fingerprint = ts, extra.undone, self._fingerprint(event.key)
            event.model = model if event.kind in ("assistant", "thinking", "tool_use") else None
        if step.metrics and not step.is_copied_context:
            call = ModelCall(key, model or UNKNOWN_MODEL, self._tokens(step.metrics, line), ts)
            # The counts of a subagent, or of a step that shows nothing, say nothing of this context's size.
            call.side = bool(extra.is_sidechain) or first == len(changes.events)
            call.event_key = changes.events[min(first, len(changes.events) - 1)].key if changes.events else None
            self._add_call(call, step.metrics, is_total=(step.llm_call_count or 1) > 1)

    def _add_call(self, call: ModelCall, metrics: Metrics, *, is_total: bool) -> None:
        if call.tokens == Tokens():
            return
        extra = decode_or_none(records.MetricsExtra, metrics.extra) or records.MetricsExtra()
        call.fingerprint = self._fingerprint(f"{self.inline_id} {extra.model_call_id or (call.key, call.tokens)}")
        if is_total or extra.is_total:
            call.key, call.side = f"{TOTAL}:{call.key}", True
        elif extra.is_estimate:
            call.key = f"{ESTIMATE}:{call.key}"
        self.has_metrics = True
        self.current.calls.append(call)

    def _key(self, step: Step) -> str:
        """A `step_id` is only a position, which differs between two exports of one session."""
        first_call = step.tool_calls[0].tool_call_id if step.tool_calls else None
        digest = short_hash(self.inline_id, step.source, step.timestamp, text_of(step.message), first_call)
        count = self.state.seen[digest] = self.state.seen.get(digest, 0) + 1
        return digest if count == 1 else f"{digest}-{count}"

    def _fingerprint(self, key: str) -> int:
        return fingerprint("atif", self.listing.id, key)

    def _default_model(self) -> str | None:
        return self.trajectory.agent.model_name if self.trajectory.agent else None

    def _add(self, key: str, kind: Kind, content: Content, notice: NoticeKind | None = None) -> None:
        text, images = self._shown(content)
        if text or images:
            self.current.events.append(Event(key, kind, text or None, notice=notice, images=images))

    def _shown(self, content: Content) -> tuple[str, tuple[str, ...]]:
        """Returns the text and the images. Audio, and an image that is not at hand, are named in the text."""
        lines = [text_of(content)]
        images: list[str] = []
        for part in content if isinstance(content, list) else ():
            if part.source:
                path = image_path(self.listing.log.path, part.source.path)
                if kept := self.current.keep_image(part.source.path) if part.source.path.startswith("data:") else ():
                    images += kept
                elif data := path and read_side_file(path):
                    images.append(self.current.keep(data))
                else:
                    lines.append(f"[{part.type}: {part.source.path[:200]}]")
        return "\n".join(filter(None, lines)), tuple(images)

    def _add_response(self, key: str, step: Step) -> None:
        self._add(f"{key}:thinking", "thinking", step.reasoning_content)
        self._add(key, "assistant", step.message)
        for number, call in enumerate(step.tool_calls or ()):
            event = TOOLS.call_event(f"{key}:call{number}", call.function_name, call.arguments, call.tool_call_id)
            if call.function_name in EDITORS:
                is_view = (decode_or_none(FileArguments, call.arguments) or FileArguments()).command == "view"
                event.tool_kind = "read" if is_view else "edit"
            if extra := decode_or_none(records.CallExtra, call.extra):
                event.tool_kind, event.tool_target = extra.kind or event.tool_kind, extra.target or event.tool_target
            self.current.events.append(event)

    def _add_results(self, key: str, step: Step) -> None:
        changes = self.current
        calls = {each.tool_use_id: each for each in changes.events[-len(step.tool_calls or ()) :] if step.tool_calls}
        answered = {result.source_call_id for result in step.results}
        unanswered = [id for id in calls if id not in answered]
        for number, result in enumerate(step.results):
            # One result that names no call is the terminal's output after all of the step's commands.
            call_id = result.source_call_id or (unanswered.pop() if unanswered else None)
            for ref in result.subagent_trajectory_ref or ():
                if ref.trajectory_id and call_id:
                    changes.spawns[self._child_id(self.inline_id, ref.trajectory_id)] = call_id
            if step.source != "agent":
                self._add(f"{key}:result{number}", "notice", result.content, "info")
            elif call_id or result.content:
                extra = decode_or_none(records.ResultExtra, result.extra) or records.ResultExtra()
                text, images = self._shown(result.content)
                outcome = Outcome(text, bool(extra.is_error or extra.tool_result_is_error), extra.exit_code)
                changes.events.append(result_event(f"{key}:result{number}", call_id, outcome))
                changes.events[-1].images = images
                if (call := calls.get(call_id)) and call.tool_kind == "edit" and not outcome.is_error:
                    self._add_edit(call, step)

    def _add_edit(self, call: Event, step: Step) -> None:
        """Only the path is taken. The format need not record a failure, and an export may have redacted the text."""
        given = decode_or_none(FileArguments, call.tool_input) or FileArguments()
        if path := given.file_path or given.camel_path or given.path:
            edits = CallEdits(self.current, call.key, next(reversed(self.trajectory.cwds), None))
            edits.add(path, Touched()).ts = timestamp(step.timestamp)
            self.current.edits += edits

    def _tokens(self, metrics: Metrics, raw: bytes | None = None) -> Tokens:
        extra = decode_or_none(records.MetricsExtra, metrics.extra) or records.MetricsExtra()
        prompt, output, cached, written, for_an_hour = self.token_counts(
            metrics.prompt_tokens,
            metrics.completion_tokens,
            metrics.cached_tokens,
            extra.cache_creation_input_tokens or extra.cache_write_input_tokens or extra.cache_write_tokens,
            extra.cache_creation and extra.cache_creation.ephemeral_1h_input_tokens,
            raw=raw,
        )
        uncached, for_an_hour = max(prompt - cached, 0), min(for_an_hour, written)
        # Most converters count cache writes as part of the prompt. One whose prompt is ever too small does not.
        self.state.writes_apart |= written > uncached
        fresh = uncached if self.state.writes_apart else uncached - written
        return Tokens(fresh, output, cached, written - for_an_hour, for_an_hour)

    def _add_totals(self, trajectory: Trajectory) -> None:
        """Some agents count tokens only for the whole run."""
        if total := trajectory.final_metrics:
            metrics = Metrics(total.total_prompt_tokens, total.total_completion_tokens, total.total_cached_tokens)
            model = (trajectory.agent and trajectory.agent.model_name) or UNKNOWN_MODEL
            self.inline_id = None
            self._add_call(ModelCall("run", model, self._tokens(metrics)), metrics, is_total=True)
