"""The work of a sync follows what changed, and not the size of the history."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock, patch

import apsw
import pytest

from chronicle.ingest import scan as scanning
from chronicle.ingest.removal import remove_sessions
from chronicle.ingest.survey import logs
from chronicle.ingest.survey.catalog import survey
from chronicle.ingest.survey.session_catalog import SessionCatalog
from chronicle.ingest.sync import sync_all, sync_session
from chronicle.model.machines import HERE
from chronicle.sources.claude_code import ClaudeCode
from chronicle.sources.kit import mentions, walking
from chronicle.sources.registry import all_sources, source_named, sources_named
from chronicle.store import checkpoints
from chronicle.store.locations import known_folders
from chronicle.store.sessions import pk_of
from chronicle.store.subagents import descendants
from tests.archives import all_sessions, import_all, session, texts
from tests.builders.claude_code import ClaudeLog
from tests.builders.codex import Rollout
from tests.keeping import generations
from tests.processes import PATIENCE_SECONDS
from tests.sources.test_contract import builder_of


@pytest.fixture(autouse=True)
def settled(monkeypatch):
    """Folders count as settled at once, and otherwise every one of a test's would count as changed."""
    monkeypatch.setattr(walking, "SETTLE_SECONDS", -1)


def sync_and_settle(home, archive):
    """Dates the folders back, so that a change shows even within one tick of the file system's clock."""
    for folder, _, _ in os.walk(home):
        os.utime(folder, (0, 0))
    sync_all(archive)


def add_history(home, count):
    for number in range(count):
        ClaudeLog(home, cwd=f"/code/{number % 3}").prompt("Stored " * 100)


def work_of(archive, sync):
    """Returns the logs that were stamped, the folders that were listed and the steps that SQLite took."""
    steps = []
    with patch.object(logs, "stamp_of", wraps=logs.stamp_of) as stamp, patch("os.scandir", wraps=os.scandir) as scandir:
        archive.connection.set_progress_handler(lambda: bool(steps.append(1)), 1)
        sync()
        archive.connection.set_progress_handler(None)
    return stamp.call_count, scandir.call_count, len(steps)


def test_a_sync_of_one_session_takes_no_more_work_in_a_longer_history(home, archive):
    (log := ClaudeLog(home, cwd="/code/0")).prompt("First")
    work = []
    for count in (3, 0, 60, 0):  # A round that adds sessions also prepares statements, which takes steps too.
        add_history(home, count)
        sync_and_settle(home, archive)
        log.prompt("More")
        work.append(work_of(archive, lambda: sync_session(archive, pk_of(archive, log.id))))
    _, (*short, short_steps), _, (*long, long_steps) = work
    assert texts(archive, log.id) == ["First", *["More"] * 4]
    assert short == long
    assert long[0] == 1
    assert long_steps < short_steps + 60


def test_a_sync_with_nothing_new_reads_a_few_hundred_bytes_for_a_session(home, archive):
    def bytes_read():
        sync_all(archive)
        archive.close()
        sync_all(archive)
        return archive.connection.status(apsw.SQLITE_DBSTATUS_CACHE_MISS)[0] * archive.connection.pragma("page_size")

    add_history(home, 3)
    before = bytes_read()
    add_history(home, 300)
    assert (bytes_read() - before) / 300 < 1000


def test_a_scan_stores_no_more_of_a_label_than_is_shown(home, archive):
    ClaudeLog(home).prompt("Stored\n" * 100)
    (found,) = survey(archive, sources_named(None)).sessions.values()
    assert found.listing.label == "Stored " * 16 + "Stored…"


def test_the_known_folders_take_no_more_work_when_more_sessions_share_them(home, archive):
    steps = []
    for count in (3, 60):
        add_history(home, count)
        import_all(archive)
        steps.append(work_of(archive, lambda: known_folders(archive, HERE))[-1])
    assert known_folders(archive, HERE) == ["/code/0", "/code/1", "/code/2"]
    assert steps[1] < steps[0] + 60


def test_a_grown_log_is_searched_for_side_files_from_where_the_last_sync_ended(home, archive, monkeypatch):
    monkeypatch.setattr(mentions, "CHUNK_BYTES", 2000)
    (log := ClaudeLog(home)).prompt("First")
    (outputs := log.path.with_name("parent") / "tool-results").mkdir(parents=True)
    (outputs / "early.txt").write_text("Early")
    log.shell("make", f"Saved to {outputs}/early.txt and {outputs}/late.txt")
    log.reply("Long " * 20_000)
    sync_all(archive)
    (outputs / "late.txt").write_text("Late")
    log.prompt("More")

    with patch.object(mentions, "_matches", wraps=mentions._matches) as searched:
        sync_all(archive)

    assert searched.call_count == 1
    assert [generations(archive, outputs / name) for name in ("early.txt", "late.txt")] == [[b"Early"], [b"Late"]]
    assert not archive.value("SELECT max(dropped) FROM kept_files")


@pytest.mark.parametrize("is_scanned", [False, True])
def test_a_sync_of_one_session_finds_its_new_logs_anywhere(home, archive, is_scanned):
    (claude := ClaudeLog(home)).prompt("First")
    codex = Rollout(home).prompt("First")
    sync_and_settle(home, archive)
    claude.subagent("Look")
    later = codex.rewind(codex.ordinal).prompt("Second").path
    (day := later.parents[3] / "2031" / "01" / "01").mkdir(parents=True)
    shutil.move(later, day)
    ClaudeLog(home, "unasked").prompt("Another session")
    if is_scanned:
        survey(archive, sources_named(None))
    assert sync_session(archive, pk_of(archive, claude.id)).events > 0
    sync_session(archive, pk_of(archive, codex.id))
    assert len(descendants(archive, [pk_of(archive, claude.id)])) == 2
    assert texts(archive, codex.id, "user") == ["First", "Second"]
    assert "unasked" not in all_sessions(archive)


def test_a_sync_of_one_session_follows_its_log_to_another_folder_and_notes_its_end(home, archive):
    (log := ClaudeLog(home)).prompt("First")
    (other := ClaudeLog(home, cwd="/code/other")).prompt("Other")
    sync_and_settle(home, archive)
    log.prompt("Second")
    moved = shutil.move(log.path, other.path.parent)
    sync_session(archive, pk_of(archive, log.id))
    assert (texts(archive, log.id), session(archive, log.id).file_path) == (["First", "Second"], moved)
    os.remove(moved)
    sync_session(archive, pk_of(archive, log.id))
    assert (session(archive, log.id).source_gone, session(archive, other.id).source_gone) == (True, False)


def test_a_subagent_whose_log_was_empty_at_the_last_survey_is_found(home, archive):
    (log := ClaudeLog(home)).prompt("First")
    path = log.subagent("Look").path
    content = path.read_bytes()
    path.write_bytes(b"")
    sync_and_settle(home, archive)
    path.write_bytes(content)
    sync_session(archive, pk_of(archive, log.id))
    assert len(descendants(archive, [pk_of(archive, log.id)])) == 2


def test_a_session_is_synced_although_its_scan_was_dropped(home, archive):
    (log := ClaudeLog(home)).prompt("First")
    sync_and_settle(home, archive)
    archive.execute("DELETE FROM logs")
    log.prompt("Second")
    assert sync_session(archive, pk_of(archive, log.id)).events == 1


def test_a_removed_subagent_stays_out_of_its_parents_sync(home, archive):
    (log := ClaudeLog(home)).prompt("First")
    log.subagent("Secret")
    import_all(archive)
    pk = pk_of(archive, log.id)
    remove_sessions(archive, descendants(archive, [pk])[1:])
    sync_and_settle(home, archive)
    sync_session(archive, pk)
    assert descendants(archive, [pk]) == [pk]


@pytest.mark.parametrize("key", all_sources())
def test_a_survey_of_one_session_finds_what_a_survey_of_everything_does(key, home, archive):
    builder_of(key).sample(home)
    sync_and_settle(home, archive)
    everything = survey(archive, [source := source_named(key)])
    states = checkpoints.import_states(archive, [key])
    assert states
    for identity, state in states.items():
        (catalog := SessionCatalog(archive, source, [state.pk])).survey_all()
        tree = [
            each for each in everything.sessions.values() if everything.sessions[identity] in everything.lineage(each)
        ]
        assert [catalog.lineage(catalog.sessions[each.identity]) for each in tree] == list(
            map(everything.lineage, tree)
        )


def test_the_servers_sync_of_one_session_fills_no_cache(home, archive, api):
    (log := ClaudeLog(home)).prompt("First")
    import_all(archive)
    with patch("chronicle.warmup.in_thread") as warm_up:
        assert api.post(f"/api/sessions/{log.id}/sync").is_success
        assert warm_up.call_count == 0
        assert api.post("/api/sync").is_success
        assert warm_up.call_count == 1


def test_the_wizards_first_screen_opens_no_log_and_its_counts_are_those_of_the_scan(home, archive, api):
    add_history(home, 7)
    (removed := ClaudeLog(home)).subagent("Look")
    removed.prompt("First")
    import_all(archive, ids=[removed.id])
    remove_sessions(archive, [pk_of(archive, removed.id)])
    Rollout(home).prompt("First")
    with patch.object(ClaudeCode, "scan") as scan, patch.object(logs, "stamp_of") as stamp:
        assert api.get("/api/scan/sources").json()["items"] == ["claude-code", "codex"]
    assert (scan.call_count, stamp.call_count) == (0, 0)
    assert api.get("/api/scan/new").json()["found"] == {
        "claude-code": {"projects": 4, "sessions": 8, "new": 7},
        "codex": {"projects": 1, "sessions": 1, "new": 1},
    }
    assert [project["sessionCount"] for project in api.get("/api/scan").json()["codex"]] == [1]


@pytest.mark.parametrize(("method", "route"), [("GET", "/api/scan"), ("POST", "/api/import")])
def test_a_click_while_the_wizard_counts_scans_no_log_again(home, api, monkeypatch, method, route):
    add_history(home, 3)
    counting, clicked, lock, scan = threading.Event(), threading.Event(), threading.Lock(), ClaudeCode.scan

    def enter():
        if counting.is_set():
            clicked.set()
        lock.acquire()

    def scan_after_click(source, log):
        counting.set()
        assert clicked.wait(PATIENCE_SECONDS)
        return scan(source, log)

    monkeypatch.setattr(scanning, "_surveying", Mock(__enter__=lambda _: enter(), __exit__=lambda *_: lock.release()))
    with (
        patch.object(ClaudeCode, "scan", autospec=True, side_effect=scan_after_click) as scans,
        ThreadPoolExecutor() as pool,
    ):
        counts = pool.submit(api.get, "/api/scan/new")
        assert counting.wait(PATIENCE_SECONDS)
        assert api.request(method, route, json={}).is_success
    assert scans.call_count == counts.result().json()["found"]["claude-code"]["sessions"] == 3
