"""The Claude Code source."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from chronicle.config import env_path
from chronicle.model.changes import Batch, Checkpoint
from chronicle.sources.base import KeptSession, Listing, Log, Original, PutBack, Source
from chronicle.sources.claude_code.layout import find_logs, project_name, slug


class ClaudeCode(Source):
    key = "claude-code"
    label = "Claude Code"
    hint = "~/.claude/projects"
    icon = "asterisk"
    version = 5
    background_arguments = ("run_in_background",)
    project_prefix = "claude"
    known_data = ("agent-*.jsonl",)  # Those that give no session only warmed the cache.

    def folders(self) -> list[Path]:
        default = (env_path("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"
        return [env_path("CLAUDE_PROJECTS_DIR") or default]

    def find(self, folder: Path) -> Iterable[Log]:
        return find_logs(folder, self.folders())

    def scan(self, log: Log) -> Iterable[Listing]:
        from chronicle.sources.claude_code.scanning import scan_log

        return scan_log(log)

    def read(self, parts: Sequence[Listing], checkpoint: Checkpoint | None) -> Iterator[Batch]:
        from chronicle.sources.claude_code.reader import TranscriptReader

        return TranscriptReader.read(parts, checkpoint)

    def originals(self, parts: Sequence[Listing]) -> Iterator[Original]:
        from chronicle.sources.claude_code.originals import originals_of

        return originals_of(parts[0])

    def folder_keys(self, folder: str) -> Iterable[str]:
        return {project_name(folder), slug(folder)}  # Older releases did not cut a long name short.

    def put_back(self, session: KeptSession) -> PutBack:
        from chronicle.sources.claude_code.put_back import plan

        return plan(session, self.folders()[0])

    def start_command(self, prompt: str) -> list[str]:
        return ["claude", prompt]

    def user_words(self, result: str) -> str | None:
        if result.startswith(("The user doesn't want to proceed with this tool use", "[Request interrupted by user")):
            return result.partition("the user said:")[2].strip()
        answers = result.removeprefix("User has answered your questions:")
        return answers.partition(". You can now continue with")[0].strip() if answers != result else None

    def bare_summary(self, compaction: str) -> str:
        """The model's notes come before the summary, and advice on how to go on comes after it."""
        summary = re.split(r"(?m)^(?:Summary:|<summary>)$", compaction, maxsplit=1)[-1]
        return re.split(r"(?m)^(?:</summary>|If you need specific details|(?:Please c|C)ontinue the conv)", summary)[
            0
        ].strip()

    def resume_command(self, session_id: str) -> list[str]:
        return ["claude", "--resume", session_id]
