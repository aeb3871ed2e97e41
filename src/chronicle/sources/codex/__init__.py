"""Codex: the CLI, the editor extension and the desktop app, which all write rollouts."""

from chronicle.sources.codex.source import Codex

__all__ = ["Codex"]
