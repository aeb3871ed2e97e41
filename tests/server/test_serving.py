import signal
import socket
from urllib.parse import urlsplit

from chronicle.server import run
from tests.archives import import_all
from tests.builders.claude_code import ClaudeLog
from tests.processes import chronicle, chronicle_json, eventually


def test_the_next_free_port_is_taken_unless_one_was_asked_for(archive, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr(run, "DEFAULT_PORT", port)
        with run.Server(archive).socket as chosen:
            assert chosen.getsockname()[0] == "127.0.0.1"
            assert port < chosen.getsockname()[1] < port + run.PORTS_TO_TRY
        assert f"Port {port} is in use" in chronicle("serve", "--no-open", "--port", port, status=1).stderr


def test_a_second_start_opens_the_running_server(server, start_server, tmp_path, monkeypatch):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{tmp_path}/opened"\n')
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))

    assert "already running" in chronicle(timeout=30).stdout
    assert (tmp_path / "opened").read_text().strip() == server.link

    server.process.kill()
    server.process.wait()
    assert str(urlsplit(start_server().link).port) in chronicle("serve", "--no-open", timeout=30).stdout


def test_the_server_syncs_imported_projects_at_start_and_shares_the_archive(home, archive, start_server):
    log = ClaudeLog(home, "one", "/code/shop")
    log.prompt("First")
    import_all(archive)
    log.prompt("While it was off")
    ClaudeLog(home, "other", "/code/blog").prompt("Not imported")

    server = start_server()
    eventually(lambda: server.api.get("/api/sessions/one").json()["message_count"] == 2)
    assert server.api.get("/api/sessions/other").status_code == 404

    assert chronicle_json("import", "--all")["imported"] == 1
    assert server.api.get("/api/sessions/other").status_code == 200

    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(30) == 0
