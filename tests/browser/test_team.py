"""The Team page, and a teammate's session in Playback."""

import re

from playwright.sync_api import expect

from chronicle.team.connection import VARIABLE
from chronicle.team.reading import commits
from tests.links.shop import Shop
from tests.team.member import Member


def test_a_teammate_s_session_is_found_played_back_and_priced(
    team, home, tmp_path, monkeypatch, page, check_accessibility
):
    beta = Member(team.url("beta"), tmp_path.resolve() / "beta", monkeypatch)
    log = beta.session("tax", "<b>Raise</b> the tax")
    log.edit("tax.py", "rate = 1", "rate = 2", before="rate = 1\n")
    log.reply("税率を変更しました。", input=1_000_000, output=0)
    log.collect(log.subagent("Look up rates."))
    beta.share()
    with beta.archive() as archive:
        till = Shop(beta.home, archive, tmp_path.resolve() / "till")
        till.write(
            till.claude(), "sum.py", "def total(items):\n    prices = prices_of(items)\n    return sum(prices)\n"
        )
        till.commit({}, "Add up")
    beta.share(till.folder)
    alpha = Member(team.url("alpha"), home, monkeypatch)
    alpha.session("cart")
    alpha.session("own", cwd=till.folder)
    alpha.share("shop", "--usage-only")
    local_requests = []
    page.on("request", lambda request: "/api/sessions/" in request.url and local_requests.append(request.url))

    page.goto("/")
    page.get_by_role("link", name="Team").click()
    expect(page.get_by_role("link", name="Shared as usage only")).to_contain_text("alpha")
    page.get_by_role("button", name="Member").click()
    page.get_by_role("menuitemradio", name="beta").click()
    expect(page.get_by_role("link", name="Shared as usage only")).to_have_count(0)
    expect(page.get_by_role("link", name="<b>Raise</b> the tax")).to_contain_text("shop")
    check_accessibility(page)

    page.get_by_role("searchbox").fill("変更")
    page.locator("mark", has_text="変更").click()
    expect(page).to_have_url(re.compile("/team/sessions/team:"))
    expect(page.get_by_text("税率を変更しました。")).to_be_visible()
    expect(page.get_by_text("Read-only")).to_be_visible()
    expect(page.get_by_role("button", name="Code", exact=True)).to_have_count(0)
    page.get_by_role("button", name="1 subagent", exact=True).first.click()
    page.get_by_role("menuitem").click()
    expect(page.get_by_role("article").first).to_contain_text("Look up rates.")
    assert local_requests == []

    page.goto("/team/usage")
    expect(page.get_by_role("region", name="By member").get_by_role("listitem")).to_have_text(
        [re.compile(r"beta\$\d\.\d\d"), "alpha<$0.01"]
    )
    check_accessibility(page)

    monkeypatch.setattr(commits, "WAIT_SECONDS", 60)
    project = page.request.get("/api/sessions/own").json()["project_id"]
    page.goto(f"/projects/{project}/code?file=sum.py")
    expect(page.get_by_role("link", name="Perhaps: beta")).to_have_attribute("href", re.compile("/team/sessions/"))

    page.goto("/sessions/cart")
    page.get_by_role("button", name="Session actions").click()
    page.get_by_role("menuitem", name="Remove from Chronicle").click()
    expect(page.get_by_text("stays there until your next push")).to_be_visible()

    monkeypatch.delenv(VARIABLE)
    with page.expect_response("**/api/team"):
        page.goto("/usage")
    expect(page.get_by_role("heading", name="Usage", exact=True)).to_be_visible()
    expect(page.get_by_role("link", name="Team")).to_have_count(0)


def test_without_a_team_its_pages_say_how_to_join_one(page):
    for url in ("/team", "/team/usage", "/team/sessions/team:1"):
        page.goto(url)
        expect(page.get_by_text("run chronicle team join")).to_be_visible()
        expect(page.get_by_text("Something went wrong")).to_have_count(0)
