"""Tool calls: their kinds, what they are about, and the text and details of their results."""

import re

import msgspec
from msgspec import Raw

from chronicle.sources.claude_code.layout import TranscriptPath
from chronicle.sources.claude_code.prompts import REMINDER
from chronicle.sources.claude_code.records import Block, blocks_of
from chronicle.sources.kit.decoding import DECODE_ERRORS, CamelRecord, Record, decode_or_none
from chronicle.sources.kit.files import read_side_file
from chronicle.sources.kit.tools import ToolTable

TOOLS = ToolTable(
    {
        "edit": "Edit MultiEdit Write NotebookEdit",
        "shell": "Bash PowerShell Shell",
        "read": "Read NotebookRead",
        "search": "Grep Glob LS",
        "web": "WebFetch WebSearch web_search web_fetch",
        "todo": "TodoWrite TodoRead TaskCreate TaskUpdate TaskList TaskGet",
        "agent": "Task Agent",
    },
    targets={"*": "command file_path notebook_path pattern url query path skill subject description"},
)

_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\b")
_SAVED_OUTPUT = re.compile(r"saved to: .*?([\w-]+)[/\\]tool-results[/\\]([\w-]+\.\w+)")
_OPENING, _CLOSING = f"<{REMINDER}>", f"</{REMINDER}>"


class ResultDetails(Record, array_like=True):
    """What a call's edits need from the record of its result."""

    text: str
    """As the model got it."""
    outcome: bytes
    """The record's `toolUseResult`, whose shape depends on the tool."""
    cwd: str | None
    version: str | None


class AgentArguments(Record):
    prompt: str | None = None
    resume: str | None = None


class AgentOutcome(CamelRecord):
    agent_id: str | None = None


class ShellOutcome(CamelRecord):
    stdout: str = ""
    stale_read_file_state_hint: str = ""


def result_text(block: Block) -> str:
    if isinstance(block.content, str):
        return block.content
    texts = (part.text or part.tool_name or part.url or str(part.error_code or "") for part in blocks_of(block.content))
    return "\n".join(filter(None, (readable(text) for text in texts if text)))


def readable(text: str) -> str:
    """Without the wrapping meant for the model. A reminder in the middle is part of the output, and stays."""
    if text.startswith("<tool_use_error>"):
        text = text.removeprefix("<tool_use_error>").replace("</tool_use_error>", "")
    if _CLOSING not in text[-32:] and not text.startswith(_OPENING):
        return text
    first, *rest = text.split(_OPENING)
    while rest and rest[-1].rstrip().endswith(_CLOSING):
        rest.pop()
    text = _OPENING.join([first, *rest]).rstrip()
    return text.partition(_CLOSING)[2].lstrip("\n") if text.startswith(_OPENING) and _CLOSING in text else text


def exit_code(text: str) -> int | None:
    found = _EXIT_CODE.match(text)
    return int(found[1]) if found else None


def without_repeated_output(line: bytes) -> bytes:
    """Drops the second copy of a tool's output from a record, so that it is not held while the first is decoded.

    Only a preview needs that copy. A record without a uuid stays whole too, since its key is made from its bytes.
    """
    try:
        record = msgspec.json.decode(line, type=dict[str, Raw])
    except DECODE_ERRORS:
        return line
    if "toolUseResult" not in record or not decode_or_none(str, record.get("uuid")) or b"<persisted-output>" in line:
        return line
    outcome = decode_or_none(dict[str, Raw], record["toolUseResult"])  # A text or a list is nothing but the copy.
    details = outcome and {name: value for name, value in outcome.items() if name not in ("stdout", "stderr")}
    return msgspec.json.encode({**record, "toolUseResult": details})


def whole_output(preview: str, outcome: Raw, transcript: TranscriptPath) -> str:
    """The output that a `<persisted-output>` preview stands for, or as much of it as is left.

    Only names are taken from the logged path: the folder may have moved, and a log must not point at other files.
    """
    if saved := _SAVED_OUTPUT.search(preview[:1024]):
        for session in (transcript.session or saved[1], saved[1]):  # A fork points into its parent's folder.
            if data := read_side_file(transcript.project, session, "tool-results", saved[2]):
                return data.decode(errors="replace")
    preview = preview.removeprefix("<persisted-output>").removesuffix("</persisted-output>").strip()
    shell = decode_or_none(ShellOutcome, outcome)
    if shell and len(shell.stdout) > len(preview):
        return preview.partition("\n")[0] + "\n\n" + shell.stdout
    return preview
