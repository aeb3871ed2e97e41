"""The digest of a period."""

from datetime import UTC, datetime, timedelta

import pytest
from markdown_it import MarkdownIt

from chronicle.digest.report import digest
from chronicle.usage.filter import ReportFilter
from chronicle.usage.report import usage
from tests.archives import import_all
from tests.builders.claude_code import ClaudeLog
from tests.builders.codex import Rollout
from tests.links.shop import FEE, TAX, Shop
from tests.processes import chronicle

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def at(day, hour=9, minute=0):
    return datetime(2026, 1, day, hour, minute, tzinfo=UTC)


def week(archive, **options):
    import_all(archive)
    return digest(archive, ReportFilter(**{"since": "2026-01-05", "until": "2026-01-11", "zone_name": "UTC"} | options))


def rows(found):
    return [(day.day.day, row) for project in found.projects for day in project.days for row in day.rows]


def asked(home, prompt, **options):
    log = ClaudeLog(home, **options)
    log.prompt(prompt)
    log.reply("Done.", input=100_000, output=0)  # $0.30
    return log


def reply_after(log, minutes, **tokens):
    log.now += timedelta(minutes=minutes, seconds=-1)
    log.reply("Done.", **{"input": 100_000, "output": 0} | tokens)


def test_a_session_counts_on_each_day_for_that_days_work_in_the_users_zone(home, archive):
    log = ClaudeLog(home, start=at(5, 14, 50) - timedelta(seconds=1))  # That is 23:50 in Tokyo.
    log.prompt("Raise the tax")
    reply_after(log, 4)
    reply_after(log, 16)
    reply_after(log, 45)  # Such a silence is no work.
    log.now = at(8)
    log.prompt("And the fee")
    log.write("fee.py", FEE)

    def figures(found):
        return [
            (day, row.continued, row.totals.prompts, row.totals.working_seconds, row.files) for day, row in rows(found)
        ]

    found = week(archive, zone_name="Asia/Tokyo")
    assert figures(found) == [(5, False, 1, 600, []), (6, True, 0, 600, []), (8, True, 1, 2, ["fee.py"])]
    assert [row.totals.spend.cost for _, row in rows(found)[:2]] == [0.3, 0.6]
    assert (found.totals.sessions, found.totals.working_seconds) == (1, 1202)
    assert [day for day, _ in rows(week(archive))] == [5, 8]
    one_day = week(archive, since="2026-01-06", until="2026-01-06", zone_name="Asia/Tokyo")
    assert figures(one_day) == [(6, True, 0, 600, [])]
    assert week(archive, since="2026-01-07", until="2026-01-07").projects == []


def test_forks_and_subagents_count_once_and_cost_agrees_with_usage(home, archive):
    log = ClaudeLog(home)
    log.prompt("Raise the tax")
    log.write("tax.py", TAX)
    child = log.subagent("Look")
    child.write("tax.py", TAX + FEE, before=TAX)
    reply_after(child, 10)
    log.collect(child)
    fork = log.fork()
    fork.now = at(6)
    fork.prompt("Another way")
    reply_after(fork, 1)
    asked(home, "Write a post", cwd="/code/blog", model="acme-1")
    Rollout(home, at=at(7)).prompt("Hello").reply("Hi.")

    found = week(archive)
    own = {row.title: row.totals for _, row in rows(found)}
    assert (own["Raise the tax"].files, own["Raise the tax"].prompts) == (1, 1)
    assert own["Raise the tax"].working_seconds == 607  # The parent only waited while the subagent worked.
    assert (own["Another way"].files, own["Another way"].spend.cost, found.totals.sessions) == (0, 0.3, 4)
    spent = usage(archive, ReportFilter(since="2026-01-05", until="2026-01-11", zone_name="UTC"))
    assert found.totals.spend == spent.total
    assert {each.id: each.totals.spend for each in found.projects} == {each.id: each.spend for each in spent.projects}
    assert "**Write a post** (under 1 min, unpriced)" in found.markdown
    assert "cost not recorded)" in found.markdown
    assert "$0.00" not in found.markdown
    assert [row.title for _, row in rows(week(archive, source="codex"))] == ["Hello"]
    blog = next(each.id for each in found.projects if each.name == "blog")
    assert [row.title for _, row in rows(week(archive, project=blog))] == ["Write a post"]


def test_a_scripts_runs_share_a_row_and_conversations_do_not(home, archive):
    runs = [asked(home, "Triage the queue", start=at(5, hour)).id for hour in (1, 2, 3)]
    for hour in (4, 5):
        asked(home, "Triage the queue", start=at(5, hour)).prompt("And then?")
    found = week(archive)
    (_, folded), *others = rows(found)
    assert (folded.session_ids, folded.totals.spend.cost, len(others)) == (runs, 0.9, 2)
    assert "- **Triage the queue** (3 runs, under 1 min, $0.90)\n" in found.markdown


def test_commits_and_pull_requests_are_listed_once_on_their_day(home, archive, tmp_path):
    shop = Shop(home, archive, tmp_path.resolve() / "shop")
    log = shop.join(ClaudeLog(home, cwd=shop.folder, start=shop.now, branch="tax"))
    log.prompt("Implement the following plan:\n\n# Plan: Charge tax\n\n## Context\nWe must.")
    shop.write(log, "tax.py", TAX)
    shop.commit_in(log, "-m", "Add tax")
    amended = shop.commit_in(log, "--amend", "--no-edit")
    log.shell("git commit -m 'On a lost branch'", "[lost 1234abc] On a lost branch\n 1 file changed")
    log.shell("git merge main", "[tax 5678def] Merge branch 'main' into tax")
    log.shell("gh pr create --fill", "https://github.com/acme/shop/pull/7\n")
    log.reply("See also https://github.com/acme/shop/pull/3")
    shop.write(log, "fee.py", FEE)
    shop.later(86_400)
    by_hand = shop.commit({}, "Add a fee")
    shop.commit({"other.txt": "Nothing of the session's\n"}, "Unrelated", wait=7200)

    note = week(archive).markdown
    assert "1 session · 3 commits · 1 pull request · 2 files changed" in note
    assert "- **Charge tax** (on tax, " in note
    assert [line for line in note.splitlines() if line.startswith(("###", "  -"))] == [
        "### Mon 5 Jan",
        "  - Opened [PR 7](<https://github.com/acme/shop/pull/7>)",
        f"  - `{amended[:7]}` Add tax",
        "  - `1234abc` On a lost branch",
        "### Tue 6 Jan",
        f"  - `{by_hand[:7]}` Add a fee",
    ]
    assert [each.id for _, row in rows(week(archive, since="2026-01-06")) for each in row.commits] == [by_hand]
    assert week(archive, source="codex").projects == []


def test_titles_and_subjects_stay_text_and_are_redacted(home, archive):
    markup = "<img src=x> [a](javascript:b) **c** `d` \\"
    asked(home, markup, cwd="/code/<b>shop").shell("git commit -m x", f"[main 1234abc] <i>Use {TOKEN}")
    asked(home, f"{'x' * 70} {TOKEN} is cut in the title")
    found = week(archive)
    parts = [child for token in MarkdownIt().parse(found.markdown) for child in token.children or ()]
    assert {part.type for part in parts} == {"text", "strong_open", "strong_close", "code_inline"}
    assert {markup, "<b>shop"} <= {part.content for part in parts}
    assert "REDACTED" in found.markdown
    assert TOKEN[:8] not in repr(found)


def test_a_secret_is_redacted_where_it_is_repeated_bare_or_was_cut_short(home, archive):
    log = asked(home, "Set up the database")
    log.shell("cat .env", "DB_PASSWORD=Zq7vKx92mPlw\n")
    log.shell("git commit -m x", "[main 1234abc] Log in with 'Zq7vKx92mPlw'")
    log.shell("git commit -m y", f"[main 5678abc] {'word ' * 57}{TOKEN}")
    log = asked(home, "Set up the queue")
    log.subagent("Look").write("settings.py", 'password = "Hn4tRw81kDcy"\n')
    log.title("Connect with Hn4tRw81kDcy")
    found = week(archive)
    assert (found.totals.commits, found.markdown.count("REDACTED")) == (2, 2)
    assert not any(secret in repr(found) for secret in ("Zq7vKx", "Hn4tRw", TOKEN[:8]))


def test_the_route_covers_the_past_seven_days_unless_told_otherwise(home, archive, api):
    for days in (0, 6, 7):
        asked(home, f"{days} days ago", start=datetime.now(UTC) - timedelta(days, seconds=2))
    import_all(archive)

    def titles(query):
        (project,) = api.get(f"/api/digest?tz=UTC&{query}").json()["projects"]
        return [row["title"] for day in project["days"] for row in day["rows"]]

    assert titles("") == ["6 days ago", "0 days ago"]
    assert titles("until=yesterday") == ["7 days ago", "6 days ago"]
    assert titles("since=2d") == ["0 days ago"]
    assert len(titles("since=0001-01-03&until=9999-12-29")) == 3


@pytest.mark.parametrize(
    ("query", "cause"),
    [("since=soon", "not a date"), ("tz=Mars", "not a time zone"), ("since=today&until=7d", "ends before it starts")],
)
def test_a_senseless_request_is_refused(api, query, cause):
    answer = api.get(f"/api/digest?{query}")
    assert (answer.status_code, cause in answer.text) == (400, True)


def test_the_command_prints_the_note():
    note = chronicle("digest", "--until", "2026-01-11").stdout
    assert note == "# Activity, Mon 5 Jan 2026 to Sun 11 Jan 2026\n\nNo sessions in this period.\n"
