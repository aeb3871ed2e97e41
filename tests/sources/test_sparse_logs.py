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
