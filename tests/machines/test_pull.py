"""Pulling a mounted home folder."""

import shutil
from contextlib import closing

import pytest

from chronicle.config import load_settings, save_setting, settings_path
from chronicle.errors import InvalidError, NotFoundError
from chronicle.ingest.machines.pull import pull
from chronicle.ingest.machines.status import machine_statuses
from chronicle.ingest.sync import sync_all
from chronicle.sources.claude_code import ClaudeCode
from chronicle.store import kept, schema
from chronicle.store.archive import Archive
from tests.archives import all_sessions, session, texts
from tests.builders import aider, opencode
from tests.builders.claude_code import ClaudeLog
from tests.ingest.test_unread import write
from tests.machines.homes import mounted, pulled
from tests.processes import chronicle, chronicle_json


@pytest.fixture
def box(home):
    return mounted(home, "box")


def test_only_what_is_new_is_opened_even_after_a_local_sync(box, archive, monkeypatch):
    (log := ClaudeLog(box, "one")).prompt("First")
    ClaudeLog(box, "two").prompt("Other")
    pulled(archive, "box")
    sync_all(archive)
    scanned, scan = [], ClaudeCode.scan
    monkeypatch.setattr(ClaudeCode, "scan", lambda self, log: scanned.append(log.path) or scan(self, log))
    log.prompt("Second")
    summary = pulled(archive, "box")
    assert (summary.updated, summary.unchanged, summary.events, scanned) == (1, 1, 1, [str(log.path)])
    assert not any(each.source_gone for each in all_sessions(archive).values())


def test_a_log_that_the_machine_deleted_is_gone(box, archive):
    (log := ClaudeLog(box, "one")).prompt("First")
    pulled(archive, "box")
    log.path.unlink()
    pulled(archive, "box")
    assert session(archive, "one").source_gone


@pytest.mark.parametrize("left", ["nothing", "the mount point", "a stray file"])
def test_an_unmounted_home_is_only_out_of_date(left, box, archive):
    ClaudeLog(box, "one").prompt("First")
    pulled(archive, "box")
    (before,) = machine_statuses(archive)
    box.rename(aside := box.with_name("aside"))
    if left != "nothing":
        box.mkdir()
    if left == "a stray file":
        (box / ".DS_Store").touch()
    assert "does not seem to be mounted" in pull(archive)[0].failure
    (status,) = machine_statuses(archive)
    assert (status.pulled_at, status.session_count, bool(status.failure)) == (before.pulled_at, 1, True)
    assert not session(archive, "one").source_gone

    shutil.rmtree(box, ignore_errors=True)
    aside.rename(box)
    assert pulled(archive, "box").unchanged == 1
    assert machine_statuses(archive)[0].failure is None


@pytest.mark.parametrize("link", [".claude", ".claude/projects/*", ".claude/projects/*/*.jsonl", "**/opencode.db"])
def test_a_link_does_not_lead_to_this_machines_logs(link, home, box, archive):
    if "opencode" in link:
        opencode.Session(opencode.Database(home), "ses_1").prompt("Local")
    else:
        ClaudeLog(home, "one").prompt("Local")
    target = next(home.glob(link))
    (there := box / target.relative_to(home)).parent.mkdir(parents=True, exist_ok=True)
    there.symlink_to(target)
    summary = pulled(archive, "box")
    assert all_sessions(archive) == {}
    assert {each.cause for each in summary.problems} == {"it leads out of that machine's home folder"}


def test_other_links_in_the_home_are_no_problem(home, box, archive):
    aider.Chat(home / "shop").prompt("Local")
    (box / "code").symlink_to(home)
    summary = pulled(archive, "box")
    assert (summary.imported, summary.problems) == (0, [])


def test_a_conversation_that_no_reader_takes_is_reported(box, archive):
    path = write(box / ".codex/sessions/2026/thread.json")
    assert [each.file for each in pulled(archive, "box").unread] == [str(path)]


def test_the_sessions_of_an_older_archive_are_this_machines(home, monkeypatch):
    with monkeypatch.context() as before:
        before.setattr(schema, "MIGRATIONS", schema.MIGRATIONS[:11])
        with closing(Archive()) as old:
            old.execute("INSERT INTO projects (key) VALUES ('/code/shop')")
            columns = "id, source, scope, native_id, visible, project"
            old.execute(f"INSERT INTO sessions ({columns}) VALUES ('a', 'codex', '', 'a', 1, 1)")
    with closing(Archive()) as archive:
        assert (session(archive, "a").machine, machine_statuses(archive)) == (None, [])


def test_a_link_inside_the_home_is_followed(box, archive):
    ClaudeLog(box / "dotfiles", "one").prompt("There")
    (box / ".claude").symlink_to("dotfiles/.claude")
    pulled(archive, "box")
    assert texts(archive, "one") == ["There"]


def test_a_side_file_that_is_a_link_is_neither_read_nor_kept(home, box, archive):
    (secret := home / "secret.json").write_text('{"description": "local words", "toolUseId": "local words"}')
    (log := ClaudeLog(box, "one")).prompt("Go")
    (subagents := log.path.with_suffix("") / "subagents").mkdir(parents=True)
    agent = ClaudeLog(box, "one", path=subagents / "agent-a1.jsonl")
    agent.fields |= {"isSidechain": True, "agentId": "a1"}
    agent.prompt("Task")
    (side := subagents / "agent-a1.meta.json").symlink_to(secret)
    pulled(archive, "box")
    assert len(all_sessions(archive)) == 2
    assert "local words" not in repr(all_sessions(archive))
    assert side.name not in repr(kept.of_sessions(archive, [1, 2]))


def test_the_command_pulls_the_others_when_one_machine_is_off(home, box):
    ClaudeLog(box, "one").prompt("First")
    mounted(home, "away").rmdir()
    done = chronicle("pull", status=1)
    assert "1 session imported" in done.stdout
    assert "away is out of date" in done.stderr
    (result,) = chronicle_json("pull", "box")
    assert (result["machine"], result["failure"], result["summary"]["unchanged"]) == ("box", None, 1)


def test_an_unknown_name_is_refused(box, archive):
    with pytest.raises(NotFoundError, match="It names box"):
        pull(archive, "bx")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("[machines.a]", "either `home` or `ssh`"),
        ("[machines.a]\nhome = '~'\nssh = 'b'", "not both"),
        ("[machines.a]\nhome = 'mnt'", "not a full path, at machines.a"),
        ("[machines.a]\nssh = '-p 22 me@b'", "not like user@host"),
        ("[machines.local]\nssh = 'b'", "stands for this machine"),
        ("[machines.'a/b']\nssh = 'b'", "can't name a machine"),
    ],
)
def test_a_wrong_machine_in_the_settings_is_explained(table, cause, archive):
    settings_path().write_text(table)
    with pytest.raises(InvalidError, match=cause):
        load_settings()


def test_an_error_of_the_system_is_one_machines_failure(home, archive, tmp_path, monkeypatch):
    save_setting(["machines", "away", "ssh"], "away")
    ClaudeLog(mounted(home, "box"), "one").prompt("First")
    (tmp_path / "ssh").touch(mode=0o600)
    monkeypatch.setenv("PATH", str(tmp_path))
    away, box = pull(archive)
    assert ("Permission denied" in away.failure, box.summary.imported) == (True, 1)
    assert machine_statuses(archive)[0].failure == away.failure
