"""What is taken from a command, its output or a message."""

import pytest

from chronicle.model.events import Event
from chronicle.model.git_output import printed_commits
from chronicle.store.links.extraction import links_in_call, links_in_text, may_link

PR = "https://github.com/acme/shop/pull/7"


def found(command, output="", failed=False):
    call = Event("c", "tool_use", tool_kind="shell", tool_target=command)
    result = Event("r", "tool_result", output, is_error=failed)
    links = links_in_call(call, result)
    assert not links or may_link(call) or may_link(result)
    return [(link.kind, link.value, link.basis, link.detail) for link in links]


@pytest.mark.parametrize(
    ("line", "branch"),
    [
        ("[main 1a2b3c4] Add [a] cart", "main"),
        ("[fix/a-b (root-commit) 1a2b3c4] Add [a] cart", "fix/a-b"),
        ("Output: [main (Root-Commit) 1a2b3c4] Add [a] cart\r", "main"),
        ("[detached HEAD 1a2b3c4] Add [a] cart", None),
        ("[HEAD détachée 1a2b3c4] Add [a] cart", None),
    ],
)
def test_a_printed_commit(line, branch):
    assert printed_commits(f"[lint] ok\n{line}\n 1 file changed") == [(branch, "1a2b3c4", "Add [a] cart")]


@pytest.mark.parametrize(
    ("command", "subject"),
    [
        ("git commit -qm 'Add a cart'", "Add a cart"),
        ('git add . && git -C "my shop" -c user.name="A B" commit -a -m "Add a \\"cart\\"" -m Body', 'Add a "cart"'),
        ("git commit -q -m \"$(cat <<'EOF'\nAdd a cart\n\nBody\nEOF\n)\"", "Add a cart"),
        ("git commit -q -F - <<'EOF'\nAdd a cart\nEOF", "Add a cart"),
        ("bash -lc 'git commit -q --message=wip'; ls", "wip"),
        ('git commit -qm "Release $VERSION"', ""),
        ("git commit -q --amend --no-edit && ls -m x", ""),
    ],
)
def test_a_quiet_commit_keeps_its_subject(command, subject):
    assert found(command) == [("commit", "", "command", subject)]


def test_a_quiet_commit_takes_its_hash_from_the_log_that_follows():
    links = found("git commit -qm 'Add a cart' && git log --oneline -2", "1a2b3c4 Add a cart\n5d6e7f8 Start")
    assert links == [("commit", "1a2b3c4", "printed", "Add a cart")]


@pytest.mark.parametrize(
    ("command", "output", "failed"),
    [
        ("git commit -qam wip; git log --oneline -1", "nothing to commit, working tree clean\n1a2b3c4 wip", False),
        ("git commit -m wip --dry-run; git log --oneline -1", "1a2b3c4 wip", False),
        ("git commit -m wip", 'no changes added to commit (use "git add")', True),
        ("git add . && git commit -m wip", "fatal: Unable to create '.git/index.lock': Read-only file system", True),
    ],
)
def test_a_commit_that_git_refused_is_no_link(command, output, failed):
    assert found(command, output, failed) == []


@pytest.mark.parametrize(
    "command",
    [
        "git merge --abort",
        "git merge main --no-commit --no-ff",
        "git merge --squash work",
        "git merge --ff-only main",
        "git revert --no-commit HEAD",
        "git revert -n HEAD",
    ],
)
def test_a_merge_or_revert_that_is_told_not_to_commit_is_no_link(command):
    assert found(command, "") == []


@pytest.mark.parametrize(
    ("command", "output", "failed"),
    [
        ("git commit -qm wip && git status", "nothing to commit, working tree clean", False),
        ("git commit -qm wip && git push", "fatal: No configured push destination.", True),
        ("git commit -qm wip -m 'Add --dry-run'", "", False),
        ("git commit -qm wip -n --squash HEAD", "", False),
        ("git commit -m wip", "Command timed out after 2m", True),
    ],
)
def test_what_follows_a_commit_does_not_undo_its_link(command, output, failed):
    assert found(command, output, failed) == [("commit", "", "command", "wip")]


@pytest.mark.parametrize("command", ["cat build.log", "grep -r 'git commit' -A1 logs", "make release"])
def test_a_hash_is_not_believed_without_a_command_that_commits(command):
    output = "[main 1a2b3c4] Add a cart\n 1 file changed, 1 insertion(+)"
    assert found(command, output) == [("commit", "", "command", "Add a cart")]


@pytest.mark.parametrize(
    ("command", "output", "links"),
    [
        ("git checkout -b fix/tax origin/main", "", [("fix/tax", "created")]),
        ("git worktree add -b tax ../tax", "", [("tax", "created")]),
        ("git switch tax", "Switched to branch 'tax'", [("tax", "visited")]),
        ("git status", "On branch tax\nnothing to commit", [("tax", "visited")]),
        ("git push origin HEAD", "To host:a/b.git\n * [new branch]      HEAD -> tax\n", [("tax", "pushed")]),
        ("git fetch && git push", "From host:a/b\n   1a2b3c4..5d6e7f8  main -> origin/main\nUp to date", []),
        ("git checkout -b fix-$NAME; git branch -D old; git branch 2>&1; git checkout a.py", "", []),
    ],
)
def test_branches(command, output, links):
    assert [(name, basis) for _, name, basis, _ in found(command, output)] == links


def test_a_command_that_failed_created_no_branch():
    assert found("git checkout -b tax", "The user refused.", failed=True) == []


@pytest.mark.parametrize(
    ("command", "output", "links"),
    [
        ("gh pr create --fill", f"remote: see {PR}0\n{PR}\n", [("7", "created", PR)]),
        ("gh pr create", f'a pull request for branch "x" already exists:\n{PR}', [("7", "named", PR)]),
        ("gh pr view 7 --json url", "", [("7", "named", "")]),
        ("gh pr diff 7 -R acme/shop", "", [("7", "named", PR)]),
        ("gh api repos/acme/shop/pulls/7/comments", "", [("7", "named", PR)]),
        ("gh pr list --limit 7", PR, []),
        ("glab mr create", (url := "https://git.example/a/b/c/-/merge_requests/3"), [("3", "created", url)]),
    ],
)
def test_pull_requests(command, output, links):
    assert [link[1:] for link in found(command, output)] == links


def test_a_message_names_hashes_and_pull_requests_but_not_ids_numbers_or_logins():
    text = """Revert 1a2b3c4 as in PR #7 and PR 8 (https://me:pw@github.com/acme/shop/pull/7/files).
        Not 20260105, defaced, #11aa22ff, /tmp/1a2b3c4d or 1a2b3c4d-1a2b-4c3d-8e9f-1a2b3c4d5e6f."""
    assert [(each.value, each.detail) for each in links_in_text(text)] == [("1a2b3c4", ""), ("7", PR), ("8", "")]
