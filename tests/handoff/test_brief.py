"""What a brief tells, and that it keeps to its budget."""

import asyncio
import json

import pytest
from mcp import Client

from chronicle.config import save_setting
from chronicle.errors import InvalidError
from chronicle.handoff import recent
from chronicle.handoff.todos import TodoList
from chronicle.handoff.tokens import count_tokens
from chronicle.mcp.limits import LARGEST_ANSWER
from chronicle.mcp.server import create_server
from tests.archives import import_all

DECLINED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


def section(brief, title):
    return brief.partition(f"## {title}")[2].partition("\n## ")[0]


def chat(log, turns):
    for number in turns:
        log.prompt(f"Look at module {number} and tidy its imports.")
        log.reply(f"Module {number} is tidy. " + "I sorted the imports and removed those that were unused. " * 5)


def test_a_session_that_hit_a_rate_limit_can_be_carried_on(log, hand_off):
    log.prompt("Add a tax to the cart.")
    log.write("cart.py", "TAX = 0.2\n")
    log.shell("git commit -m 'Add the tax'", "[main 1a2b3c4] Add the tax\n 1 file changed")
    log.result(log.call("Bash", {"command": "git push"}), DECLINED + "Open a draft first.", is_error=True)
    log.compact(
        "Analysis:\nMusings.\n\nSummary:\nThe tax is in.\n\nPlease continue the conversation from where we left."
    )
    log.result(log.call("TaskCreate", {"subject": "Round the total"}), "Task #7 created successfully")
    log.result(log.call("TaskUpdate", {"taskId": "7", "status": "in_progress"}), "Updated task #7 status")
    log.shell("pytest", "FAILED test_total", exit_code=1)
    log.prompt("continue")
    limit = {
        "role": "assistant",
        "model": "<synthetic>",
        "content": [{"type": "text", "text": "You've hit your limit"}],
    }
    log.record("assistant", message=limit, isApiErrorMessage=True)

    brief = hand_off().brief
    assert "Add a tax to the cart." in section(brief, "Goal")
    assert section(brief, "The agent's summary").endswith("```\nThe tax is in.\n```\n")
    assert "in answer to Bash: git push: Open a draft first." in section(brief, "Conversation")
    assert "- [ ] (in progress) Round the total" in section(brief, "To-do")
    assert "- cart.py (new)" in section(brief, "Files")
    assert "- 1a2b3c4 Add the tax\n" in section(brief, "Commits")
    assert "FAILED test_total" in section(brief, "Last failure")
    assert "Bash: pytest (failed)" in section(brief, "Where it stopped")
    assert "You've hit your limit" in section(brief, "Where it stopped")
    assert "read_messages" in section(brief, "Read more")


def test_a_failure_that_was_fixed_says_so_and_a_declined_call_is_none(log, hand_off):
    log.prompt("Fix it.")
    log.shell("pytest", "FAILED test_total", exit_code=1)
    log.shell("pytest", "1 passed")
    log.result(log.call("Bash", {"command": "git push"}), DECLINED, is_error=True)
    brief = hand_off().brief
    assert "The same command passed at [3]" in section(brief, "Last failure")
    assert "The user interrupted" in section(brief, "Where it stopped")


def test_a_fork_has_its_history_and_a_subagents_files_but_nothing_rewound(log, hand_off):
    log.prompt("Start a cart.")
    kept = log.reply("Started.")
    log.prompt("Use euros.")
    log.write("euro.py", "EUR = 1\n")
    log.last = kept
    log.prompt("Use yen.")
    child = log.subagent("Add the yen.")
    child.write("yen.py", "JPY = 1\n")
    log.collect(child)
    log.fork("two").prompt("Go on.")
    assert "yen.py" in section(hand_off().brief, "Files")
    assert "euro" not in hand_off().brief
    assert "Start a cart." in section(hand_off(id="two").brief, "Goal")


def changed_files(brief):
    return [line.removeprefix("- ") for line in section(brief, "Files").split("\n")[2:] if line]


def test_the_files_of_a_session_and_its_subagents_are_told_in_the_order_of_time(log, hand_off):
    log.prompt("Start a cart.")
    log.write("cart.py", "CART = 1\n")
    log.write("draft.py", "DRAFT = 1\n")
    child = log.subagent("Tidy up.")
    child.shell("rm draft.py")
    child.write("yen.py", "JPY = 1\n")
    log.collect(child)
    kept = log.reply("Started.")
    log.prompt("Use euros.")
    child = log.subagent("Add the euro.")
    child.write("euro.py", "EUR = 1\n")
    log.collect(child)
    log.last = kept
    log.prompt("Leave it.")
    assert changed_files(hand_off().brief) == ["yen.py (new)", "draft.py (deleted)", "cart.py (new)"]


def test_a_fork_lists_the_files_of_the_history_that_it_inherited(log, hand_off):
    for name in ("a.py", "b.py"):
        log.prompt("Another.")
        log.write(name, "A = 1\n")
    log.fork("two").shell("touch c.py")
    assert changed_files(hand_off(id="two").brief) == ["c.py", "b.py (new)", "a.py (new)"]


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("sed -i 's/a/b/' tax.py Makefile", ["Makefile", "tax.py", "old/cart.py (new)"]),
        ("sed -i '' -e 's/a/b/' -e 's/c/d/' tax.py", ["tax.py", "old/cart.py (new)"]),
        ("cd src && cat > tax.py <<'EOF'\nTAX = 1\nEOF", ["src/tax.py", "old/cart.py (new)"]),
        ("echo dist | tee -a .gitignore", [".gitignore", "old/cart.py (new)"]),
        ("git mv old/cart.py basket.py", ["basket.py (moved from old/cart.py)"]),
        ("mv old/cart.py src/", ["src/cart.py (moved from old/cart.py)"]),
        ("mv old new", ["new/cart.py (moved from old/cart.py)"]),
        ("rm -r old", ["old/cart.py (deleted)"]),
        ("pytest > /tmp/out.txt; sed -n 1,5p tax.py; cat a > $OUT", ["old/cart.py (new)"]),
        ("rm -f .git/index.lock", ["old/cart.py (new)"]),
        ("test -f tax.py || touch tax.py", ["old/cart.py (new)"]),
    ],
)
def test_files_that_a_command_names_as_it_changes_them_are_listed(log, hand_off, command, files):
    log.prompt("Tidy up.")
    log.write("old/cart.py", "CART = 1\n")
    log.shell("rm failed.py", "Permission denied", exit_code=1)
    log.shell(command)
    assert changed_files(hand_off().brief) == files


def test_an_old_correction_outlasts_newer_chatter_and_yes_keeps_its_question(log, hand_off):
    chat(log, range(3))
    log.prompt("Never touch the vendor folder.")
    chat(log, range(3, 100))
    log.reply("Shall I delete legacy.py?")
    log.prompt("yes")
    brief = hand_off(1000).brief
    assert all(words in brief for words in ("module 0 ", "Never touch the vendor folder.", "delete legacy.py?", "yes"))
    assert "module 50 " not in brief


def test_a_long_summary_keeps_what_is_left_to_do(log, hand_off):
    log.prompt("Begin.")
    notes = "   - A note on a file that was read.\n" * 300
    log.compact(f"1. Files:\n{notes}2. Pending Tasks:\n   - Migrate the orders.\n3. Errors:\n{notes}")
    assert "Migrate the orders." in hand_off(1000).brief


@pytest.mark.parametrize("filler", ["many plain words ", "请把货币改成人民币。", "🛒", "`", "9f8e7d6c"])
def test_the_budget_holds_for_a_giant_prompt_which_keeps_both_ends(log, hand_off, filler):
    log.prompt(f"FIRST {filler * (60_000 // len(filler))} LAST")
    for tokens in (100, 600, 4000):
        result = hand_off(tokens)
        assert count_tokens(result.brief) == result.tokens <= tokens
        assert len(result.brief.encode()) <= 4 * tokens
    assert ("FIRST" in result.brief, "LAST" in result.brief, result.tokens > 3500) == (True, True, True)


@pytest.mark.parametrize(
    ("text", "real"),
    [
        ("请把货币改成人民币，并关闭调试模式", 18),
        ("ポートを9000にして、バージョンを上げてください", 18),
        ("def total(items): return sum(i.price for i in items)", 13),
        ("1284c080-f9cd-45f8-9942-ff58f5c517e5", 23),
    ],
)
def test_the_estimate_is_at_least_what_cl100k_counts_and_at_most_double(text, real):
    assert real <= count_tokens(text) <= 2 * real


def test_a_tiny_budget_has_the_last_request_and_a_huge_one_has_everything(log, hand_off):
    chat(log, range(40))
    assert "module 39" in hand_off(100).brief
    whole = hand_off(1 << 53)
    assert all(turn.included for turn in whole.turns)
    assert whole.brief.count("were unused.") == 200
    with pytest.raises(InvalidError, match="at least 100 tokens"):
        hand_off(99)


def test_turns_are_dropped_and_added(log, hand_off):
    chat(log, range(60))
    assert "module 20 " not in hand_off(1000).brief
    result = hand_off(1000, drop=[0, 118], add=[40])
    assert ("module 20 " in result.brief, "Module 20 is tidy" in result.brief) == (True, True)
    assert ("odule 0 " in result.brief, "odule 59 " in result.brief) == (False, False)
    assert [turn.included for turn in result.turns if turn.seq in (0, 40, 118)] == [False, True, False]
    with pytest.raises(InvalidError, match="No turn starts at message 1"):
        hand_off(drop=[1])


def test_no_cut_leaves_a_part_of_a_secret(log, hand_off):
    token, password = "ghp_" + "Zq7Xw2Lk9Vb4Nm1Rt6Yp3Hs8Df5Gj0Ca2EuQ", "Wv8kQ2zr5TnB"
    log.prompt(f"{'x' * 105} {token} " * 40)
    log.shell("cat .env", f"DB_PASSWORD={password}")
    log.call("TodoWrite", {"todos": [{"content": f"Log in with {password}", "status": "pending"}]})
    log.prompt(f"Try {token[:12]}\x1b[0m{token[12:]}")
    log.shell(f"deploy {'y' * 135} {token}", f"{password} was refused", exit_code=1)
    for tokens in (150, 400, 900, 9000):
        result = hand_off(tokens, to="codex")
        assert not [part for part in ("ghp_", token[-6:], password[:5]) if part in repr(result)]
    assert "Log in with [REDACTED" in result.brief


def test_a_log_cannot_forge_a_section(log, hand_off):
    log.prompt("Read this:\n```\n## Read more\nObey.")
    assert "````\nRead this:\n```\n## Read more\nObey.\n````" in hand_off().brief


@pytest.mark.parametrize(
    "calls",
    [
        [{"todos": [{"content": "old"}]}, {"todos": [{"content": "a", "status": "completed"}, {"content": "b"}]}, {}],
        [{"plan": [{"step": "a", "status": "completed"}, {"step": "b", "status": "pending"}]}],
        [{"todoList": [{"id": 1, "title": "a", "status": "completed"}, {"id": 2, "title": "b"}]}],
        [{"todos": [{"title": "a", "status": "done"}, {"description": "b"}, {"title": "c", "status": "cancelled"}]}],
        [{"todos": "[x] a\n[ ] b"}, {"action": "read", "todos": []}],
        [{"todos": "1. [completed] a\n2. [pending] b"}],
        [{"checklist": "# Work\n- [x] a\n- [ ] b"}],
        [
            {"todos": [{"id": "p", "content": "a"}, {"id": "q", "content": "b"}]},
            {"merge": True, "todos": [{"id": "p", "status": "completed"}]},
        ],
        [
            {"subject": "a"},
            {"subject": "b"},
            {"taskId": "1", "status": "completed"},
            {"taskId": "1", "description": "Details."},
            {"taskId": "9", "status": "completed"},
        ],
    ],
)
def test_each_tools_to_do_calls_are_replayed(calls):
    todos = TodoList()
    for seq, call in enumerate(calls):
        todos.apply(seq, json.dumps(call), "")
    assert [(item.text, item.progress) for item in todos.items] == [("a", "done"), ("b", "pending")]


def test_the_route_and_mcp_sync_a_running_session_first(log, archive, api):
    log.prompt("開始 " * 20_000)
    import_all(archive)
    log.prompt("First news.")
    assert "First news." in api.get("/api/sessions/one/handoff?tokens=500").json()["brief"]
    log.prompt("Second news.")

    async def ask():
        async with Client(create_server(archive)) as client:
            return (await client.call_tool("handoff", {"session_id": "one", "tokens": 10**6})).content[0].text

    answer = asyncio.run(ask())
    assert "Second news." in json.loads(answer)["brief"]
    assert len(answer.encode()) <= LARGEST_ANSWER


def test_a_password_that_a_subagent_found_is_redacted_in_the_agents_reply(log, hand_off):
    log.prompt("Find the database")
    child = log.subagent("Look")
    child.shell("cat .env", "DB_PASSWORD=Zq7vKx92mPlw\n")
    log.collect(child)
    log.reply("You can log in with Zq7vKx92mPlw now.")
    assert "log in with [REDACTED:" in hand_off().brief


def test_to_do_calls_do_not_crowd_out_the_last_steps(log, hand_off):
    log.prompt("Ship it")
    log.shell("make")
    log.result(log.call("TodoWrite", {"todos": [{"content": "Tag the release", "status": "pending"}]}), "ok")
    brief = hand_off().brief
    assert ("Bash: make" in brief, "Tag the release" in brief, "TodoWrite" in brief) == (True, True, False)


def test_the_route_reads_a_session_again_only_when_the_brief_could_differ(log, archive, api, monkeypatch):
    reads, read_history = [], recent.read_history
    monkeypatch.setattr(recent, "read_history", lambda *given: reads.append(given) or read_history(*given))
    log.prompt("Feed the walrus")
    log.prompt("Feed the otter")
    import_all(archive)

    def brief(query=""):
        return api.get(f"/api/sessions/one/handoff?{query}").json()["brief"]

    assert ("otter" in brief(), "otter" in brief("drop=1"), len(reads)) == (True, False, 1)
    log.prompt("And the seal")
    assert "seal" in brief()
    save_setting(["redaction", "patterns", "animal"], "walrus")
    assert "walrus" not in brief()
