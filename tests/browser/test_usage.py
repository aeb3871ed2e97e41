"""The Usage page."""

import re
from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.builders.claude_code import ClaudeLog
from tests.builders.codex import Rollout


def rows(page, panel):
    return page.get_by_role("region", name=panel).get_by_role("listitem")


def test_usage_adds_up_in_the_browser_s_time_zone_and_leads_to_sessions(home, server, open_page, check_accessibility):
    page = open_page(server, timezone_id="Asia/Kolkata")
    page.goto("/usage")
    expect(page.get_by_role("heading", name="No usage yet")).to_be_visible()

    shop = ClaudeLog(home, start=datetime(2026, 1, 5, 18, 29, tzinfo=UTC))  # a minute before midnight there
    shop.prompt("Raise the tax")
    shop.reply("One.", input=100_000, output=100_000)  # $0.30 + $1.50
    shop.now = datetime(2026, 1, 5, 18, 30, tzinfo=UTC)
    shop.reply("Two.", input=100_000, output=0)
    blog = ClaudeLog(home, cwd="/code/blog", model="<b>acme</b>", start=datetime(2026, 1, 8, 9, tzinfo=UTC))
    blog.prompt("Write a post")
    blog.reply("Done.", input=900_000, output=0)
    Rollout(home, at=datetime(2026, 1, 9, 9, tzinfo=UTC)).prompt("Hello").reply("Hi.")
    server.import_all()
    page.goto("/")
    page.get_by_role("link", name="Usage").click()

    expect(page.get_by_role("definition").first).to_have_text("≥ $2.10")
    expect(page.get_by_text("1 call has no price")).to_contain_text("Add a price for <b>acme</b> in config.toml.")
    expect(page.get_by_text("not a bill")).to_be_visible()
    expect(rows(page, "By project")).to_have_text(["shop$2.10", "blogUnpriced"])
    expect(rows(page, "By tool")).to_have_text(["Claude Code≥ $2.10", "CodexNot recorded"])
    expect(rows(page, "By model")).to_have_text(["claude-sonnet-4-5-20250929$2.10", "<b>acme</b>Unpriced"])
    bars = page.get_by_role("region", name="By day").locator(".recharts-bar-rectangle path")
    expect(bars).to_have_count(2)
    bars.first.hover()
    expect(page.get_by_role("status").filter(has_text="Jan 5")).to_contain_text("$1.80")
    check_accessibility(page)

    days = page.get_by_role("region", name="Activity").get_by_role("link")
    expect(days.nth(1)).to_have_accessible_name(re.compile(r"Jan 6.*: 1 session · \$0\.30"))
    days.last.press("ArrowUp")
    expect(days.nth(2)).to_be_focused()

    page.get_by_role("button", name="Tokens").click()
    expect(rows(page, "By project")).to_have_text(["blog900K", "shop300K"])
    rows(page, "By project").last.get_by_role("link").click()
    expect(page.get_by_role("definition").first).to_have_text("$2.10")
    page.reload()
    expect(rows(page, "By project")).to_have_text(["shop300K"])
    page.get_by_role("link", name="Raise the tax").click()
    expect(page).to_have_url(re.compile(f"/sessions/{shop.id}/overview$"))

    page.goto("/usage")
    bars.last.click()
    expect(page).to_have_url(re.compile(r"/\?since=2026-01-06&until=2026-01-06$"))
    page.goto("/usage?since=2030-01-01")
    expect(page.get_by_role("heading", name="No usage matches these filters")).to_be_visible()


def test_a_faulty_price_is_explained(home, server, page, expected_statuses):
    expected_statuses.add(400)
    (home / ".chronicle" / "config.toml").write_text("[prices.coder]\ninput = -1\noutput = 1\n")
    page.goto("/usage")
    expect(page.get_by_text("the input price of 'coder'")).to_be_visible()
