"""Every feature works on a home and a repository that can't be written to, with no network, and leaves no trace."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from chronicle.demo.sample import SampleProject
from chronicle.demo.writers import copilot_chat, cursor
from tests.builders import SAMPLES
from tests.compatibility.record import commands
from tests.processes import CHRONICLE, chronicle, chronicle_json

FILE = "linkrot/check.py"


def traces(home):
    """Root may write anywhere, so the times are the proof. A folder's show even a file that came and went."""
    return {
        path: (path.stat().st_mtime_ns, path.stat().st_ctime_ns, path.is_file() and path.read_bytes())
        for path in [home, *home.rglob("*")]
    }


@pytest.fixture
def attempts(tmp_path, monkeypatch):
    (attempts := tmp_path / "network-attempts").touch()
    monkeypatch.setenv("NETWORK_ATTEMPTS", str(attempts))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "offline"))
    return attempts


@pytest.fixture
def project(home, tmp_path, monkeypatch, attempts):
    monkeypatch.setenv("CHRONICLE_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("CHRONICLE_CURSOR_DIR", str(home / cursor.FOLDER))
    monkeypatch.setenv("CHRONICLE_VSCODE_DIR", str(home / copilot_chat.FOLDER))
    project = SampleProject(home).project
    for path in traces(home):
        path.chmod(0o500 if path.is_dir() else 0o400)
    before = traces(home)
    yield project
    after = traces(home)
    for path in after:
        path.chmod(0o700)
    assert after == before
    assert attempts.read_text() == ""


@pytest.fixture
def id(project):
    assert chronicle_json("import", "--all")["failed"] == 0
    listed = chronicle_json("sessions", "--limit", 100)["items"]
    assert {session["source"] for session in listed} >= set(SAMPLES)  # The contract test covers the others.
    return next(session["id"] for session in reversed(listed) if session["cwd"] == str(project))


def test_an_attempt_to_use_the_network_would_be_seen(attempts):
    attempt = "import sys; sys.audit('socket.getaddrinfo', 'example.invalid', 443)"
    assert subprocess.run([sys.executable, "-c", attempt], capture_output=True).returncode
    assert attempts.read_text() == "socket.getaddrinfo example.invalid\n"


def test_every_command(project, id, tmp_path):
    brief = {
        "scan": [],
        "sync": ["--full"],
        "pull": [],
        "projects": [],
        "show": [id],
        "search": ["link"],
        "recall": ["which link was broken?"],
        "cat": [id, FILE],
        "diff": [id],
        "restore": [id, "--to", tmp_path / "restored"],
        "blame": [FILE],
        "authorship": ["--agent-trace"],
        "handoff": [id, "--to", "codex"],
        "links": [id],
        "resume": [id],  # Its log is there, so nothing needs to be put back.
        "usage": [],
        "digest": ["--since", "30d"],
        "export": [id, "--format", "html"],
        "doctor": [],
        "backup": [tmp_path / "backup.db"],
        "merge": [tmp_path / "backup.db", "--machine", "backup"],
        "send": [],
    }
    for name, arguments in brief.items():
        assert chronicle(name, *arguments, cwd=project, input="").stdout
    assert "Wrote" in chronicle("originals", id, "--to", tmp_path / "originals").stdout

    assert "is off" in chronicle("meaning", "status").stdout
    assert "Shared as" in chronicle("team", "share", project).stdout
    assert "There is no team" in chronicle("team", "push", status=4).stderr
    assert "There is no team" in chronicle("team", "search", "link", status=4).stderr

    with subprocess.Popen([*CHRONICLE, "tail"], cwd=project, stdout=subprocess.PIPE) as tail:
        assert tail.stdout.readline()
        tail.send_signal(signal.SIGINT)
        tail.communicate()

    async def blame_over_mcp():
        server = StdioServerParameters(command=CHRONICLE[0], args=[*CHRONICLE[1:], "mcp"], env=dict(os.environ))
        async with Client(server) as client:
            return await client.call_tool("blame_line", {"path": str(project / FILE), "line": 1})

    assert not asyncio.run(blame_over_mcp()).is_error
    serving = {"", "serve", "desktop", "demo", "service"}
    names = {command.partition(" ")[0] for command in commands()}
    assert names == {*brief, "import", "originals", "sessions", "tail", "mcp", "meaning", "team", *serving}


def test_every_route(project, id, start_server):
    api = start_server("--watch").api
    session = api.get(f"/api/sessions/{id}").json()
    (prompt,) = api.get(f"/api/sessions/{id}/messages?limit=1").json()["items"]
    values = {"q": "link", "path": FILE, "seq": session["message_count"] - 1, "key": prompt["key"], "part": "text"}
    commit = api.get(f"/api/projects/{session['project_id']}/commits").json()["items"][0]["id"]
    routes = api.get("/api/openapi.json").json()["paths"]
    for route, methods in routes.items():
        if "get" in methods and "{digest}" not in route and "/live" not in route:
            parameters = methods["get"].get("parameters", ())
            needed = {each["name"] for each in parameters if each["required"] and each["in"] == "query"}
            url = route.format(id=session["project_id"] if "/projects/" in route else id, hash=commit)
            given = values | ({"path": str(project)} if route.endswith("/merge-target") else {})
            response = api.get(url, params={name: (given | {"hash": commit})[name] for name in needed})
            if route.startswith("/api/team/"):
                assert "There is no team" in response.text
            else:
                response.raise_for_status()

    running = api.get("/api/sessions").json()["items"][0]["id"]
    with api.stream("GET", f"/api/sessions/{running}/live") as stream:
        first = next(line for line in stream.iter_lines() if line.startswith("data:"))
        assert json.loads(first.removeprefix("data:"))["status"] == "live"

    for url in (f"/api/sessions/{id}", f"/api/projects/{session['project_id']}"):
        api.post(f"{url}/sync?full=true").raise_for_status()
        api.patch(url, json={"name": "Renamed"}).raise_for_status()
        api.delete(url).raise_for_status()
    assert api.post("/api/import", json={}).json()["imported"]
