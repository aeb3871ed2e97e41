"""Writes a Claude Code transcript."""

import difflib
import re
from datetime import timedelta
from pathlib import Path

from chronicle.demo.scripts import Action, Compact, Create, Delegate, Edit, Plan, Prompt, Read, Rewind, Run, Say, Think
from chronicle.demo.writers.base import Json, Writer, append, save


class ClaudeCode(Writer):
    def begin(self) -> None:
        self.path = project_folder(self.home, self.cwd) / f"{self.id}.jsonl"
        self.owner: Json = {"sessionId": self.id, "isSidechain": False}
        self.last: str | None = None
        append(self.path, {"type": "ai-title", "aiTitle": self.script.title, "sessionId": self.id})

    def write(self, action: Action) -> None:
        match action:
            case Prompt(text):
                self.before_prompt = self.last
                self._record("user", {"content": text})
            case Think(text):
                self._respond({"type": "thinking", "thinking": text, "signature": ""})
            case Say(text):
                self._respond({"type": "text", "text": text})
            case Read(path):
                self._result(self._call("Read", file_path=self.absolute(path)), *read_result(self.content(path)))
            case Create(path, text):
                call = self._call("Write", file_path=(file := self.absolute(path)), content=text)
                outcome: Json = {"type": "create", "filePath": file, "content": text}
                self._result(call, f"File created successfully at: {file}", outcome)
            case Edit(path, old, new):
                file, before = self.absolute(path), self.content(path)
                call = self._call("Edit", file_path=file, old_string=old, new_string=new)
                outcome = {"filePath": file, "oldString": old, "newString": new, "originalFile": before}
                outcome["structuredPatch"] = structured_patch(before, action.applied_to(before))
                self._result(call, f"The file {file} has been updated.", outcome)
            case Run(command, exit_code=0, output=output):
                self._result(self._call("Bash", command=command), output, {"stdout": output, "stderr": ""})
            case Run(command):
                report = f"Exit code {action.exit_code}\n{action.output}"
                self._result(self._call("Bash", command=command), report, f"Error: {report}", failed=True)
            case Plan(done):
                todos = [{"content": text, "status": status} for text, status in self.todos(done)]
                self._result(self._call("TodoWrite", todos=todos), "Todos have been modified successfully.", {})
            case Delegate():
                self._delegate(action)
            case Rewind():
                self.last = self.before_prompt
            case Compact(summary):
                self._append("system", subtype="compact_boundary", parentUuid=None, logicalParentUuid=self.last)
                self._record("user", {"content": summary}, isCompactSummary=True)
                self.clear_context()

    def _delegate(self, action: Delegate) -> None:
        call = self._call("Agent", subagent_type="Explore", description=action.description, prompt=action.task)
        child = ClaudeCode(self.home, self.project, self.script, self.now)
        child.id, child.model, child.last = f"a{self.new_id().hex[:16]}", "claude-haiku-4-5-20251001", None
        child.path = self.path.with_suffix("") / "subagents" / f"agent-{child.id}.jsonl"
        child.owner = {"sessionId": self.id, "isSidechain": True, "agentId": child.id}
        save(child.path.with_suffix(".meta.json"), {"toolUseId": call, "description": action.description})
        for each in (Prompt(action.task), *action.actions, Say(action.answer)):
            child.add(each, child.now + timedelta(seconds=3))
        self.now = child.now
        self._result(call, action.answer, {"status": "completed", "agentId": child.id})

    def _call(self, name: str, **arguments: object) -> str:
        id = f"toolu_{self.new_id().hex[:24]}"
        self._respond({"type": "tool_use", "id": id, "name": name, "input": arguments})
        return id

    def _result(self, call: str, text: str, outcome: object, failed: bool = False) -> None:
        block = {"type": "tool_result", "tool_use_id": call, "content": text, "is_error": failed}
        self._record("user", {"content": [block]}, toolUseResult=outcome)

    def _respond(self, block: Json) -> None:
        usage = {
            "input_tokens": 4,
            "cache_creation_input_tokens": self.tokens.input,
            "cache_read_input_tokens": self.tokens.cache_read,
            "output_tokens": self.tokens.output,
        }
        id = f"msg_{self.new_id().hex[:24]}"
        self._record("assistant", {"id": id, "model": self.model, "content": [block], "usage": usage})

    def _record(self, role: str, message: Json, **fields: object) -> None:
        self._append(role, message={"role": role, **message}, **fields)

    def _append(self, type: str, **fields: object) -> None:
        parent, self.last = self.last, str(self.new_id())
        context = {"cwd": self.cwd, "gitBranch": self.script.branch, "version": "2.1.120", "timestamp": self.timestamp}
        append(self.path, {"parentUuid": parent, **self.owner, **context, "type": type, "uuid": self.last, **fields})


def project_folder(home: Path, cwd: str) -> Path:
    return home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", cwd)


def read_result(content: str) -> tuple[str, Json]:
    """The text and the `toolUseResult` that Claude Code logs when it has read a whole file."""
    lines = content.split("\n")
    file = {"content": content, "startLine": 1, "numLines": len(lines), "totalLines": len(lines)}
    return "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 1)), {"type": "text", "file": file}


def structured_patch(before: str, after: str) -> list[Json]:
    """The diff as Claude Code logs it, with each leading tab shown as two spaces."""
    hunks: list[Json] = []
    for line in list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:]:
        if header := re.match(r"@@ -(\d+)", line):
            hunks.append({"oldStart": int(header[1]), "lines": []})
        else:
            hunks[-1]["lines"].append(line[0] + re.sub(r"^\t+", lambda tabs: "  " * len(tabs[0]), line[1:]))
    return hunks
