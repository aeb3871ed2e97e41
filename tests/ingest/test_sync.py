import builtins
import io
import shutil

import pytest

from chronicle.errors import ConflictError
from chronicle.ingest.actions import actions_for
from chronicle.ingest.log_deletion import delete_source_log
from chronicle.ingest.pipeline import batches
from chronicle.ingest.removal import remove_project, remove_sessions
from chronicle.ingest.sync import sync_all, sync_projects, sync_session
from chronicle.sources.claude_code import ClaudeCode
from chronicle.sources.kit import files, jsonl, scanning
from chronicle.store import integrity
from chronicle.store.search import SearchFilter, search
from chronicle.store.sessions import pk_of
from tests.archives import age, all_sessions, import_all, messages, session, texts
from tests.builders import claude_code, cursor, opencode
from tests.builders.claude_code import ClaudeLog
from tests.builders.codex import Rollout


@pytest.fixture
def log(home, archive):
    log = ClaudeLog(home, "one", "/code/shop")
    log.prompt("First")
    log.reply("Second")
    log.prompt("Third")
    import_all(archive)
    return log


@pytest.fixture
def bytes_read(monkeypatch):
    """By the name of each log that is opened."""
    counts = {}

    class Counted(io.FileIO):
        def readinto(self, buffer):
            counts[self.name] += (size := super().readinto(buffer))
            return size

    def counted_open(path, buffering=0):
        counts.setdefault(path, 0)
        return io.BufferedReader(Counted(path), buffering or scanning.PEEK_BYTES)

    for module in (files, jsonl):
        monkeypatch.setattr(module, "open_shared", counted_open)
    return counts


def test_a_sync_with_nothing_changed_opens_no_log_and_writes_no_row(home, archive, monkeypatch):
    claude_code.sample(home), opencode.sample(home), cursor.sample(home)
    import_all(archive)
    opened, real_open, changes = [], io.open, archive.connection.total_changes()
    for module in (builtins, io):
        monkeypatch.setattr(module, "open", lambda path, *a, **k: opened.append(str(path)) or real_open(path, *a, **k))

    summary = sync_all(archive)

    assert (summary.updated, summary.imported) == (0, 0)
    logs = {each.file_path for each in all_sessions(archive).values()}
    assert logs.isdisjoint(opened)
    assert archive.connection.total_changes() == changes


def test_an_appended_log_costs_only_its_new_lines(log, archive, bytes_read):
    for number in range(300):
        log.shell(f"make {number}", "x" * 10_000)
    sync_all(archive)
    bytes_read.clear()
    written = []
    archive.connection.set_update_hook(lambda _, __, table, ___: written.append(table))

    log.prompt("Last")
    summary = sync_all(archive)

    assert (summary.updated, summary.events, written.count("events")) == (1, 1, 1)
    assert 0 < bytes_read[str(log.path)] < 700_000 < log.path.stat().st_size / 4
    assert texts(archive, "one")[-1] == "Last"


def test_a_sync_that_another_one_overtakes_still_stores_all_that_was_written(log, archive, monkeypatch):
    def let_another_sync_in(*_):
        monkeypatch.setattr(batches, "worker_count", lambda *_: 0)
        sync_all(archive)
        log.prompt("Fifth")
        return 0

    log.prompt("Fourth")
    monkeypatch.setattr(batches, "worker_count", let_another_sync_in)
    summary = sync_all(archive)
    assert texts(archive, "one")[3:] == ["Fourth", "Fifth"]
    assert (summary.updated, summary.unchanged) == (1, 0)


def test_a_newer_reader_reads_old_logs_again(log, archive, monkeypatch):
    with archive.writing():
        archive.execute("UPDATE events SET model = 'misread'")
    monkeypatch.setattr(ClaudeCode, "version", ClaudeCode.version + 1)
    sync_all(archive)
    assert [message.model for message in messages(archive, "one")] == [None, log.model, None]


def test_a_log_that_is_compressed_and_archived_stays_the_same_session(home, archive):
    log = Rollout(home)
    log.prompt("Hello")
    import_all(archive)
    for move in (log.compress, log.archive):
        move()
        assert sync_all(archive).events == 0
        assert [(each.id, each.file_path, each.source_gone) for each in all_sessions(archive).values()] == [
            (log.id, str(log.path), False)
        ]


def test_a_deleted_log_stays_readable_and_searchable(log, archive):
    log.path.unlink()
    import_all(archive, full=True)
    assert texts(archive, "one") == ["First", "Second", "Third"]
    assert session(archive, "one").source_gone
    assert actions_for(archive, pk_of(archive, "one")).only_copy
    assert [hit.seq for hit in search(archive, "third", SearchFilter()).items] == [2]


def test_what_a_shortened_log_lost_is_kept_in_its_place_and_marked(log, archive):
    whole = log.path.read_bytes()
    first, _, third = whole.splitlines(keepends=True)
    log.path.write_bytes(first + third)
    log.reply("Fourth")
    sync_all(archive)
    marks = [(message.text, message.missing) for message in messages(archive, "one")]
    assert marks == [("First", False), ("Second", True), ("Third", False), ("Fourth", False)]

    log.path.write_bytes(whole)
    sync_all(archive)
    assert [message.missing for message in messages(archive, "one")] == [False, False, False, True]
    assert integrity.faults(archive) == []


def test_a_richer_copy_supersedes_a_poorer_one_but_loses_no_turn(home, archive):
    transcript = cursor.Transcript(home, "chat")
    for text in ("Only in the transcript", "In both"):
        transcript.prompt(text)
        transcript.reply("Poor reply")
    import_all(archive)
    chat = cursor.Chat(home, "chat")
    chat.prompt("In both")
    chat.reply("Rich reply")

    sync_all(archive)
    expected = ["Only in the transcript", "Poor reply", "In both", "Rich reply"]
    assert texts(archive, "chat") == expected

    shutil.rmtree(cursor.user_dir(home))
    import_all(archive, full=True)
    assert texts(archive, "chat") == expected


def test_a_session_or_a_project_is_synced_alone(log, home, archive):
    blog = ClaudeLog(home, "blog", "/code/blog")
    blog.prompt("Post")
    import_all(archive)
    log.prompt("More"), blog.prompt("More")
    Rollout(home, cwd="/code/shop").prompt("Same project, other tool")
    ClaudeLog(home, "unasked", "/code/other").prompt("Never imported")

    assert sync_session(archive, pk_of(archive, "one")).events == 1
    assert (sync_projects(archive, [session(archive, "one").project_id]).imported, len(texts(archive, "blog"))) == (
        1,
        1,
    )
    sync_projects(archive)
    assert texts(archive, "blog") == ["Post", "More"]
    assert "unasked" not in all_sessions(archive)


def test_what_was_removed_stays_removed_until_it_is_imported_again(log, home, archive):
    log.write("a.py", "secret = 1\n")
    sync_all(archive)
    remove_sessions(archive, [pk_of(archive, "one")])
    log.prompt("More")

    sync_all(archive)
    assert all_sessions(archive) == {}
    assert search(archive, "first", SearchFilter()).items == []
    assert [archive.value(f"SELECT count(*) FROM {table}") for table in ("events", "calls", "edits", "blobs")] == [
        0
    ] * 4

    import_all(archive, ids=["one"])
    assert texts(archive, "one")[-1] == "More"


def test_a_removed_project_gains_no_new_sessions(log, home, archive):
    remove_project(archive, session(archive, "one").project_id)
    ClaudeLog(home, "two", "/code/shop").prompt("New")
    sync_all(archive)
    assert all_sessions(archive) == {}

    import_all(archive, ids=["one"])
    sync_projects(archive)
    assert set(all_sessions(archive)) == {"one", "two"}


def test_a_source_log_is_synced_before_it_is_deleted(log, archive):
    log.prompt("Last")
    age(log.path)
    delete_source_log(archive, pk_of(archive, "one"))
    assert not log.path.exists()
    assert texts(archive, "one")[-1] == "Last"


def test_a_live_log_is_not_deleted(log, archive):
    with pytest.raises(ConflictError, match="live"):
        delete_source_log(archive, pk_of(archive, "one"))
    assert log.path.exists()


def test_a_log_with_a_record_that_was_skipped_is_not_deleted(log, archive, monkeypatch):
    monkeypatch.setattr(jsonl.LineReader, "record_limit", 5000)
    log.prompt("x" * 6000)
    age(log.path)
    with pytest.raises(ConflictError, match="could not be synced"):
        delete_source_log(archive, pk_of(archive, "one"))
    assert log.path.exists()


def test_a_database_and_a_log_that_a_fork_needs_are_not_deleted(home, archive):
    shared = opencode.Session(opencode.Database(home))
    shared.prompt("In a database")
    parent = Rollout(home)
    parent.prompt("Parent")
    parent.fork().prompt("Fork")
    age(parent.path)
    import_all(archive)
    refusals = [actions_for(archive, pk_of(archive, id)).delete_refusal for id in (shared.id, parent.id)]
    assert refusals == ["shared", "needed"]


def test_the_resume_command_quotes_what_came_from_the_log(home, archive):
    ClaudeLog(home, "one", "/code/a b; $(id)").prompt("Hello")
    ClaudeLog(home, "two", "D:\\It's $mine").prompt("Hello")
    import_all(archive)
    assert [actions_for(archive, pk_of(archive, id)).resume_command for id in ("one", "two")] == [
        "cd '/code/a b; $(id)' && claude --resume one",
        "cd -LiteralPath 'D:\\It''s $mine'; claude --resume two",
    ]


def test_a_sync_of_one_session_or_project_reports_its_own_unreadable_log_and_no_other(home, archive):
    own, other = opencode.Database(home), opencode.Database(home, "opencode-dev.db")
    log = opencode.Session(own).prompt("Hello")
    import_all(archive)
    for database in (own, other):
        for path in database.path.parent.glob(f"{database.path.name}*"):
            path.write_bytes(b"damaged" * 1000)
    for summary in (sync_session(archive, pk_of(archive, log.id)), sync_projects(archive)):
        assert (summary.failed, [problem.file for problem in summary.problems]) == (1, [str(own.path)])
    assert sync_all(archive).failed == 2
