"""The model call behind a reply."""

from chronicle.model.events import ModelCall, Tokens, fingerprint, timestamp
from chronicle.sources.gemini_cli.records import Record, Usage


def model_call(message: Record, usage: Usage, event_key: str | None, original: bool) -> ModelCall:
    cached = usage.cached or 0
    # `input` includes what was cached, but not the prompts of built-in tools. `output` leaves out the thoughts.
    tokens = Tokens(
        input=max((usage.input or 0) - cached, 0) + (usage.tool or 0),
        output=(usage.output or 0) + (usage.thoughts or 0),
        cache_read=cached,
    )
    return ModelCall(
        message.id,
        message.model or "unknown",
        tokens,
        timestamp(message.timestamp),
        event_key,
        fingerprint=fingerprint("gemini call", message.id, message.timestamp),
        original=original,
    )
