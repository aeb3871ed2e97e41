"""Exporting in ATIF, and importing such an export again."""

import json

import pytest

from chronicle.ingest.removal import remove_sessions
from chronicle.store.sessions import pk_of
from chronicle.usage.report import usage
from tests.archives import all_sessions, contents, import_all, messages
from tests.builders import aider, crush
from tests.builders.claude_code import MODEL, ClaudeLog

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def log(home, archive):
    log = ClaudeLog(home)
    log.prompt(f"Deploy with {TOKEN}")
    log.think("First the tests.", message_id="msg_1")
    log.reply("Testing.", message_id="msg_1")
    calls = [
        log.call("Bash", {"command": command}, message_id="msg_1", cache_read=70, cache_write_1h=20)
        for command in ("make", "ls")
    ]
    log.result(calls[1], "cart.py")
    log.result(calls[0], "Exit code 2\nNo rule", is_error=True)
    child = log.subagent("Find the rule")
    child.reply(f"It uses {TOKEN}")
    log.collect(child)
    log.prompt("Thanks")
    log.reply("Welcome.")
    import_all(archive)
    return log


@pytest.fixture
def export(api, log, tmp_path):
    def export(name="session", **options):
        text = api.get(f"/api/sessions/{log.id}/export", params={"format": "atif", **options}).raise_for_status().text
        (tmp_path / "out").mkdir(exist_ok=True)
        (tmp_path / "out" / f"{name}.atif.json").write_text(text)
        assert TOKEN not in text
        return json.loads(text)

    return export


def test_a_response_is_one_step_with_its_calls_results_and_tokens(export, log):
    trajectory = export(detail="everything")
    steps = trajectory["steps"]
    assert [(step["step_id"], step["source"]) for step in steps] == list(
        enumerate(["user", "agent", "agent", "user", "agent"], 1)
    )
    step = steps[1]
    assert (trajectory["session_id"], step["model_name"]) == (log.id, MODEL)
    assert (step["reasoning_content"], step["message"]) == ("First the tests.", "Testing.")
    assert [call["arguments"] for call in step["tool_calls"]] == [{"command": "make"}, {"command": "ls"}]
    failed, listed = step["observation"]["results"]
    assert [each["source_call_id"] for each in (failed, listed)] == [
        call["tool_call_id"] for call in step["tool_calls"]
    ]
    assert (failed["extra"], listed["content"]) == ({"is_error": True, "exit_code": 2}, "cart.py")
    assert (step["metrics"]["prompt_tokens"], step["metrics"]["cached_tokens"]) == (100, 70)
    (child,) = trajectory["subagent_trajectories"]
    assert steps[2]["observation"]["results"][0]["subagent_trajectory_ref"] == [
        {"trajectory_id": child["trajectory_id"]}
    ]
    assert child["steps"][1]["message"].startswith("It uses [REDACTED")


def test_a_range_says_nothing_of_the_rest(export, archive, log):
    trajectory = export(**{"from": len(messages(archive, log.id)) - 2})
    assert [step["message"] for step in trajectory["steps"]] == ["Thanks", "Welcome."]
    assert trajectory["final_metrics"]["total_prompt_tokens"] == 10
    assert not any(word in json.dumps(trajectory) for word in ("Deploy", "Find the rule"))
    assert len(export(detail="conversation", **{"from": 1, "to": 1})["steps"]) == 1


@pytest.mark.parametrize("detail", ["tools", "everything"])
def test_another_archive_reads_the_same_sessions_and_cost(export, archive, fresh_archive, tmp_path, detail):
    export(detail=detail)
    assert import_all(other := fresh_archive(), folder=tmp_path / "out").problems == []

    def figures(each):
        return {id: (s.usage, s.parent_id, s.prompt_count, s.cwd) for id, s in all_sessions(each).items()}

    assert figures(other) == figures(archive)


def test_exports_of_a_stored_session_change_nothing_and_cost_nothing(export, archive, log, tmp_path):
    before, cost = contents(archive), usage(archive).total
    export("whole"), export("start", to=3), export("end", **{"from": 5}), export("talk", detail="conversation")
    import_all(archive, folder=tmp_path / "out")
    after = contents(archive)
    assert {id: after[id] for id in before} == before
    assert usage(archive).total == cost
    copies = [each for each in all_sessions(archive).values() if each.source == "atif" and not each.parent_id]
    assert copies
    assert all(message.inherited for each in copies for message in messages(archive, each.id))

    remove_sessions(archive, [pk_of(archive, log.id)])
    assert usage(archive).total.tokens == cost.tokens


def test_an_export_that_came_first_keeps_only_what_the_log_lacks(export, archive, log, fresh_archive, tmp_path):
    earlier = log.path.read_bytes()
    log.prompt("One more")
    log.reply("Done.", input=1000)
    export()
    cost, whole = usage(archive).total, log.path.read_bytes()
    import_all(other := fresh_archive(), folder=tmp_path / "out")
    for content, own in ((earlier, ["One more", "Done."]), (whole, [])):
        log.path.write_bytes(content)
        import_all(other, "claude-code")
        assert usage(other).total == cost
        assert [each.text for each in messages(other, log.id) if not each.inherited] == own


def test_imported_together_the_tools_own_session_keeps_its_id(export, archive, log, home, fresh_archive, tmp_path):
    export()
    (tmp_path / "out").rename(home / "out")
    import_all(other := fresh_archive(), folder=home)
    assert (len(all_sessions(other)), all_sessions(other)[log.id].source) == (4, "claude-code")
    assert usage(other).total == usage(archive).total


def test_estimated_tokens_are_marked_and_stay_estimates_in_another_archive(home, api, archive, fresh_archive, tmp_path):
    aider.sample(home)
    import_all(archive)
    exported = api.get(f"/api/sessions/{min(all_sessions(archive))}/export", params={"format": "atif"})
    assert exported.json()["final_metrics"]["extra"] == {"is_estimate": True}
    (tmp_path / "out").mkdir()
    (tmp_path / "out/session.atif.json").write_text(exported.text)
    import_all(other := fresh_archive(), folder=tmp_path / "out")
    assert [session.usage_estimated for session in all_sessions(other).values()] == [True]


def test_a_session_without_tokens_still_names_its_model(home, api, archive):
    id = crush.sample(home).id
    import_all(archive)
    assert api.get(f"/api/sessions/{id}/export", params={"format": "atif"}).json()["agent"]["model_name"] == crush.MODEL
