"""A session's Overview."""

from datetime import timedelta

from chronicle.usage.overview import MOST_POINTS
from tests.archives import messages
from tests.builders.claude_code import ClaudeLog
from tests.builders.codex import Rollout
from tests.usage.costs import SONNET, counts, dollars, overview_of


def by_key(archive, log):
    return {message.key: message for message in messages(archive, log.id)}


def test_each_prompt_bears_what_followed_it_and_the_subagents_it_started(home, archive):
    log = ClaudeLog(home)
    log.prompt("First.")
    log.reply("One.", input=1000, output=100)
    log.prompt("Second.")
    child = log.subagent("Look.")  # the call costs 10 in and 5 out
    child.reply("Found.", input=4000, output=300)
    log.collect(child)
    log.prompt("Third.")
    overview = overview_of(archive, log.id)
    events = by_key(archive, log)
    assert [(events[prompt.key].text, prompt.spend.cost) for prompt in overview.prompts] == [
        ("First.", dollars(SONNET, input=1000, output=100)),
        ("Second.", dollars(SONNET, input=4010, output=305)),
        ("Third.", 0),
    ]
    assert [(each.id, counts(each.spend)) for each in overview.subagents] == [
        (child.id, {"input": 4000, "output": 300})
    ]
    assert [(prompt.text, prompt.spend.calls) for prompt in overview_of(archive, child.id).prompts] == [("Look.", 1)]


def test_tokens_are_split_by_model_with_each_one_s_first_call(home, archive):
    log = ClaudeLog(home)
    log.prompt("Go.")
    log.reply("Small.", input=100, output=0)
    log.model = "claude-opus-4-5"
    log.reply("Large.", input=1000, output=0)
    log.reply("Large again.", input=1000, output=0)
    models = overview_of(archive, log.id).models
    assert [(model.name, by_key(archive, log)[model.key].text, model.spend.cost) for model in models] == [
        ("claude-opus-4-5", "Large.", 0.01),
        ("claude-sonnet-4-5-20250929", "Small.", 0.0003),
    ]


def test_a_compaction_is_marked_and_paid_for_but_is_no_point_of_the_context(home, archive):
    log = ClaudeLog(home)
    log.prompt("Go.")
    log.reply("One.", input=100, cache_write_1h=900, output=0)
    log.reply("Two.", input=100, cache_read=5000, output=0)
    log.compact("So far.", input=7000, output=0)
    log.reply("Three.", input=300, output=0)
    overview = overview_of(archive, log.id)
    events = by_key(archive, log)
    assert [(events[point.key].text, point.tokens) for point in overview.context] == [
        ("One.", 1000),
        ("Two.", 5100),
        ("Three.", 300),
    ]
    assert [(each.after_call, events[each.key].text) for each in overview.compactions] == [(2, "So far.")]
    assert counts(overview.own)["input"] == 7500


def test_a_long_context_chart_is_thinned_and_keeps_its_peak(home, archive):
    log = ClaudeLog(home)
    log.prompt("Go.")
    for step in range(1500):
        log.reply("On.", input=99_999 if step == 777 else 100 + step)
    points = overview_of(archive, log.id).context
    assert len(points) <= MOST_POINTS
    assert (points[0].call, points[-1].call) == (1, 1500)
    assert (778, 99_999) in [(point.call, point.tokens) for point in points]


def test_working_time_leaves_out_the_waits_for_a_person(home, archive):
    log = ClaudeLog(home)  # each record takes a second
    log.prompt("Go.")
    log.now += timedelta(seconds=59)
    log.reply("Done.")
    log.now += timedelta(seconds=599)
    log.prompt("More.")
    call = log.call("Bash", {"command": "make deploy"})
    log.now += timedelta(seconds=7199)  # nobody was there to allow it
    log.result(call, "ok")
    log.reply("Done too.")
    work = overview_of(archive, log.id).work
    assert (work.working_seconds, work.elapsed_seconds) == (60 + 1 + 1, 60 + 600 + 1 + 7200 + 1)


def test_tools_errors_and_files_lead_to_their_messages(home, archive):
    log = ClaudeLog(home)
    log.prompt("Go.")
    log.read("README.md", "Hello\n")
    log.shell("ls")
    log.shell("pytest -q", "\x1b[31m1 failed\x1b[0m", exit_code=1)
    log.edit("src/cart.py", "1", "2", before="1\n")
    log.edit("src/cart.py", "2", "3", before="2\n")
    log.write("/etc/shop.conf", "on\n")
    work = overview_of(archive, log.id).work
    events = by_key(archive, log)
    assert [(tool.name, tool.calls, tool.errors) for tool in work.tools] == [
        ("Bash", 2, 1),
        ("Edit", 2, 0),
        ("Read", 1, 0),
        ("Write", 1, 0),
    ]
    assert events[work.tools[0].key].tool_target == "ls"
    (error,) = work.errors
    assert (work.error_count, error.target, events[error.key].tool_target) == (1, "pytest -q", "pytest -q")
    assert error.text == "Exit code 1 1 failed"
    assert [(file.path, file.edits) for file in work.files] == [("src/cart.py", 2), ("/etc/shop.conf", 1)]
    assert all(file.key in events for file in work.files)


def test_a_session_without_counts_is_not_recorded(home, archive):
    log = Rollout(home).prompt("Go.").reply("Done.")
    overview = overview_of(archive, log.id)
    spends = overview.own, overview.with_subagents, overview.prompts[0].spend
    assert {(spend.status, spend.cost) for spend in spends} == {("not_recorded", None)}
    assert overview.context == overview.models == []
