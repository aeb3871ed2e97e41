"""A source for Quill, an imaginary tool, as another package would write it."""

from pathlib import Path

import msgspec

from chronicle.plugin import Edit, Event, LineReader, Listing, Log, Source, Whole, files_under, peek, timestamp


class Record(msgspec.Struct):
    id: str
    type: str
    at: str
    cwd: str
    text: str
    path: str = ""


class State(msgspec.Struct):
    """What the reader must remember from one line to the next: here, nothing."""


class QuillReader(LineReader[State]):
    state_type = State

    def take(self, line):
        record = msgspec.json.decode(line, type=Record)
        changes, ts = self.changes, timestamp(record.at)
        changes.facts.cwds = [record.cwd]
        if record.type in ("user", "assistant"):
            changes.events.append(Event(record.id, record.type, record.text, ts))
        elif record.type == "write":
            call = {"tool_name": "write", "tool_kind": "edit", "tool_input": record.path, "tool_use_id": record.id}
            changes.events.append(Event(record.id, "tool_use", ts=ts, tool_target=record.path, **call))
            content = changes.keep_content(record.text)
            changes.edits.append(Edit(record.id, record.id, record.path, Whole(), after=content))
        else:
            self.unknown(record.type, line)


class Quill(Source):
    key = "quill"
    label = "Quill"
    hint = "~/.quill"

    def folders(self):
        return [Path.home() / ".quill"]

    def find(self, folder):
        return map(Log, files_under(folder, ".quill"))

    def scan(self, log):
        ends = peek(log.path)
        if ends.size:
            yield Listing(Path(log.path).stem, log, message_estimate=ends.estimate())

    def read(self, parts, checkpoint):
        return QuillReader.read(parts, checkpoint)
