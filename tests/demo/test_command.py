"""`chronicle demo` and `POST /api/demo`, as real processes."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
import psutil
import pytest

from chronicle import warmup
from chronicle.demo.scripts import scripts
from tests.builders import claude_code, codex
from tests.processes import CHRONICLE, eventually


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def start_demo(scratch):
    processes = []

    def start(*options, **variables):
        command, environment = [*CHRONICLE, "demo", "--port", "0", *options], os.environ | variables
        processes.append(subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True))
        return processes[-1], re.search(r"http\S+", processes[-1].stdout.readline())[0]

    yield start
    for process in processes:
        with process:
            process.kill()


@contextmanager
def client(link):
    with httpx.Client(base_url=link.partition("?")[0], trust_env=False, verify=False, timeout=30) as visitor:
        visitor.get(link)
        yield visitor


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_the_demo_is_apart_from_the_users_files_and_leaves_nothing(home, scratch, start_demo):
    claude_code.sample(home)
    codex.sample(home)
    (home / "data").mkdir()
    (home / "data" / "config.toml").write_text("not TOML")
    before = contents(home)
    folders = {"CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex", "CHRONICLE_DATA_DIR": "data", "GIT_DIR": "git"}
    process, link = start_demo("--no-open", **{name: str(home / folder) for name, folder in folders.items()})

    with client(link) as api:
        api.post("/api/import", json={}).raise_for_status()
        listed = api.get("/api/sessions").json()["items"]
        assert {session["summary"] for session in listed} == {script.title for script in scripts()}
        eventually(lambda: api.post(f"/api/sessions/{listed[0]['id']}/sync").json()["events"])
    process.terminate()

    assert process.wait(30) == 0
    assert contents(scratch) == {}
    assert contents(home) == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script and SIGHUP")
def test_the_browser_gets_the_users_home_and_closing_the_terminal_cleans_up(home, scratch, tmp_path, start_demo):
    browser, opened = tmp_path / "browser", home / "opened"
    browser.write_text('#!/bin/sh\necho "$1" > "$HOME/opened"\n')
    browser.chmod(0o755)
    process, link = start_demo(BROWSER=str(browser))

    assert eventually(lambda: opened.exists() and opened.read_text().strip()) == link
    process.send_signal(signal.SIGHUP)
    process.wait(30)
    assert contents(scratch) == {}


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_does_not_wait_for_the_warm_up(scratch, start_demo):
    process, link = start_demo("--no-open")
    with client(link):  # The server answers only once the warm-up has been started.
        (warming_up,) = (each for each in psutil.Process(process.pid).children() if warmup.__name__ in each.cmdline())
    warming_up.suspend()
    process.send_signal(signal.SIGINT)

    assert process.wait(30) == 0
    assert not warming_up.is_running()
    assert contents(scratch) == {}


def test_the_app_starts_one_demo_which_needs_its_token_and_ends_with_the_server(scratch, start_server):
    server = start_server()
    link = server.api.post("/api/demo").json()["url"]

    assert server.api.post("/api/demo").json()["url"] == link
    with client(link) as api:
        assert len(api.get("/api/sessions").json()["items"]) == len(scripts())
        assert (api.get("/api/demo").json(), server.api.get("/api/demo").json()) == (
            {"is_demo": True},
            {"is_demo": False},
        )
        api.cookies.clear()
        assert api.get("/api/sessions").status_code == 401
    assert server.api.get("/api/sessions").json()["items"] == []
    assert any(scratch.iterdir())
    server.process.kill()
    eventually(lambda: not any(scratch.iterdir()))
