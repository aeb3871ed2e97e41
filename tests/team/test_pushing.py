"""Pushes that are repeated, cut off, or run side by side."""

import logging
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from uuid import uuid4

from typer.testing import CliRunner

from chronicle.cli import build_app
from chronicle.config import save_setting
from chronicle.ingest.removal import remove_sessions
from chronicle.store.sessions import pk_of
from chronicle.team import background, push, shares
from chronicle.team.plan import Plan
from chronicle.team.schema import opened_team
from chronicle.team.writer import Writer
from tests.builders.claude_code import START
from tests.postgres import PASSWORD
from tests.processes import eventually
from tests.servers import free_port
from tests.team.member import SHOP, dump, pushed

COUNTS = "SELECT (SELECT count(*) FROM sessions), (SELECT count(*) FROM events), (SELECT count(*) FROM calls)"


@contextmanager
def cutting_at(server_port, text):
    """Relays one connection at a time, and drops it when the client sends `text`. Yields its own port."""

    def relay(source, target, cut=None):
        with suppress(OSError):
            while (data := source.recv(1 << 16)) and not (cut and cut in data):
                target.sendall(data)
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def serve():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as client, socket.create_connection(("127.0.0.1", server_port)) as server:
                    (answers := threading.Thread(target=relay, args=(server, client))).start()
                    relay(client, server, text)
                    answers.join()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]


def test_a_push_sends_only_what_is_new(team, alpha):
    log = alpha.session("growing", "Use Wq7-plain-word9 for it.")
    alpha.session("still")
    assert alpha.share()["events"] == 4
    assert alpha.json("push") == {"sessions": 0, "events": 0, "deleted": 0, "kept": 0}
    for _ in range(2):
        log.respond({"type": "text", "text": "Again."})
        log.now = log.now.replace(second=9)  # The next call is like this one in every column.
    log.reply("Again.")
    assert alpha.json("push") == {"sessions": 1, "events": 3, "deleted": 0, "kept": 0}
    assert team.rows(COUNTS) == [(2, 7, 5)]

    log.shell("cat .env", "DB_PASSWORD=Wq7-plain-word9")
    assert alpha.json("push")["events"] == 3  # The prompt is sent again, now that its secret is known.
    assert "Wq7" not in dump(team)
    save_setting(["redaction", "patterns", "word"], "cart")
    assert alpha.json("push")["events"] == 1
    assert "cart" not in dump(team)


def test_a_dropped_connection_leaves_whole_sessions_and_the_next_push_goes_on(team, alpha, monkeypatch):
    monkeypatch.setattr(push, "BATCH_ROWS", 1)
    alpha.session("newer", start=START + timedelta(days=1))  # The latest session is sent first.
    alpha.session("older").shell("ls", "the line is cut here")
    alpha.run("share", SHOP)
    with cutting_at(team.cluster.port, b"the line is cut here") as port:
        alpha.url = team.url(port=port)
        assert alpha.attempt("push", "--yes").exception.code == "team_unreachable"
    alpha.url = team.url()
    assert team.rows(COUNTS) == [(1, 2, 1)]
    assert "Can't reach" in alpha.json("status")["last_push"]["failure"]
    assert alpha.json("push")["events"] == 4
    assert team.rows(COUNTS) == [(2, 6, 3)]
    assert alpha.json("status")["last_push"]["failure"] is None


def test_unsharing_stops_a_push_that_is_under_way(team, alpha, monkeypatch):
    monkeypatch.setattr(push, "BATCH_ROWS", 1)
    alpha.session("confirmed")
    alpha.share()
    for id in ("first", "second"):
        alpha.session(id)
    alpha.run("status")
    with alpha.archive() as archive, opened_team() as connection:
        sent = push.push(archive, connection, lambda done, total: done and shares.unshare_all())
    assert (sent.sessions, sent.deleted) == (1, 2)
    assert not pushed(team)


def test_two_members_and_two_archives_push_at_once(team, alpha, another):
    batches = []
    for member in (alpha, another("beta")):
        for number in range(5):
            member.session(f"session-{number}")
        member.run("share", SHOP)
        with member.archive() as archive, opened_team() as connection:
            plan = Plan(archive, connection, as_if_confirmed=True)
            batches.append((member.url, [(due.version, *push.rows_of(plan, due)) for due in plan.due]))
    all_ready = threading.Barrier(4)

    def store(url, batch):
        with opened_team(url) as connection:
            all_ready.wait()
            return Writer(connection, uuid4()).store(batch)

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(store, *zip(*batches * 2, strict=True))) == [0, 0, 10, 10]
    assert team.rows("SELECT member, count(*) FROM events GROUP BY 1 ORDER BY 1") == [("alpha", 10), ("beta", 10)]


def test_a_member_does_not_wait_for_another_s_open_push(team, alpha, another):
    alpha.session("hers")
    alpha.share()
    (beta := another("beta")).session("his")
    alpha.session("hers-2")
    alpha.run("status")
    with alpha.archive() as archive, opened_team() as connection, connection.transaction():
        push.push(archive, connection)
        beta.url += "?options=-c%20lock_timeout%3D5s"
        beta.share()
        assert pushed(team) == ["hers", "his"]
    assert pushed(team) == ["hers", "hers-2", "his"]


def test_a_laptop_and_a_desktop_neither_double_nor_delete_each_other_s_sessions(team, alpha, another):
    laptop, desktop = alpha, another("alpha")
    both = laptop.session("both")
    shutil.copytree(laptop.home / ".claude", desktop.home / ".claude")
    both.prompt("Only the laptop has this.")
    laptop.session("laptop")
    desktop.session("desktop")
    for machine in (laptop, desktop):
        machine.share()
    assert [machine.json("push")["sessions"] for machine in (laptop, desktop)] == [0, 0]
    assert pushed(team) == ["both", "desktop", "laptop"]
    assert team.rows(COUNTS) == [(3, 7, 3)]

    assert "shared by another of your archives: 1 session" in laptop.run("unshare", SHOP)
    desktop.run("push")
    assert pushed(team) == ["both", "desktop"]
    assert "Only the laptop" not in dump(team)

    laptop.share(SHOP, "--usage-only")
    assert pushed(team) == ["both", "desktop"]
    with desktop.archive() as archive:
        remove_sessions(archive, [pk_of(archive, "both")])
    desktop.run("push")
    assert pushed(team) == ["desktop"]
    assert team.rows(COUNTS) == [(3, 2, 3)]


def test_an_archive_that_has_lost_a_session_leaves_it_there_until_the_project_is_unshared(team, alpha):
    save_setting(["redaction", "patterns", "word"], "shop")  # The team knows the project by a mark.
    alpha.session("lost")
    alpha.share()
    shutil.rmtree(alpha.home / ".claude")
    for path in (alpha.home / ".chronicle").glob("chronicle.db*"):
        path.unlink()
    alpha.run("push")
    assert pushed(team) == ["lost"]
    alpha.run("unshare", SHOP)
    assert pushed(team) == []


def test_a_restored_backup_does_not_send_a_removed_session_again_unasked(team, alpha, tmp_path):
    alpha.session("removed")
    alpha.share()
    chronicle = partial(CliRunner().invoke, build_app(), catch_exceptions=False)
    chronicle(["backup", backup := str(tmp_path / "backups" / "old.db")])
    with alpha.archive() as archive:
        remove_sessions(archive, [pk_of(archive, "removed")])
    alpha.session("newer")
    alpha.run("push")
    assert "Nothing is sent to your team" in chronicle(["backup", "--restore", backup]).stdout
    alpha.run("push", "--confirmed")
    assert pushed(team) == ["newer"]
    assert "removed" in [each["id"] for each in alpha.json("push", "--dry-run")["sessions"]]


def test_a_new_data_folder_deletes_nothing_by_itself_and_says_what_is_still_there(team, alpha, another):
    for member in (alpha, another("beta")):
        member.session("old")
        member.share()
    fresh = another("alpha")
    fresh.run("push")
    assert fresh.json("status")["database"]["from_other_archives"] == 1
    assert "The team has 1 session that you pushed from another" in fresh.run("unshare", "--all")
    assert pushed(team) == ["old", "old"]
    fresh.run("unshare", "--all", "--everywhere")
    assert team.rows("SELECT member FROM sessions") == [("beta",)]


def test_the_archiver_pushes_by_itself_and_says_once_that_the_server_is_away(team, alpha, monkeypatch, caplog):
    alpha.session("first")
    alpha.share(SHOP, "--usage-only")
    alpha.session("second")
    alpha.url = team.url(port=free_port())
    assert alpha.attempt("status").exit_code == 1
    monkeypatch.setattr(background, "CHECK_SECONDS", 0.01)
    monkeypatch.setattr(background, "LONGEST_REST", 0.01)
    with caplog.at_level(logging.WARNING), background.pushing_to_team():
        eventually(lambda: "Can't push to the team. Can't reach" in caplog.text)
        monkeypatch.setenv("CHRONICLE_TEAM_URL", team.url())
        eventually(lambda: "works again" in caplog.text)
    assert team.value("SELECT count(*) FROM sessions") == 2
    assert len(caplog.records) == 2
    assert PASSWORD not in caplog.text


def test_without_a_team_nothing_is_loaded_or_written(home):
    program = """import sys, chronicle.cli, chronicle.server.app, chronicle.service.process, chronicle.team.background
from chronicle.team.status import Archive, team_status
chronicle.server.app.create_app(archive := Archive())
assert not team_status(archive).has_team
print("psycopg" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
    assert not list(home.rglob("team*"))
