"""The public Python API: all that a source in another package needs. See docs/adding-a-source.md.

These names keep working from release to release. Everything else in the package is internal.
"""

from chronicle.config import env_path
from chronicle.errors import LogError
from chronicle.model.changes import Batch, Changes, Checkpoint, Facts
from chronicle.model.edits import Content, Delete, Edit, Hunk, Move, Patch, Range, Ranges, Replace, Seen, Touched, Whole
from chronicle.model.events import ESTIMATE, TOTAL, Event, ModelCall, Problem, Tokens, fingerprint, timestamp
from chronicle.sources.base import KeptSession, Listing, Log, Original, PutBack, Source, ToolImport
from chronicle.sources.kit.bounded import remember
from chronicle.sources.kit.chat import MessageContent, ToolCall, images_of, text_of
from chronicle.sources.kit.content_keys import ContentKeys
from chronicle.sources.kit.database_parts import DatabasePart
from chronicle.sources.kit.decoding import CamelRecord, Count, ExitCode, Record, decode, decode_or_none, json_text
from chronicle.sources.kit.documents import DocumentReader, document_or_none, read_document
from chronicle.sources.kit.edits import CallEdits, unnumbered
from chronicle.sources.kit.entries import Entry, Thread
from chronicle.sources.kit.files import read_side_file
from chronicle.sources.kit.jsonl import LineReader
from chronicle.sources.kit.key_files import may_hold_keys
from chronicle.sources.kit.mentions import mentions
from chronicle.sources.kit.originals import ToolFolder
from chronicle.sources.kit.patches import envelope_patches, sides, unified_hunks
from chronicle.sources.kit.problems import Reporter
from chronicle.sources.kit.project_logs import kept_as, noted_projects, possible_projects, project_note
from chronicle.sources.kit.reader import Reader, note_folder
from chronicle.sources.kit.scanning import Peek, peek
from chronicle.sources.kit.snapshot import database_log, snapshot
from chronicle.sources.kit.tables import column_names, table_names
from chronicle.sources.kit.text import enclosed, short_hash
from chronicle.sources.kit.tokens import token_count, tokens_from_total
from chronicle.sources.kit.tools import FinishedCall, OpenCalls, Outcome, ToolTable, result_event
from chronicle.sources.kit.walking import files_under, tool_files, walk_tool_folder

__all__ = [
    "ESTIMATE", "TOTAL", "Batch", "CallEdits", "CamelRecord", "Changes", "Checkpoint", "Content", "ContentKeys",
    "Count", "DatabasePart", "Delete", "DocumentReader", "Edit", "Entry", "Event", "ExitCode", "Facts", "FinishedCall",
    "Hunk", "KeptSession", "LineReader", "Listing", "Log", "LogError", "MessageContent", "ModelCall", "Move",
    "OpenCalls", "Original", "Outcome", "Patch", "Peek", "Problem", "PutBack", "Range", "Ranges", "Reader", "Record",
    "Replace", "Reporter", "Seen", "Source", "Thread", "Tokens", "ToolCall", "ToolFolder", "ToolImport", "ToolTable",
    "Touched", "Whole", "column_names", "database_log", "decode", "decode_or_none", "document_or_none", "enclosed",
    "env_path", "envelope_patches", "files_under", "fingerprint", "images_of", "json_text", "kept_as", "may_hold_keys",
    "mentions", "note_folder", "noted_projects", "peek", "possible_projects", "project_note", "read_document",
    "read_side_file", "remember", "result_event", "short_hash", "sides", "snapshot", "table_names", "text_of",
    "timestamp", "token_count", "tokens_from_total", "tool_files", "unified_hunks", "unnumbered", "walk_tool_folder",
]  # fmt: skip
