"""Codex: finding logs, the conversation, usage, and the ways in which threads branch."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chronicle.model.events import Tokens
from chronicle.sources.codex import Codex
from tests.builders.codex import DIALECTS, Rollout, data_url, sample
from tests.sources.reading import listings, read_all

every_dialect = pytest.mark.parametrize("dialect", DIALECTS)


def read(log):
    return read_all(Codex())[log.id]


def fingerprints(session):
    return {row.fingerprint for row in (*session.events, *session.calls.values())}


def append(log, data):
    log.path.write_bytes(log.path.read_bytes() + data)


@pytest.mark.parametrize("folder", ["", ".codex", ".codex/sessions", ".codex/sessions/2026/03/02"])
def test_a_log_and_its_latest_title_are_found_from_above_and_from_inside(home, folder):
    log = Rollout(home).prompt("Hello").title("First").title("Second")
    (log.path.parent / "other-tool.jsonl").write_text("{}\n")
    assert [(found.id, found.label) for found in listings(Codex(), [home / folder])] == [(log.id, "Second")]


def test_variables_move_the_folders(home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(home / "moved"))
    assert Codex().folders() == [home / "moved/sessions", home / "moved/archived_sessions"]
    monkeypatch.setenv("CODEX_SESSIONS_DIR", str(home / "logs"))
    assert Codex().folders() == [home / "logs"]


def test_a_rename_changes_only_that_log(home):
    renamed, other = Rollout(home).prompt("One"), Rollout(home).prompt("Two").title("Kept")
    before, earlier = list(Codex().find(home)), read_all(Codex())
    renamed.title("New name")
    assert [log.path for log in Codex().find(home) if log in before] == [str(other.path)]
    assert read_all(Codex(), earlier)[renamed.id].facts.summary == "New name"


@every_dialect
def test_a_scan_gives_the_first_prompt_and_the_latest_folder(home, dialect):
    log = Rollout(home, dialect=dialect).prompt("Hello").shell("make", "x" * 200_000)
    log.cwd = "/code/shop/src"
    log.prompt("Again")
    [listing] = listings(Codex())
    assert (listing.label, listing.cwds) == ("Hello", ("/code/shop", "/code/shop/src"))


def test_a_header_too_long_for_a_scan_still_gives_the_folder(home):
    Rollout(home, base_instructions={"text": "x" * 70_000}).prompt("Hello")
    assert listings(Codex())[0].cwds[0] == "/code/shop"


def test_an_empty_session_is_left_out_but_a_damaged_one_is_reported(home):
    Rollout(home).start_turn()
    damaged = Rollout(home)
    damaged.path.write_text("not json\n")
    assert {id: [p.kind for p in found.problems] for id, found in read_all(Codex()).items()} == {
        damaged.id: ["unreadable"]
    }


def test_a_compressed_or_archived_log_resumes_where_it_was(home):
    log = Rollout(home).prompt("Hello").reply("Hi")
    checkpoint = read(log).checkpoint
    for step in (log.compress, log.archive):
        step()
        [batch] = Codex().read(listings(Codex()), checkpoint)
        assert (batch.from_start, batch.changes.events) == (False, [])
        assert read(log).texts("assistant") == ["Hi"]


def test_a_plain_log_wins_over_its_compressed_sibling(home):
    log = Rollout(home).prompt("Hello")
    log.path.with_suffix(".jsonl.zst").write_bytes(b"half written")
    assert [found.path for found in Codex().find(home)] == [str(log.path)]


@every_dialect
def test_each_message_is_shown_once_and_injected_text_never(home, dialect):
    log = Rollout(home, dialect=dialect)
    log.response("message", role="user", content=[{"type": "input_text", "text": "<environment_context>"}])
    log.prompt("Go").thinking("Hm").reply("Same").reply("Same").reply("").prompt("Go")
    said = [("user", "Go"), ("thinking", "Hm"), ("assistant", "Same"), ("assistant", "Same"), ("user", "Go")]
    assert [(event.kind, event.text) for event in read(log).events] == said


def test_a_message_in_both_forms_is_one_event(home):
    log = (
        Rollout(home).prompt("Go").event("user_message", message="Go").reply("Ok").event("agent_message", message="Ok")
    )
    assert [event.text for event in read(log).events] == ["Go", "Ok"]


def test_the_editors_context_is_no_part_of_the_prompt(home):
    log = Rollout(home).prompt(
        "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nFix it\n"
    )
    assert read(log).texts("user") == ["Fix it"]


def test_a_review_is_a_notice_and_its_generated_prompt_is_hidden(home):
    log = Rollout(home, dialect="mid").event("entered_review_mode", user_facing_hint="current changes")
    log.event("user_message", message="Review the changes").reply("Fine").prompt("Thanks")
    assert [event.text for event in read(log).events] == ["Review: current changes", "Fine", "Thanks"]


@every_dialect
def test_an_image_is_kept_once_however_often_compactions_repeat_it(home, dialect):
    log = Rollout(home, dialect=dialect).prompt("What is this?", image=b"picture")
    history = [{"type": "message", "role": "user", "content": [{"image_url": data_url(b"picture")}]}]
    session = read(log.compact("Summary", history).compact("Summary", history).prompt("And now?"))
    assert [[session.blobs[image] for image in event.images] for event in session.events] == [[b"picture"], [], [], []]
    assert [event.notice for event in session.of("notice")] == ["compaction", "compaction"]


def test_records_are_noise_unknown_or_unreadable_and_cost_only_themselves(home):
    log = Rollout(home).record("world_state", {}).item("ContextCompaction").item("Hologram").record("novelty", [])
    session = read(log.event("agent_message", message=7).usage(input=10**30).prompt("Still here"))
    assert [problem.kind for problem in session.problems] == ["unknown", "unknown"] + ["unreadable"] * 3
    assert [problem.cause for problem in session.problems[:2]] == ["event_msg/item_completed/Hologram", "novelty"]
    assert session.texts("user") == ["Still here"]


def test_a_record_that_shares_its_line_with_noise_is_kept(home):
    log = Rollout(home)
    append(log, b'{"type":"world_state"}{"type":"event_msg","payload":{"type":"agent_message","message":"\\udcb2"}}\n')
    assert read(log).texts("assistant") == ["\ufffd"]


@every_dialect
def test_cached_tokens_are_not_input_and_repeated_counts_add_nothing(home, dialect):
    log = Rollout(home, dialect=dialect).prompt("Go").event("token_count", info=None)
    log.reply("Ok").usage(input=100, output=5, cache_read=900, cache_write=50)
    append(log, b"".join(log.path.read_bytes().splitlines(keepends=True)[-2:]))
    assert read(log).usage == {log.model: Tokens(100, 5, 900, 50)}


def test_a_count_before_its_usage_record_is_the_same_call(home):
    log, usage = Rollout(home).prompt("Go").reply("Ok"), {"input_tokens": 10, "output_tokens": 2}
    log.event("token_count", info={"total_token_usage": usage, "last_token_usage": usage})
    log.record("token_usage_record", {"response_id": "resp_1", "usage": usage})
    assert read(log).usage == {log.model: Tokens(10, 2)}


def test_a_total_that_restarts_on_resume_loses_no_call(home):
    log = Rollout(home, dialect="old").prompt("Go").usage(100, 20).usage(50, 5)
    Rollout(home, log.id, dialect="old").prompt("Go").usage(100, 20)
    assert read(log).usage == {log.model: Tokens(250, 45)}


@every_dialect
def test_only_a_call_that_wrote_a_summary_is_a_side_call(home, dialect):
    log = Rollout(home, dialect=dialect).prompt("Go").reply("Ok").usage().compact("").usage().compact("Summary")
    assert [call.side for call in read(log).calls.values()] == [False, True]


def test_a_forks_first_compaction_is_charged_to_the_parents_model(home):
    parent = Rollout(home, model="before").prompt("Go").reply("Ok").usage(500, 50)
    fork = parent.fork()
    parent.model, fork.model = "later", "after"
    parent.prompt("On").compress().archive()
    fork.event("token_count", info={"total_token_usage": fork.total, "last_token_usage": fork.total})
    fork.usage(7, 1).compact("Summary").prompt("Other way").reply("Ok").usage(9, 2)
    assert read(fork).usage == {"before": Tokens(7, 1), "after": Tokens(9, 2)}


def test_a_fork_that_copies_nothing_needs_its_parent(home):
    parent = Rollout(home).prompt("Go")
    fork = parent.fork().prompt("Other way")
    assert {found.id: found.needs for found in listings(Codex())} == {parent.id: (), fork.id: (parent.id,)}
    assert (read(fork).facts.forked_from, read(fork).texts("user")) == (parent.id, ["Other way"])


@pytest.mark.parametrize("dialect", ["old", "mid"])
def test_copies_share_fingerprints_through_generations_and_strangers_do_not(home, dialect):
    parent, stranger = (Rollout(home, dialect=dialect).prompt("Go").shell("ls").reply("Ok").usage() for _ in range(2))
    child = parent.fork().prompt("More").usage()
    grandchild = child.fork().prompt("Yet more")
    assert fingerprints(read(parent)) < fingerprints(read(child)) < fingerprints(read(grandchild))
    assert not fingerprints(read(parent)) & fingerprints(read(stranger))
    assert read(grandchild).facts.forked_from == child.id


def test_siblings_that_say_and_spend_the_same_stay_separate(home):
    parent = Rollout(home, dialect="mid").prompt("Go").usage()
    one, two = (read(parent.fork().prompt("More").usage()) for _ in range(2))
    assert fingerprints(one) & fingerprints(two) == fingerprints(read(parent))
    assert [call.original for call in one.calls.values()] == [False, True]


@pytest.mark.parametrize("dialect", ["mid", "new"])
def test_a_subagent_is_linked_to_its_call_and_its_task_is_a_notice(home, dialect):
    parent = Rollout(home, dialect=dialect).prompt("Delegate")
    child = parent.subagent("Count the files")
    assert read(parent).spawns == {child.id: parent.call_id}
    assert read(child).facts.parent_id == parent.id
    assert [(event.notice, event.text) for event in read(child).events] == [("task", "Count the files")]


def test_ciphertext_is_not_shown_as_a_task(home):
    assert read(Rollout(home).subagent("gAAAA" + "x" * 120)).texts("notice") == ["(encrypted by Codex)"]


def test_a_forked_subagent_tells_its_task_from_its_parents_prompts(home):
    parent = Rollout(home, dialect="mid").prompt("Delegate")
    parent.subagent("An earlier task")
    child = read(parent.fork(parent_thread_id=parent.id).prompt("Count the files"))
    assert (child.texts("user"), child.texts("notice"), child.spawns) == (["Delegate"], ["Count the files"], {})


def test_history_shown_to_a_subagent_is_skipped(home):
    child = Rollout(home, parent_thread_id="parent", forked_from_id="parent", subagent_history_start_ordinal=3)
    child.call("spawn_agent", {}).event("turn_aborted").start_turn().reply("Done")
    assert [event.text for event in read(child).events] == ["Done"]


def test_each_rewind_is_a_further_log_of_one_session(home):
    log = Rollout(home).prompt("Kept")
    point = log.ordinal
    log.prompt("Dropped").reply("Ok").usage()
    earlier = read_all(Codex())
    log.rewind(point).prompt("Also kept")
    point = log.ordinal
    log.prompt("Dropped too").rewind(point).prompt("Last")
    session = read_all(Codex(), earlier)[log.id]
    assert [event.text for event in session.events if event.undone] == ["Dropped", "Ok", "Dropped too"]
    assert (len(session.events), len(session.calls)) == (6, 1)
    assert session == read(log)


def test_a_rollback_undoes_the_last_turns_that_still_stand(home):
    log = Rollout(home, dialect="mid").prompt("A").prompt("B").prompt("C").event("thread_rolled_back", num_turns=1)
    log.prompt("D").event("thread_rolled_back", num_turns=2).prompt("E")
    assert [event.text for event in read(log).events if not event.undone] == ["A", "E"]


def test_the_state_stays_small_in_an_endless_turn(home):
    log = Rollout(home).prompt("Go")
    for _ in range(3):
        for number in range(300):
            log.event("agent_message", message=str(number))
    session = read(log)
    assert len(session.texts("assistant")) == 900
    assert len(session.checkpoint.state) < 4000


def test_reading_line_by_line_equals_reading_at_once(home):
    sample(home)
    whole, pieces = read_all(Codex()), None
    logs = {path: path.read_bytes().splitlines(keepends=True) for path in home.rglob("rollout-*")}
    for count in range(1, max(map(len, logs.values())) + 1):
        for path, lines in logs.items():
            path.write_bytes(b"".join(lines[:count]))
        pieces = read_all(Codex(), pieces)
    assert pieces == whole
    assert len(whole) == 5


def slots(value):
    """Every place in decoded JSON that holds a value."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def test_a_wrong_value_anywhere_costs_one_record_at_most(home):
    sample(home)
    logs = {path: path.read_bytes() for path in sorted(home.rglob("rollout-*"))}

    @given(st.sampled_from(list(logs)), st.sampled_from([None, "", "\0", -1, 10**40, [], [None], {}]), st.data())
    def check(path, wrong, data):
        records = [json.loads(line) for line in logs[path].splitlines()]
        places = list(slots(records))
        holder, key = places[data.draw(st.integers(0, len(places) - 1))]
        holder[key] = wrong
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        sessions = read_all(Codex())
        path.write_bytes(logs[path])
        assert len(sessions) == 5
        assert sum(len(session.problems) for session in sessions.values()) <= 1

    check()
