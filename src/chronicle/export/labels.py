"""The labels and the display rules that the Markdown and the HTML export share."""

import re

from chronicle import paths
from chronicle.ansi import strip_ansi
from chronicle.export.transcript import Transcript
from chronicle.playback.cards import Card
from chronicle.sources.registry import all_sources

LONGEST_PARSED, MOST_BRACKETS = 100_000, 2000

_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")
_DEEPLY_NESTED = re.compile(r"^(?: *+(?:>|[*+-] |\d+[.)] )){20}", re.MULTILINE)
_SPEAKERS = {"user": "User", "assistant": "Assistant", "thinking": "Thinking", "tool_result": "Result"}
_NOTICES = {
    "compaction": "Conversation compacted",
    "interruption": "Interrupted",
    "task": "Task",
    "error": "Error",
    "skipped": "Record skipped",
}
ACTIONS = {"created": "New file", "written": "Whole file", "deleted": "Deleted", "moved": "Moved", "changed": ""}
_DETAILS = {"conversation": "Conversation only", "tools": "With tool calls", "everything": "Everything"}


def plain(text: str) -> str:
    """Removes colour codes, makes line ends uniform, and replaces other control characters."""
    return _CONTROLS.sub("\ufffd", strip_ansi(text).replace("\r\n", "\n").replace("\r", "\n"))


def is_parsable(prose: str) -> bool:
    """Whether the Markdown parser can handle the text. It is slow on very long text, and drops deep nesting."""
    return len(prose) <= LONGEST_PARSED and prose.count("[") <= MOST_BRACKETS and not _DEEPLY_NESTED.search(prose)


def facts(transcript: Transcript) -> dict[str, str]:
    session, options = transcript.excerpt, transcript.options
    source = all_sources().get(session.source)
    chosen = {"secrets": options.secrets, "e-mail addresses": options.emails, "the home folder": options.home}
    extent = "" if transcript.is_whole else f", messages {options.start} to {transcript.last}"
    known = {
        "Tool": source.label if source else session.source,
        "Project": session.project_name,
        "Machine": session.machine,
        "Branch": session.git_branch,
        "Started": moment(session.started_at),
        "Models": ", ".join(transcript.models()),
        "Session": session.id,
        "Contents": _DETAILS[options.detail] + extent,
        "Redacted": ", ".join(name for name, is_chosen in chosen.items() if is_chosen) or "nothing",
    }
    return {name: value for name, value in known.items() if value}


def moment(ts: str | None) -> str:
    return f"{ts[:10]} {ts[11:16]} UTC" if ts else ""


def label(card: Card) -> str:
    if card.kind == "notice":
        return _NOTICES.get(card.notice or "", "Notice")
    return card.tool_name or _SPEAKERS.get(card.kind, "Tool")


def marks(card: Card) -> list[str]:
    states = {"Inherited": card.inherited, "Undone": card.undone, "No longer in the log": card.missing}
    return [name for name, holds in states.items() if holds]


def outcome(card: Card) -> str:
    return f"exit {card.exit_code}" if card.exit_code else "Failed" if card.is_error and card.kind != "notice" else ""


def short_path(path: str, transcript: Transcript) -> str:
    folder = transcript.excerpt.cwd
    return (folder and path.startswith(folder) and paths.relative(path, folder)) or path


def shows_input(card: Card, transcript: Transcript) -> bool:
    """Whether to show a call's raw input. A command, a diff or a to-do list already says all that it would."""
    is_drawn = card.diffs or card.todos or (card.target and card.tool_kind in ("shell", "read"))
    return card.input is not None and (transcript.options.detail == "everything" or not is_drawn)


def shows_output(card: Card, transcript: Transcript) -> bool:
    """Whether to show a call's output. Beside a diff or a to-do list, it only confirms that the call worked."""
    is_confirmation = (card.diffs or card.todos) and card.tool_kind != "shell" and not card.is_error
    is_wanted = transcript.options.detail == "everything" or not is_confirmation
    return is_wanted and bool(card.output and card.output.text.strip())
