"""Claude Code: one JSONL transcript per session, and one per subagent."""

from chronicle.sources.claude_code.source import ClaudeCode

__all__ = ["ClaudeCode"]
