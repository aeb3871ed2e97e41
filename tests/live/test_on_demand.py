"""Every route and command of a session has what its log has gained, and an unchanged log costs no survey."""

import os
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest

from chronicle.errors import ChronicleError, LogError
from chronicle.ingest import on_demand
from chronicle.sources.kit.replica import Replica
from tests.archives import age, import_all
from tests.builders import opencode
from tests.builders.claude_code import ClaudeLog
from tests.live.writers import FORMS, id_of
from tests.processes import chronicle

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture
def log(home, archive):
    log = ClaudeLog(home)
    log.prompt("Begin")
    import_all(archive)
    return log


def go_on(log):
    log.prompt(f"Raise the tax with {TOKEN}")
    log.edit("cart.py", "0.2", "0.21", before="TAX = 0.2\n")


@pytest.mark.parametrize(
    ("route", "expected"),
    [
        ("messages", "Raise the tax"),
        ("export", "Raise the tax"),
        ("security-check", "github"),
        ("overview", "cart.py"),
        ("steps", "cart.py"),
        ("tree", "cart.py"),
        ("diff", "cart.py"),
        ("patch", "+TAX = 0.21"),
        ("file?path=cart.py", "TAX = 0.21"),
        ("blame?path=cart.py&seq=3", "Raise the tax"),
        ("history?path=cart.py", "Raise the tax"),
    ],
)
def test_a_route_has_what_the_log_has_gained(log, api, route, expected):
    go_on(log)
    assert expected in api.get(f"/api/sessions/{log.id}/{route}").raise_for_status().text


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_log_is_seen_to_have_moved_on(form, home, archive, api):
    (log := FORMS[form](home)).prompt("Begin")
    import_all(archive)
    for reply in ("One", "Two"):
        log.reply(reply)
        assert reply in api.get(f"/api/sessions/{id_of(form)}/messages").text


@pytest.mark.parametrize("command", [["show"], ["export"], ["diff"]])
def test_a_command_has_what_the_log_has_gained(log, command):
    go_on(log)
    assert "cart.py" in chronicle(*command, log.id).stdout


def test_the_stream_and_its_seqs_start_from_the_stored_copy_until_the_session_is_quiet(log, api):
    go_on(log)
    url = f"/api/sessions/{log.id}"
    assert api.get(f"{url}/file?path=cart.py&seq=1000002").json()["content"] == "TAX = 0.21\n"
    assert api.get(f"{url}/tree?seq=999999").json()["changed"] == []
    assert (api.get(url).json()["message_count"], len(api.get(f"{url}/outline").json()["keys"])) == (1, 1)
    age(log.path)
    assert (len(api.get(f"{url}/outline").json()["keys"]), api.get(url).json()["message_count"]) == (3, 4)


def test_only_a_change_of_the_log_or_of_a_subagents_costs_a_sync(log, archive, api):
    child = log.subagent("Write the notes.")
    import_all(archive)
    with patch.object(on_demand, "sync_session", wraps=on_demand.sync_session) as sync:

        def steps():
            return len(api.get(f"/api/sessions/{log.id}/steps").json()["items"]), sync.call_count

        assert steps() == (0, 0)
        child.write("NOTES.md", "Notes\n")
        assert steps() == steps() == (1, 1)
        log.path.unlink()
        assert steps() == steps() == (1, 2)


def test_the_stored_copy_is_given_when_the_sync_fails(log, api, caplog):
    go_on(log)
    with patch.object(on_demand, "sync_session", side_effect=ChronicleError("The disk is full.")):
        assert len(api.get(f"/api/sessions/{log.id}/messages").json()["items"]) == 1
    assert "The disk is full." in caplog.text


def test_a_sync_that_failed_is_tried_again_although_the_log_is_unchanged(home, archive, api, caplog, monkeypatch):
    (log := opencode.Session(opencode.Database(home))).prompt("Begin")
    import_all(archive)
    log.prompt("More")
    url = f"/api/sessions/{log.id}/messages"
    monkeypatch.setattr(on_demand, "RETRY_SECONDS", 0)
    with patch.object(Replica, "update", side_effect=LogError("there is no room")):
        assert "More" not in api.get(url).text
    assert "there is no room" in caplog.text
    assert "More" in api.get(url).text


def test_a_log_that_was_only_copied_is_live_but_not_running(home, archive, api):
    def listed():
        return [(each["id"], each["live"], each["running"]) for each in api.get("/api/sessions").json()["items"]]

    copied, recent = (
        ClaudeLog(home, id="copied"),
        ClaudeLog(home, id="recent", start=datetime.now(UTC) - timedelta(minutes=1)),
    )
    copied.prompt("Months ago")
    recent.prompt("Just now")
    import_all(archive)
    os.utime(copied.path)
    assert listed() == [("recent", True, True), ("copied", True, False)]
    age(recent.path)
    import_all(archive)
    copied.prompt("Awake again")
    assert listed() == [("copied", True, True), ("recent", False, False)]
    assert api.get("/api/sessions/copied").json()["running"]
