"""A session's Overview."""

from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.builders.claude_code import ClaudeLog
from tests.builders.codex import Rollout


def test_the_overview_shows_cost_and_work_and_links_into_playback(home, server, open_page, check_accessibility):
    log = ClaudeLog(home)
    log.prompt("Raise the tax")
    log.reply("Looking.", input=100_000, output=0)  # $0.30
    log.shell("pytest -q", "1 failed", exit_code=1)
    log.edit("src/cart.py", "0.2", "0.21", before="TAX = 0.2\n")
    log.compact("The tax is raised.")
    log.now += timedelta(minutes=90)
    log.prompt("Check the rest")
    child = log.subagent("Look around")
    child.reply("All is well.", input=0, output=100_000)  # $1.50
    log.collect(child)
    log.reply("Done.")
    server.import_all()
    messages = {each["key"]: each for each in server.api.get(f"/api/sessions/{log.id}/messages").json()["items"]}
    page = open_page(server, color_scheme="dark")
    page.goto(f"/sessions/{log.id}")
    page.get_by_role("link", name="Overview").click()

    def panel(name):
        return page.get_by_role("region", name=name)

    def opened_by(click):
        click()
        page.wait_for_url("**?at=*")
        (key,) = parse_qs(urlsplit(page.url).query)["at"]
        expect(page.get_by_role("definition")).to_have_count(0)
        page.go_back()
        return messages[key]

    figures = ["$0.30", "5 model calls", "$1.80", "1 subagent", "10 sec", "of 1 hr 30 min elapsed", "3", "1 error"]
    expect(page.get_by_role("definition")).to_have_text(figures)
    expect(panel("Tokens by model").get_by_role("cell")).to_have_text(["100,040", "20", "0", "0", "0", "$0.30"])
    prompts = panel("Cost per prompt").get_by_role("link")
    expect(prompts).to_contain_text(["$0.30", "$1.50"])
    expect(panel("Context size").locator(".recharts-reference-line")).to_have_count(1)
    check_accessibility(page)

    page.get_by_role("button", name="Most expensive first").click()
    expect(prompts).to_contain_text(["$1.50", "$0.30"])
    assert opened_by(prompts.first.click)["text"] == "Check the rest"
    assert opened_by(panel("Tokens by model").get_by_role("link").click)["text"] == "Looking."
    assert opened_by(page.get_by_role("link", name="Compaction 1").click)["text"] == "The tax is raised."
    assert opened_by(panel("Tools used").get_by_role("link", name="Bash").click)["tool_target"] == "pytest -q"
    assert opened_by(page.get_by_role("link", name="3", exact=True).click)["kind"] == "tool_use"
    assert opened_by(panel("Errors").get_by_role("link", name="1 failed").click)["tool_target"] == "pytest -q"
    assert opened_by(panel("Files touched").get_by_role("link", name="cart.py").click)["kind"] in (
        "tool_use",
        "tool_result",
    )

    chart = panel("Context size").get_by_role("application")
    chart.hover()
    expect(page.get_by_role("status").filter(has_text="Model call 3")).to_be_visible()
    assert opened_by(chart.click)["tool_name"] == "Edit"

    panel("Subagents").get_by_role("link").click()
    expect(page.get_by_text("All is well.")).to_be_visible()


def test_a_session_without_counts_says_so(home, server, page):
    log = Rollout(home).prompt("Hello").reply("Hi.")
    server.import_all()
    page.goto(f"/sessions/{log.id}/overview")
    expect(page.get_by_role("definition").first).to_have_text("Not recorded")
    expect(page.get_by_role("main")).not_to_contain_text("$")
