"""Who sent a record in the user's name, and the records of recent versions."""

from datetime import timedelta

import pytest

from chronicle.model.events import Tokens
from chronicle.sources.claude_code import ClaudeCode, prompts
from tests.builders.claude_code import MODEL, ClaudeLog, text
from tests.sources.reading import listings, read_all

SOURCE = ClaudeCode()
CHANNEL = {"kind": "channel", "server": "chat"}
FROM_CHAT = '<channel source="chat" chat_id="7">\nIs it deployed?\n</channel>'


@pytest.fixture
def log(home):
    return ClaudeLog(home)


def shown(log):
    session = read_all(SOURCE)[log.id]
    assert not session.problems
    return [(event.notice or event.kind, event.text) for event in session.events]


def command(name, arguments=""):
    return f"<command-name>/{name}</command-name>\n<command-args>{arguments}</command-args>"


def pasted(content, id="e0f5"):
    return f'<pasted_content id="{id}">\n{content}\n</pasted_content id="{id}">'


@pytest.mark.parametrize(
    ("content", "fields", "typed"),
    [
        (command("goal", "all tests pass"), {}, "/goal all tests pass"),
        (command("compact", "keep the plan"), {}, "/compact keep the plan"),
        (FROM_CHAT, {"isMeta": True, "origin": CHANNEL}, "Is it deployed?"),
        ("No wrapping.", {"origin": CHANNEL}, "No wrapping."),
        ("<ide_opened_file>a.py</ide_opened_file>\nWhy?", {}, "Why?"),
        ([text("[Request interrupted by user]"), text("Try again.")], {}, "Try again."),
        (pasted("Stop hook feedback: none"), {}, "Stop hook feedback: none"),
        ('What is <pasted_content id="e0f5"> for?', {}, 'What is <pasted_content id="e0f5"> for?'),
    ],
)
def test_what_a_person_sent_is_a_prompt(log, content, fields, typed):
    log.prompt(content, **fields)
    assert shown(log) == [("user", typed)]
    assert [listing.label for listing in listings(SOURCE)] == [typed]


def test_pasted_text_stays_in_its_place_without_its_marks(log):
    log.prompt("\n".join(["Why does", pasted("  total = 1\n  tax = 2"), "print", pasted("3", id="77aa")]))
    assert shown(log) == [("user", "Why does\n  total = 1\n  tax = 2\nprint\n3")]


@pytest.mark.parametrize("fields", [{}, {"origin": {"kind": "peer"}}])
def test_marks_that_come_off_leave_the_fingerprint_as_earlier_releases_stored_it(log, monkeypatch, fields):
    """A fork must still match its original, whose log may be gone and so is never read again."""
    log.prompt("Go.")
    log.prompt(f"Why?\n{pasted('total = 1')}", **fields)
    bare = read_all(SOURCE)[log.id].events[-1]
    monkeypatch.setattr(prompts, "_unwrapped", lambda text: text)
    wrapped = read_all(SOURCE)[log.id].events[-1]
    assert bare.text != wrapped.text
    assert bare.fingerprint == wrapped.fingerprint


def test_a_forked_agent_s_task_is_its_directive_without_the_tool_s_rules(log):
    log.prompt("Split the work.")
    child = log.subagent("<fork-boilerplate>\nDo one thing.\n</fork-boilerplate>\n\nYour directive: Mend the cart.")
    log.collect(child)
    (task,) = [event for each in read_all(SOURCE).values() for event in each.events if event.notice == "task"]
    assert task.text == "Mend the cart."


def test_queued_messages_and_local_commands_keep_their_sender(log):
    log.attach("queued_command", prompt=f"A message arrived:\n{FROM_CHAT}", origin=CHANNEL, isMeta=True)
    log.attach("queued_command", prompt="The build ended.", commandMode="task-notification")
    log.attach("queued_command", prompt="Hidden.", isMeta=True)
    log.record("system", subtype="local_command", content=command("btw", "what is a slug?"))
    log.record("system", subtype="local_command", content="<local-command-stdout>A name.</local-command-stdout>")
    assert shown(log) == [("user", "Is it deployed?"), ("info", "The build ended."), ("user", "/btw what is a slug?")]


@pytest.mark.parametrize(
    ("content", "fields"),
    [
        ("Operation stopped by hook: busy", {}),
        ("Another Claude session sent a message:\n<agent-message>Done.</agent-message>", {}),
        ("Wake up.", {"promptSource": "system"}),
        ("The review is done.", {"isMeta": True, "origin": {"kind": "peer"}}),
        ('<agent-message from="a">Done.</agent-message>', {}),
    ],
)
def test_what_a_tool_wrote_is_a_notice(log, content, fields):
    log.prompt(content, **fields)
    assert shown(log) == [("info", content)]


def test_a_setting_is_a_notice_and_makes_no_session_by_itself(log):
    log.prompt(command("model", "opus"))
    log.prompt(command("exit"))
    assert not listings(SOURCE)
    log.prompt("Hello")
    assert shown(log) == [("info", "/model opus"), ("user", "Hello")]


def test_goals_are_notices_and_a_move_names_the_new_folder(log):
    log.prompt("Go")
    log.attach("goal_status", condition="It builds.", met=False, sentinel=True)
    log.attach("ultra_effort_enter", reminderType="full")
    log.attach("goal_status", condition="It builds.", met=True, reason="Make ended well.")
    log.append({"type": "relocated", "relocatedCwd": "/code/moved"})
    assert shown(log)[1:] == [("info", "Goal set: It builds."), ("info", "Goal met: It builds.\n\nMake ended well.")]
    assert read_all(SOURCE)[log.id].facts.cwds == ["/code/shop", "/code/moved"]


def test_an_advisors_answer_is_shown_and_its_tokens_count_once(log):
    advice = {"type": "advisor_message", "model": "advisor", "input_tokens": 900, "output_tokens": 40}
    own = {"input_tokens": 3, "output_tokens": 2}
    usage = own | {"iterations": [own | {"type": "message"}, advice]}
    for block in (
        {"type": "server_tool_use", "id": "s1", "name": "advisor", "input": {}},
        {"type": "advisor_tool_result", "tool_use_id": "s1", "content": {"type": "advisor_result", "text": "Lock it."}},
    ):
        log.record("assistant", message={"id": "m1", "model": MODEL, "content": [block], "usage": usage})
    assert shown(log) == [("tool_use", None), ("tool_result", "Lock it.")]
    assert read_all(SOURCE)[log.id].usage == {MODEL: Tokens(3, 2), "advisor": Tokens(900, 40)}


@pytest.mark.parametrize(
    ("logged", "count", "problems"),
    [(10.0, 10, 0), ("10", 10, 0), (None, 0, 0), ("n/a", 0, 1), (-1, 0, 1), (10**30, 0, 1), ([1], 0, 1)],
)
def test_an_odd_token_count_costs_nothing_else(log, logged, count, problems):
    log.reply("Kept.", input=logged)
    session = read_all(SOURCE)[log.id]
    assert (session.texts("assistant"), session.usage) == (["Kept."], {MODEL: Tokens(count, 5)})
    assert len(session.problems) == problems


def queue(log, operation, content=None, **fields):
    log.now += timedelta(seconds=1)
    log.append(
        {"type": "queue-operation", "operation": operation, "timestamp": log.timestamp, "content": content, **fields}
    )


def test_prompts_that_only_the_queue_logs_stand_above_the_next_reply(log):
    queue(log, "enqueue", "Left when the tool exited.")
    log.prompt("Fix it.")
    for words in ("Add a test.", "And a doc.", "<task-notification>Built.</task-notification>"):
        queue(log, "enqueue", words)
    queue(log, "remove")
    queue(log, "remove")
    log.reply("Will do.")
    assert shown(log) == [
        ("user", "Fix it."),
        ("user", "Add a test."),
        ("user", "And a doc."),
        ("assistant", "Will do."),
    ]


@pytest.mark.parametrize(
    ("operation", "fields"), [("popAll", {}), ("dequeue", {}), ("remove", {"reason": "pulled_back"})]
)
def test_a_prompt_that_left_the_queue_another_way_was_not_sent_in_this_turn(log, operation, fields):
    queue(log, "enqueue", "Never mind.")
    queue(log, operation, "Never mind.", **fields)
    log.reply("Done.")
    assert shown(log) == [("assistant", "Done.")]


@pytest.mark.parametrize("attached_first", [False, True])
def test_a_queued_prompt_that_is_also_attached_is_shown_once(log, attached_first):
    queue(log, "enqueue", "Add a test.")
    steps = [lambda: queue(log, "remove", "Add a test."), lambda: log.attach("queued_command", prompt="Add a test.")]
    for step in reversed(steps) if attached_first else steps:
        step()
    log.reply("Will do.")
    assert shown(log) == [("user", "Add a test."), ("assistant", "Will do.")]


def test_an_odd_field_costs_no_prompt(log):
    log.prompt("Still here.", origin="typed")
    session = read_all(SOURCE)[log.id]
    assert (session.texts("user"), [problem.kind for problem in session.problems]) == (["Still here."], ["unreadable"])
