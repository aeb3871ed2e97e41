"""Cursor: the editor's databases, its agent transcripts and the stores of its CLI."""

from chronicle.sources.cursor.source import Cursor

__all__ = ["Cursor"]
