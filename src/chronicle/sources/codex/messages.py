"""Prompts, replies, thinking and notices."""

import re
from collections.abc import Iterable

from chronicle.model.events import Event, Kind, NoticeKind
from chronicle.sources.codex import records, usage
from chronicle.sources.codex.timeline import Prompt, Timeline

EVENT, ITEM, MODEL = 0, 1, 2  # the forms in which a log can tell of a message
INJECTED_KINDS = ("user_instructions", "environment_context")

_REQUEST = "## My request for Codex:"
_SUMMARY_PREAMBLE = "Another language model started to solve this problem"
_INJECTED = re.compile(r"\s*(?:<(?:[a-z]+(?:_[a-z]+)+|skill|/?image)[ >]|# AGENTS\.md instructions)")
_CIPHERTEXT = re.compile(r"[\w+/=-]{80,}", re.ASCII)


def text_of(parts: list[records.Part], separator: str = "\n") -> str:
    return separator.join(part.text for part in parts if part.text)


def typed(text: str) -> str:
    """A prompt without the open files and selections that the editor or the desktop app put before it."""
    if _REQUEST in text and text.lstrip().startswith("# "):
        return text.partition(_REQUEST)[2].strip()
    return text


def keep_images(timeline: Timeline, urls: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(digest for url in urls if url for digest in timeline.changes.keep_image(url))


def model_message(timeline: Timeline, message: records.ModelMessage) -> None:
    parts = [records.Part(message.content)] if isinstance(message.content, str) else message.content
    if message.role == "user":
        timeline.state.images = keep_images(timeline, (part.image_url for part in parts))
        timeline.state.reviewing = False
        if _is_untold(timeline, "user"):
            words = [part for part in parts if not _INJECTED.match(part.text or "")]
            _prompt(timeline, text_of(words), (), MODEL)
    elif message.role == "assistant" and _is_untold(timeline, "assistant"):
        _say(timeline, "assistant", text_of(parts, ""), MODEL)


def model_reasoning(timeline: Timeline, reasoning: records.ModelReasoning) -> None:
    if _is_untold(timeline, "thinking"):
        for part in reasoning.summary or ():
            _say(timeline, "thinking", part.text or "", MODEL)


def _is_untold(timeline: Timeline, kind: Kind) -> bool:
    """Events tell a message without what Codex injected, so the model's copy stands in only where a log has none."""
    state = timeline.state
    tells_all = state.paginated or (state.turn and state.told)
    return not tells_all and kind not in state.told


def _add(timeline: Timeline, kind: Kind, text: str, form: int) -> Event:
    state, identity = timeline.state, timeline.identify("prompt" if kind == "user" else kind, text, form=form)
    if form != MODEL and kind not in state.told:
        state.told.append(kind)
        _withdraw(timeline, [key for key, was in state.stand_ins.items() if was == kind and key != identity.key])
    event = timeline.add(identity, kind, text)
    if form == MODEL:
        state.stand_ins[event.key] = kind
    return event


def _withdraw(timeline: Timeline, keys: list[str]) -> None:
    """Stand-ins that an event now tells in other words, or shows to have been injected."""
    if keys:
        state, changes = timeline.state, timeline.changes
        changes.withdrawn += keys
        changes.events = [event for event in changes.events if event.key not in keys]
        state.prompts = [prompt for prompt in state.prompts if prompt.key not in keys]


def user_message(timeline: Timeline, message: records.UserMessage) -> None:
    if message.kind not in INJECTED_KINDS:
        _prompt(timeline, message.message, message.images or (), EVENT)


def user_item(timeline: Timeline, item: records.UserItem) -> None:
    _prompt(timeline, text_of(item.content), (part.image_url for part in item.content), ITEM, item.id)


def _prompt(timeline: Timeline, text: str, urls: Iterable[str | None], form: int, uuid: str | None = None) -> None:
    state = timeline.state
    if state.reviewing:
        return
    text, images = typed(text), state.images or keep_images(timeline, urls)
    if not (text.strip() or images):
        return
    event = _add(timeline, "user", text, form)
    event.images, event.uuid = images, uuid
    if state.subagent and not state.copied_turn:
        event.kind, event.notice = "notice", "task"
    if not state.prompts or state.prompts[-1].key != event.key:
        state.prompts.append(Prompt(event.key, timeline.ordinal, state.model))


def _say(timeline: Timeline, kind: Kind, text: str, form: int, uuid: str | None = None) -> None:
    if text.strip():
        _add(timeline, kind, text, form).uuid = uuid


def agent_message(timeline: Timeline, message: records.AgentMessage) -> None:
    _say(timeline, "assistant", message.message, EVENT)


def agent_item(timeline: Timeline, item: records.AgentItem) -> None:
    _say(timeline, "assistant", text_of(item.content, ""), ITEM, item.id)


def plan_item(timeline: Timeline, item: records.PlanItem) -> None:
    _say(timeline, "assistant", item.text, ITEM, item.id)


def agent_reasoning(timeline: Timeline, reasoning: records.AgentReasoning) -> None:
    _say(timeline, "thinking", reasoning.text, EVENT)


def reasoning_item(timeline: Timeline, item: records.ReasoningItem) -> None:
    for text in (*item.summary_text, *item.raw_content):
        _say(timeline, "thinking", text, ITEM, item.id)


def _notice(timeline: Timeline, kind: NoticeKind, text: str) -> None:
    if text.strip():
        timeline.add(timeline.identify(kind, text), "notice", text).notice = kind


def mail(timeline: Timeline, mail: records.Mail) -> None:
    """A message from another agent: a few header lines, then a payload that is usually encrypted."""
    head, marker, body = text_of(mail.content).partition("Payload:\n")
    sealed = [part.encrypted_content for part in mail.content if part.encrypted_content]
    text = (body if marker else head) + "".join(part for part in sealed if not _CIPHERTEXT.fullmatch(part))
    text = text or "(encrypted by Codex)"
    if head.startswith("Message Type: NEW_TASK"):
        _notice(timeline, "task", text)
    else:
        _notice(timeline, "info", f"From {mail.author or 'another agent'}: {text}")


def review_entered(timeline: Timeline, review: records.ReviewItem) -> None:
    """The prompts that follow are those that Codex writes for its reviewer."""
    timeline.state.reviewing = True
    _notice(timeline, "info", f"Review: {review.user_facing_hint}" if review.user_facing_hint else "Review")


def compaction(timeline: Timeline, compaction: records.Compaction) -> None:
    usage.charge_to_compaction(timeline)
    summary = compaction.message or ""
    if summary.startswith(_SUMMARY_PREAMBLE):
        summary = summary.partition("\n")[2]
    _notice(timeline, "compaction", summary.strip() or "The conversation was compacted.")


def turn_aborted(timeline: Timeline, aborted: records.TurnAborted) -> None:
    timeline.state.reviewing = False
    by_user = aborted.reason in (None, "interrupted")
    _notice(timeline, "interruption", "Interrupted by the user." if by_user else f"Turn aborted: {aborted.reason}.")


def turn_complete(timeline: Timeline, complete: records.TurnComplete) -> None:
    timeline.state.reviewing = False
    if complete.error:
        failure(timeline, complete.error)


def failure(timeline: Timeline, failure: records.Failure) -> None:
    _notice(timeline, "error", failure.message)
