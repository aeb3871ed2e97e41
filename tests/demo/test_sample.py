"""The sample, as the real pipeline reads it."""

import subprocess
import sys
from unittest.mock import Mock

import pytest

from chronicle.demo.sample import SampleProject
from chronicle.demo.scripts import Create, Edit, Prompt, Run, Say, Think, scripts
from chronicle.demo.writers import WRITERS, copilot_chat, cursor
from chronicle.ingest.machines.pull import pull
from chronicle.ingest.sync import sync_all
from tests.processes import chronicle


@pytest.fixture
def sample(home, monkeypatch):
    monkeypatch.setenv("CHRONICLE_CURSOR_DIR", str(home / cursor.FOLDER))
    monkeypatch.setenv("CHRONICLE_VSCODE_DIR", str(home / copilot_chat.FOLDER))
    return SampleProject(home)


def write_live_actions(sample, archive):
    sample.write_live_actions(archive, Mock(wait=Mock(side_effect=[False] * len(scripts()[-1].live) + [True])))


def sessions(api, **query):
    return api.get("/api/sessions", params=query).json()["items"]


def test_the_tools_of_both_machines_work_on_one_project_and_only_the_last_session_is_live(sample, archive, api):
    for summary in (sync_all(archive), pull(archive)[0].summary):
        assert (summary.failed, summary.unknown_records, summary.problems) == (0, 0, [])
    assert [project["path"] for project in api.get("/api/projects").json()["items"]] == [str(sample.project)]
    listed = sessions(api)
    assert {session["source"] for session in listed} == set(WRITERS)
    assert [session["summary"] for session in listed] == [script.title for script in reversed(scripts())]
    assert [session["live"] for session in listed] == [True] + [False] * (len(listed) - 1)
    assert all(session["usage"] for session in listed)
    (subagent,) = [session for session in sessions(api, children=True) if session["parent_id"]]
    assert subagent["parent_tool_use_id"]


def test_every_action_reaches_the_archive(sample, archive, api):
    write_live_actions(sample, archive)
    sample.import_into(archive)

    kinds = {Prompt: "user", Think: "thinking", Say: "assistant"}
    for script, session in zip(scripts(), reversed(sessions(api)), strict=True):
        actions = script.actions + script.live
        events = api.get(f"/api/sessions/{session['id']}/messages").json()["items"]
        spoken = [(event["kind"], event["text"]) for event in events if event["kind"] in kinds.values()]
        assert spoken == [(kinds[type(action)], action.text) for action in actions if type(action) in kinds]
        failures = sum(type(action) is Run and action.exit_code != 0 for action in actions)
        assert sum(event["is_error"] for event in events) == failures


def test_the_project_passes_the_tests_that_its_sessions_say_it_does(sample, archive):
    write_live_actions(sample, archive)

    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=sample.project) == b""
    assert b"8 passed" in subprocess.check_output([sys.executable, "-m", "pytest", "-q"], cwd=sample.project)


def test_without_git_there_are_still_sessions(home, archive, monkeypatch):
    monkeypatch.setenv("PATH", "")

    assert not (SampleProject(home).project / ".git").exists()
    assert sync_all(archive).imported


def test_time_travel_is_exact_at_every_edit_and_ends_at_the_files_on_disk(sample, archive, api):
    write_live_actions(sample, archive)
    sample.import_into(archive)

    latest = {}
    for script, session in zip(scripts(), reversed(sessions(api)), strict=True):
        actions = [
            action for action in script.actions + script.live if type(action) in (Create, Edit) and not action.by_hand
        ]
        events = api.get(f"/api/sessions/{session['id']}/messages").json()["items"]
        edits = [event for event in events if (event["kind"], event["tool_kind"]) == ("tool_use", "edit")]
        for action, edit in zip(actions, edits, strict=True):
            file = api.get(
                f"/api/sessions/{session['id']}/file", params={"path": action.path, "seq": edit["seq"]}
            ).json()
            assert file["fidelity"] == "exact", (script.title, action)
            latest[action.path] = file["content"]
    assert latest == {path: (sample.project / path).read_text() for path in latest}


def test_there_is_something_for_blame_links_machines_and_kept_logs_to_show(sample, archive, api):
    sample.import_into(archive)

    printed = chronicle("blame", "linkrot/check.py", cwd=sample.project).stdout
    for author in ("claude-code", "cursor", "gemini-cli", "opencode", "No recorded edit"):
        assert author in printed
    (opened,) = sessions(api, pr="7")
    links = api.get(f"/api/sessions/{opened['id']}/links").json()
    assert "printed" in [commit["link"]["basis"] for commit in links["commits"]]
    assert [session["source"] for session in sessions(api, machine="laptop")] == ["pi"]
    (gone,) = [session for session in sessions(api) if session["source_gone"]]
    assert api.post(f"/api/sessions/{gone['id']}/resume", json={}).is_success
    assert not any(session["source_gone"] for session in sessions(api))


def test_there_is_a_rewound_turn_and_a_compaction(sample, archive, api):
    sample.import_into(archive)

    (session,) = sessions(api, pr="7")
    events = api.get(f"/api/sessions/{session['id']}/messages").json()["items"]
    assert [event["kind"] for event in events if event["undone"]] == ["user", "assistant"]
    assert [event["notice"] for event in events if event["notice"]] == ["compaction"]
