"""Every sync keeps the bytes of the logs, whatever the tool does to them."""

import json
import os
import random
import shutil
import stat
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chronicle.config import save_setting
from chronicle.errors import ConflictError
from chronicle.ingest.keeping import copier, frames
from chronicle.ingest.keeping.documents import outgrows
from chronicle.ingest.log_deletion import delete_source_log
from chronicle.ingest.removal import remove_sessions
from chronicle.ingest.run import Run
from chronicle.ingest.sync import sync_all
from chronicle.sources.claude_code.source import ClaudeCode
from chronicle.store import kept
from chronicle.store.kept import hashes
from chronicle.store.sessions import pk_of
from tests.archives import age, import_all, texts
from tests.builders.claude_code import ClaudeLog
from tests.builders.codex import Rollout
from tests.builders.gemini_cli import Chat
from tests.keeping import assert_files_match_table, generations, stored_paths
from tests.processes import chronicle, chronicle_json


@pytest.fixture
def small_blocks(monkeypatch):
    """A log of a few lines then has many blocks and frames."""
    monkeypatch.setattr(hashes, "BLOCK_BYTES", 128)
    monkeypatch.setattr(frames, "FRAME_BYTES", 512)
    monkeypatch.setattr(copier, "REPACK_BYTES", 600)


@pytest.fixture
def log(home):
    log = ClaudeLog(home, "one")
    log.prompt("First")
    log.reply("Second")
    age(log.path)
    return log


STEPS = st.tuples(
    st.sampled_from(["write", "write", "half a line", "truncate", "edit", "replace", "delete", "nothing"]),
    st.floats(0, 1),
    st.sampled_from(["sync", "sync", "full sync", None]),
)


@given(st.lists(STEPS, min_size=4, max_size=12))
def test_each_generation_is_what_the_log_once_was_and_nothing_that_a_sync_saw_is_lost(
    home, fresh_archive, small_blocks, steps
):
    shutil.rmtree(home / ".claude", ignore_errors=True)
    archive, log = fresh_archive(), ClaudeLog(home, "one")
    log.prompt("First")
    first_line, seen = log.path.read_bytes(), []
    for number, (action, share, sync) in enumerate(steps):
        if not log.path.exists():
            log.path.write_bytes(first_line)
        data = log.path.read_bytes()
        at = len(first_line) + int(share * (len(data) - len(first_line)))
        match action:
            case "write":
                log.prompt(random.Random(number).randbytes(int(share * 400)).hex())
            case "half a line":
                log.path.write_bytes(data + b'{"type":"us')
            case "truncate":
                os.truncate(log.path, at)
            case "edit":
                log.path.write_bytes(data[:at] + b"#" + data[at + 1 :])
            case "replace":
                log.path.with_suffix(".new").write_bytes(first_line + data[at:])
                log.path.with_suffix(".new").replace(log.path)
            case "delete":
                log.path.unlink()
        if log.path.exists():
            age(log.path, to=1_700_000_000 + number)
        if sync:
            sync_all(archive, [ClaudeCode()], Run(full=sync == "full sync"))
            seen += [log.path.read_bytes()] if log.path.exists() else []
            copies = generations(archive, log.path)
            assert all(copy in seen for copy in copies)
            assert all(any(copy.startswith(version) for copy in copies) for version in seen)
            assert_files_match_table(archive)


def test_a_new_line_in_a_long_log_costs_a_frame_and_a_few_blocks(log, archive, small_blocks, monkeypatch):
    monkeypatch.setattr(copier, "FRAME_BYTES", 512)
    log.prompt("word " * 20_000)
    sync_all(archive)
    (path,) = stored_paths(archive)
    before, counts, read = path.read_bytes(), [], frames.Version.read
    monkeypatch.setattr(frames.Version, "read", lambda *args: counts.append(len(data := read(*args))) or data)
    log.prompt("One more")
    sync_all(archive)
    assert path.read_bytes().startswith(before)
    assert sum(counts) < 1500
    assert generations(archive, log.path) == [log.path.read_bytes()]


def test_a_log_that_is_synced_line_by_line_is_still_kept_small(log, archive, monkeypatch):
    monkeypatch.setattr(copier, "REPACK_BYTES", 500)
    for number in range(30):
        log.prompt(f"Prompt {number}")
        sync_all(archive, [ClaudeCode()])
    assert generations(archive, log.path) == [log.path.read_bytes()]
    assert kept.totals(archive).stored_size < log.path.stat().st_size / 3
    assert_files_match_table(archive)


@pytest.mark.parametrize("is_damaged", [False, True])
def test_an_interrupted_repack_leaves_no_second_copy(log, archive, small_blocks, monkeypatch, is_damaged):
    log.prompt("word " * 1000)
    sync_all(archive)
    (path,) = stored_paths(archive)
    log.prompt("One more")
    with monkeypatch.context() as patch:

        def interrupted(*args):
            yield next(frames.frames(*args))
            raise OSError(5, "Input/output error")

        patch.setattr(copier, "is_fragmented", lambda _: True)
        patch.setattr(copier, "frames", interrupted)
        patch.setattr(copier.Copier, "catch_up", lambda _: ())
        sync_all(archive)
    assert len(stored_paths(archive)) == 2
    if is_damaged:
        path.write_bytes(b"x" * path.stat().st_size)
    sync_all(archive)
    files = kept.of_sessions(archive, [pk_of(archive, "one")])
    assert b"".join(kept.content(kept.folder_of(archive), files[-1])) == log.path.read_bytes()
    if not is_damaged:
        assert len(files) == 1
        assert_files_match_table(archive)


def test_a_log_that_is_rewritten_during_the_copy_is_not_kept_as_a_mix(log, archive, small_blocks, monkeypatch):
    log.prompt("a" * 3000)
    old, read = log.path.read_bytes(), frames.Version.read
    new = old.replace(b"aaa", b"bbb")

    def read_and_rewrite(version, offset, count):
        if offset > 1500 and log.path.read_bytes() == old:
            log.path.write_bytes(new)
            age(log.path)
        return read(version, offset, count)

    monkeypatch.setattr(frames.Version, "read", read_and_rewrite)
    sync_all(archive)
    start_of_old, whole = generations(archive, log.path)
    assert (old.startswith(start_of_old), whole) == (True, new)


def test_what_the_log_gains_while_it_is_read_is_kept_too(log, archive, monkeypatch):
    read = ClaudeCode.read
    monkeypatch.setattr(ClaudeCode, "read", lambda *args: log.prompt("Late") and read(*args))
    sync_all(archive)
    assert generations(archive, log.path) == [log.path.read_bytes()]


def test_a_log_is_kept_even_if_its_reader_fails(log, archive, monkeypatch):
    monkeypatch.setattr(ClaudeCode, "read", lambda *_: 1 / 0)
    assert sync_all(archive).failed == 1
    assert generations(archive, log.path) == [log.path.read_bytes()]


def test_a_document_that_only_gains_is_kept_once(home, archive):
    chat = Chat(home, document=True)
    for number in range(4):
        chat.prompt(f"Prompt {number}")
        sync_all(archive)
    full = chat.path.read_bytes()
    assert generations(archive, chat.path) == [full]
    chat.path.write_bytes(full.replace(b"Prompt 1", b"Other"))
    sync_all(archive)
    assert generations(archive, chat.path) == [full, chat.path.read_bytes()]
    assert_files_match_table(archive)


@pytest.mark.parametrize(
    ("old", "new", "holds_all"),
    [
        ({"text": "Dra"}, {"text": "Draft", "tokens": 3}, True),
        ({"at": "2026-01-01T10:00:00Z", "count": 1}, {"at": "2026-01-01T10:00:09Z", "count": 2}, True),
        ({"status": "running", "result": None}, {"status": "done", "result": "ok"}, True),
        (["a", "c"], ["a", "b", "c"], True),
        (["a", "b"], ["b", "a"], False),
        (["a", "a"], ["a"], False),
        ([1], [2], False),
        ({"text": "yes"}, {"text": "no"}, False),
        ({"status": "The build failed"}, {"status": "done"}, False),
        ({"text": "a", "output": "b"}, {"text": "a"}, False),
    ],
)
def test_whether_a_document_holds_all_of_its_earlier_version(old, new, holds_all):
    assert outgrows(json.dumps(new).encode(), json.dumps(old).encode()) == holds_all


def test_a_log_that_is_moved_is_kept_once(home, archive):
    log = Rollout(home).prompt("Hello")
    sync_all(archive)
    before = stored_paths(archive)
    log.archive()
    sync_all(archive)
    (file,) = kept.of_sessions(archive, [pk_of(archive, log.id)])
    assert (stored_paths(archive), "archived_sessions" in file.name) == (before, True)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
def test_only_the_owner_can_read_the_copies(log, archive):
    sync_all(archive)
    paths = [kept.folder_of(archive), *kept.folder_of(archive).rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o700, 0o600}


def test_keeping_can_be_turned_off_and_catches_up_without_reading_again(log, archive, monkeypatch):
    sync_all(archive)
    first = log.path.read_bytes()
    save_setting(["archive", "keep_logs"], False)
    log.prompt("Third")
    (other := ClaudeLog(log.home, "two")).prompt("Hello")
    sync_all(archive)
    assert (generations(archive, log.path), generations(archive, other.path)) == ([first], [])

    save_setting(["archive", "keep_logs"], True)
    monkeypatch.delattr(ClaudeCode, "read")
    summary = sync_all(archive)
    assert (summary.unchanged, summary.updated, summary.problems) == (2, 0, [])
    assert all(generations(archive, each.path) == [each.path.read_bytes()] for each in (log, other))


def test_a_failure_to_keep_is_reported_and_tried_again_and_stops_a_deletion(log, archive, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(ClaudeCode, "originals", refuse)
        assert [each.cause for each in sync_all(archive).problems] == ["no copy could be kept: Permission denied"]
        assert texts(archive, "one") == ["First", "Second"]
        with pytest.raises(ConflictError, match="no copy could be kept"):
            delete_source_log(archive, pk_of(archive, "one"))
    assert sync_all(archive).problems == []
    assert generations(archive, log.path) == [log.path.read_bytes()]


DAMAGES = {
    "it is missing": lambda path: path.unlink(),
    "it ends after": lambda path: os.truncate(path, 30),
    "not valid Zstandard": lambda path: path.write_bytes(b"x" * path.stat().st_size),
    "wrong hash": lambda path: path.write_bytes(frames.zstandard.compress(b"x" * 5000)),
}


@pytest.mark.parametrize("cause", DAMAGES)
def test_damage_is_named_and_a_full_sync_mends_it(log, archive, cause):
    sync_all(archive)
    DAMAGES[cause](path := stored_paths(archive)[0])
    (damage,) = kept.damage(archive)
    assert (damage.session_id, damage.file, cause in damage.cause) == ("one", str(path), True)
    sync_all(archive, run=Run(full=True))
    assert generations(archive, log.path) == [log.path.read_bytes()]
    assert_files_match_table(archive)


def test_doctor_fails_on_damage(log, archive):
    sync_all(archive)
    assert chronicle_json("doctor")["kept"]["totals"]["size"] == log.path.stat().st_size
    stored_paths(archive)[0].unlink()
    assert "Session one, .claude/projects/-code-shop/one.jsonl: it is missing." in chronicle("doctor", status=1).stdout


def test_a_damaged_copy_is_made_anew_before_the_log_is_deleted(log, archive):
    import_all(archive)
    original = log.path.read_bytes()
    DAMAGES["not valid Zstandard"](stored_paths(archive)[0])
    delete_source_log(archive, pk_of(archive, "one"))
    assert generations(archive, log.path) == [original]


@pytest.mark.parametrize("remove", [kept.delete_all, lambda archive: remove_sessions(archive, [pk_of(archive, "one")])])
def test_removal_also_deletes_files_that_an_older_database_does_not_list(log, archive, remove):
    sync_all(archive)
    shutil.copy(path := stored_paths(archive)[0], path.with_name("later.zst"))
    remove(archive)
    assert stored_paths(archive) == []
