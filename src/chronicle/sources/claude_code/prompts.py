"""Tells what a person typed from all else that the tool sends in their name."""

from typing import Literal, NamedTuple

from chronicle.sources.claude_code.records import Block, Origin, Record, blocks_of

Role = Literal["prompt", "interruption", "info", "shell", "shell_output"]

REMINDER = "system-reminder"
_INJECTED = (
    "<command-name>",  # a built-in command; a custom one starts with <command-message>
    "<local-command-",
    "<ide_opened_file>",
    "<ide_selection>",
    "<user-prompt-submit-hook>",
    "<session-start-hook>",
)


class Said(NamedTuple):
    role: Role
    text: str


def is_warm_up(record: Record) -> bool:
    """Whether this opens one of the throwaway agents that fill the cache at launch."""
    if record.parent_uuid or not record.message:
        return False
    return [block.text for block in blocks_of(record.message.content)] == ["Warmup"]


def said_in(content: str | list[Block], origin: Origin | None) -> Said | None:
    """What the text of a `user` record amounts to. None if it has none, or only noise."""
    texts = (_without_reminders(block.text) for block in blocks_of(content) if block.text)
    text = "\n\n".join(text for text in texts if text.strip() and not text.lstrip().startswith(_INJECTED))
    if not text:
        return None
    if text.startswith("[Request interrupted by user"):
        return Said("interruption", text.strip("[]"))
    if (start := text.lstrip()).startswith("<") and (said := _tagged(start)):
        return said
    return Said("info" if origin and origin.kind != "human" else "prompt", text)


def _tagged(text: str) -> Said | None:
    match text[1:40].partition(">")[0].partition(" ")[0]:
        case "command-message" if name := _inside("command-name", text):
            return Said("prompt", f"/{name.removeprefix('/')} {_inside('command-args', text)}".rstrip())
        case "task-notification":
            return Said("info", _joined(text, "summary", "result") or text)
        case "bash-input":
            return Said("shell", _inside("bash-input", text))
        case "bash-stdout" | "bash-stderr":
            return Said("shell_output", _joined(text, "bash-stdout", "bash-stderr"))
        case "user-memory-input":
            return Said("info", f"Added to memory: {_inside('user-memory-input', text)}")
        case "teammate-message" | "bash-notification" | "agent-notification":
            return Said("info", text)
    return None


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def _joined(text: str, *tags: str) -> str:
    return "\n\n".join(filter(None, (_inside(tag, text) for tag in tags)))


def _without_reminders(text: str) -> str:
    first, *rest = text.split(f"<{REMINDER}>")
    if not rest:
        return text
    parts = (part.partition(f"</{REMINDER}>") for part in rest)
    return (first + "".join(after if closed else f"<{REMINDER}>{body}" for body, closed, after in parts)).strip()
