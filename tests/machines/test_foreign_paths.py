"""No path of another machine is opened here, even where this machine has something at that path."""

import os
import subprocess
from contextlib import suppress

import pytest
from typer.testing import CliRunner

from chronicle.cli import build_app
from chronicle.config import save_setting
from chronicle.errors import ConflictError
from chronicle.ingest.log_deletion import delete_source_log
from chronicle.ingest.resume.session import resume
from chronicle.ingest.transfer.merge import merge
from chronicle.live.follower import Follower
from chronicle.store.sessions import pk_of
from tests.archives import all_sessions
from tests.builders import aider
from tests.builders.claude_code import ClaudeLog
from tests.machines.homes import archive_of
from tests.timetravel.workshop import Workshop

ID = "there"


@pytest.fixture
def foreign(home, archive, tmp_path):
    """This machine has another repository and another log at the very paths that the session names."""
    foreign = tmp_path.resolve() / "foreign"
    decoy = Workshop(home, archive, foreign / "shop" / ".worktrees" / "wip")
    decoy.commit({"cart.py": "decoy\n"})
    aider.Chat(decoy.folder).prompt("Decoy")
    log = ClaudeLog(foreign / "home", ID, decoy.folder)
    log.prompt("Go on.")
    log.edit("cart.py", "old", "new", before="old\n")
    log.shell("git commit -m Cart", "[main 1234567] Cart")
    log.subagent("Look")
    other = archive_of("box", log.home).parent.rename(tmp_path / "other")
    log.path.write_text("decoy")
    save_setting(["archive", "exclude"], [str(home / "private")])
    return foreign, other


@pytest.fixture
def touched(foreign, archive, monkeypatch):
    """Lists each use of those paths from the import on. Opening a file begins with a look at it or its folder."""
    folder, other = foreign
    touched = []

    def watch(module, name):
        real = getattr(module, name)

        def watched(first=".", *arguments, **options):
            if any(str(each).startswith(str(folder)) for each in (first if isinstance(first, list) else [first])):
                touched.append((name, first))
            return real(first, *arguments, **options)

        monkeypatch.setattr(module, name, watched)

    for name in ("stat", "lstat", "open", "scandir", "listdir", "remove"):
        watch(os, name)
    watch(subprocess, "run")
    merge(archive, other, "box")
    yield touched
    monkeypatch.undo()


def test_the_watch_sees_a_look(foreign, touched):
    assert (foreign[0] / "home").exists()
    assert len(touched) == 1


def test_no_route_opens_one(touched, archive, api):
    session = api.get(f"/api/sessions/{ID}").json()
    (prompt,) = api.get(f"/api/sessions/{ID}/messages?limit=1").json()["items"]
    values = {"q": "go", "path": "cart.py", "seq": 2, "key": prompt["key"], "part": "text"}
    answered = set()
    for route, methods in api.get("/api/openapi.json").json()["paths"].items():
        if "get" in methods and not any(each in route for each in ("{digest}", "/live", "/team", "/export")):
            needed = {each["name"] for each in methods["get"].get("parameters", ()) if each["required"]}
            with suppress(KeyError):
                url = route.format(id=session["project_id"] if "/projects/" in route else ID, hash="1234567")
                if api.get(url, params={name: values[name] for name in needed & values.keys()}).is_success:
                    answered.add(route)
            assert touched == [], route
    assert len(answered) > 20


def test_no_command_opens_one(touched, archive, tmp_path):
    for command in (
        *(["sync"], ["sync", "--full"], ["scan"], ["projects"], ["sessions"], ["doctor"], ["usage"]),
        *(["show", ID], ["cat", ID, "cart.py"], ["diff", ID], ["links", ID], ["handoff", ID]),
        *(["restore", ID, "--to", str(tmp_path / "restored")], ["digest", "--since", "2026-01-01"]),
    ):
        result = CliRunner().invoke(build_app(), command)
        assert (result.exit_code, touched) == (0, []), (command, result.output, result.exception)
    assert {each.source for each in all_sessions(archive).values()} == {"claude-code"}


def test_resuming_opens_none(touched, archive):
    with pytest.raises(ConflictError, match="--in"):
        resume(archive, pk_of(archive, ID))
    assert touched == []


def test_the_log_is_neither_followed_nor_deleted(touched, archive):
    follower = Follower(archive, pk := pk_of(archive, ID))
    assert (follower.catch_up().added, follower.paths) == ({}, [])
    with pytest.raises(ConflictError, match="on another machine"):
        delete_source_log(archive, pk)
    assert touched == []
