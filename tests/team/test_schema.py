"""Setting a team up, and what its members may do to each other's rows."""

import sys
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from typer.testing import CliRunner

from chronicle.cli import build_app
from chronicle.config import load_settings, settings_path
from chronicle.errors import ChronicleError
from chronicle.service.installation import service_variables
from chronicle.team import members, schema
from chronicle.team.connection import VARIABLE, connect, value
from tests.postgres import OUTSIDER, OWNER, PASSWORD
from tests.processes import eventually
from tests.team.member import dump, pushed


def team_command(url, *arguments):
    result = CliRunner().invoke(build_app(), ["team", *arguments], env={VARIABLE: url})
    return str(result.exception) if isinstance(result.exception, ChronicleError) else result.output


def test_an_owner_who_is_no_superuser_makes_the_team_and_adds_members(empty_database):
    owner, name = empty_database.url(OWNER), f'new "{empty_database.name}"; --'
    assert "has no team yet" in team_command(empty_database.url(), "push")
    assert "alpha may not create a schema" in team_command(empty_database.url(), "init")
    assert "was created" in team_command(owner, "init")
    assert "up to date" in team_command(owner, "init")
    assert "can run `chronicle team add alpha`" in team_command(empty_database.url(), "push")

    assert "password" not in team_command(owner, "add", "alpha")
    assert "Only the owner" in team_command(empty_database.url(), "add", "beta")
    password = team_command(owner, "add", name).split()[-1]
    with schema.opened_team(psycopg.conninfo.make_conninfo(owner, user=name, password=password)) as connection:
        assert members.require_member(connection) == name
    assert password not in (empty_database.cluster.folder / "data" / "server.log").read_text()


def test_another_version_of_the_schema_is_named_and_an_older_one_is_migrated(team, alpha, tmp_path, monkeypatch):
    alpha.session("kept")
    alpha.share()
    (later := tmp_path / "later.sql").write_text("CREATE TABLE notes (member text); CALL protect('notes');")
    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, later])
        assert "Its owner, keeper, migrates it" in team_command(team.url(), "push")
        assert "Only the owner" in team_command(team.url(), "init")
        assert "was migrated" in team_command(team.url(OWNER), "init")
    assert team.rows("INSERT INTO notes VALUES ('alpha') RETURNING member") == [("alpha",)]
    assert pushed(team) == ["kept"]
    for command in ("push", "init"):
        assert "Upgrade Chronicle" in team_command(team.url(OWNER), command)


def test_a_member_can_read_but_not_change_another_s_rows(team, alpha, another):
    alpha.session("hers").shell("git checkout -b cart", "Switched to a new branch 'cart'")
    alpha.share()
    (beta := another("beta")).session("his")
    beta.share()
    before, hers = dump(team), team.value("SELECT id FROM sessions WHERE member = 'alpha'")
    with team.connect("beta") as connection:
        for table in ("sessions", "copies", "events", "calls", "links"):
            assert connection.execute(f"SELECT FROM {table} WHERE member = 'alpha'").rowcount
            assert not connection.execute(f"DELETE FROM {table} WHERE member = 'alpha'").rowcount
            assert not connection.execute(f"UPDATE {table} SET member = 'beta' WHERE member = 'alpha'").rowcount
        for statement in (
            "UPDATE sessions SET member = 'alpha' WHERE member = 'beta'",
            f"UPDATE events SET session = '{hers}', seq = seq + 100 WHERE member = 'beta'",
            f"INSERT INTO links VALUES ('{hers}', 'alpha', 1, 'pr', '1', 'logged', '')",
            f"INSERT INTO links VALUES ('{hers}', 'beta', 1, 'pr', '1', 'logged', '')",
            "TRUNCATE events",
            "DELETE FROM members",
            "UPDATE schema_version SET version = 0",
            "ALTER TABLE events DISABLE ROW LEVEL SECURITY",
        ):
            with pytest.raises((psycopg.errors.InsufficientPrivilege, psycopg.errors.ForeignKeyViolation)):
                connection.execute(statement)
    assert sorted(dump(team).splitlines()) == sorted(before.splitlines())


def test_outsiders_see_nothing_readers_write_nothing_and_a_removed_member_is_gone(team, alpha):
    alpha.session("hers")
    alpha.share()
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        team.rows("SELECT FROM chronicle.events", role=OUTSIDER)
    team_command(team.url(OWNER), "add", OUTSIDER, "--reader")
    assert team.value("SELECT count(*) FROM events", role=OUTSIDER) == 2
    assert "not a member" in team_command(team.url(OUTSIDER), "push")

    assert "was removed" in team_command(team.url(OWNER), "remove", "alpha", "--yes")
    assert team.rows("SELECT FROM events UNION ALL SELECT FROM sessions", role=OUTSIDER) == []
    assert "not a member" in team_command(team.url(), "push")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://alpha:hush-wrong@127.0.0.1:{port}/postgres",
        "postgresql://alpha:hush%2Dwrong@127.0.0.1:{port}/postgres?sslmode=odd",
        "postgresql://127.0.0.1:{port}/postgres?user=alpha&password=hush&odd=hush",
        "postgresql://alpha:hush%zz@127.0.0.1:{port}/postgres",
        "postgresql://alpha:hush@hush@127.0.0.1:{port}/postgres",
        "postgresql://alpha:hush/hush@127.0.0.1:{port}/postgres",
        "postgresql://alpha:12/hush@127.0.0.1:{port}/postgres",
        "postgresql://alpha:hush/postgres",
        "postgresql://alpha:hush@[::1/postgres",
        "postgresql://alpha:hush%ff@127.0.0.1:{port}/postgres",
        "postgres:/alpha:hush@127.0.0.1:{port}/postgres",
        "mysql://alpha:hush@127.0.0.1:{port}/postgres",
        "host=127.0.0.1 port={port} user=alpha password=hush",
        "host=127.0.0.1 port={port} user=alpha password=hush hush",
        "host=127.0.0.1 port={port} user=alpha password='hush",
        "host=127.0.0.1 port={port} user= password=hush",
        "host=127.0.0.1 port={port} user=alpha;password=hush",
    ],
)
def test_no_error_shows_a_password(postgres, url):
    with pytest.raises(ChronicleError) as raised, connect(url.format(port=postgres.port)):
        pass
    assert "hush" not in f"{raised.value} {raised.value.values}"
    assert raised.value.__suppress_context__ or not raised.value.__context__


def test_a_saved_password_is_in_no_output_answer_or_service_definition(team, alpha, api, home, monkeypatch):
    alpha.session("hers")
    shown = [alpha.run("join", input=f"{alpha.url}\r\n"), alpha.run("share", "shop"), alpha.run("push", "--yes")]
    shown += [alpha.run("status"), alpha.run("status", "--json"), str(service_variables()), repr(load_settings())]
    shown += [CliRunner().invoke(build_app(), ["doctor", *flags]).output for flags in ([], ["--json"])]
    shown += [api.get(route).raise_for_status().text for route in ("/api/settings", "/api/service")]
    shown += [path.read_text() for path in (home / ".chronicle").glob("team*.json")]
    assert not [text for text in shown if PASSWORD in text]
    assert settings_path().stat().st_mode & 0o077 == 0
    monkeypatch.delenv(VARIABLE)
    with schema.opened_team() as connection:
        assert members.require_member(connection) == "alpha"


def test_without_the_extra_a_command_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert ".[team]" in team_command("dbname=team", "init")


def test_members_can_be_added_at_once(empty_database):
    with connect(empty_database.url(OWNER)) as first, connect(empty_database.url(OWNER)) as second:
        schema.migrate(first)
        with ThreadPoolExecutor() as pool:
            with first.transaction():
                members.add(first, "alpha")
                waiting = pool.submit(members.add, second, "beta")
                eventually(lambda: value(first, "SELECT pg_blocking_pids(%s)", second.info.backend_pid))
            waiting.result()
        assert members.names(first) == ["alpha", "beta", OWNER]
