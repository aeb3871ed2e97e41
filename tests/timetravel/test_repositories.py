"""Which commits a session is rebuilt from, and that Git is only read."""

import os
import shutil
import subprocess
from datetime import timedelta
from unittest.mock import Mock

import pytest
from typer.testing import CliRunner

from chronicle import git
from chronicle.cli import build_app
from chronicle.ingest.projects import associate
from chronicle.timetravel.answers.commits import commits_of
from chronicle.timetravel.answers.diffs import patch_between
from chronicle.timetravel.answers.files import file_at, tree_at
from chronicle.timetravel.answers.restore import restore
from chronicle.timetravel.blame.files import blame_today
from chronicle.timetravel.evidence.contents import LARGEST_TEXT
from tests.archives import session
from tests.builders.quill import QuillLog
from tests.timetravel.workshop import numbered

TEXT = numbered(20)


@pytest.fixture(params=["with a reflog", "without"])
def settle(request, project):
    return project.forget_reflog if request.param == "without" else lambda: None


def move_project(project, log, folder):
    project.pk(log)
    associate(project.archive, session(project.archive, log.id).project_id, str(folder))


def test_the_commit_that_the_log_names_wins(project, settle):
    named = project.commit({"a.txt": "named\n"})
    project.commit({"a.txt": "newer\n"})
    log = project.codex(git={"commit_hash": named, "branch": "main"})
    settle()
    found = project.file(log, "a.txt")
    assert (found.content, found.commit) == ("named\n", named)


def test_other_branches_do_not_leak_in(project, settle):
    project.commit({"a.txt": "main\n"})
    project.git("switch", "-qc", "feature")
    on_feature = project.claude("on-feature", branch="feature")
    on_feature.write("a.txt", "feature\n", before="main\n")
    project.commit({"a.txt": "feature\n"})
    project.git("switch", "-q", "main")
    on_main = project.claude("on-main")
    project.commit({"b.txt": "b\n"})
    project.git("merge", "-q", "--no-ff", "--no-edit", "feature")
    after_merge = project.claude("after-merge")
    settle()
    assert [project.state(log, "a.txt")[0] for log in (on_feature, on_main, after_merge)] == [
        "feature\n",
        "main\n",
        "feature\n",
    ]


def test_a_log_that_names_no_branch_is_placed_by_the_commit_that_holds_its_work(project, settle, quill):
    project.commit({"a.txt": "main\n"})
    project.git("switch", "-qc", "feature")
    project.commit({"only.txt": "on feature\n"})
    on_feature = project.join(QuillLog(project.home, "on-feature", project.folder, project.later()))
    on_feature.write("a.txt", "feature\n")
    project.commit({"a.txt": "feature\n"})
    project.git("switch", "-q", "main")
    on_main = project.join(QuillLog(project.home, "on-main", project.folder, project.later()))
    on_main.prompt("Hello.")
    settle()
    assert project.state(on_feature, "only.txt")[0] == "on feature\n"
    assert [project.state(on_main, path)[0] for path in ("a.txt", "only.txt")] == ["main\n", None]


def test_a_deleted_branch_is_found_in_its_merge(project, settle):
    project.commit({"a.txt": "main\n"})
    project.git("switch", "-qc", "feature")
    project.commit({"a.txt": "feature\n"})
    log = project.claude(branch="feature")
    project.later()
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--no-ff", "--no-edit", "feature")
    project.git("branch", "-qd", "feature")
    settle()
    assert project.state(log, "a.txt") == ("feature\n", "commit")


def test_a_branch_that_is_gone_with_its_commit_falls_back_on_head(project):
    project.commit({"a.txt": TEXT})
    log = project.codex(git={"commit_hash": "a" * 40, "branch": "gone"}).edit("a.txt", "line 1\n", "one\n")
    assert project.state(log, "a.txt") == (numbered(20, n1="one"), "inferred")


def test_a_rebase_brings_nothing_into_the_past(project, settle):
    project.commit({"a.txt": "first\n", "b.txt": "first\n"})
    project.git("branch", "feature")
    project.git("switch", "-q", "feature")
    project.commit({"a.txt": "feature\n"})
    project.git("switch", "-q", "main")
    project.commit({"b.txt": "upstream\n"})
    project.git("switch", "-q", "feature")
    log = project.claude(branch="feature")
    project.later()
    project.git("rebase", "-q", "main")
    settle()
    assert [project.state(log, path)[0] for path in ("a.txt", "b.txt")] == ["feature\n", "first\n"]


def test_a_switch_of_branch_during_the_session_is_followed(project):
    project.commit({"a.txt": "main\n"})
    project.git("switch", "-qc", "feature")
    project.commit({"a.txt": "feature\n"})
    log = project.claude(branch="feature")
    project.later()
    project.git("switch", "-q", "main")
    project.later()
    log.prompt("And here?")
    assert [project.state(log, "a.txt", seq)[0] for seq in (0, 1)] == ["feature\n", "main\n"]


def test_a_stash_by_hand_ends_exact(project):
    project.commit({"a.txt": "one\n"})
    log = project.claude()
    log.write("a.txt", "two\n", before="one\n")
    project.save({"a.txt": "two\n"})
    project.later()
    project.git("stash", "-q")
    project.later()
    log.prompt("More.")
    assert [project.file(log, "a.txt", seq).fidelity for seq in (2, 3)] == ["exact", "inferred"]


def test_a_session_older_than_the_first_commit_is_worked_back_from_it(project):
    log = project.codex().edit("a.txt", "line 1\n", "one\n")
    project.commit({"a.txt": numbered(20, n1="one")})
    assert project.state(log, "a.txt", 0) == (TEXT, "inferred")
    assert project.state(log, "a.txt") == (numbered(20, n1="one"), "inferred")
    assert project.file(log, "a.txt").commit is None


def test_a_shallow_clone_gives_what_it_has(project, tmp_path):
    project.commit({"a.txt": TEXT})
    log = project.codex().edit("a.txt", "line 1\n", "one\n")
    project.commit({"a.txt": numbered(20, n1="one")})
    project.git("clone", "-q", "--depth=1", project.folder.as_uri(), tmp_path / "shallow")
    move_project(project, log, tmp_path / "shallow")
    assert project.state(log, "a.txt", 0) == (TEXT, "inferred")


def test_it_works_after_the_log_is_deleted_and_the_project_moved(project, tmp_path):
    project.commit({"a.txt": TEXT})
    log = project.codex().edit("a.txt", "line 1\n", "one\n")
    assert project.file(log, "a.txt").content
    log.path.unlink()
    shutil.move(project.folder, tmp_path / "moved")
    assert project.state(log, "a.txt") == (None, "unknown")
    move_project(project, log, tmp_path / "moved")
    assert project.state(log, "a.txt") == (numbered(20, n1="one"), "inferred")


@pytest.mark.parametrize("removed", [False, True])
def test_a_worktree_has_its_own_past(project, removed):
    project.commit({"a.txt": "main\n"})
    tree = project.folder.parent / "shop.worktrees" / "fix"
    project.git("worktree", "add", "-qb", "fix", tree)
    project.commit({"a.txt": "fix\n"}, folder=tree)
    in_tree = project.claude("in-tree", cwd=tree, branch="fix")
    in_tree.write("new.txt", "new\n")
    in_main = project.claude("in-main")
    if removed:
        project.git("worktree", "remove", tree)
    assert [project.state(in_tree, path)[0] for path in ("a.txt", "new.txt")] == ["fix\n", "new\n"]
    assert [project.state(in_main, path)[0] for path in ("a.txt", "new.txt")] == ["main\n", None]


def test_a_project_in_a_subfolder_sees_only_itself(project):
    project.commit({"app/a.txt": "a\n", "secret.txt": "s\n"})
    log = project.claude(cwd=project.folder / "app")
    log.write("b.txt", "b\n")
    for outside in ("../secret.txt", "/etc/motd", ".git/config"):
        log.write(outside, "overwritten\n")
    assert tree_at(project.archive, project.pk(log), None).paths == ["a.txt", "b.txt"]
    assert patch_between(project.archive, project.pk(log)).data.startswith(b"diff --git a/app/b.txt b/app/b.txt\n")


def test_an_edit_through_a_link_changes_the_file_behind_it(project, tmp_path):
    for link, target in {"CLAUDE.md": "docs/rules.md", "manual": "docs", "out": "../secret", "loop": "loop"}.items():
        (project.folder / link).symlink_to(target)
    project.commit({"docs/rules.md": "one\n"})
    log = project.claude()
    log.read("docs/rules.md", "one\n")
    log.edit("CLAUDE.md", "one", "two", before="one\n")
    log.edit("manual/rules.md", "two", "three", before="two\n")
    log.write("out", "secret\n", before="")
    log.write("loop/a.txt", "never\n")
    texts = [(text, "exact") for text in ("one\n", "two\n", *["three\n"] * 3)]
    assert project.at_calls(log, "docs/rules.md") == project.at_calls(log, "CLAUDE.md") == texts
    assert [project.state(log, path)[0] for path in ("out", "manual")] == ["../secret", "docs"]
    assert [each.path for each in tree_at(project.archive, project.pk(log), None).changed] == ["docs/rules.md"]


def test_binary_and_huge_files_are_flagged(project):
    project.commit({"logo.png": b"\x89PNG\0", "latin.txt": b"caf\xe9", "huge.txt": "x" * (LARGEST_TEXT + 1)})
    log = project.codex()
    found = [project.file(log, path) for path in ("logo.png", "latin.txt", "huge.txt")]
    assert [(each.content, each.exists, each.size, each.binary, each.too_large) for each in found] == [
        (None, True, 5, True, False),
        (None, True, 4, True, False),
        (None, True, LARGEST_TEXT + 1, False, True),
    ]


def test_commits_fall_at_the_call_that_made_them_or_between_turns(project, settle):
    project.commit({"a.txt": "0\n"})
    log = project.claude()
    log.write("a.txt", "1\n", before="0\n")
    call = log.call("Bash", {"command": "git commit -am One"})
    project.commit({"a.txt": "1\n"}, "By the agent", wait=0)
    log.result(call, "")
    log.reply("Committed.")
    project.commit({"b.txt": "b\n"}, "Between turns")
    log.prompt("More.")
    log.write("a.txt", "2\n", before="1\n")
    project.commit({"a.txt": "2\n"}, "Just after")
    project.now += timedelta(days=1)
    project.commit({"a.txt": "3\n"}, "Next day")
    settle()
    found = [(commit.subject, commit.seq) for commit in commits_of(project.archive, project.pk(log))]
    assert found == [("By the agent", 3), ("Between turns", 5), ("Just after", 8)]
    assert [project.state(log, "b.txt", seq)[0] for seq in (5, 6)] == [None, "b\n"]


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


@pytest.mark.skipif(os.name == "nt", reason="The configured program is a shell script.")
def test_git_writes_nothing_and_runs_none_of_the_repositorys_programs(project, tmp_path):
    project.commit({"a.txt": TEXT, ".gitattributes": "* text filter=x diff=x\n"})
    log = project.codex().edit("a.txt", "line 1\n", "one\n")
    project.commit({"a.txt": numbered(20, n1="one")})
    project.commit({"a.txt": None, "b.txt": numbered(20, n1="one", n2="two")})
    program, trace = tmp_path / "program", tmp_path / "ran"
    program.write_text(f"#!/bin/sh\ntouch '{trace}'\n")
    program.chmod(0o755)
    for name in (
        "core.fsmonitor",
        "core.pager",
        "filter.x.smudge",
        "filter.x.clean",
        "diff.x.textconv",
        "diff.external",
    ):
        project.git("config", name, program)
    os.utime(project.folder / "b.txt", (1, 1))
    pk, before = project.pk(log), snapshot(project.folder)
    assert patch_between(project.archive, pk).data
    assert tree_at(project.archive, pk, None).changed
    assert restore(project.archive, pk, None, tmp_path / "restored").files
    assert blame_today(project.archive, project.folder / "b.txt").origins
    assert (snapshot(project.folder), trace.exists()) == (before, False)
    project.git("status")
    assert trace.exists()


def test_a_partial_clone_is_not_filled_by_a_fetch(project, tmp_path):
    project.commit({"a.txt": "old\n", "b.txt": "same\n"})
    log = project.codex().write("c.txt", "new\n")
    project.commit({"a.txt": None, "c.txt": "new\n"})
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "-q", "--filter=blob:none", project.folder.as_uri(), tmp_path / "partial")
    move_project(project, log, tmp_path / "partial")
    before = snapshot(tmp_path / "partial")
    assert [project.state(log, path) for path in ("a.txt", "b.txt")] == [(None, "unknown"), ("same\n", "commit")]
    assert blame_today(project.archive, tmp_path / "partial" / "c.txt").origins
    assert snapshot(tmp_path / "partial") == before


def test_stepping_through_a_session_starts_no_process(project, monkeypatch):
    project.commit({f"{number}.txt": TEXT for number in range(30)})
    log = project.codex()
    for number in range(30):
        log.edit(f"{number}.txt", "line 1\n", "one\n")
    pk, seqs, started, run = project.pk(log), project.seqs(log), [], subprocess.run
    monkeypatch.setattr(
        subprocess, "run", lambda *arguments, **options: started.append(1) or run(*arguments, **options)
    )
    tree_at(project.archive, pk, 0)
    file_at(project.archive, pk, "0.txt", 0)
    at_first = len(started)
    for number, seq in enumerate(seqs):
        assert len(tree_at(project.archive, pk, seq).changed) == number + 1
        assert file_at(project.archive, pk, f"{number}.txt", seq).content == numbered(20, n1="one")
    assert 0 < at_first == len(started) < 20


def test_a_repository_that_git_refuses_is_named_as_the_cause(project, archive, tmp_path, monkeypatch, caplog):
    project.commit({"a.txt": TEXT})
    pk = project.pk(project.claude())
    with monkeypatch.context() as patch:
        patch.setitem(git._VARIABLES, "GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
        restored = restore(archive, pk, None, tmp_path / "refused")
        assert restored.files == 0
        assert "safe.directory" in restored.git_error
        assert tree_at(archive, pk, None).git_error == restored.git_error
        assert caplog.text.count("dubious ownership") == 1
    assert restore(archive, pk, None, tmp_path / "allowed").files == 1


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_restore_fails_without_the_files_of_a_refused_repository(project, tmp_path, monkeypatch, options):
    project.commit({"a.txt": TEXT})
    project.pk(log := project.claude())
    monkeypatch.setitem(git._VARIABLES, "GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    done = CliRunner().invoke(build_app(), ["restore", log.id, "--to", str(tmp_path / "refused"), *options])
    assert done.exit_code == 1
    assert "lacks the files that only Git has" in str(done.exception)
    assert "refused" in done.stdout


def test_git_has_a_time_limit(project, archive, monkeypatch):
    project.commit({"a.txt": TEXT})
    pk = project.pk(project.claude())
    head = project.folder / ".git" / "HEAD"
    head.unlink()
    os.mkfifo(head)  # Git waits on it for ever, as on a stalled network drive
    monkeypatch.setattr(git, "TIME_LIMIT", 0.2)
    monkeypatch.setattr(git, "time", clock := Mock(monotonic=lambda: 100))
    monkeypatch.setattr(git.subprocess, "run", run := Mock(wraps=git.subprocess.run))
    for _ in range(2):
        assert "did not answer within 0.2 seconds" in tree_at(archive, pk, None).git_error
    assert run.call_count == 1  # It is waited for once, and not once for each command.
    head.unlink()
    head.write_text("ref: refs/heads/main\n")
    clock.monotonic = lambda: 101
    monkeypatch.setattr(git, "TIME_LIMIT", 60)
    assert tree_at(archive, pk, None).git_error is None


@pytest.mark.parametrize(
    ("line", "ending"),
    [("autocrlf = yes", "\r\n"), ("autocrlf", "\r\n"), ("autocrlf = 1", "\r\n"), ("autocrlf = off", "\n")],
)
def test_autocrlf_is_read_as_git_reads_it(project, line, ending):
    project.commit({"a.txt": "one\ntwo\n"})
    with (project.folder / ".git" / "config").open("a") as config:
        config.write(f"[core]\n{line}\n")
    assert project.file(project.claude(), "a.txt").content == f"one{ending}two{ending}"
