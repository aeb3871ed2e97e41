"""Importing from the app."""

import shutil

from playwright.sync_api import expect

from tests.builders.claude_code import ClaudeLog
from tests.builders.codex import Rollout


def damage(log):
    with log.path.open("a") as file:
        file.write("this is not a record\n")


def archived(server):
    return {session["title"] for session in server.api.get("/api/sessions").json()["items"]}


def test_a_first_run_imports_everything_in_one_click(home, page, check_accessibility):
    ClaudeLog(home).prompt("Raise the tax")
    Rollout(home).prompt("Round the total")
    page.goto("/")
    expect(page.get_by_text("Coding tools delete old logs")).to_be_visible()
    expect(page.get_by_role("link", name="Codex")).to_contain_text("1 session · 1 project")
    expect(page.get_by_role("link", name="Cursor")).to_contain_text("No logs found")
    expect(page.get_by_text("chronicle demo")).to_be_visible()
    check_accessibility(page)

    page.get_by_role("button", name="Import everything").click()
    rows = page.get_by_role("list", name="Sessions").get_by_role("link")
    expect(rows).to_have_count(2)
    expect(page.get_by_text("2 sessions imported")).to_be_visible()

    late = ClaudeLog(home)
    late.prompt("Add a coupon")
    damage(late)
    page.emulate_media(color_scheme="dark", reduced_motion="reduce")
    page.reload()
    expect(page.get_by_text("1 session is not imported yet.")).to_be_visible()
    page.get_by_role("button", name="Import it").click()
    expect(rows).to_have_count(3)
    expect(page.get_by_text("not imported yet")).to_be_hidden()
    expect(page.get_by_text("1 session imported · 1 problem")).to_be_visible()
    check_accessibility(page)
    page.get_by_role("button", name="Details").click()
    expect(page.get_by_text(f"{late.path}:2")).to_be_visible()


def test_only_the_chosen_sessions_are_imported_and_problems_are_named(home, server, page, check_accessibility):
    ClaudeLog(home, cwd="/code/blog").prompt("Fix the feed")
    ClaudeLog(home, cwd="/code/shop").prompt("Leave this one")
    damaged = ClaudeLog(home, cwd="/code/shop")
    damaged.prompt("Raise the tax")
    damage(damaged)
    damaged.reply("Raised.")
    page.goto("/import")
    page.get_by_role("link", name="Claude Code").click()
    expect(page.get_by_text("3 selected")).to_be_visible()

    page.get_by_role("searchbox").fill("leave")
    expect(page.get_by_label("Fix the feed")).to_be_hidden()
    page.get_by_label("Leave this one").uncheck()
    expect(page.get_by_text("2 hidden by the filter")).to_be_visible()
    page.get_by_role("searchbox").clear()
    ClaudeLog(home, cwd="/code/blog").prompt("Written meanwhile")
    page.get_by_role("button", name="Rescan").click()
    expect(page.get_by_label("Written meanwhile")).to_be_checked()
    expect(page.get_by_label("Leave this one")).not_to_be_checked()
    check_accessibility(page)

    page.get_by_role("button", name="Import 3 sessions").click()
    expect(page.get_by_role("heading", name="Import complete, with problems")).to_be_visible()
    expect(page.get_by_text(f"{damaged.path}:2")).to_be_visible()
    check_accessibility(page)
    assert archived(server) == {"Fix the feed", "Raise the tax", "Written meanwhile"}

    page.go_back()
    rows = page.get_by_role("list", name="Found sessions").get_by_role("listitem")
    expect(rows.filter(has_text="/code/shop")).to_contain_text("Partial")
    expect(rows.filter(has_text="/code/blog")).to_contain_text("Imported")
    expect(rows.filter(has_text="Leave this one")).to_contain_text("New")
    expect(page.get_by_text("1 selected")).to_be_visible()


def test_a_chosen_folder_is_imported_and_a_wrong_one_is_explained(home, tmp_path, server, page, expected_statuses):
    ClaudeLog(home).prompt("From the backup")
    backup = shutil.move(home / ".claude", tmp_path / "old laptop & co")
    ClaudeLog(home).prompt("In the usual place")
    expected_statuses.add(404)
    page.goto("/import")
    page.get_by_role("button", name="Choose a folder").click()
    field = page.get_by_role("textbox", name="Folder")
    field.fill(str(tmp_path / "nowhere"))
    field.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("nowhere")

    field.fill(str(backup))
    field.press("Enter")
    page.get_by_role("button", name="Import 1 session").click()
    expect(page.get_by_role("heading", name="Import complete")).to_be_visible()
    assert archived(server) == {"From the backup"}
