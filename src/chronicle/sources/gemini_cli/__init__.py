"""Gemini CLI."""

from chronicle.sources.gemini_cli.source import GeminiCli

__all__ = ["GeminiCli"]
