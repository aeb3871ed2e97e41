"""`sessions --commit` and blame name a teammate's session, and never wait long for the team."""

import json
import socket

import pytest
from typer.testing import CliRunner

from chronicle.cli import build_app
from chronicle.ingest.sync import sync_all
from chronicle.team.connection import VARIABLE
from chronicle.team.reading import commits
from tests.links.shop import Shop
from tests.postgres import PASSWORD


def run(*arguments):
    result = CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result


@pytest.fixture
def shop(alpha, another, tmp_path, monkeypatch):
    """The session of `beta` wrote `tax.py`, which was committed by hand. `alpha` has only another session there."""
    monkeypatch.setattr(commits, "WAIT_SECONDS", 60)
    beta = another("beta")
    with beta.archive() as archive:
        shop = Shop(beta.home, archive, tmp_path.resolve() / "shop")
        shop.write(shop.claude(), "tax.py", "def tax(price):\n    rate = rate_of(price)\n    return price * rate\n")
        shop.hash = shop.commit({}, "Add tax")
    beta.share(shop.folder)
    alpha.session("own", cwd=shop.folder)
    with alpha.archive() as archive:
        sync_all(archive)
    return shop


def test_a_teammate_s_session_is_named_apart_from_one_s_own(shop, api, monkeypatch):
    answer = json.loads(run("sessions", "--commit", shop.hash[:8], "--json").stdout)
    (session,) = answer["team"]["sessions"]
    assert (answer["items"], session["member"], session["link"]["basis"]) == ([], "beta", "edits")
    assert "wrote its lines" in run("sessions", "--commit", shop.hash).stdout
    assert f"Perhaps from beta's claude-code  {session['id'][:15]}" in run("blame", shop.folder / "tax.py").stdout
    other = shop.hash[:7] + "0" * 33
    found = api.get("/api/team/commits", params={"hash": [shop.hash, other]}).json()["sessions"]
    assert [each["commit"] for each in found] == [shop.hash]

    monkeypatch.delenv(VARIABLE)
    assert json.loads(run("sessions", "--commit", shop.hash, "--json").stdout) == {"items": [], "next": None}
    assert "team" not in json.loads(run("blame", shop.folder / "tax.py", "--json").stdout)


def test_a_server_that_is_silent_or_away_leaves_the_local_answer_and_a_note(team, shop, monkeypatch):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        monkeypatch.setenv(VARIABLE, team.url(port=server.getsockname()[1]))
        away = run("blame", shop.folder / "tax.py")
        server.listen()
        monkeypatch.setattr(commits, "WAIT_SECONDS", 0.1)
        silent = run("blame", shop.folder / "tax.py")
    assert "Teammates' sessions are left out. Can't reach" in away.stderr
    assert "did not answer within" in silent.stderr
    assert "def tax(price)" in away.stdout == silent.stdout
    assert PASSWORD not in away.output + silent.output
