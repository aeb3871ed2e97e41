"""OpenCode's sessions, from its database or its older tree of JSON files."""

from chronicle.sources.opencode.source import OpenCode

__all__ = ["OpenCode"]
