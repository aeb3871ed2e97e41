"""VS Code Copilot Chat: sessions as one JSON document, or as a log of changes to that document."""

from chronicle.sources.copilot_chat.source import CopilotChat

__all__ = ["CopilotChat"]
