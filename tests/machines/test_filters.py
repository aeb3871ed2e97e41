"""Sessions show their machine, and lists, searches and usage filter by it."""

import json

import pytest
from typer.testing import CliRunner

from chronicle.cli import build_app
from chronicle.errors import NotFoundError
from chronicle.ingest.sync import sync_all
from chronicle.mcp.server import Tools
from tests.builders.claude_code import ClaudeLog
from tests.machines.homes import copy_home, mounted, pulled


def run(*arguments):
    return CliRunner().invoke(build_app(), arguments, catch_exceptions=False).stdout


def worked(home, id):
    (log := ClaudeLog(home, id)).prompt(f"Mend the {id} cart.")
    log.reply("Done.")
    return log


@pytest.fixture
def box(home, archive):
    worked(home, "here")
    worked(box := mounted(home, "box"), "there")
    sync_all(archive)
    pulled(archive, "box")
    return box


def found(api, **only):
    """The sessions that each route gives."""

    def get(route, **more):
        return api.get(f"/api/{route}", params=only | more).raise_for_status().json()

    days = [day for project in get("digest", since="2020-01-01")["projects"] for day in project["days"]]
    return [
        {each["id"] for each in get("sessions")["items"]},
        {each["session_id"] for each in get("search", q="cart")["items"]},
        {each["session_id"] for each in get("recall", q="cart")["items"]},
        {each["id"] for each in get("usage")["dearest"]},
        {id for day in days for row in day["rows"] for id in row["session_ids"]},
    ]


def costs(api):
    return [api.get("/api/usage", params={"machine": name}).json()["total"]["cost"] for name in ("local", "box")]


def test_the_routes_filter(box, api):
    assert found(api) == [{"here", "there"}] * 5
    assert found(api, machine="box") == [{"there"}] * 5
    assert found(api, machine="local") == [{"here"}] * 5


def test_the_cost_moves_with_the_session(box, home, archive, api):
    here, there = costs(api)
    assert here == there > 0
    copy_home(box, home)
    sync_all(archive)
    assert costs(api) == [pytest.approx(here + there), 0]


def test_the_commands_show_it_and_filter(box):
    assert [line.split()[2] for line in run("sessions").splitlines()] in (
        ["Machine", "box", "local"],
        ["Machine", "local", "box"],
    )
    assert "/code/shop on box" in run("show", "there")
    assert "box" in run("export", "there", "--format", "md")
    for command in ("search", "recall"):
        assert "on box" in (said := run(command, "cart", "--machine", "box"))
        assert "the here cart" not in said
    assert "the here cart" not in run("digest", "--since", "2020-01-01", "--machine", "box")
    total, part = (json.loads(run("usage", "--json", *only))["total"]["cost"] for only in ([], ["--machine", "box"]))
    assert total == pytest.approx(2 * part)


def test_mcp_filters_and_refuses_a_misspelt_name(box, archive):
    tools = Tools(archive)
    assert [(each.id, each.machine) for each in tools.list_sessions(machine="box").items] == [("there", "box")]
    for tool in (tools.search, tools.recall):
        assert {each.session_id for each in tool("cart", machine="local").items} == {"here"}
    with pytest.raises(NotFoundError, match="Choose from: local, box"):
        tools.list_sessions(machine="bx")


def test_a_machine_that_is_off_is_only_out_of_date(box, api):
    box.rename(box.with_name("away"))
    assert "does not seem to be mounted" in api.post("/api/machines/box/pull").json()["failure"]
    (status,) = api.get("/api/machines").json()["items"]
    assert (status["session_count"], status["pulled_at"] < status["failed_at"]) == (1, True)
    result = CliRunner().invoke(build_app(), ["doctor"])
    assert result.exit_code == 0
    assert "1 session, last pulled" in result.stdout
    assert "Out of date." in result.stdout


def test_someone_with_one_machine_sees_nothing_of_it(home, archive):
    worked(home, "here")
    sync_all(archive)
    for command in (["sessions"], ["show", "here"], ["search", "cart"], ["export", "here"], ["doctor"]):
        assert "Machine" not in (said := run(*command))
        assert "local" not in said.split()
