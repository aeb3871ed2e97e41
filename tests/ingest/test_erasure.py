"""What the user removed is in no file of the data folder, in any form."""

import os
import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import apsw
import pytest
import zstandard

from chronicle.config import data_dir, snapshot_dir
from chronicle.errors import ChronicleError
from chronicle.ingest.actions import actions_for
from chronicle.ingest.archiver import Archiver
from chronicle.ingest.log_deletion import delete_source_log
from chronicle.ingest.removal import remove_project, remove_sessions
from chronicle.ingest.scan import scan
from chronicle.ingest.sync import sync_all
from chronicle.sources.registry import sources_named
from chronicle.store import archive as archive_module
from chronicle.store import erasure, integrity, schema
from chronicle.store.archive import Archive
from chronicle.store.search import SearchFilter, search
from chronicle.store.sessions import pk_of
from tests.archives import age, all_sessions, contents, import_all, messages, texts
from tests.builders import SAMPLES, opencode
from tests.builders.claude_code import FIRST, ClaudeLog, image, text
from tests.builders.codex import Rollout
from tests.processes import eventually

SECRET = "qzxhunterpassword"
RELEASED_ARCHIVE = Path(__file__).parents[1] / "compatibility" / "releases" / "1" / "archive.db.zst"


def readable_bytes(path):
    """The file's own bytes, each Zstandard frame among them, and each packed value of its tables."""
    yield (raw := path.read_bytes())
    packed = [memoryview(raw)[found.start() :] for found in re.finditer(re.escape(zstandard.FRAME_HEADER), raw)]
    if raw.startswith(b"SQLite format"):
        with closing(apsw.Connection(":memory:")) as copy:
            copy.deserialize("main", raw[:18] + b"\1\1" + raw[20:])  # these two bytes would ask for a WAL
            for (table,) in copy.execute("SELECT name FROM sqlite_schema WHERE rootpage AND type = 'table'").fetchall():
                values = (value for row in copy.execute(f"SELECT * FROM {table}") for value in row)
                packed += [value[1:] for value in values if isinstance(value, bytes)]
    for frame in packed:
        with suppress(zstandard.ZstdError):
            yield zstandard.ZstdDecompressor().decompressobj().decompress(frame)


def files_holding(*words):
    """Two letters are skipped, since the search index leaves out those that a word shares with the one before it."""
    wanted = [word[2:].encode() for word in words]
    return [
        path.name
        for path in data_dir().rglob("*")
        if path.is_file() and not path.name.endswith("-shm")  # closing this one would drop SQLite's locks
        if any(each in data for data in readable_bytes(path) for each in wanted)
    ]


@pytest.fixture
def secret_log(home):
    """The secret is in every place where a session can leave text. Another session lies beside it."""
    ClaudeLog(home, "other", "/code/blog").prompt("Keep me")
    log = ClaudeLog(home, "secret", "/code/shop", model=f"model-{SECRET}")
    log.prompt([text(f"My password is {SECRET}"), image(b"\x89PNG" + SECRET.encode())])
    log.title(f"About {SECRET}")
    log.write(f"{SECRET}.py", f"password = '{SECRET}'\n" * 100)
    log.shell("cat key", random.Random(1).randbytes(300_000).hex() + f" {SECRET}")
    log.append({"type": "hologram", "text": f"{SECRET} " * 100})
    (child := log.subagent(f"Use {SECRET}")).reply(f"I used {SECRET}")
    log.collect(child)
    age(log.path, child.path)
    return log


@pytest.mark.parametrize("removed", ["session", "project", "session whose log was deleted"])
def test_nothing_is_left_of_what_was_removed_and_the_file_shrinks(secret_log, archive, api, removed):
    import_all(archive)
    import_all(archive, full=True)
    api.get("/api/usage").raise_for_status()
    assert api.get("/api/recall", params={"q": SECRET}).json()["items"]
    schema.copy_to(archive.connection, backup := data_dir() / "chronicle.v2.backup.db")
    if removed == "session whose log was deleted":
        delete_source_log(archive, pk_of(archive, "secret"))
    assert {name.removesuffix("-wal").rpartition(".jsonl")[2] for name in files_holding(SECRET)} == {
        ".zst",
        archive.path.name,
        backup.name,
        "usage-cache.db",
        "recall-cache.db",
    }
    size = integrity.size(archive)

    if removed == "project":
        remove_project(archive, all_sessions(archive)["secret"].project_id)
    else:
        remove_sessions(archive, [pk_of(archive, "secret")])
    assert files_holding(SECRET) == []
    assert integrity.size(archive) < size - 300_000

    secret_log.prompt(f"Still {SECRET}")
    secret_log.subagent(f"A new task with {SECRET}")
    sync_all(archive)
    scan(archive, sources_named(None))
    api.get("/api/usage").raise_for_status()
    assert [each["session_id"] for each in api.get("/api/recall", params={"q": f"keep {SECRET}"}).json()["items"]] == [
        "other"
    ]
    assert files_holding(SECRET) == []
    assert (integrity.faults(archive), len(search(archive, "keep", SearchFilter()).items)) == ([], 1)
    with closing(Archive.unmigrated(backup)) as older:
        assert (integrity.faults(older), list(all_sessions(older)), texts(older, "other")) == (
            [],
            ["other"],
            ["Keep me"],
        )


@pytest.mark.parametrize("source", SAMPLES)
def test_no_source_leaves_a_prompt_or_a_title_behind_and_all_can_be_imported_again(home, archive, source):
    SAMPLES[source](home)
    import_all(archive)
    before = contents(archive)
    said = {
        each for id in before for each in (*texts(archive, id, "user"), before[id][0].summary) if len(each or "") > 12
    }
    assert files_holding(*said)
    remove_sessions(archive, [pk_of(archive, id) for id in before])
    sync_all(archive)
    assert files_holding(*said) == []
    import_all(archive)
    assert contents(archive) == before


def test_a_subagent_that_has_no_log_of_its_own_is_wiped_alone(home, archive):
    log = ClaudeLog(home, "parent", version=FIRST)
    log.prompt("Find it")
    (child := log.subagent("Look")).shell(f"echo {SECRET}", SECRET)
    child.call("Bash", {"command": f"login {SECRET}"})
    import_all(archive)
    (id,) = all_sessions(archive).keys() - {"parent"}
    schema.copy_to(archive.connection, data_dir() / "chronicle.v2.backup.db")
    assert [actions_for(archive, pk_of(archive, each)).in_parent_log for each in ("parent", id)] == [False, True]
    remove_sessions(archive, [pk_of(archive, id)])
    assert files_holding(SECRET) == []
    log.reply("Found it")
    sync_all(archive)
    assert texts(archive, "parent")[-1] == "Found it"
    assert files_holding(SECRET) == []


def test_a_removed_session_is_still_offered_by_its_title(home, archive):
    log = Rollout(home).prompt(f"Use {SECRET}")
    import_all(archive)
    remove_sessions(archive, [pk_of(archive, log.id)])
    (project,) = scan(archive, sources_named("codex")).projects["codex"]
    assert [(each.label, each.removed) for each in project.sessions] == [(f"Use {SECRET}", True)]
    assert files_holding(SECRET) == []


def test_what_the_last_release_removed_is_wiped_at_the_next_sync(home):
    data_dir().mkdir()
    (data_dir() / "chronicle.db").write_bytes(zstandard.decompress(RELEASED_ARCHIVE.read_bytes()))
    with closing(apsw.Connection(str(data_dir() / "chronicle.db"))) as released:
        weeks = released.execute("SELECT DISTINCT week FROM events").fetchall()
        released.execute("""PRAGMA foreign_keys = ON;
            INSERT INTO removed_sessions SELECT source, scope, native_id FROM sessions;
            DELETE FROM events; DELETE FROM calls; DELETE FROM edits; DELETE FROM blobs; DELETE FROM sessions""")
        for (week,) in weeks:
            released.execute(f"DELETE FROM search_{week} WHERE rowid IN (SELECT id FROM search_{week}_docsize)")
        labels = b"".join(listings for (listings,) in released.execute("SELECT listings FROM logs"))
    label = re.search(rb"label[\xa0-\xbf]([ -~]{12,})", labels)[1].decode()

    with closing(Archive()) as archive:
        assert {"chronicle.db", "chronicle.v1.backup.db"} <= set(files_holding(label))
        sync_all(archive)
        assert files_holding(label, "  税率") == []
        assert schema.backups_of(archive.path)


def test_an_erasure_that_a_reader_holds_up_is_reported_and_finished_by_a_later_sync(secret_log, archive, monkeypatch):
    monkeypatch.setattr(archive_module, "READER_SECONDS", 0)
    import_all(archive)
    with closing(Archive()) as reader, reader.reading():
        messages(reader, "secret")
        with pytest.raises(ChronicleError, match="not yet wiped"):
            remove_sessions(archive, [pk_of(archive, "secret")])
        assert list(all_sessions(archive)) == ["other"]
        ClaudeLog(secret_log.home, "new").prompt("Syncing goes on")
        assert sync_all(archive).imported == 1
    sync_all(archive)
    assert files_holding(SECRET)  # a watch must not rewrite the archive at every tick
    erasure._retry_at.clear()
    sync_all(archive)
    assert files_holding(SECRET) == []


def test_a_damaged_backup_or_cache_is_deleted(secret_log, archive):
    import_all(archive)
    for name in ("chronicle.v1.backup.db", "usage-cache.db"):
        (data_dir() / name).write_text(SECRET * 100)
    remove_sessions(archive, [pk_of(archive, "secret")])
    assert files_holding(SECRET) == []


@contextmanager
def watching(archive):
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        kept = pool.submit(Archiver(archive).run, stop)
        try:
            yield
        finally:
            stop.set()
        kept.result()


def snapshots():
    return [name for _, _, names in os.walk(snapshot_dir()) for name in names if not name.endswith(".lock")]


def test_a_watch_drops_its_copy_of_a_deleted_database(home, archive):
    opencode.Session(database := opencode.Database(home)).prompt("Hello")
    with watching(archive):
        eventually(lambda: all_sessions(archive) and snapshots())
        for path in database.path.parent.iterdir():
            path.unlink()
        eventually(lambda: not snapshots())


def test_a_watch_drops_its_copy_of_a_database_when_another_process_removes_a_session(home, archive, server):
    (session := opencode.Session(opencode.Database(home))).prompt(f"Use {SECRET}")
    with watching(archive):
        eventually(lambda: all_sessions(archive) and snapshots())
        server.api.delete(f"/api/sessions/{session.id}").raise_for_status()
        eventually(lambda: not snapshots())
    assert files_holding(SECRET) == []
