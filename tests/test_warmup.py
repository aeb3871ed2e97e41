"""After an import, the caches are filled that the first Usage page, export and recall would wait for."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
from filelock import FileLock

from chronicle import warmup
from chronicle.cli import main
from chronicle.cli.warmup import warm_up_after
from chronicle.ingest.run import Summary
from chronicle.redaction import kingfisher
from chronicle.store import turn_cache
from chronicle.usage import day_blocks
from chronicle.usage.prices import PriceList
from tests.archives import import_all
from tests.builders.claude_code import ClaudeLog


@pytest.fixture
def loads(monkeypatch, tmp_path):
    """Lists each load of the rules for secrets, in a home where none are compiled."""
    calls = []
    monkeypatch.setenv("KF_RULE_CACHE_DIR", str(tmp_path / "rules"))
    monkeypatch.setattr(kingfisher, "_scanner", lambda: calls.append(1))
    return calls


@pytest.fixture
def compiled():
    kingfisher.compile_ahead()
    assert kingfisher.is_compiled()


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs a command in this process, and returns its standard error."""

    def run(*arguments, terminal=True):
        monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
        monkeypatch.setattr(sys, "argv", ["chronicle", *arguments])
        with pytest.raises(SystemExit) as exit:
            main()
        assert not exit.value.code
        return capsys.readouterr().err

    return run


def write_log(home):
    log = ClaudeLog(home)
    log.prompt("Go.")
    log.reply("Done.", input=100)


def import_and_settle(home, api):
    write_log(home)
    assert api.post("/api/import", json={"dir": str(home)}).json()["imported"] == 1
    settle()


def settle():
    for thread in threading.enumerate():
        if thread.name == "warm-up":
            thread.join()


def test_the_first_usage_page_prices_no_call_and_sums_no_day(home, api, loads, monkeypatch):
    monkeypatch.setattr(warmup, "FEW_SESSIONS", 0)
    import_and_settle(home, api)
    monkeypatch.delattr(PriceList, "cost")
    monkeypatch.delattr(day_blocks, "_block")
    assert api.get("/api/usage").json()["total"]["tokens"]["input"] == 100
    assert len(loads) == 1


def test_a_small_archive_is_left_alone(home, archive, api, loads):
    import_and_settle(home, api)
    assert not loads
    assert not archive.path.with_name("usage-cache.db").exists()


def test_rules_that_are_compiled_already_are_not_loaded(monkeypatch):
    list(kingfisher.find(b"text"))
    monkeypatch.delattr(kingfisher, "_scanner")
    assert any(kingfisher._cache_folder().iterdir())
    kingfisher.compile_ahead()


def test_after_an_import_at_a_terminal_no_call_is_priced_and_no_turn_indexed(home, api, run, compiled, monkeypatch):
    monkeypatch.setattr(warmup, "FEW_SESSIONS", 0)
    write_log(home)
    assert "in the background" in run("import", "--all")
    settle()
    monkeypatch.delattr(PriceList, "cost")
    monkeypatch.delattr(turn_cache, "_documents")
    assert api.get("/api/usage").json()["total"]["tokens"]["input"] == 100
    assert len(api.get("/api/recall?q=done").json()["items"]) == 1


@pytest.mark.parametrize(
    ("terminal", "is_compiled", "few", "processes"),
    [(True, False, 50, 1), (True, True, 0, 1), (True, True, 50, 0), (False, False, 0, 0)],
)
def test_a_process_starts_only_at_a_terminal_and_for_much_work(
    home, run, monkeypatch, terminal, is_compiled, few, processes
):
    monkeypatch.setattr(warmup, "in_process", started := Mock())
    monkeypatch.setattr(warmup, "FEW_SESSIONS", few)
    monkeypatch.setattr(kingfisher, "is_compiled", lambda: is_compiled)
    write_log(home)
    run("import", "--all", terminal=terminal)
    run("sync", terminal=terminal)  # It finds nothing new.
    assert started.call_count == processes


def test_the_service_starts_a_process_only_after_a_large_import(monkeypatch):
    monkeypatch.setattr(warmup, "in_process", started := Mock())
    warm_up_after(Summary(imported=1, updated=100))
    assert started.call_count == 0
    warm_up_after(Summary(imported=100))
    assert started.call_count == 1


def test_a_process_that_finds_no_data_folder_makes_none(tmp_path):
    warmup.in_process(tmp_path / "deleted").wait()
    assert not (tmp_path / "deleted").exists()


DELETE_WHILE_PRICING = """
import runpy, shutil, sys
from chronicle.usage import report
report.usage = lambda archive: shutil.rmtree(sys.argv[1])
runpy.run_module("chronicle.warmup", run_name="__main__")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows can't delete a file that is open.")
def test_a_data_folder_that_is_deleted_meanwhile_stays_deleted(archive, monkeypatch):
    monkeypatch.delenv("KF_RULE_CACHE_DIR")
    subprocess.run([sys.executable, "-c", DELETE_WHILE_PRICING, archive.path.parent], check=False)
    assert not archive.path.parent.exists()


def test_rules_that_another_process_is_compiling_are_left_to_it(loads, tmp_path):
    with FileLock(tmp_path / "rules" / "compile.lock"):
        kingfisher.compile_ahead()
    assert not loads
    kingfisher.compile_ahead()
    assert loads


@pytest.mark.skipif(sys.platform == "win32", reason="Windows can't delete a file that is open.")
def test_no_word_of_an_archive_that_was_deleted_meanwhile_is_indexed(home, archive, monkeypatch):
    write_log(home)
    import_all(archive)
    monkeypatch.setattr(warmup, "FEW_SESSIONS", 0)
    monkeypatch.setattr(kingfisher, "compile_ahead", archive.path.unlink)
    warmup.in_thread(archive, threading.Event())
    settle()
    assert not archive.path.with_name("recall-cache.db").exists()


def test_a_process_that_compiles_the_rules_keeps_others_waiting(monkeypatch, tmp_path):
    monkeypatch.setenv("KF_RULE_CACHE_DIR", str(tmp_path))
    with kingfisher._one_process_at_a_time(), ThreadPoolExecutor() as other, pytest.raises(TimeoutError):
        other.submit(FileLock(tmp_path / "compile.lock").acquire, timeout=0).result()


def test_the_rules_compile_even_if_the_lock_is_stuck_or_its_folder_is_closed(monkeypatch, tmp_path):
    monkeypatch.setattr(kingfisher, "LONGEST_WAIT_SECONDS", 0)
    monkeypatch.setattr("kingfisher_sdk.Rules", rules := Mock())
    monkeypatch.setattr("kingfisher_sdk.Scanner", Mock())
    (tmp_path / "file").touch()
    with FileLock(tmp_path / "compile.lock"):
        for folder in (tmp_path, tmp_path / "file" / "rules"):
            monkeypatch.setenv("KF_RULE_CACHE_DIR", str(folder))
            kingfisher._scanner.__wrapped__()
    assert rules.call_count == 2


def test_a_recall_at_a_terminal_shows_how_far_the_index_has_come(home, archive, run, monkeypatch):
    monkeypatch.setattr(turn_cache, "SESSIONS_AT_ONCE", 1)
    monkeypatch.setenv("TERM", "xterm")
    write_log(home)
    write_log(home)
    import_all(archive)
    assert "Indexing for recall" in run("recall", "done")
    assert not run("recall", "done")
