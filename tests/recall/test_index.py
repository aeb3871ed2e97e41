"""The index of turns follows the archive, and does only the work that a change calls for."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
import zstandard

from chronicle import warmup
from chronicle.config import data_dir
from chronicle.ingest.removal import remove_sessions
from chronicle.recall.results import recall
from chronicle.store import turn_cache
from chronicle.store.archive import Archive
from chronicle.store.backup import back_up
from chronicle.store.backup_restore import restore
from chronicle.store.sessions import SessionFilter, pk_of, rename
from tests.archives import all_sessions, import_all
from tests.builders.claude_code import ClaudeLog
from tests.processes import chronicle

RELEASED = Path(__file__).parents[1] / "compatibility/releases/1/archive.db.zst"


@pytest.fixture
def log(home, archive, found):
    ClaudeLog(home, "other").prompt("Feed the otter")
    log = ClaudeLog(home, "zoo")
    log.prompt("Count the walruses")
    log.reply("Seven.")
    log.prompt("And the penguins?")
    import_all(archive)
    assert found("walrus") == ["zoo"]
    return log


def test_an_append_reads_only_its_session_and_indexes_only_its_turn(log, archive, recalled, monkeypatch):
    read, indexed = [], []
    turns_of, turn_terms = turn_cache.turns_of, turn_cache.turn_terms
    monkeypatch.setattr(turn_cache, "turns_of", lambda archive, pk: read.append(pk) or turns_of(archive, pk))
    monkeypatch.setattr(turn_cache, "turn_terms", lambda text: indexed.append(text) or turn_terms(text))
    assert recalled("emperor") == read == []
    log.reply("Nine emperors.")
    import_all(archive)
    assert indexed == []
    assert [(item.session_id, item.seq) for item in recalled("emperor")] == [("zoo", 2)]
    assert (read, list(filter(None, indexed))) == ([pk_of(archive, "zoo")], ["And the penguins?", "Nine emperors."])


def test_turns_that_a_rewritten_log_moves_are_found_in_their_new_place(log, archive, recalled):
    stored = log.path.read_bytes()
    log.path.write_bytes(b"")
    log.prompt("First, the giraffes")
    log.path.write_bytes(log.path.read_bytes() + stored)
    import_all(archive)
    assert [(item.seq, item.snippet) for item in recalled("penguin")] == [(3, "And the penguins?")]


def test_titles_and_names_are_found_as_they_change(log, archive, found, recalled):
    log.title("Aquarium census")
    import_all(archive)
    rename(archive, pk_of(archive, "zoo"), "Tuesday chores")
    assert found("census") == ["zoo"]
    assert [(item.title, item.seq) for item in recalled("chore")] == [("Tuesday chores", 0)]
    rename(archive, pk_of(archive, "zoo"), None)
    assert found("chore") == []


def test_copied_history_is_found_in_the_original_until_that_is_removed(log, archive, found, recalled):
    log.now += timedelta(hours=1)
    log.fork("fork").prompt("Now the llamas")
    log.fork("idle")
    import_all(archive)
    rename(archive, pk_of(archive, "idle"), "Spare copy")
    assert (found("walrus"), found("llama"), found("spare")) == (["zoo"], ["fork"], ["idle"])
    remove_sessions(archive, [pk_of(archive, "zoo"), pk_of(archive, "idle")])
    assert [(item.session_id, item.seq) for item in recalled("walrus")] == [("fork", 0)]


def test_a_restored_archive_is_not_answered_from_the_index_of_the_one_before(log, archive, found, tmp_path):
    back_up(archive, tmp_path / "backup.db")
    log.prompt("Now the llamas")
    import_all(archive)
    assert found("llama") == ["zoo"]
    later_index = (data_dir() / "recall-cache.db").read_bytes()
    archive.close()
    restore(tmp_path / "backup.db", data_dir())
    assert not (data_dir() / "recall-cache.db").exists()
    (data_dir() / "recall-cache.db").write_bytes(later_index)
    assert (found("llama"), found("walrus")) == ([], ["zoo"])


@pytest.mark.parametrize("start", [0, 4096])
def test_a_damaged_index_is_made_again(log, found, start):
    path = data_dir() / "recall-cache.db"
    path.write_bytes(path.read_bytes()[:start].ljust(path.stat().st_size, b"?"))
    assert found("walrus") == ["zoo"]


def test_doctor_and_new_rules_make_the_index_again(log, found):
    def spoil(sql=""):
        with closing(Archive.unmigrated(data_dir() / "recall-cache.db")) as index:
            index.execute(f"DELETE FROM documents; INSERT INTO words (words) VALUES ('delete-all'); {sql}")

    spoil()
    assert found("walrus") == []
    chronicle("doctor", "--rebuild-index")
    assert found("walrus") == ["zoo"]
    spoil("PRAGMA user_version = 1000")
    assert found("walrus") == ["zoo"]


def test_many_first_questions_at_once_index_each_turn_once(log, archive, found):
    turn_cache.discard(archive)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(found, ["walrus"] * 4)) == [["zoo"]] * 4
    assert turn_cache.ask(archive, lambda index: index.value("SELECT count(*) FROM words")) == 3 + 2  # Turns and titles


def test_the_sessions_of_a_released_archive_are_found(tmp_path):
    (tmp_path / "chronicle.db").write_bytes(
        zstandard.ZstdDecompressor().decompressobj().decompress(RELEASED.read_bytes())
    )
    with closing(Archive(tmp_path)) as archive:
        prompted = [each for each in all_sessions(archive).values() if each.prompt_count and not each.parent_id]
        assert prompted
        for session in prompted:
            assert session.id in [
                item.session_id for item in recall(archive, session.first_prompt, SessionFilter(), 50).items
            ]


def test_the_server_indexes_after_a_sync_so_that_no_question_has_to(log, archive, api, found, monkeypatch):
    monkeypatch.setattr(warmup, "FEW_SESSIONS", 0)
    turn_cache.discard(archive)
    assert api.post("/api/sync").is_success
    for thread in threading.enumerate():
        if thread.name == "warm-up":
            thread.join()
    monkeypatch.delattr(turn_cache, "turns_of")
    assert (found("walrus"), found("otter")) == (["zoo"], ["other"])
