"""Long sessions and huge messages. The tests count what is fetched and drawn, and watch where it is."""

import re

from playwright.sync_api import expect

from tests.builders.claude_code import ClaudeLog

OUTLINE_REQUEST = "performance.getEntriesByType('resource').find(({ name }) => name.endsWith('/outline')).toJSON()"
# Scrolls up in steps, and returns how far a row in view strayed from each step, in pixels.
SCROLL_UP = """async (list) => {
    const frames = async (count) => { while (count--) await new Promise(requestAnimationFrame); };
    const strays = [];
    list.dispatchEvent(new WheelEvent("wheel", { bubbles: true }));
    for (let step = 0; step < 60; step++) {
        const edge = list.getBoundingClientRect().top;
        const row = [...list.querySelectorAll("[data-index]")].find((each) => each.getBoundingClientRect().top >= edge);
        const before = row.getBoundingClientRect().top;
        list.scrollTop -= 250;
        do await frames(2); while (list.ariaBusy === "true");
        strays.push(Math.abs(row.getBoundingClientRect().top - before - 250));
    }
    return strays;
}"""


def test_a_long_session_opens_at_any_message_and_scrolls_without_jumping(home, server, page):
    log = ClaudeLog(home)
    for turn in range(750):
        log.prompt(f"Turn {turn}.")
        log.shell(f"echo {turn}", "line\n" * (turn % 9))
        log.reply("Some words. " * (turn % 7 * 20 + 1))
    server.import_all()
    key = server.api.get(f"/api/sessions/{log.id}/messages?from=2002&limit=1").json()["items"][0]["key"]
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    page.goto(f"/sessions/{log.id}?at={key}")
    messages = page.get_by_role("region", name="Messages")
    selected = messages.locator("[aria-current]")
    expect(selected).to_contain_text("echo 500")
    expect(selected).to_be_in_viewport(ratio=1)
    expect(messages).to_have_attribute("aria-busy", "false")
    assert len([url for url in requests if "/cards" in url]) <= 3
    assert len([url for url in requests if "/outline" in url]) == 1
    assert page.evaluate(OUTLINE_REQUEST)["initiatorType"] == "link"  # it did not wait for the app to start
    assert page.get_by_role("article").count() < 40
    assert max(messages.evaluate(SCROLL_UP)) <= 2

    place = messages.get_by_role("article").nth(6).element_handle()
    before = place.bounding_box()
    log.prompt("The newest turn.")
    page.get_by_role("button", name="Sync Update").click()
    expect(page.get_by_text(re.compile("of 2,251$"))).to_be_visible()
    assert place.bounding_box() == before

    page.get_by_role("slider", name="Timeline").fill("300")
    expect(selected).to_contain_text("Turn 100.")
    expect(selected).to_be_in_viewport()
    page.get_by_role("button", name="Commands", exact=True).click()
    expect(messages.get_by_text("echo 100", exact=True)).to_be_in_viewport()
    page.get_by_role("button", name="All", exact=True).click()
    page.keyboard.press("End")
    expect(messages.get_by_text("The newest turn.")).to_be_in_viewport()


def test_a_huge_message_is_read_a_part_at_a_time(home, server, page):
    log = ClaudeLog(home)
    log.prompt("Dump it.")
    log.shell("cat dump", "0123456789" * 1_000_000 + "needle" + "0123456789" * 1_000_000 + "the end")
    server.import_all()

    page.goto(f"/sessions/{log.id}")
    messages = page.get_by_role("region", name="Messages")
    messages.get_by_role("button", name="Show all (20,000,013 characters)").click()
    messages.get_by_role("button", name="Last part").click()
    expect(messages).to_contain_text("the end")
    page.get_by_role("textbox", name="Find in session").fill("needle")
    expect(messages).to_contain_text("789needle012")
    assert len(messages.text_content()) < 40_000
