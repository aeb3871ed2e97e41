"""The Activity page."""

from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.builders.claude_code import ClaudeLog


def test_last_week_is_summed_up_copied_and_leads_to_the_days_work(home, server, open_page, check_accessibility):
    log = ClaudeLog(home, start=datetime(2026, 1, 5, 14, tzinfo=UTC))
    log.prompt("Raise the <b>tax</b>")
    log.shell("git commit -m 'Add tax'", "[main 1234abc] Add tax")
    log.now = datetime(2026, 1, 5, 16, tzinfo=UTC)  # It is Tuesday in Tokyo.
    resumed = log.prompt("Open a pull request")
    log.shell("gh pr create --fill", "https://github.com/acme/shop/pull/7\n")
    for hour in (1, 2):
        run = ClaudeLog(home, cwd="/code/blog", model="acme", start=datetime(2026, 1, 7, hour, tzinfo=UTC))
        run.prompt("Triage")
        run.reply("Done.")
    server.import_all()
    # The first digest compiles the rules for secrets, which takes a while on a busy machine.
    query = "since=2026-01-05&until=2026-01-11&tz=Asia/Tokyo"
    note = server.api.get(f"/api/digest?{query}", timeout=None).json()["markdown"]
    page = open_page(server, timezone_id="Asia/Tokyo", permissions=["clipboard-read", "clipboard-write"])
    page.clock.set_fixed_time(datetime(2026, 1, 18, 9, tzinfo=UTC))  # a Sunday
    page.goto("/")
    page.get_by_role("link", name="Activity").click()
    expect(page.get_by_role("heading", name="No sessions in this period")).to_be_visible()
    page.get_by_role("button", name="Show the latest active week").click()
    expect(page.get_by_role("heading", name="Tuesday, Jan 6").first).to_be_visible()
    page.go_back()

    page.get_by_role("button", name="Date").click()
    page.get_by_role("menuitemradio", name="Last week").click()
    shop, blog = (page.get_by_role("region", name=name) for name in ("shop", "blog"))
    expect(shop.get_by_role("heading", level=3)).to_have_text(["Monday, Jan 5", "Tuesday, Jan 6"])
    expect(shop.get_by_role("listitem")).to_contain_text(["1234abcAdd tax", "Continued"])
    expect(shop.get_by_role("link", name="#7")).to_have_attribute("href", "https://github.com/acme/shop/pull/7")
    expect(blog.get_by_role("listitem")).to_have_text(["Triage2 runs2 sec · Unpriced"])
    check_accessibility(page)

    page.get_by_role("button", name="Copy as Markdown").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == note
    assert "### Tue 6 Jan" in note

    page.set_viewport_size({"width": 360, "height": 700})
    link = shop.get_by_role("link", name="Raise the <b>tax</b>").last
    assert shop.evaluate("(panel) => panel.scrollWidth <= panel.clientWidth")
    link.click()
    page.wait_for_url(f"**/sessions/{log.id}?at={resumed}*")
