"""Every view, in windows from a phone's width to half a laptop's."""

import pytest
from playwright.sync_api import expect

from tests.builders.claude_code import ClaudeLog

# The frame clips what is too wide, so the page's own width would show nothing. Each control and text is measured.
STICKING_OUT = """() => [...document.querySelectorAll('main *, [role=dialog] *')].filter((element) => {
    const hasText = [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
    if (!(hasText || element.matches('button, input, select')) || !element.checkVisibility()) return false;
    if (element.closest('.visually-hidden, .truncate > *, table, .cm-editor, [aria-hidden], svg')) return false;
    const [box, room] = [element, element.closest('main, [role=dialog]')].map((each) => each.getBoundingClientRect());
    return box.right > room.right + 1 || box.left < room.left - 1;
}).map((element) => element.outerHTML.slice(0, 120))"""


@pytest.mark.parametrize("width", [390, 700])
def test_no_view_overflows_sideways(home, server, open_page, width):
    log = ClaudeLog(home, cwd="/code/a-project-with-quite-a-long-name", model="a-model-that-has-no-price-1.5")
    log.prompt("Raise the tax to 21%, and rename the items to lines in every report. Use ghp_" + "aB3dE5gH7" * 4)
    log.write("src/reports/monthly/summary_of_taxes.py", "rate = 0.21\n")
    log.collect(log.subagent("Look for other uses"))
    log.reply("Done.", input=1_234_567)
    server.import_all()
    page = open_page(server, viewport={"width": width, "height": 760})
    session = f"/sessions/{log.id}"

    def check(url, text, *buttons):
        page.goto(url)
        for name in buttons:
            page.get_by_role("button", name=name).first.click()
        expect(page.get_by_text(text).filter(visible=True).first).to_be_visible()
        assert (url, page.evaluate(STICKING_OUT)) == (url, [])

    check("/", "Raise the tax")
    assert page.get_by_title("Raise the tax").bounding_box()["width"] > width * 0.4
    sidebar = page.get_by_role("navigation", name="Main", exact=True)
    expect(sidebar).to_be_hidden()
    page.get_by_role("button", name="sidebar").click()
    sidebar.get_by_role("link", name="a-project").click()
    expect(sidebar).to_be_hidden()
    check(page.url, "Raise the tax")
    check("/search?q=tax", "Raise the tax")
    check("/usage", "not a bill")
    check("/usage", "Cache read", "Set a price")
    check("/import", "1 project")
    check("/import/sessions", "a-project")
    check(session, "Done.")
    assert page.get_by_role("heading", level=1).bounding_box()["width"] > width * 0.25
    tabs = page.get_by_role("navigation", name="Session", exact=True).get_by_role("link").all()
    assert len({tab.bounding_box()["y"] for tab in tabs}) == 1
    check(session, "Redact secrets", "Export")
    check(f"{session}/overview", "Tokens by model")
    check(f"{session}/changes", "rate = 0.21")
    check(f"{session}/replay", "rate = 0.21")
    check(f"{session}/security", "github")
    check(session, "Since start", "Code")
    assert page.get_by_role("region", name="Code").bounding_box()["width"] == width
