"""Importing from the app."""

import json
import shutil

from playwright.sync_api import expect

from chronicle.sources.registry import all_sources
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
    absent = page.get_by_role("region", name="No logs found")
    expect(absent.get_by_role("link")).to_have_count(len(all_sources()) - 2)
    icons = page.get_by_role("main").locator("a[href*='source='] svg")
    for look in ("icon.innerHTML", "getComputedStyle(icon).stroke"):
        assert len(set(icons.evaluate_all(f"(icons) => icons.map((icon) => {look})"))) == len(all_sources())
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
    expect(rows.filter(has_text="Leave this one")).to_contain_text("Left out")
    expect(page.get_by_text("0 selected")).to_be_visible()


def test_a_choice_holds_through_restarts_until_more_is_chosen(home, start_server, server, page, open_page):
    ClaudeLog(home).prompt("Ticked")
    ClaudeLog(home).prompt("Unticked")
    Rollout(home).prompt("Of another tool")
    page.goto("/import/sessions?source=claude-code")
    page.get_by_label("Unticked").uncheck()
    expect(page.get_by_text("the rest stay out until you choose them")).to_be_visible()
    ClaudeLog(home).prompt("Begun after the scan")
    page.get_by_role("button", name="Import 1 session").click()
    expect(page.get_by_role("heading", name="Import complete")).to_be_visible()
    page.close()
    server.stop()

    server = start_server("--watch")
    page = open_page(server)
    page.goto("/")
    expect(page.get_by_text("Begun after the scan")).to_be_visible()
    server.api.post("/api/sync")
    assert archived(server) == {"Ticked", "Begun after the scan"}

    page.goto("/import/sessions")
    page.get_by_label("Of another tool").check()
    page.get_by_role("button", name="Import 1 session").click()
    expect(page.get_by_role("heading", name="Import complete")).to_be_visible()
    assert archived(server) == {"Ticked", "Begun after the scan", "Of another tool"}


def test_the_summary_tells_all_that_happened_and_outlasts_a_reload(home, page, check_accessibility):
    parent, vanishing = ClaudeLog(home), ClaudeLog(home)
    parent.prompt("Raise the tax")
    parent.collect(parent.subagent("Look around"))
    vanishing.prompt("Soon gone")
    (broken := home / ".local/share/opencode/opencode.db").parent.mkdir(parents=True)
    broken.write_text("This is not a database.")
    imports = []
    page.on("request", lambda request: request.method == "POST" and imports.append(request.url))
    page.goto("/import/sessions")
    page.get_by_text("1 log can't be read").click()
    expect(page.get_by_text(str(broken), exact=True)).to_be_visible()
    check_accessibility(page)

    vanishing.path.unlink()
    page.get_by_role("button", name="Import 2 sessions").dblclick()
    for _ in range(2):
        counts = page.locator("dl > div")
        expect(counts.filter(has_text="Imported")).to_have_text("Imported1and 1 subagent")
        expect(counts.filter(has_text="Failed")).to_have_text("Failed2")
        expect(page.get_by_text(vanishing.id)).to_be_visible()
        page.reload()
    assert len(imports) == 1


def test_a_double_click_imports_once(home, page):
    parent = ClaudeLog(home)
    parent.prompt("Raise the tax")
    parent.collect(parent.subagent("Look around"))
    imports = []
    page.on("request", lambda request: request.method == "POST" and imports.append(request.url))
    page.goto("/")
    page.get_by_role("button", name="Import everything").evaluate("(button) => { button.click(); button.click(); }")
    expect(page.get_by_text("1 session imported · 1 subagent imported")).to_be_visible()
    assert len(imports) == 1


def test_an_input_methods_keys_do_nothing_and_a_refusal_is_translated(tmp_path, server, open_page, expected_statuses):
    expected_statuses.add(404)
    page = open_page(server, locale="ja-JP")
    page.goto("/import")
    page.get_by_role("button", name="フォルダー").click()
    field = page.get_by_role("dialog").get_by_role("textbox")
    field.fill(f"{tmp_path}/")
    scans = []
    page.on("request", lambda request: "dir=" in request.url and scans.append(request.url))
    browser = page.context.new_cdp_session(page)
    browser.send("Input.imeSetComposition", {"text": "にほん", "selectionStart": 3, "selectionEnd": 3})
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    browser.send("Input.insertText", {"text": "日本"})
    # Safari sends the key that ended a composition after its end.
    browser.send(
        "Input.dispatchKeyEvent", {"type": "keyDown", "key": "Enter", "text": "\r", "windowsVirtualKeyCode": 229}
    )
    field.press_sequentially("2")

    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_have_text(
        f"フォルダー {tmp_path}/日本2 は存在しません。"
    )
    assert len(scans) == 1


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


def test_a_codex_session_with_long_instructions_is_listed_by_its_prompt(home, page):
    rollout = Rollout(home)
    with rollout.path.open("a") as file:
        file.write(json.dumps({"type": "turn_context", "payload": {"user_instructions": "Be kind. " * 9000}}) + "\n")
    rollout.prompt("Round the total")
    page.goto("/import/sessions")
    expect(page.get_by_label("Round the total")).to_be_checked()


def test_a_first_import_need_not_wait_for_the_counts(home, page, server):
    ClaudeLog(home).prompt("Raise the tax")
    held = []
    page.route("**/api/scan/new", lambda route: held.append(route))
    page.goto("/import")
    expect(page.get_by_role("link", name="Choose sessions")).to_be_visible()
    page.get_by_role("button", name="Import everything").click()
    expect(page.get_by_role("link", name="Import more")).to_be_visible()
    assert held
    assert archived(server) == {"Raise the tax"}
