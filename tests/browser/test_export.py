import json

import pytest
from playwright.sync_api import expect

from tests.browser import firefox
from tests.builders.claude_code import ClaudeLog, image, text
from tests.redaction.planted import Mint

TOKEN, PASSWORD = Mint(0).github(), Mint(1).run(12)


def leaky_session(home):
    log = ClaudeLog(home, "s1")
    log.prompt([text("Deploy the shop."), image()])
    log.think("The settings first.")
    log.shell("cat .env", f"GITHUB={TOKEN}\nDB_PASSWORD={PASSWORD}\nOWNER=owner@example.org")
    log.reply("<script>document.title = 'ran'</script>\n\n![beacon](https://example.invalid/a.png)")
    log.prompt("Raise the tax.")
    log.edit("cart.py", "0.2", "0.21", before="TAX = 0.2\n")
    log.shell("pytest", "\x1b[31m1 failed\x1b[0m", exit_code=1)
    log.reply("It is **21%** now.")


@pytest.fixture
def export(page, download):
    def export():
        saved = download(page.get_by_role("dialog").get_by_role("button", name="Download"))
        expect(page.get_by_role("dialog")).to_be_hidden()
        return saved

    return export


def test_findings_are_reviewed_and_one_is_left_in(home, server, page, export, check_accessibility):
    leaky_session(home)
    server.import_all()
    page.goto("/sessions/s1")
    page.get_by_role("button", name="Export", exact=True).click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("status")).to_contain_text("2 findings will be redacted.")
    dialog.get_by_label("Redact e-mail addresses").check()
    expect(dialog.get_by_role("status")).to_contain_text("3 findings")
    check_accessibility(page)

    dialog.get_by_role("link", name="Security check").click()
    expect(page.locator("article mark")).to_have_text([TOKEN, PASSWORD, "owner@example.org"])
    page.get_by_role("article", name="password").get_by_role("button", name="Leave in").click()
    page.wait_for_url("**keep=*")
    page.reload()
    expect(page.get_by_text("2 findings will be redacted. 1 finding is left in.")).to_be_visible()
    check_accessibility(page)

    page.keyboard.press("Shift+X")
    saved = export()
    assert saved.name == "chronicle-deploy-the-shop-s1.md"
    assert f"GITHUB=[REDACTED:github-token]\nDB_PASSWORD={PASSWORD}\nOWNER=[REDACTED:email]" in saved.read_text()

    page.get_by_role("article", name="github-token").get_by_role("link").click()
    expect(page.get_by_text(f"GITHUB={TOKEN}")).to_be_visible()


def test_a_range_and_a_page_that_stands_alone(home, server, page, export, browser, check_accessibility):
    leaky_session(home)
    server.import_all()
    page.goto("/sessions/s1")
    page.get_by_role("button", name="Export", exact=True).click()
    page.get_by_role("radio", name="JSON").check()
    page.get_by_role("radio", name="Conversation only").check()
    page.get_by_label("From", exact=True).select_option(label="2. Raise the tax.")
    messages = json.loads(export().read_bytes())["messages"]
    assert [message["text"] for message in messages] == ["Raise the tax.", "It is **21%** now."]

    page.get_by_role("button", name="Export", exact=True).click()
    page.get_by_role("radio", name="ATIF").check()
    assert json.loads(export().read_bytes())["steps"][-1]["message"] == "It is **21%** now."

    page.get_by_role("button", name="Export", exact=True).click()
    page.get_by_role("radio", name="HTML").check()
    page.get_by_role("radio", name="Everything").check()
    expect(page.get_by_role("dialog").get_by_role("status")).to_contain_text("1 image is not checked.")
    saved = export()

    backgrounds, requests = set(), []
    for scheme in ("light", "dark"):
        with browser.new_context(color_scheme=scheme, offline=True) as context:
            reader = context.new_page()
            reader.on("request", lambda request: requests.append(request.url))
            reader.goto(saved.as_uri())
            expect(reader).to_have_title("Deploy the shop.")
            expect(reader.get_by_text("<script>document.title")).to_be_visible()
            expect(reader.locator("mark")).to_have_text(["[REDACTED:github-token]", "[REDACTED:password]"])
            expect(reader.get_by_role("img", name="An image from the session")).to_have_js_property("naturalWidth", 1)
            expect(reader.locator(".unfolded")).to_be_hidden()
            reader.get_by_text("Thinking").click()
            expect(reader.locator(".unfolded")).to_be_visible()
            check_accessibility(reader)
            backgrounds.add(reader.evaluate("getComputedStyle(document.body).backgroundColor"))
    if not firefox.PROGRAM:  # Playwright can't make Firefox prefer a dark page
        assert len(backgrounds) == 2
    assert set(requests) == {saved.as_uri()}


def test_the_check_keeps_its_choices_and_a_selected_call_its_own_output(home, server, page, export):
    secret = Mint(2).run(32, "0123456789abcdef")
    log = ClaudeLog(home, "s1")
    log.prompt("Plan the layoffs with owner@example.org.")
    first, second = (log.call("Bash", {"command": command}) for command in ("echo $DEPLOY_TOKEN", "date"))
    log.result(first, secret)
    log.result(second, "Monday")
    server.import_all()
    page.goto("/sessions/s1/security")
    page.get_by_label("Redact e-mail addresses").check()
    page.get_by_role("article", name="email").get_by_role("button", name="Leave in").click()
    page.get_by_role("article", name="secret").get_by_role("link").click()
    expect(page.locator("[aria-label=Messages] [aria-current]")).to_contain_text("DEPLOY_TOKEN")

    page.keyboard.press("Shift+X")
    for end in ("From", "Through"):
        page.get_by_label(end, exact=True).select_option(label="The selected message")
    saved = export()
    exported = saved.name + saved.read_text()
    assert "[REDACTED:secret]" in exported
    assert [word for word in (secret, "Monday", "layoffs") if word in exported] == []

    page.get_by_role("link", name="Security check").click()
    expect(page.get_by_label("Redact e-mail addresses")).to_be_checked()
    expect(page.get_by_text("1 finding will be redacted. 1 finding is left in.")).to_be_visible()


def test_a_range_keeps_back_a_later_prompts_title_and_a_typed_passphrase(home, server, page, export):
    log = ClaudeLog(home, "s1")
    log.prompt("Sign in.")
    field = {"name": "Password", "type": "textbox", "ref": "e2", "value": "correct horse battery"}
    log.result(log.call("mcp__playwright__browser_fill_form", {"fields": [field]}), "Filled.")
    log.prompt("Plan the layoffs.")
    log.title("Signing in and planning layoffs", generated=True)
    server.import_all()
    page.goto("/sessions/s1")
    page.get_by_role("button", name="Export", exact=True).click()
    page.get_by_role("radio", name="JSON").check()
    page.get_by_label("Through", exact=True).select_option(label="1. Sign in.")
    saved = export()
    exported = saved.name + saved.read_text()
    assert "[REDACTED:password]" in exported
    assert [word for word in ("layoffs", "horse") if word in exported] == []


def test_a_file_whose_edits_could_not_be_applied_is_named_as_left_out_of_the_patch(home, server, page):
    log = ClaudeLog(home, "s1")
    log.prompt("Raise the tax.")
    log.read("cart.py", "TAX = 0.2\n")
    log.edit("cart.py", "RATE = 1", "RATE = 2")
    server.import_all()
    page.goto("/sessions/s1/changes")
    page.get_by_role("button", name="Copy as a patch").click()
    expect(page.get_by_role("dialog")).to_contain_text("1 file is left out")


def test_a_range_past_the_end_is_explained_in_the_users_language(home, server, open_page, expected_statuses):
    ClaudeLog(home, "s1").prompt("Raise the tax.")
    server.import_all()
    expected_statuses.add(400)
    page = open_page(server, locale="ja-JP")
    page.goto("/sessions/s1/security?from=99")
    expect(page.get_by_text("範囲はメッセージ 99 から始まります")).to_be_visible()
