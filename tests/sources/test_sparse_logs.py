"""Logs that hold little more than they must. They are written by hand, since the builders fill in every field."""

import json

import pytest

from chronicle.model.events import Tokens
from chronicle.sources.claude_code import ClaudeCode
from chronicle.sources.codex import Codex
from chronicle.sources.gemini_cli import GeminiCli
from chronicle.sources.gemini_cli.folders import project_hash
from tests.sources.reading import listings, read_all


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def said(session):
    return [(event.kind, event.text) for event in session.events]


def event(type, **fields):
    return {"type": "event_msg", "payload": {"type": type, **fields}}


def message(role, text):
    return {"type": "response_item", "payload": {"type": "message", "role": role, "content": [{"text": text}]}}


def rollout(home, *records):
    """Read whole, having checked that reading it line by line gives the same."""
    lines, pieces = [{"type": "session_meta", "payload": {"id": "one"}}, *records], None
    for count in range(1, len(lines) + 1):
        write(home / ".codex/sessions/rollout-one.jsonl", *lines[:count])
        pieces = read_all(Codex(), pieces)
    whole = read_all(Codex())
    assert pieces == whole
    assert not whole["one"].problems
    return whole["one"]


def test_a_rollout_without_events_shows_what_the_model_saw(home):
    reasoning = {"type": "response_item", "payload": {"type": "reasoning", "summary": [{"text": "Hm"}]}}
    injected = [message("user", "<environment_context>"), message("developer", "Rules")]
    session = rollout(home, *injected, message("user", "Go"), reasoning, message("assistant", "Ok"))
    assert said(session) == [("user", "Go"), ("thinking", "Hm"), ("assistant", "Ok")]


def test_a_rollout_may_have_events_for_prompts_alone(home):
    turn = [event("user_message", message="Go"), message("user", "Go"), message("assistant", "Ok")]
    assert said(rollout(home, *turn, *turn)) == [("user", "Go"), ("assistant", "Ok")] * 2


@pytest.mark.parametrize("extra", ["", " [cited]"])
def test_an_event_replaces_the_models_copy(home, extra):
    prompt = [message("user", "Injected"), message("user", f"Go{extra}"), event("user_message", message="Go")]
    reply = [message("assistant", f"Ok{extra}"), event("agent_message", message="Ok")]
    assert said(rollout(home, *prompt, *reply, *prompt, *reply)) == [("user", "Go"), ("assistant", "Ok")] * 2


@pytest.mark.parametrize(
    ("field", "counts", "spent"),
    [
        ("total_token_usage", [1100, 1100, 3300], 3300),
        ("total_token_usage", [1100, 3300, 200], 3500),
        ("last_token_usage", [100, 100, 50], 250),
    ],
)
def test_either_of_a_token_counts_two_figures_is_enough(home, field, counts, spent):
    records = [event("token_count", info={field: {"input_tokens": count}}) for count in counts]
    assert rollout(home, event("user_message", message="Go"), *records).usage == {"unknown": Tokens(spent)}


def claude(type, text, **fields):
    return {"type": type, "message": {"content": text}, **fields}


def test_a_sidechain_without_parents_stays_one_subagent(home):
    side = [claude("user", "Look", isSidechain=True), claude("assistant", "Found", isSidechain=True)]
    write(home / ".claude/projects/-shop/one.jsonl", claude("user", "Go"), *side, *side)
    children = read_all(ClaudeCode())["one"].inline.values()
    assert [said(child) for child in children] == [[("notice", "Look"), ("assistant", "Found")]] * 2


@pytest.mark.parametrize("folder", ["saved", "saved/shop"])
def test_a_renamed_transcript_in_a_chosen_folder_is_known_by_its_records(home, folder):
    write(home / "saved/shop/monday.jsonl", claude("user", "Go"))
    write(home / "saved/shop/orders.jsonl", {"type": "user", "name": "Customer"})
    assert [listing.id for listing in listings(ClaudeCode(), [home / folder])] == ["monday"]


def test_a_gemini_chat_without_a_hash_takes_its_folders(home):
    digest = project_hash("/code/shop")
    chat = {"sessionId": "one", "messages": [{"id": "1", "type": "user", "content": "Go"}]}
    write(home / ".gemini/tmp" / digest / "chats/session-one.json", chat)
    assert [listing.folder_key for listing in listings(GeminiCli())] == [digest]


def response(type, **fields):
    return {"type": "response_item", "payload": {"type": type, **fields}}


@pytest.mark.parametrize(
    "output",
    [
        "Exit code: 2\nboom",
        "Process exited with code 2",
        '{"metadata": {"exit_code": 2}, "output": "boom"}',
        {"output": "boom", "metadata": {"exit_code": 2}},
    ],
)
def test_an_exit_code_is_found_without_the_rest_of_its_header(home, output):
    call = response("function_call", name="shell", call_id="1", arguments={"command": ["make"]})
    use, result = rollout(home, call, response("function_call_output", call_id="1", output=output)).events
    assert (use.tool_target, result.is_error, result.exit_code) == ("make", True, 2)


def test_a_command_is_shown_where_only_its_item_is_logged(home):
    item = {"type": "CommandExecution", "command": "make", "aggregated_output": "boom", "exit_code": 2}
    session = rollout(home, *(event("item_completed", item={**item, "id": id}) for id in "12"))
    assert said(session) == [("tool_use", None), ("tool_result", "boom")] * 2


def test_a_response_counts_once_even_in_a_log_without_messages(home):
    spent = [{"response_id": id, "usage": {"input_tokens": count}} for id, count in [("a", 1), ("b", 20), ("a", 1)]]
    session = rollout(home, *({"type": "token_usage_record", "payload": payload} for payload in spent))
    assert session.usage == {"unknown": Tokens(21)}


@pytest.mark.parametrize("name", ["monday", "rollout-monday"])
def test_a_renamed_rollout_is_known_by_its_header_and_keeps_its_title(home, name):
    header = {"type": "session_meta", "payload": {"id": "one"}}
    write(home / f".codex/sessions/{name}.jsonl", header, response("message", role="user", content="Go"))
    write(home / ".codex/sessions/orders.jsonl", {"type": "order"})
    write(home / ".codex/session_index.jsonl", {"id": "one", "thread_name": "Tax"})
    assert {id: session.facts.summary for id, session in read_all(Codex()).items()} == {"one": "Tax"}


def test_a_rewound_thread_goes_on_in_a_log_with_any_suffix(home):
    for name in ("one", "one_b"):
        header = {"type": "session_meta", "payload": {"id": "one"}}
        write(home / f".codex/sessions/rollout-{name}.jsonl", header, event("user_message", message=name))
    assert read_all(Codex())["one"].texts("user") == ["one", "one_b"]


def test_prompts_without_parents_undo_nothing(home):
    snapshot = {"type": "file-history-snapshot", "messageId": "other", "snapshot": {}}
    write(home / ".claude/projects/-shop/one.jsonl", snapshot, claude("user", "Go"), claude("user", "On"))
    assert [event.undone for event in read_all(ClaudeCode())["one"].events] == [False, False]


def test_other_words_under_the_same_uuid_and_time_are_no_copy(home):
    for word in ("apple", "melon"):
        reply = claude("assistant", word, uuid="1", timestamp="2026-01-01T00:00:00Z")
        reply["message"]["usage"] = {"input_tokens": 5}
        write(home / f".claude/projects/-shop/{word}.jsonl", reply)
    rows = [row for session in read_all(ClaudeCode()).values() for row in (*session.events, *session.calls.values())]
    assert len({row.fingerprint for row in rows}) == 4


def test_a_reminder_between_the_blocks_of_a_result_is_left_out(home):
    blocks = [{"type": "text", "text": text} for text in ("a", "<system-reminder>Mind</system-reminder>", "b")]
    write(home / ".claude/projects/-shop/one.jsonl", claude("user", [{"type": "tool_result", "content": blocks}]))
    assert read_all(ClaudeCode())["one"].texts("tool_result") == ["a\nb"]
