"""Tool calls and their results."""

import re
import shlex
from typing import NamedTuple

import msgspec

from chronicle.model.events import Event, ToolKind
from chronicle.sources.gemini_cli.records import FunctionCall, FunctionResponse, ToolCall, parts_of
from chronicle.sources.gemini_cli.texts import plain_text

SHELL = "run_shell_command"
PATH_ARGUMENTS = ("file_path", "absolute_path", "dir_path", "path")

# Each tool's kind, and the arguments that may hold its target.
_TOOLS: dict[str, tuple[ToolKind, tuple[str, ...]]] = {
    SHELL: ("shell", ("command",)),
    "replace": ("edit", PATH_ARGUMENTS),
    "write_file": ("edit", PATH_ARGUMENTS),
    "read_file": ("read", PATH_ARGUMENTS),
    "read_many_files": ("read", ()),
    "list_directory": ("search", PATH_ARGUMENTS),
    "glob": ("search", ("pattern",)),
    "grep_search": ("search", ("pattern",)),
    "search_file_content": ("search", ("pattern",)),
    "google_web_search": ("web", ("query",)),
    "web_fetch": ("web", ("url", "prompt")),
    "write_todos": ("todo", ()),
    "invoke_agent": ("agent", ("prompt",)),
    "delegate_to_agent": ("agent", ("objective", "agent_name")),
    "codebase_investigator": ("agent", ("objective",)),
}
_SHELL_OPENING = re.compile(r"(?:Command: .*?\nDirectory: [^\n]*\n)?Output: ", re.DOTALL)
_SHELL_TRAILER = ("Error", "Exit Code", "Signal", "Background PIDs", "Process Group PGID")
_EXIT_CODE = re.compile(r"-?[0-9]{1,10}")
_EXIT_LINE = re.compile(rf"^Exit Code: ({_EXIT_CODE.pattern})$", re.MULTILINE)


class Outcome(NamedTuple):
    text: str
    is_error: bool = False
    exit_code: int | None = None


def use_event(key: str, call: FunctionCall) -> Event:
    kind, target_arguments = _TOOLS.get(call.name, ("other", ()))
    target = call.argument(*target_arguments)
    if kind == "shell" and target and (folder := call.argument("dir_path", "directory")) and folder != ".":
        target = f"cd {shlex.quote(folder)} && {target}"
    return Event(
        key,
        "tool_use",
        tool_name=call.name,
        tool_kind=kind,
        tool_input=msgspec.json.encode(call.args or {}).decode(),
        tool_target=target,
        tool_use_id=call.id or key,
    )


def result_event(key: str, tool_use_id: str | None, outcome: Outcome) -> Event:
    text, is_error, exit_code = outcome
    return Event(key, "tool_result", text or None, tool_use_id=tool_use_id, is_error=is_error, exit_code=exit_code)


def outcome_of(call: ToolCall) -> Outcome | None:
    """How a call ended, or None while it waits or runs."""
    if call.status not in ("success", "error", "cancelled") and not call.result:
        return None
    parts = parts_of(call.result)
    responses = [part.function_response for part in parts if part.function_response]
    shown = call.result_display if isinstance(call.result_display, str) else ""
    if responses:
        # After a resume, each call of a parallel batch holds the responses to all of them.
        outcome = outcome_in(next((one for one in responses if one.id == call.id), responses[0]), call.name, shown)
    else:
        outcome = Outcome(plain_text(parts) or shown)
    return outcome._replace(is_error=True) if call.status in ("error", "cancelled") else outcome


def outcome_in(answer: FunctionResponse, tool: str, shown: str = "") -> Outcome:
    response = answer.response or {}
    error = response.get("error")
    value = error or response.get("output", response or "")
    text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
    if tool != "read_file" and text.startswith("<untrusted_context>\n"):
        text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if tool == SHELL and (opening := _SHELL_OPENING.match(text)):
        outcome = _shell_outcome(text[opening.end() :], shown)
        return outcome._replace(is_error=True) if error else outcome
    exit_code = int(found[1]) if tool == SHELL and (found := _EXIT_LINE.search(text)) else None
    return Outcome(text, bool(error or exit_code), exit_code)


def _shell_outcome(report: str, shown: str) -> Outcome:
    """Split the output from the lines about the process that follow it, each of which may be left out."""
    # What the terminal showed is the command's own output, even if it ends like one of those lines.
    own = shown if report.startswith(shown) else ""
    rest, trailer = report[len(own) :], {}
    for name in reversed(_SHELL_TRAILER):
        before, found, value = rest.rpartition(f"\n{name}: ")
        if found and "\n" not in value:
            rest = before
            if value not in ("(none)", "0"):
                trailer[name] = value
    output = "" if own + rest == "(empty)" else own + rest
    failures = [f"{name}: {trailer[name]}" for name in ("Error", "Signal") if name in trailer]
    code = trailer.get("Exit Code", "" if failures else "0")
    exit_code = int(code) if _EXIT_CODE.fullmatch(code) else None
    return Outcome("\n".join(filter(None, [output, *failures])), bool(exit_code or failures), exit_code)
