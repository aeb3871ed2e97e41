"""The sums over the archive: in any time zone and period, and in step with every change."""

import zoneinfo
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chronicle.ingest.removal import remove_sessions
from chronicle.store import projects
from chronicle.store.archive import Archive
from chronicle.store.sessions import pk_of
from chronicle.usage import day_blocks, report
from chronicle.usage.filter import ReportFilter
from chronicle.usage.prices import PriceList
from chronicle.usage.report import usage
from tests.archives import import_all, session
from tests.builders import claude_code, codex, copilot_chat, cursor, gemini_cli, opencode
from tests.builders.claude_code import ClaudeLog
from tests.builders.codex import Rollout
from tests.usage.costs import GPT, SONNET, by_day, counts, dollars, imported

ZONES = ["UTC", "America/New_York", "America/Havana", "America/St_Johns", "Asia/Kolkata", "Pacific/Chatham"]


def spent(home, input, **options):
    log = ClaudeLog(home, **options)
    log.prompt("Go.")
    log.reply("Done.", input=input, output=0)
    return log


def replies_at(home, moments):
    log = ClaudeLog(home, start=moments[0] - timedelta(seconds=2))
    log.prompt("Go.")
    for moment in moments:
        log.now = moment - timedelta(seconds=1)
        log.reply("Done.", input=1, output=0)


@pytest.fixture
def counted(monkeypatch):
    """Lists the calls of a function."""

    def count(owner, name):
        calls, function = [], getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *arguments: calls.append(arguments) or function(*arguments))
        return calls

    return count


def test_days_and_periods_hold_the_right_calls_in_any_time_zone(home, archive):
    # Clocks change on 8 March in the Americas, at midnight in Havana, and on 5 April in Chatham.
    starts = datetime(2026, 3, 6, tzinfo=UTC), datetime(2026, 3, 26, tzinfo=UTC), datetime(2026, 4, 3, tzinfo=UTC)
    moments = [start + timedelta(seconds=431 * step) for start in starts for step in range(800)]
    replies_at(home, moments)
    import_all(archive)

    def check(zone, wanted, **period):
        days = {}
        for moment in wanted:
            day = moment.astimezone(ZoneInfo(zone)).date()
            days[day] = days.get(day, 0) + 1
        found = usage(archive, ReportFilter(zone_name=zone, **period))
        assert {day.day: day.spend.calls for day in found.days} == days
        assert (found.total.calls, found.sessions) == (len(wanted), bool(wanted))
        assert [each.spend.cost for each in found.dearest] == [dollars(SONNET, input=len(wanted))] * bool(wanted)

    for zone in ZONES:
        check(zone, moments)
        on_the_day = [moment for moment in moments if str(moment.astimezone(ZoneInfo(zone)).date()) == "2026-03-08"]
        check(zone, on_the_day, since="2026-03-08", until="2026-03-08")

    @given(st.sampled_from(ZONES), st.integers(0, 400_000), st.sampled_from([-5, 0, 1, 500, 1000, 90_000, 3_000_000]))
    def between_any_instants(zone, offset, length):
        since = starts[0] + timedelta(seconds=offset)
        until = since + timedelta(seconds=length)
        check(zone, [at for at in moments if since <= at < until], since=since.isoformat(), until=until.isoformat())

    between_any_instants()
    check("UTC", moments)


def test_every_grouping_adds_up_to_the_sessions_of_all_six_tools(home, archive, api):
    for tool in (claude_code, codex, copilot_chat, cursor, gemini_cli, opencode):
        tool.sample(home)
    import_all(archive)
    found, sessions = api.get("/api/usage").json(), api.get("/api/sessions?children=true").json()["items"]
    wanted = sum(count for each in sessions for tokens in each["usage"].values() for count in tokens.values())
    assert len(found["sources"]) == 6
    for grouping in ("days", "projects", "sources", "models"):
        spends = [row["spend"] for row in found[grouping]]
        assert sum(sum(spend["tokens"].values()) for spend in spends) == wanted > 0
        assert sum(spend["cost"] or 0 for spend in spends) == pytest.approx(found["total"]["cost"])
    roots = [each["id"] for each in sessions if not each["parent_id"]]
    overviews = [api.get(f"/api/sessions/{id}/overview").json() for id in roots]
    assert sum(each["with_subagents"]["cost"] or 0 for each in overviews) == pytest.approx(found["total"]["cost"])


def test_a_tool_that_logs_no_tokens_is_not_recorded_and_still_counts_as_activity(home, archive):
    Rollout(home).prompt("Go.").reply("Done.")
    found = imported(archive)
    assert (found.total.status, found.total.cost, found.days[0].sessions) == ("not_recorded", None, 1)
    spent(home, 1000)
    found = imported(archive)
    assert (found.total.cost, found.total.unrecorded_sessions) == (dollars(SONNET, input=1000), 1)
    assert [(each.name, each.spend.status) for each in found.sources] == [
        ("claude-code", "priced"),
        ("codex", "not_recorded"),
    ]


def test_filters_by_source_and_project(home, archive):
    shop = spent(home, 1000)
    spent(home, 200, cwd="/code/blog")
    Rollout(home).prompt("Go.").reply("Done.").usage(input=30, output=0)
    assert imported(archive, source="codex").total.cost == dollars(GPT, input=30)
    found = imported(archive, project=session(archive, shop.id).project_id)
    assert (counts(found.total), found.sessions, len(found.days)) == ({"input": 1030}, 2, 2)


def test_removing_an_original_hands_its_cost_to_the_copy(home, archive):
    original = spent(home, 1000)
    copy = original.fork()
    copy.reply("More.", input=200, output=0)
    other = spent(home, 30, start=claude_code.START + timedelta(days=90))
    assert counts(imported(archive).total) == {"input": 1230}
    remove_sessions(archive, [pk_of(archive, original.id), pk_of(archive, other.id)])
    found = usage(archive, ReportFilter(zone_name="UTC"))
    assert [(each.id, counts(each.spend)) for each in found.dearest] == [(copy.id, {"input": 1200})]
    assert by_day(found) == {"2026-01-05": dollars(SONNET, input=1200)}


def test_merged_and_renamed_projects_show_at_once(home, archive):
    spent(home, 1000)
    blog = spent(home, 200, cwd="/code/blog")
    assert [project.name for project in imported(archive).projects] == ["shop", "blog"]
    with archive.writing():
        merged = projects.move(archive, session(archive, blog.id).project_id, "/code/shop")
    projects.rename(archive, merged, "Store")
    assert [(each.name, counts(each.spend)) for each in usage(archive).projects] == [("Store", {"input": 1200})]


def test_a_parent_that_arrives_late_gathers_all_its_descendants(home, archive):
    parent = Rollout(home, dialect="mid").prompt("Go.")
    child = parent.subagent("Look.").reply("Found.").usage(input=200, output=0)
    child.subagent("Look closer.").reply("Found.").usage(input=30, output=0)
    parent.reply("Done.").usage(input=1000, output=0)
    aside = parent.path.rename(home / "aside")
    assert [(each.id, counts(each.spend)) for each in imported(archive).dearest] == [(child.id, {"input": 230})]
    aside.rename(parent.path)
    assert [(each.id, counts(each.spend)) for each in imported(archive).dearest] == [(parent.id, {"input": 1230})]


def test_only_what_changed_is_worked_out_again(home, archive, counted):
    logs = [spent(home, 100, start=claude_code.START + timedelta(days=48 * step)) for step in range(5)]
    imported(archive)
    priced, summed = counted(PriceList, "cost"), counted(day_blocks, "_block")
    imported(archive)
    assert (priced, summed) == ([], [])
    logs[2].reply("More.", input=7, output=0)
    assert counts(imported(archive).total) == {"input": 507}
    assert (len(priced), len(summed)) == (2, 1)
    with closing(Archive()) as as_another_process:
        assert counts(usage(as_another_process, ReportFilter(zone_name="Asia/Kolkata")).total) == {"input": 507}
    assert len(priced) == 2


def test_new_sums_of_a_block_replace_its_old_ones(home, archive):
    log = spent(home, 100)
    for number in range(1, 5):
        log.reply("More.", input=1, output=0)
        assert counts(imported(archive).total) == {"input": 100 + number}
        since = claude_code.START + timedelta(hours=number)
        assert counts(imported(archive, since=since.isoformat()).total) == {}
    _, block_cache = report._caches[archive]
    assert len(block_cache._cached) == 2


def test_choosing_a_source_sums_nothing_again(home, archive, counted):
    spent(home, 1000)
    Rollout(home, at=claude_code.START).prompt("Go.").reply("Done.").usage(input=30, output=0)
    imported(archive)
    summed = counted(day_blocks, "_block")
    for source, wanted in (("codex", {"input": 30}), ("claude-code", {"input": 1000}), ("cursor", {})):
        found = imported(archive, source=source)
        assert counts(found.total) == wanted
        assert [counts(each.spend) for each in (*found.days, *found.projects, *found.models)] == [wanted] * 3 * len(
            wanted
        )
    assert summed == []


def test_a_new_price_table_prices_everything_again(home, archive, counted, monkeypatch):
    spent(home, 100)
    imported(archive)
    priced = counted(PriceList, "cost")
    monkeypatch.setattr("chronicle.usage.prices.table_version", lambda: "99")
    usage(archive)
    assert len(priced) == 1


def test_usage_answers_while_another_connection_holds_the_write_lock(home, archive):
    spent(home, 100)
    import_all(archive)
    with closing(Archive()) as importer, importer.writing():
        assert counts(usage(archive).total) == {"input": 100}


def test_a_damaged_cache_is_made_anew(home, archive):
    spent(home, 100)
    archive.path.with_name("usage-cache.db").write_bytes(b"not a database" * 100)
    assert counts(imported(archive).total) == {"input": 100}


def test_the_cache_of_another_archive_is_not_believed(home, archive, fresh_archive):
    log = spent(home, 100)
    imported(archive)
    del report._caches[archive]  # closes the cache
    log.reply("More.", input=7, output=0)
    other = fresh_archive()
    archive.path.with_name("usage-cache.db").rename(other.path.with_name("usage-cache.db"))
    assert counts(imported(other).total) == {"input": 107}


def test_a_clock_that_was_far_off_loses_no_call(home, archive):
    spent(home, 100, start=datetime(1, 1, 2, tzinfo=UTC))
    spent(home, 20, start=datetime(9999, 12, 30, tzinfo=UTC))
    assert counts(imported(archive, zone_name="Pacific/Kiritimati").total) == {"input": 120}


@pytest.mark.parametrize("query", ["tz=Mars/Olympus", "tz=../x", "tz=America", "tz=%00", "since=soon", "project=-1"])
def test_a_senseless_request_is_refused(api, query):
    assert api.get(f"/api/usage?{query}").status_code == 400


def test_a_zone_that_the_system_lacks_is_known_all_the_same(home, archive):
    log = ClaudeLog(home, start=datetime(2026, 1, 5, 20, tzinfo=UTC))
    log.prompt("Go.")
    log.reply("Done.")
    import_all(archive)
    zoneinfo.reset_tzpath([])
    zoneinfo.ZoneInfo.clear_cache()
    try:
        assert list(by_day(usage(archive, ReportFilter(zone_name="Asia/Calcutta")))) == ["2026-01-06"]
    finally:
        zoneinfo.reset_tzpath()
