"""Merging another data folder, or a backup."""

import shutil
from contextlib import closing

import pytest
from msgspec.structs import replace

from chronicle.config import save_setting
from chronicle.errors import ChronicleError
from chronicle.ingest.removal import remove_sessions
from chronicle.ingest.run import Run
from chronicle.ingest.sync import sync_all
from chronicle.ingest.transfer.merge import merge
from chronicle.sources.claude_code import ClaudeCode
from chronicle.sources.registry import all_sources
from chronicle.store import integrity, kept, projects, sessions
from chronicle.store.archive import Archive
from chronicle.store.backup import back_up
from chronicle.store.forks import copied_keys
from chronicle.store.kept.table import all_files
from chronicle.store.search import SearchFilter, search
from chronicle.store.sessions import pk_of
from tests.archives import all_sessions, contents, import_all, messages, session
from tests.builders.claude_code import ClaudeLog
from tests.compatibility.record import RELEASES, unpack_archive
from tests.machines.homes import prompts, spent
from tests.machines.test_copies import ID, write
from tests.sources.test_contract import builder_of


def shown(archive):
    """All that an archive shows, less what tells on which machine it is."""
    local = {"machine": None, "source_gone": False, "project_name": ""}
    stored = {
        table: sorted(archive.rows(f"SELECT s.id, {columns} FROM {table} JOIN sessions s ON pk = session"), key=repr)
        for table, columns in [("blob_uses", "hash"), ("links", "event_key, value, basis"), ("problems", "cause, raw")]
    }
    return stored, {id: (replace(facts, **local), *rest) for id, (facts, *rest) in contents(archive).items()}


def originals(archive):
    return [(file.name, b"".join(kept.content(kept.folder_of(archive), file))) for file in all_files(archive)]


def traces(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def said(archive):
    return [(each.text, each.missing) for each in messages(archive, ID) if each.kind == "user"]


def cut(log, start, end):
    """Takes lines out of a log, as a tool does that rewrites it."""
    lines = log.path.read_text().splitlines(keepends=True)
    log.path.write_text("".join(lines[:start] + lines[end:]))


@pytest.mark.parametrize("key", all_sources())
def test_the_sessions_of_every_source_arrive_whole(key, archive, on):
    with on("box") as (box, other):
        builder_of(key).sample(box)
        import_all(other, key)
        expected, files = shown(other), originals(other)
    assert merge(archive, other.path.parent, "box").failed == 0
    assert shown(archive) == expected
    assert sorted(originals(archive)) == sorted(files)
    assert {each.machine for each in all_sessions(archive).values()} == {"box"}
    assert integrity.faults(archive) == []


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_the_archive_of_a_release_is_merged_whole_and_left_untouched(release, archive, tmp_path):
    for name in ("old", "migrated"):
        unpack_archive(release, tmp_path / name)
    before = traces(tmp_path / "old")
    assert merge(archive, tmp_path / "old", "old").failed == 0
    assert traces(tmp_path / "old") == before
    with closing(Archive(tmp_path / "migrated")) as migrated:
        assert shown(archive) == shown(migrated)
    assert search(archive, "税率", SearchFilter()).items
    again = merge(archive, tmp_path / "old" / "chronicle.db", "old")
    assert (again.imported, again.updated, again.events) == (0, 0, 0)


@pytest.mark.parametrize("is_here_too", [False, True])
def test_what_a_fork_took_from_a_removed_session_stays_marked_as_copied(home, archive, on, is_here_too):
    with on("box") as (box, other):
        (private := ClaudeLog(box, "private")).prompt("Secret")
        private.reply("Noted")
        (fork := private.fork("fork")).prompt("Own")
        sync_all(other)
        remove_sessions(other, [pk_of(other, "private")])
    if is_here_too:
        (here := home / fork.path.relative_to(box)).parent.mkdir(parents=True)
        shutil.copy(fork.path, here)
        sync_all(archive)

    merge(archive, other.path.parent, "box")

    copied = copied_keys(archive, pk_of(archive, "fork"))
    assert [each.text for each in messages(archive, "fork") if each.key not in copied] == ["Own"]


@pytest.mark.parametrize(
    "text", ['Why?\n<pasted_content id="a">\ntax = 2\n</pasted_content id="a">', "Operation stopped by hook: busy"]
)
def test_a_copy_that_an_older_reader_stored_is_no_fork_and_undoes_no_correction(text, home, archive, on, monkeypatch):
    (log := ClaudeLog(home, "one")).prompt("Go.")
    log.prompt(text)
    import_all(archive)
    before = contents(archive)
    with on("box") as (box, other), monkeypatch.context() as older:
        shutil.copytree(home / ".claude", box / ".claude")
        older.setattr(ClaudeCode, "version", 1)
        older.setattr("chronicle.sources.claude_code.prompts._unwrapped", lambda text: text)
        older.setattr("chronicle.sources.claude_code.prompts._TOOLS_OWN_WORDS", ())
        import_all(other)
        assert [(each.kind, each.text) for each in messages(other, "one")] == [("user", "Go."), ("user", text)]
    merge(archive, other.path.parent, "box")
    assert contents(archive) == before


def test_all_that_only_the_other_archive_has_comes_along_while_it_is_in_use(archive, on):
    with on("box") as (box, other):
        log = write(box, "abc")
        sync_all(other)
        cut(log, 2, 4)
        sync_all(other)
        log.path.unlink()
        save_setting(["archive", "keep_logs"], False)
        ClaudeLog(box, "only-rows").prompt("No log was kept")
        sync_all(other)
        sessions.rename(other, pk_of(other, ID), "My name")
        projects.rename(other, session(other, ID).project_id, "My project")
        expected, files, before = shown(other), originals(other), traces(box)
        with on("home"):
            merge(archive, box / ".chronicle", "box")
        assert traces(box) == before
    assert shown(archive) == expected
    assert said(archive) == [("a", False), ("ab", True), ("abc", False)]
    assert originals(archive) == files
    assert len(files) == 2
    merged = session(archive, ID)
    assert (merged.title, merged.project_name, merged.source_gone) == ("My name", "My project", True)
    sync_all(archive, run=Run(full=True))  # This reads the kept files again.
    assert shown(archive) == expected


def test_an_older_copy_adds_what_the_log_here_has_lost(home, archive, on):
    with on("box") as (box, other):
        log = write(box, "abc")
        sync_all(other)
        cut(log, 2, 4)
        sync_all(other)
    cut(here := write(home, "abcd"), 2, 4)
    sync_all(archive)
    assert merge(archive, other.path, "box").events == 2
    assert said(archive) == [("a", False), ("ab", True), ("abc", False), ("abcd", False)]
    assert (session(archive, ID).machine, spent(archive), integrity.faults(archive)) == (None, 4, [])
    assert len(all_files(archive)) == 2
    (latest,) = kept.latest(all_files(archive))
    assert b"".join(kept.content(kept.folder_of(archive), latest)) == here.path.read_bytes()


@pytest.mark.parametrize("order", ["123", "321", "213"])
def test_copies_that_went_on_differently_are_both_kept_in_any_order(order, archive, on):
    folders = {}
    for name, turns in {"1": "ab", "2": "abc", "3": "abd"}.items():
        with on(name) as (box, other):
            write(box, turns)
            sync_all(other)
            folders[name] = other.path.parent
    for name in order:
        merge(archive, folders[name], name)
    assert sorted(prompts(archive).values()) == [["a", "ab", "abc"], ["a", "ab", "abd"]]
    assert (spent(archive), len(all_files(archive))) == (4, 2)
    before = contents(archive), all_files(archive)
    for name in order:
        merge(archive, folders[name], f"again-{name}")
    assert (contents(archive), all_files(archive)) == before


def test_an_own_backup_adds_no_copy_and_brings_nothing_removed_back(home, archive, tmp_path):
    write(home, "ab")
    (removed := ClaudeLog(home, "removed")).prompt("Forget this")
    removed.subagent("And this").reply("Gone")
    sync_all(archive)
    sessions.rename(archive, pk_of(archive, ID), "Before")
    back_up(archive, backup := tmp_path / "backups" / "monday.db")
    write(home, "abc")
    sync_all(archive)
    sessions.rename(archive, pk_of(archive, ID), "After")
    remove_sessions(archive, [pk_of(archive, "removed")])
    before = contents(archive), all_files(archive)
    summary = merge(archive, backup, "backup")
    assert (summary.imported, summary.updated, summary.unchanged) == (0, 0, 1)
    assert (contents(archive), all_files(archive)) == before


@pytest.mark.parametrize("key", ["cline", "gemini-cli", "opencode", "cursor"])
def test_a_log_that_its_tool_writes_anew_is_kept_once_in_either_order(key, home, archive, fresh_archive, tmp_path):
    log = builder_of(key).sample(home)
    import_all(archive, key)
    back_up(archive, backup := tmp_path / "backups" / "early.db")
    log.prompt("And one more thing")
    log.reply("Done too")
    import_all(archive, key)
    expected = shown(archive), sorted(originals(archive))
    merge(archive, backup, "backup")
    assert (shown(archive), sorted(originals(archive))) == expected
    other = fresh_archive()
    for path in (backup, archive.path):
        merge(other, path, "box")
    assert (shown(other), sorted(originals(other))) == expected


def test_what_is_excluded_here_stays_out(archive, on):
    with on("box") as (box, other):
        ClaudeLog(box, "secret", cwd="/srv/secret").prompt("Hidden")
        ClaudeLog(box, "open", cwd="/srv/open").prompt("Shown")
        sync_all(other)
    save_setting(["archive", "exclude"], ["/srv/secret"])
    assert merge(archive, other.path, "box").excluded == 1
    assert list(all_sessions(archive)) == ["open"]


def test_a_damaged_kept_file_costs_no_rows_and_is_taken_once_it_is_mended(archive, on, tmp_path):
    with on("box") as (box, other):
        write(box, "ab")
        sync_all(other)
        files = originals(other)
    shutil.move(kept.folder_of(other), tmp_path / "aside")
    (problem,) = merge(archive, other.path, "box").problems
    assert "it is missing" in problem.cause
    assert prompts(archive) == {ID: ["a", "ab"]}
    shutil.move(tmp_path / "aside", kept.folder_of(other))
    assert merge(archive, other.path, "box").problems == []
    assert originals(archive) == files


def test_a_session_with_damaged_rows_costs_no_other(archive, on):
    with on("box") as (box, other):
        for id in ("damaged", "whole"):
            ClaudeLog(box, id).prompt("Hello")
        sync_all(other)
        other.execute("UPDATE events SET body = x'01ff' WHERE session = ?", (pk_of(other, "damaged"),))
    (problem,) = merge(archive, other.path, "box").problems
    assert (problem.file, list(all_sessions(archive))) == ("session damaged", ["whole"])
    assert "can't be read" in problem.cause


def test_what_is_no_archive_to_merge_is_refused_by_name(archive, on, tmp_path):
    with on("newer") as (_, newer):
        newer.connection.pragma("user_version", 999)
    with on("cut") as (_, damaged):
        pass
    damaged.path.write_bytes(damaged.path.read_bytes()[:40_000])
    (tmp_path / "notes.txt").write_text("Some notes\n" * 100)
    causes = {
        tmp_path / "nowhere": "There is no file or folder",
        tmp_path: "has no chronicle.db",
        tmp_path / "notes.txt": "not a database",
        archive.path.parent: "this archive itself",
        newer.path: "newer Chronicle",
        damaged.path: "malformed",
    }
    for path, cause in causes.items():
        with pytest.raises(ChronicleError, match=cause):
            merge(archive, path, "box")
