"""`--dir` with one log in place of a folder, and with a folder that holds none."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from chronicle.ingest.survey.folders import chosen_folder
from chronicle.ingest.sync import import_sessions, sync_all
from chronicle.sources.registry import sources_named
from tests.archives import all_sessions, texts
from tests.builders import codex, continue_, pi
from tests.builders.claude_code import ClaudeLog
from tests.builders.codex import Rollout
from tests.builders.gemini_cli import Chat


def import_log(archive, path):
    return import_sessions(archive, sources_named(None), folder=chosen_folder(path))


@pytest.mark.parametrize("builder", [ClaudeLog, Rollout, Chat])
def test_a_log_that_was_copied_out_is_imported_without_its_neighbours(tmp_path, archive, builder):
    (downloads := tmp_path / "downloads").mkdir()
    wanted, neighbour = builder(tmp_path / "laptop"), ClaudeLog(tmp_path / "laptop")
    wanted.prompt("Wanted"), neighbour.prompt("Not wanted")
    shutil.copy(neighbour.path, downloads)

    assert import_log(archive, shutil.copy(wanted.path, downloads)).imported == 1
    sync_all(archive)
    assert set(all_sessions(archive)) == {wanted.id}


def test_a_log_brings_its_subagents_and_is_synced_from_then_on(tmp_path, archive):
    log = ClaudeLog(tmp_path / "laptop")
    log.prompt("First")
    log.collect(log.subagent("Look around"))
    summary = import_log(archive, log.path)
    assert (summary.imported, summary.imported_subagents) == (2, 1)

    log.prompt("More")
    sync_all(archive)
    assert texts(archive, log.id, "user") == ["First", "More"]


@pytest.mark.parametrize(("key", "name"), [("pi", "chat.jsonl"), ("codex", "chat.jsonl"), ("continue", "chat.json")])
def test_a_log_whose_start_is_too_damaged_to_name_its_session_is_reported(tmp_path, archive, key, name):
    (downloads := tmp_path / "downloads").mkdir()
    {"pi": pi, "codex": codex, "continue": continue_}[key].sample(tmp_path / "laptop")
    log = max((tmp_path / "laptop").rglob(f"*{Path(name).suffix}"), key=lambda path: path.stat().st_size)
    (damaged := downloads / name).write_bytes(bytes(40) + b"?" + log.read_bytes()[40:])
    other = ClaudeLog(tmp_path / "laptop")
    other.prompt("Hello"), other.reply("Hi")
    shutil.copy(other.path, downloads)
    (downloads / "sessions.json").write_text("[]")  # Continue's folder is known by its index.
    (downloads / "notes.jsonl").write_text("Not a log\n")

    summary = import_sessions(archive, sources_named(key), folder=downloads)
    assert [problem.file for problem in summary.problems] == [str(damaged)]
    assert [problem.file for problem in import_log(archive, downloads).problems] == [str(damaged)]


def test_a_damaged_log_that_its_own_source_reads_is_not_called_unreadable_by_the_others(tmp_path, archive):
    log = ClaudeLog(tmp_path / "laptop")
    log.prompt("Hello"), log.reply("Hi")
    log.path.write_bytes(b"?\n" + log.path.read_bytes())
    summary = import_log(archive, log.path.parent)
    assert (summary.imported, summary.failed) == (1, 0)


def test_an_import_that_finds_nothing_says_what_it_looked_for(home, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Not a log")
    command = [sys.executable, "-m", "chronicle", "import", "--json", "--source", "codex", "--dir", notes]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["imported"] == 0
    assert f"No sessions found in {notes}" in done.stderr
    assert "Codex in ~/.codex/sessions" in done.stderr
