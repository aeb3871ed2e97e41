"""Forks, rewinds and resumes in Claude Code's logs."""

import pytest

from chronicle.sources.claude_code import ClaudeCode
from tests.builders.claude_code import FIRST, NEW, OLD, ClaudeLog, image, text
from tests.sources.reading import read_all

SOURCE = ClaudeCode()


def read(log):
    return read_all(SOURCE)[log.id]


def marks(log):
    session = read(log)
    return {row.fingerprint for row in (*session.events, *session.calls.values())}


def undone(log):
    return [event.text for event in read(log).events if event.undone]


def turn(log, words):
    log.prompt(words)
    log.reply(f"{words} done")
    return log.record("system", subtype="turn_duration")


def write_split(records, log):
    """Write records as an older version did on resume: one block each, under new uuids."""
    log.last = records[0]["parentUuid"]
    for record in records:
        content = record["message"]["content"]
        for block in content if isinstance(content, list) else [text(content)]:
            message = {**record["message"], "content": [block]}
            log.record(record["type"], message=message, timestamp=record["timestamp"])


@pytest.mark.parametrize("version", [OLD, NEW])
def test_a_fork_names_its_nearest_parent_and_shares_its_fingerprints(home, version):
    first = ClaudeLog(home, version=version)
    turn(first, "One")
    first.shell("ls")
    second = first.fork()
    turn(second, "Two")
    third = second.fork()
    assert [read(log).facts.forked_from for log in (first, second, third)] == [None, first.id, second.id]
    assert marks(first) < marks(second) == marks(third)
    assert len(marks(second) - marks(first)) == 3


def test_a_fork_may_name_its_parent_outright(home):
    log = ClaudeLog(home)
    log.prompt("One", forkedFrom={"sessionId": "parent", "messageUuid": "u"})
    assert read(log).facts.forked_from == "parent"


def test_a_headless_fork_opens_later_than_its_copied_history(home):
    log = ClaudeLog(home)
    log.append({"type": "queue-operation", "timestamp": "2026-02-01T00:00:00.000Z"})
    log.prompt("One")
    log.append({"type": "queue-operation", "timestamp": "2026-03-01T00:00:00.000Z"})
    assert read(log).facts.opened_at == "2026-02-01T00:00:00.000Z"


def test_an_unmarked_copy_never_opens_before_its_headless_original(home):
    log, copy = ClaudeLog(home), ClaudeLog(home)
    log.append({"type": "queue-operation", "timestamp": log.timestamp})
    log.prompt("One")
    copy.append({**log.records()[-1], "sessionId": copy.id})
    assert read(log).facts.opened_at < read(copy).facts.opened_at


def test_runs_that_start_together_with_the_same_words_share_nothing(home):
    logs = [ClaudeLog(home), ClaudeLog(home)]
    for log in logs:
        turn(log, "Review this")
    assert not marks(logs[0]) & marks(logs[1])


COMPOUND = [[image(), text("Look")], [text("Look"), image()], [text("<ide_selection>x</ide_selection>"), text("Look")]]


@pytest.mark.parametrize("blocks", COMPOUND)
def test_history_that_a_resume_wrote_again_is_read_once(home, blocks):
    log = ClaudeLog(home, version=OLD)
    log.prompt(blocks)
    log.shell("ls")
    log.prompt("Again")
    log.reply("Seen")
    before = read(log)
    write_split(log.records(), log)
    assert read(log) == before
    log.prompt("Again")
    assert read(log).texts("user") == ["Look", "Again", "Again"]
    assert undone(log) == []


@pytest.mark.parametrize("blocks", COMPOUND)
def test_a_fork_that_split_a_prompt_still_matches_its_parent(home, blocks):
    log, fork = ClaudeLog(home, version=OLD), ClaudeLog(home, version=OLD)
    log.prompt(blocks)
    log.shell("ls")
    log.prompt("Again")
    write_split(log.records(), fork)
    assert marks(fork) == marks(log)
    assert [(e.text, e.images) for e in read(fork).events] == [(e.text, e.images) for e in read(log).events]


def test_records_of_one_instant_are_not_taken_for_copies(home):
    log = ClaudeLog(home)
    for content in ([image(), text("One")], "Two", "Three"):
        log.prompt(content, parentUuid=None, timestamp=log.timestamp[:10] + "T00:00:00.000Z")
    assert read(log).texts("user") == ["One", "Two", "Three"]


@pytest.mark.parametrize("detour", [False, True])
def test_a_prompt_that_branches_off_undoes_the_turns_since(home, detour):
    log = ClaudeLog(home)
    fork_point = turn(log, "One")
    turn(log, "Two")
    turn(log, "Three")
    log.last = fork_point
    if detour:
        log.prompt("<command-name>/model</command-name>")
    turn(log, "Four")
    assert undone(log) == ["Two", "Two done", "Three", "Three done"]
    assert len(read(log).calls) == 4


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ({"trigger": "manual"}, ["Two", "Two done"]),
        ({"trigger": "manual", "messagesSummarized": 2}, []),  # "Summarize from here" keeps the turns, in short.
        ({"trigger": "auto"}, []),
    ],
)
def test_a_compaction_that_branches_off_shows_the_rewind_before_it(home, metadata, expected):
    log = ClaudeLog(home)
    fork_point = turn(log, "One")
    turn(log, "Two")
    boundary = {"subtype": "compact_boundary", "parentUuid": None, "compactMetadata": metadata}
    log.record("system", **boundary, logicalParentUuid=fork_point)
    log.prompt("So far", isCompactSummary=True)
    turn(log, "Three")
    log.record("system", **boundary, logicalParentUuid=log.last)
    assert undone(log) == expected


def test_the_first_prompt_can_be_undone_too(home):
    log = ClaudeLog(home)
    log.snapshot(log.prompt("One"), {})
    log.reply("One done")
    log.last = None
    turn(log, "Two")
    assert undone(log) == ["One", "One done"]


def test_clearing_or_compacting_the_context_undoes_nothing(home):
    log = ClaudeLog(home)
    log.snapshot(log.prompt("One"), {})
    log.reply("One done")
    log.record("progress", parentUuid=None, data={"type": "hook_progress"})
    turn(log, "Two")
    log.last = None
    turn(log, "Implement the following plan:\nThree")
    log.compact("So far")
    turn(log, "Four")
    assert undone(log) == []


def test_parallel_results_cycles_and_repeated_records_lose_nothing(home):
    log = ClaudeLog(home)
    log.prompt("One", uuid="a", parentUuid="b")
    first, after_first = log.call("Bash", {"command": "ls"}), log.last
    second = log.call("Bash", {"command": "pwd"})
    log.result(second, "/work")
    log.result(first, "a.py", parentUuid=after_first)
    log.prompt("Two", uuid="b", parentUuid="a")
    log.append(log.records()[0])
    assert len(read(log).events) == 6
    assert undone(log) == []


@pytest.mark.parametrize("version", [FIRST, OLD, NEW])
def test_reading_line_by_line_equals_reading_at_once(home, version):
    log = ClaudeLog(home, version=version)
    fork_point = turn(log, "One")
    log.snapshot(log.prompt("Two"), {"a.py": log.backup(b"a\r\n", 2)})
    log.edit("a.py", "a", "b", before="a\n")
    log.collect(log.subagent("Look"))
    log.last = fork_point
    log.prompt([image(), text("Three")])
    log.reply("Seen")
    write_split(log.records()[-2:], log)
    log.compact("So far", input=500)
    log.title("Named")
    whole, lines = read_all(SOURCE), log.path.read_bytes().splitlines(keepends=True)
    pieces = None
    for count in range(1, len(lines) + 1):
        log.path.write_bytes(b"".join(lines[:count]))
        pieces = read_all(SOURCE, pieces)
    assert pieces == whole


def test_the_checkpoint_stops_growing(home):
    log = ClaudeLog(home)
    sizes = []
    for _ in range(2):
        for _ in range(300):
            log.prompt([image(), text("Again")])
            log.call("Bash", {"command": "never answered"})
        sizes.append(len(read(log).checkpoint.state))
    assert sizes[1] < sizes[0] * 1.02
