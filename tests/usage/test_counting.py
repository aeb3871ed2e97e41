"""Each model call is paid for once, however the logs repeat it."""

from datetime import timedelta

import pytest

from tests.archives import texts
from tests.builders import claude_code, codex
from tests.builders.claude_code import ClaudeLog
from tests.builders.codex import Rollout
from tests.usage.costs import GPT, SONNET, by_day, counts, dollars, imported, overview_of


def assert_spent(spend, rates, **tokens):
    assert (counts(spend), spend.cost, spend.status) == (tokens, dollars(rates, **tokens), "priced")


def codex_usage(input, output, cached=0, reasoning=0):
    return {
        "input_tokens": input,
        "cached_input_tokens": cached,
        "output_tokens": output,
        "reasoning_output_tokens": reasoning,
    }


def token_count(log, last, total=None):
    log.event("token_count", info={"total_token_usage": total or last, "last_token_usage": last})


@pytest.mark.parametrize("syncing", [False, True])
def test_a_response_on_several_lines_counts_once_with_its_final_output(home, archive, syncing):
    log = ClaudeLog(home)
    log.prompt("Go.")
    for words, output in (("One", 3), ("Two", 3), ("Three", 159)):
        log.reply(words, message_id="msg_1", input=10, output=output)
        if syncing:
            assert_spent(imported(archive).total, SONNET, input=10, output=output)
    assert_spent(imported(archive).total, SONNET, input=10, output=159)
    assert texts(archive, log.id, "assistant") == ["One", "Two", "Three"]


@pytest.mark.parametrize("request_id", [{}, {"requestId": "req_1"}])
def test_a_response_counts_once_whether_or_not_a_gateway_dropped_its_request_id(home, archive, request_id):
    log = ClaudeLog(home)
    log.prompt("Go.")
    for words in ("One", "Two"):
        message = {"id": "msg_1", "model": log.model, "content": [claude_code.text(words)]}
        log.record("assistant", message=message | {"usage": claude_code.usage(1000, 50)}, **request_id)
    assert_spent(imported(archive).total, SONNET, input=1000, output=50)


def import_ahead_of(archive, log):
    """Import all but this log."""
    aside = log.path.rename(log.home / "aside")
    report = imported(archive)
    aside.rename(log.path)
    return report


@pytest.mark.parametrize("version", [claude_code.OLD, claude_code.NEW])
@pytest.mark.parametrize("first", ["original", "copy"])
def test_history_copied_into_a_new_session_is_paid_for_once_in_either_order(home, archive, version, first):
    original = ClaudeLog(home, version=version)
    original.prompt("Go.")
    original.reply("Done.", input=1000, output=100)
    copy = original.fork()
    copy.now += timedelta(days=1)
    copy.prompt("More.")
    copy.reply("Done too.", input=200, output=20)

    early = import_ahead_of(archive, copy if first == "original" else original)
    assert counts(early.total)["input"] == (1000 if first == "original" else 1200)
    report = imported(archive)
    assert_spent(report.total, SONNET, input=1200, output=120)
    assert {each.id: each.spend.cost for each in report.dearest} == {
        original.id: dollars(SONNET, input=1000, output=100),
        copy.id: dollars(SONNET, input=200, output=20),
    }
    assert [prompt.text for prompt in overview_of(archive, copy.id).prompts] == ["More."]


def test_a_running_total_that_is_sent_again_counts_once(home, archive):
    log = Rollout(home, dialect="old").prompt("Go.").reply("One.")
    token_count(log, codex_usage(1000, 100))
    token_count(log, codex_usage(1000, 100))
    token_count(log.reply("Two."), codex_usage(2000, 200), total=codex_usage(3000, 300))
    assert_spent(imported(archive).total, GPT, input=3000, output=300)


@pytest.mark.parametrize("dialect", codex.DIALECTS)
@pytest.mark.parametrize("parent_is_late", [False, True])
def test_forks_that_replay_their_parent_leave_its_cost_on_its_day(home, archive, dialect, parent_is_late):
    parent = Rollout(home, dialect=dialect).prompt("Go.").reply("Done.").usage(input=100, output=0)
    for day in (1, 2):  # siblings with equal counts
        fork = parent.at(codex.START + timedelta(days=day)).fork()
        fork.prompt("More.").reply("Done too.").usage(input=50, output=0)
    if parent_is_late:
        import_ahead_of(archive, parent)
    assert by_day(imported(archive)) == {
        "2026-03-02": dollars(GPT, input=100),
        "2026-03-03": dollars(GPT, input=50),
        "2026-03-04": dollars(GPT, input=50),
    }


def test_cached_and_reasoning_tokens_are_inside_the_codex_counts(home, archive):
    log = Rollout(home, dialect="mid").prompt("Go.").reply("Done.")
    token_count(log, codex_usage(1000, 80, cached=900, reasoning=60))
    assert_spent(imported(archive).total, GPT, input=100, output=80, cache_read=900)


@pytest.mark.parametrize("order", [1, -1])
def test_a_response_logged_in_two_forms_counts_once(home, archive, order):
    log, used = Rollout(home).prompt("Go.").reply("Done."), codex_usage(1000, 80)
    forms = [
        lambda: log.record("token_usage_record", {"response_id": "resp_1", "usage": used}),
        lambda: token_count(log, used),
    ]
    for write in forms[::order]:
        write()
    assert_spent(imported(archive).total, GPT, input=1000, output=80)


@pytest.mark.parametrize(("lifetime", "cost"), [("cache_write_1h", 10), ("cache_write_5m", 6.25)])
def test_a_cache_write_is_priced_by_its_lifetime(home, archive, lifetime, cost):
    log = ClaudeLog(home, model="claude-opus-4-5-20251101")
    log.prompt("Go.")
    log.reply("Done.", input=0, output=0, **{lifetime: 1_000_000})
    assert imported(archive).total.cost == cost


def test_an_unknown_model_is_unpriced_and_makes_the_total_incomplete(home, archive):
    log = ClaudeLog(home, model="claude-sonata-9")
    log.prompt("Go.")
    log.reply("Done.", input=700, output=30)
    total = imported(archive).total
    assert (total.status, total.cost, counts(total)) == ("unpriced", None, {"input": 700, "output": 30})

    log.model = claude_code.MODEL
    log.reply("More.", input=100, output=10)
    report = imported(archive)
    for spend in (report.total, report.days[0].spend, report.projects[0].spend, overview_of(archive, log.id).own):
        assert (spend.status, spend.cost) == ("incomplete", dollars(SONNET, input=100, output=10))
        assert (spend.unpriced_calls, counts(spend)) == (1, {"input": 800, "output": 40})
    assert [(model.name, model.spend.status) for model in report.models] == [
        (claude_code.MODEL, "priced"),
        ("claude-sonata-9", "unpriced"),
    ]


@pytest.mark.parametrize("version", [claude_code.FIRST, claude_code.OLD, claude_code.NEW])
def test_subagents_count_in_every_layout(home, archive, version):
    log = ClaudeLog(home, version=version)
    log.prompt("Go.")
    child = log.subagent("Look.")  # the call costs 10 in and 5 out
    child.reply("Found.", input=4000, output=300)
    log.collect(child)
    report, overview = imported(archive), overview_of(archive, log.id)
    assert report.sessions == 1
    assert_spent(overview.own, SONNET, input=10, output=5)
    for spend in (report.total, report.dearest[0].spend, overview.with_subagents):
        assert_spent(spend, SONNET, input=4010, output=305)


def test_a_subagent_in_a_nested_folder_counts(home, archive):
    log = ClaudeLog(home)
    log.prompt("Go.")
    child = log.subagent("Look.")
    child.reply("Found.", input=4000, output=300)
    deeper = child.path.parent / "workflows" / "run-1"
    deeper.mkdir(parents=True)
    child.path.rename(deeper / child.path.name)
    assert_spent(imported(archive).total, SONNET, input=4010, output=305)
    assert_spent(overview_of(archive, log.id).with_subagents, SONNET, input=4010, output=305)
