from datetime import timedelta
from itertools import permutations

import pytest

from chronicle.ingest.removal import remove_sessions
from chronicle.ingest.sync import sync_all
from chronicle.store.search import SearchFilter, search
from chronicle.store.sessions import pk_of
from tests.archives import all_sessions, import_all, messages, session
from tests.builders.claude_code import ClaudeLog
from tests.builders.codex import Rollout


def spent(archive):
    return {id: sum(tokens.input for tokens in each.usage.values()) for id, each in all_sessions(archive).items()}


@pytest.fixture
def fork(home):
    """`a-fork` repeats `parent` with no word of where the history came from."""
    parent = ClaudeLog(home, "parent")
    parent.prompt("Shared question")
    parent.reply("Shared answer", input=100)
    fork = ClaudeLog(home, "a-fork", start=parent.now + timedelta(hours=1))
    for record in parent.records():
        fork.append(record | {"sessionId": fork.id})
    fork.last = parent.last
    fork.prompt("Own question")
    fork.reply("Own answer", input=50)
    return fork


@pytest.mark.parametrize("order", list(permutations(["parent", "a-fork"])))
def test_copied_history_is_inherited_and_counts_once_in_either_order(fork, archive, order):
    for id in order:
        import_all(archive, ids=[id])

    assert spent(archive) == {"parent": 100, "a-fork": 50}
    assert [message.inherited for message in messages(archive, "a-fork")] == [True, True, False, False]
    child = session(archive, "a-fork")
    assert (child.forked_from, child.first_prompt, child.prompt_count) == ("parent", "Own question", 1)
    assert {hit.session_id for hit in search(archive, "shared", SearchFilter()).items} == {"parent"}


def test_a_fork_owns_its_history_once_its_parent_is_removed(fork, archive):
    import_all(archive)
    remove_sessions(archive, [pk_of(archive, "parent")])
    assert spent(archive) == {"a-fork": 150}
    assert {hit.session_id for hit in search(archive, "shared", SearchFilter()).items} == {"a-fork"}


def test_a_parent_that_goes_on_stays_the_original(home, archive):
    parent = ClaudeLog(home, "parent")
    parent.prompt("Question")
    parent.reply("Answer", input=100)
    parent.fork("a-fork").reply("Aside", input=50)
    import_all(archive)
    parent.now += timedelta(hours=1)
    parent.reply("More", input=7)
    sync_all(archive)
    assert spent(archive) == {"parent": 107, "a-fork": 50}


def test_sibling_forks_that_say_and_spend_the_same_both_count(home, archive):
    parent = Rollout(home, dialect="mid")
    parent.prompt("Question")
    parent.usage(input=100)
    siblings = [parent.fork(), parent.fork()]
    for sibling in siblings:
        sibling.prompt("Again")
        sibling.usage(input=50)
    import_all(archive)
    assert spent(archive) == {parent.id: 100} | {sibling.id: 50 for sibling in siblings}


def test_sessions_that_get_one_prompt_at_the_same_moment_are_no_forks(home, archive):
    logs = [ClaudeLog(home, id) for id in ("one", "two")]
    for log in logs:
        log.prompt(f"Start {log.id}")
        log.reply(f"Started {log.id}")
        log.prompt("Go on")
    assert len({log.records()[-1]["timestamp"] for log in logs}) == 1
    import_all(archive)
    assert [(each.forked_from, each.prompt_count) for each in all_sessions(archive).values()] == [(None, 2)] * 2
