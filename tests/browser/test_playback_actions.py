"""What can be done with a session from its page."""

import os
import time

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import PATIENCE_SECONDS
from tests.builders import crush
from tests.builders.claude_code import FIRST, START, ClaudeLog


@pytest.fixture
def log(home):
    log = ClaudeLog(home)
    log.prompt("Raise the tax.")
    log.reply("word " * 10_000 + "end")
    return log


def choose(page, item):
    page.get_by_role("button", name="Session actions").click()
    page.get_by_role("menuitem", name=item).click()


def expect_copied(page, expected):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while expected not in page.evaluate("navigator.clipboard.readText()"):
        assert time.monotonic() < deadline, f"The clipboard never held {expected[-60:]!r}"


def test_rename_copy_and_sync_update(log, server, open_page):
    server.import_all()
    page = open_page(server, permissions=["clipboard-read", "clipboard-write"])
    page.goto(f"/sessions/{log.id}")

    choose(page, "Rename")
    page.get_by_role("textbox", name="Name").fill("Tax 税")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Tax 税")
    expect(page.get_by_role("dialog")).to_have_count(0)

    page.keyboard.press("End")
    page.keyboard.press("c")
    expect_copied(page, "word " * 10_000 + "end")
    page.keyboard.press("Shift+C")
    expect_copied(page, f"{server.url}/sessions/{log.id}?at=")
    choose(page, "Resume")
    page.get_by_role("dialog").get_by_role("button", name="Copy").click()
    expect_copied(page, f"claude --resume {log.id}")
    page.get_by_role("dialog").get_by_role("button", name="Close").click()
    expect(page.get_by_role("dialog")).to_have_count(0)

    log.prompt("And the shipping.")
    page.keyboard.press("ControlOrMeta+Shift+U")
    expect(page.get_by_text("Synced 1 new event")).to_be_visible()
    page.keyboard.press("End")
    expect(page.get_by_role("article").filter(has_text="And the shipping.")).to_have_count(1)


def test_a_deleted_log_is_put_back_and_a_missing_folder_can_be_replaced(home, log, server, page):
    server.import_all()
    log.path.unlink()
    page.goto(f"/sessions/{log.id}")
    page.get_by_role("button", name="Resume").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("Put back 1 file")
    expect(dialog.get_by_role("alert")).to_contain_text("/code/shop does not exist")
    assert log.path.exists()

    (home / "store").mkdir()
    dialog.get_by_role("textbox").fill(str(home / "store"))
    page.keyboard.press("Enter")
    expect(dialog).to_contain_text(f"cd {home / 'store'} && claude --resume {log.id}")
    expect(dialog.get_by_role("alert")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Resume")).to_have_count(0)


def test_a_log_is_deleted_only_once_quiet_and_the_only_copy_is_removed_only_after_a_warning(
    log, server, page, expected_statuses
):
    server.import_all()
    log.prompt("One last thing.")
    page.goto(f"/sessions/{log.id}")
    page.get_by_role("button", name="Session actions").click()
    expect(page.get_by_role("menuitem", name="Not while the session or a subagent is live")).to_be_disabled()
    page.keyboard.press("Escape")

    os.utime(log.path, (START.timestamp(),) * 2)
    choose(page, "Delete source log")
    expect(page.get_by_role("dialog")).to_contain_text(str(log.path))
    assert log.path.exists()
    page.get_by_role("button", name="Delete log").click()
    expect(page.get_by_text("Log gone")).to_be_visible()
    assert not log.path.exists()
    expect(page.get_by_role("navigation", name="Outline")).to_contain_text("One last thing.")

    choose(page, "Remove from Chronicle")
    expect(page.get_by_role("dialog")).to_contain_text("the only copy")
    expected_statuses.add(404)  # The page polls its session, and may ask just as that is removed.
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page).to_have_url("/")
    assert server.api.get(f"/api/sessions/{log.id}").status_code == 404


def test_removing_an_inline_subagent_warns_of_its_parent_s_kept_log(home, server, page):
    log = ClaudeLog(home, version=FIRST)
    log.prompt("Raise the tax.")
    log.collect(log.subagent("Look for other uses"))
    server.import_all()
    page.goto(f"/sessions/{log.id}")
    page.get_by_role("link", name="Open subagent").click()
    expect(page.get_by_role("heading", name="Look around")).to_be_visible()
    choose(page, "Remove from Chronicle")
    expect(page.get_by_role("alert").filter(has_text="The kept copy of that log is deleted too")).to_be_visible()


def test_the_header_of_a_session_whose_log_is_gone_shows_its_whole_branch_and_model(home, server, page):
    log = ClaudeLog(home, branch="feature/raise-the-tax-in-every-report")
    log.prompt("Raise the tax.")
    log.reply("Done.")
    server.import_all()
    log.path.unlink()
    page.goto(f"/sessions/{log.id}")
    expect(page.get_by_text("Log gone")).to_be_visible()
    for name in (log.branch, log.model):
        fact = page.get_by_title(name, exact=True).get_by_text(name)
        expect(fact).to_be_in_viewport(ratio=1)
        assert fact.evaluate("(text) => text.scrollWidth - text.clientWidth") == 0


def test_the_header_names_the_model_of_a_log_that_counts_no_tokens(home, server, page):
    id = crush.sample(home).id
    server.import_all()
    page.goto(f"/sessions/{id}")
    expect(page.get_by_title(crush.MODEL, exact=True)).to_be_visible()
