"""The parts that sources are built from, as `chronicle.plugin` offers them."""

import json
import re
from inspect import isclass, isfunction
from pathlib import Path

import msgspec
import pytest

from chronicle import plugin
from chronicle.plugin import Changes, Delete, Event, Listing, Log, Move, OpenCalls, Outcome, Patch, Tokens, Whole
from chronicle.sources.kit import mentions, reader
from chronicle.sources.kit.key_files import is_named_for_keys
from tests.sources.reading import Read

TOOLS = plugin.ToolTable(
    {"shell": "run", "edit": "write", "todo": "plan", "agent": "ask delegate"},
    {"*": "command path", "todo": "", "agent": "task", "delegate": "goal"},
)


class Note(plugin.CamelRecord):
    note_id: str
    text: str = ""
    tags: list[str] = msgspec.field(default_factory=list)


def test_every_public_name_is_in_the_manual_and_has_a_docstring():
    manual = (Path(__file__).parents[2] / "docs" / "adding-a-source.md").read_text(encoding="utf-8")
    assert [name for name in plugin.__all__ if not re.search(rf"`{name}\b", manual)] == []
    defined = [each for name in plugin.__all__ if isclass(each := getattr(plugin, name)) or isfunction(each)]
    assert [each.__name__ for each in defined if not each.__doc__] == []


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b'\xef\xbb\xbf{"noteId": "n", "text": "a"}', "a"),
        (b'{"noteId": "n", "text": "a\xff"}', "a\ufffd"),
        ('{"noteId": "n", "text": "\\ud83d"}', "\ufffd"),
        (msgspec.Raw(b'{"noteId": "n", "text": "a\xff"}'), "a\ufffd"),
    ],
)
def test_a_value_is_decoded_whatever_its_encoding_faults(data, text):
    assert plugin.decode(Note, data) == Note("n", text)


@pytest.mark.parametrize("data", [None, b"", msgspec.Raw(), b"{", b"[]", b'{"noteId": 1}', b"[" * 100_000])
def test_a_value_of_another_shape_is_none(data):
    assert plugin.decode_or_none(Note, data) is None


def test_a_reader_reports_what_it_has_to_drop():
    notes = plugin.Reader([Listing("s", Log("notes.db"))])
    odd = b'{"noteId": "n", "text": "kept", "tags": ["a", 7]}'
    assert notes.decode_or_report(Note, odd, "row 1", lenient=True) == Note("n", "kept", ["a"])
    assert notes.decode_or_report(Note, odd, "row 2") is None
    assert notes.token_counts("10", 5.0, None, -1, raw=b"usage") == [10, 5, 0, 0]
    assert [(each.cause[:5], each.raw, each.line) for each in notes.problems] == [
        ("row 1", odd, None),
        ("row 2", odd, None),
        ("impos", b"usage", None),
    ]


def test_cached_tokens_are_taken_out_of_a_total():
    assert plugin.tokens_from_total(100, 5, 60, 30) == Tokens(10, 5, 60, 30)
    assert plugin.tokens_from_total(10, 5, 60) == Tokens(0, 5, 60)


@pytest.mark.parametrize("encode", [dict, json.dumps])
@pytest.mark.parametrize(
    ("name", "arguments", "kind", "target"),
    [
        ("run", {"path": "a", "command": "ls"}, "shell", "ls"),
        ("run", {"command": ["make", "make test"]}, "shell", "make\nmake test"),
        ("lookup", {"command": {"odd": 1}, "path": "a"}, "other", "a"),
        ("lookup", {"command": [1], "path": ""}, "other", None),
        ("plan", {"path": "a"}, "todo", None),
        ("ask", {"goal": "g", "task": "t"}, "agent", "t"),
        ("delegate", {"goal": "g", "task": "t"}, "agent", "g"),
    ],
)
def test_a_calls_target_goes_by_its_name_then_its_kind(encode, name, arguments, kind, target):
    call = TOOLS.call_event("k", name, encode(arguments))
    assert (call.tool_kind, call.tool_target, call.tool_use_id) == (kind, target, "k")
    assert json.loads(call.tool_input) == arguments


@pytest.mark.parametrize("in_one_batch", [True, False])
@pytest.mark.parametrize("order", ["cmr", "rmc"])
def test_a_call_and_its_result_are_paired_in_either_order(order, in_one_batch):
    calls, changes, session, pairs = OpenCalls(), Changes(), Read(), []
    for step in order:
        if step == "c":
            pairs.append(calls.add_call(changes, TOOLS.call_event("c", "write", {"path": "a"}, "id")))
        elif step == "r":
            pairs.append(calls.add_result(changes, plugin.result_event("r", "id", Outcome("", exit_code=2)), 7))
        else:
            changes.events.append(Event("m", "assistant", "Meanwhile."))
        if not in_one_batch:
            session.apply(changes)
            calls, changes = msgspec.msgpack.decode(msgspec.msgpack.encode(calls), type=OpenCalls[int]), Changes()
    session.apply(changes)

    first, (call, result, details) = pairs
    assert (first, call.tool_input, result.is_error, details) == (None, '{"path":"a"}', True, 7)
    assert "".join(session.by_key) == {"cmr": "cmr", "rmc": "mcr"}[order]
    assert calls == OpenCalls()


def test_an_envelope_becomes_numbered_edits_with_absolute_paths():
    edits = plugin.CallEdits(changes := Changes(), "k", "/code")
    edits.add_envelope(
        "*** Begin Patch\n*** Add File: a\n+new\n*** Update File: b\n*** Move to: c\n-1\n+2\n"
        "*** Delete File: /tmp/d\n*** End Patch"
    )
    assert [(edit.key, edit.path, type(edit.change)) for edit in edits] == [
        ("k:1", "/code/a", Whole),
        ("k:2", "/code/b", Patch),
        ("k:3", "/code/b", Move),
        ("k:4", "/tmp/d", Delete),
    ]
    assert (changes.blobs[edits[0].after.hash], edits[2].change.to) == (b"new\n", "/code/c")


@pytest.mark.parametrize(("listing", "lines"), [("1: a\n2: ", ["a", ""]), ("2: a", None), ("1: a\n(cut)", None)])
def test_only_a_listing_without_gaps_gives_its_lines(listing, lines):
    assert plugin.unnumbered(listing, re.compile(r"(\d+): ")) == lines


def test_a_session_that_is_read_whole_goes_out_in_batches(monkeypatch):
    monkeypatch.setattr(reader, "BATCH_BYTES", 20)
    rows = plugin.Reader([Listing("s", Log("notes.db"))])

    def sizes():
        for key in "abc":
            rows.changes.events.append(Event(key, "user"))
            yield 10

    batches = rows.read_whole(sizes())
    assert [(len(batch.changes.events), batch.from_start) for batch in batches] == [(2, True), (1, False)]


def test_the_ends_of_a_log_give_fields_of_lines_that_are_cut(tmp_path):
    long = json.dumps({"noteId": "2", "text": "x" * 200_000, "cwd": "/last"})
    (path := tmp_path / "log").write_text(f'{{"noteId": "1", "cwd": "/caf\\u00e9"}}\n{long}\n{{"noteId": "3"}}\n')
    ends = plugin.peek(str(path))
    assert (ends.first_string("cwd"), ends.last_string("cwd"), ends.is_whole) == ("/café", "/last", False)
    assert (ends.first_record(Note), ends.last_record(Note, b"noteId")) == (Note("1"), Note("3"))
    assert ends.first_record(Note, b'"text"') is ends.first_string("absent") is None


def test_mentions_are_found_across_chunks_and_after_a_log_grew_or_was_rewritten(tmp_path):
    log, pattern = tmp_path / "log", re.compile(rb"out/(\w+)\.txt")
    log.write_bytes(b" " * (mentions.CHUNK_BYTES - 5) + b"out/first.txt" + b" " * 5000)
    with mentions.going_on_from({}) as earlier:
        assert mentions.mentions(str(log), b"out/", pattern) == [("first",)]
    with log.open("ab") as file:
        file.write(b"out/second.txt")
    with mentions.going_on_from(earlier):
        assert mentions.mentions(str(log), b"out/", pattern) == [("first",), ("second",)]
        for padding in (b"", b"x" * 2 * mentions.CHUNK_BYTES):
            log.write_bytes(b"out/third.txt" + padding)
            assert mentions.mentions(str(log), b"out/", pattern) == [("third",)]


def test_a_file_of_keys_is_told_from_an_export_that_a_person_named():
    for name in ("auth.json", "mcp-auth.json", "oauth_creds.json", "globalState.json", "auth.v2.json", ".claude.json"):
        assert (plugin.may_hold_keys(name), is_named_for_keys(name)) == (True, True), name
    assert not any(map(is_named_for_keys, ("fix-auth.json", "settings page.json", "chat.json")))
    assert not any(map(plugin.may_hold_keys, ("auth/chat.json", "state.db", "tokens.jsonl")))
