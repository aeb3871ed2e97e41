"""Which sessions a commit is linked to, and on what basis."""

import shutil
from unittest.mock import patch

import pytest

from chronicle.git import Repository
from chronicle.links import commits
from chronicle.links.commits import sessions_of_commits
from chronicle.links.lines import Lines
from chronicle.timetravel.blame.files import blame_today
from tests.archives import import_all
from tests.builders.claude_code import ClaudeLog
from tests.links.shop import FEE, TAX


def test_the_session_that_made_a_commit_comes_before_the_one_that_wrote_it_and_one_that_names_it(shop):
    shop.write(writer := shop.codex(), "tax.py", TAX)
    commit = shop.commit_in(shop.claude("maker"), "-m", "Add tax")
    shop.claude("reader").prompt(f"Why {commit[:9]}?")
    expected = [("maker", "printed"), (writer.id, "edits"), ("reader", "named")]
    assert shop.found(commit=commit) == shop.found(commit=commit[:7].upper()) == expected
    assert shop.found(commit=shop.first) == []


def test_a_printed_hash_outlives_the_repository(shop):
    shop.save({"tax.py": TAX})
    commit = shop.commit_in(log := shop.codex(), "-m", "Add tax")
    shutil.rmtree(shop.folder)
    assert shop.found(commit=commit) == [(log.id, "printed")]


def test_another_commit_with_the_same_short_hash_is_no_link(shop):
    shop.claude("here")
    shop.claude(cwd="/code/other").shell("git commit -am x", f"[main {shop.first[:7]}] Something else")
    assert shop.found(commit=shop.first) == []


def test_a_quiet_commit_is_known_by_its_time_and_subject(shop):
    log, other = shop.claude(), shop.claude("other")
    shop.save({"tax.py": TAX})
    commit = shop.commit_in(log, "-qm", "Add tax")
    other.shell("git commit -qm 'Add a fee'")
    assert shop.found(commit=commit) == [("claude", "command")]
    assert shop.found(commit=shop.commit({"a.txt": "a"}, "Add tax", wait=3600)) == []


def test_a_commit_by_hand_belongs_to_the_sessions_whose_lines_it_holds_whatever_their_spacing(shop):
    shop.write(shop.claude("draft"), "fee.py", "def shipping_cost():\n    raise NotImplementedError\n")
    shop.write(shop.claude("small"), "fee.py", FEE)
    shop.write(shop.claude("large"), "tax.py", TAX + "TAX_RATE = float(settings.tax_rate)\n")
    commit = shop.commit({"fee.py": FEE.replace("    ", "\t")})
    assert shop.found(commit=commit) == [("large", "edits"), ("small", "edits")]
    links = sessions_of_commits(shop.archive, Repository.holding(shop.folder), [commit, shop.first])
    assert {id: [(each.lines, *each.paths) for each in own] for id, own in links.items()} == {
        commit: [(3, "tax.py"), (2, "fee.py")]
    }


def test_removed_lines_and_lines_written_through_the_shell_count(shop):
    shop.commit({"cart.py": TAX + FEE})
    shop.claude("remover").edit("cart.py", FEE, "")
    assert shop.found(commit=shop.commit({"cart.py": TAX})) == [("remover", "edits")]
    shop.claude("shell").shell(f"cat > fee.py <<'EOF'\n{FEE}EOF")
    assert shop.found(commit=shop.commit({"fee.py": FEE})) == [("shell", "edits")]


def test_a_common_line_a_later_edit_or_another_file_is_no_link(shop):
    shop.claude("common").write("tax.py", "import os\nprint(os.environ)\n")
    shop.claude("elsewhere").write("lib/vat.py", TAX)
    commit = shop.commit({"tax.py": f"import os\n{TAX}"}, wait=7200)
    shop.claude("later").write("tax.py", TAX)
    assert shop.found(commit=commit) == []


def test_a_rebased_and_an_amended_commit_keep_their_session(shop):
    shop.git("switch", "-qc", "tax")
    shop.save({"logo.png": b"\0"})
    shop.commit_in(shop.claude(), "-m", "Add a logo")
    shop.git("switch", "-q", "main")
    shop.commit({"other.txt": "Another's work\n"})
    mover = shop.claude("mover")
    shop.git("rebase", "main", "tax")
    mover.shell("git rebase main tax", "Successfully rebased")
    assert shop.found(commit=shop.git("rev-parse", "HEAD")) == [("claude", "rewritten"), ("mover", "replayed")]
    shop.later(7200)
    authored = shop.git("log", "-1", "--format=%aI")
    shop.git("commit", "--amend", "--no-edit", f"--date={authored}")
    assert shop.found(commit=shop.git("rev-parse", "HEAD")) == [("claude", "rewritten")]


def test_a_squash_is_traced_through_edits_and_through_commits_whose_lines_no_log_holds(shop):
    shop.git("switch", "-qc", "work")
    shop.save({"generated.py": TAX + "TAX_RATE = float(settings.tax_rate)\n"})
    shop.commit_in(shop.claude("generator"), "-m", "Generate")
    shop.write(shop.claude("editor"), "fee.py", FEE)
    shop.commit({})
    shop.git("switch", "-q", "main")
    shop.git("merge", "--squash", "work")
    squash = shop.commit({}, "Charge more (#7)", wait=86_400)
    assert shop.found(commit=squash) == shop.found(pr="7") == [("generator", "rewritten"), ("editor", "edits")]


def test_a_subagent_stands_for_its_parent_and_a_fork_does_not_inherit_a_link(shop):
    log = shop.claude()
    child = shop.join(log.subagent("Add the tax."))
    shop.write(child, "tax.py", TAX)
    commit = shop.commit_in(child, "-m", "Add tax")
    log.collect(child)
    log.reply(f"It is in {commit[:7]}.")
    shop.later()
    log.fork("fork").prompt("Another way?")
    assert shop.found(commit=commit) == [("claude", "printed")]
    assert shop.found(commit=commit, children=True) == [(child.id, "printed"), ("claude", "printed")]


def test_a_subagent_without_a_log_counts_only_for_the_files_of_its_task(shop):
    log = shop.claude()
    call = log.call("Task", {"description": "Tax", "prompt": "Write src/tax.py, and commit."})
    its, anothers = shop.commit({"src/tax.py": TAX}), shop.commit({"src/fee.py": FEE})
    log.result(call, "Done.")
    assert (shop.found(commit=its), shop.found(commit=anothers)) == ([("claude", "delegated")], [])


def test_a_follow_up_by_hand_is_a_weak_link_that_credits_no_lines(shop):
    shop.write(shop.claude(), "tax.py", TAX)
    shop.commit({})
    follow_up = shop.commit({"tax.py": f"# Prices are in euros.\n{TAX}"})
    assert shop.found(commit=follow_up) == [("claude", "follows")]
    assert sessions_of_commits(shop.archive, Repository.holding(shop.folder), [follow_up]) == {}
    shop.git("switch", "-qc", "colleague", shop.first)
    assert shop.found(commit=shop.commit({"tax.py": FEE})) == []


def test_a_colleagues_commit_that_shares_stray_lines_with_a_large_edit_is_no_link(shop):
    def module(name):
        return (
            TAX
            + FEE
            + "def log(order):\n    logger.info('Order %s was charged', order.id)\n"
            + "".join(f"{name}_{number} = lookup('{name}', {number})\n" for number in range(30))
        )

    shop.claude().write("cart.py", module("ours"))
    assert shop.found(commit=shop.commit({"cart.py": module("theirs")}, wait=7200)) == []


def test_the_oldest_commit_of_a_shallow_clone_is_not_taken_to_have_added_every_file(shop):
    shop.write(shop.claude(), "tax.py", TAX)
    shop.commit({})
    by_hand = shop.commit({"fee.py": FEE})
    shop.git("clone", "-q", "--depth=1", shop.folder.as_uri(), "../shallow")
    shutil.rmtree(shop.folder)
    shop.folder.with_name("shallow").rename(shop.folder)
    assert shop.found(commit=by_hand) == []
    lines = blame_today(shop.archive, shop.folder / "fee.py").lines
    assert [(line.commit, line.commit_session_ids) for line in lines] == [(None, [])] * 2


@pytest.mark.parametrize("command", ["rm -f src/tax.py", "rm -r src/", "git restore .", "git reset --hard", None])
def test_a_draft_that_was_thrown_away_does_not_take_the_commit_of_the_session_that_kept_its_own(shop, command):
    shop.claude("keeper").write("src/tax.py", TAX)
    drafter = shop.codex().write("src/tax.py", TAX)
    if command:
        drafter.shell(command)
    else:
        drafter.delete("src/tax.py", TAX)
    assert shop.found(commit=shop.commit({"src/tax.py": TAX})) == [("keeper", "edits")]


def test_linking_a_commit_does_not_read_the_events_of_other_projects(shop):
    log = shop.claude()
    call = log.call("Task", {"description": "Tax", "prompt": "Write src/tax.py, and commit."})
    commit = shop.commit({"src/tax.py": TAX})
    log.result(call, "Done.")
    other, steps, totals = ClaudeLog(shop.home, cwd="/code/other"), [], []
    for replies in (1, 200):
        for _ in range(replies):
            other.reply("Elsewhere.")
        import_all(shop.archive)
        shop.archive.connection.set_progress_handler(lambda: bool(steps.append(1)), 1)
        assert sessions_of_commits(shop.archive, Repository.holding(shop.folder), [commit])
        shop.archive.connection.set_progress_handler(None)
        totals.append(len(steps))
        steps.clear()
    assert totals[1] < totals[0] + 200


def test_a_version_of_a_file_is_compared_once_for_all_batches_of_commits(shop, monkeypatch):
    shop.commit_in(shop.claude(), "--allow-empty", "-m", "Begin")
    shop.save({"tax.py": TAX})
    shop.commit_in(shop.claude("generator"), "-m", "Generate")
    by_hand = [shop.commit({"tax.py": f"{TAX}RATE = {rate}\n"}, wait=86_400) for rate in range(3)]
    import_all(shop.archive)
    monkeypatch.setattr(commits, "COMMITS_AT_ONCE", 1)
    with patch.object(Lines, "between", wraps=Lines.between) as between:
        sessions_of_commits(shop.archive, Repository.holding(shop.folder), by_hand)
    assert between.call_count == 1 + len(by_hand)
