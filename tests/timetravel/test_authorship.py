"""Authorship, its cache and its Agent Trace, on real logs and a real repository."""

import hashlib
import json

import pytest

from chronicle.config import data_dir
from chronicle.errors import NotFoundError
from chronicle.git import GitTimeoutError, Repository
from chronicle.ingest.removal import remove_sessions
from chronicle.store import authorship_cache
from chronicle.store.sessions import pk_of
from chronicle.timetravel.authorship import counts
from chronicle.timetravel.authorship.agent_trace import agent_trace, model_id
from chronicle.timetravel.authorship.report import authorship
from chronicle.timetravel.blame.checkout import Checkout
from chronicle.timetravel.blame.files import blame_today
from chronicle.timetravel.blame.project import ProjectBlame
from tests.archives import import_all
from tests.processes import chronicle, chronicle_json
from tests.timetravel.blame_shop import BASE, SHIPPING, TAX, Shop


@pytest.fixture
def shop(home, tmp_path):
    return Shop(home, tmp_path.resolve() / "shop")


@pytest.fixture
def story(shop, archive):
    story = shop.two_tools_a_hand_edit_and_a_squash()
    import_all(archive)
    return story


@pytest.fixture
def report(shop, archive):
    def report(path="", **options):
        import_all(archive)
        return authorship(*Checkout.holding(archive, shop.folder / path), **options)

    return report


@pytest.fixture
def blamed_again(report, archive, monkeypatch):
    """Counts, and gives the files that were blamed. The result must be that of a count without a cache."""
    blamed, files = [], ProjectBlame.files

    def watched(self, texts):
        blamed.extend(path for path, _ in texts)
        return files(self, texts)

    def blamed_again():
        blamed.clear()
        cached, result = report(), blamed.copy()
        authorship_cache.clear(archive)
        assert cached == report()
        return result

    monkeypatch.setattr(ProjectBlame, "files", watched)
    return blamed_again


def lines_and_written(found):
    return {tool.source: (tool.lines, tool.written) for tool in found.tools}


def cache_files():
    return list((data_dir() / authorship_cache.FOLDER_NAME).glob("*"))


def test_shares_and_survival_by_tool_and_model(story, shop, report):
    found = report()
    assert (found.files, found.lines) == (3, 11)
    assert lines_and_written(found) == {"codex": (5, 5), "claude-code": (2, 4)}
    assert [(tool.share, tool.survival) for tool in found.tools] == [(5 / 11, 1), (2 / 11, 0.5)]
    assert [model.model.partition("-")[0] for tool in found.tools for model in tool.models] == ["gpt", "claude"]
    assert (found.agents.lines, found.agents.written, found.agents.sessions) == (7, 9, 2)
    assert [(each.path, each.is_folder, each.lines, each.sources) for each in found.entries] == [
        ("cart.py", False, 9, {"claude-code": 2, "codex": 4}),
        ("NEWS.md", False, 1, {"codex": 1}),
        ("docs", True, 1, {}),
    ]
    assert lines_and_written(report("NEWS.md")) == {"codex": (1, 1)}
    assert (report("docs").tools, [each.path for each in report("docs").entries]) == ([], ["docs/guide.md"])


def test_a_deleted_file_was_written_too_and_a_renamed_one_only_once(shop, report):
    claude = shop.claude("Add the fees.")
    shop.write(claude, "tax.py", TAX)
    shop.write(claude, "shipping.py", SHIPPING)
    shop.commit("Add the fees")
    shop.git("mv", "tax.py", "vat.py")
    shop.git("rm", "shipping.py")
    shop.commit("Tidy up")
    assert lines_and_written(report()) == {"claude-code": (4, 7)}


def test_only_what_changed_is_blamed_again(story, shop, blamed_again):
    assert blamed_again() == ["NEWS.md", "cart.py"]
    assert blamed_again() == []
    story.codex.at(shop.later()).prompt("Thanks.").reply("You are welcome.")
    assert blamed_again() == []
    shop.save("NEWS.md", "Shipping is free.\n")
    assert blamed_again() == ["NEWS.md"]
    shop.commit("Make shipping free")
    assert blamed_again() == ["NEWS.md"]
    shop.git("commit", "--amend", "-m", "Make it free")
    assert blamed_again() == ["NEWS.md"]
    shop.write(shop.claude("Extend the guide."), "docs/guide.md", "# Guide\n\nPut things in the cart.\n")
    assert blamed_again() == ["docs/guide.md"]
    (shop.folder / "cart.py").unlink()
    assert blamed_again() == []


def test_a_session_that_is_imported_late_gets_its_lines_under_a_new_name(story, shop, report, blamed_again):
    shop.save("fees.py", TAX + SHIPPING)
    before = report().agents.lines
    shop.claude("Draft the fees.").write("draft.py", TAX + SHIPPING)
    assert "fees.py" in blamed_again()
    assert report().agents.lines == before + 7


def test_a_time_limit_leaves_the_rest_to_the_next_count(story, report, monkeypatch):
    monkeypatch.setattr(counts, "FILES_AT_ONCE", 1)
    steps = []
    assert report(limit=0, progress=lambda *step: steps.append(step)).pending_files == 1
    last = report(limit=0, progress=lambda *step: steps.append(step))
    assert (last.pending_files, last.agents.lines, steps) == (0, 7, [(1, 2), (1, 1)])


def test_a_damaged_cache_is_made_anew(story, report):
    whole = report()
    (file,) = cache_files()
    file.write_bytes(file.read_bytes()[:50])
    assert report() == whole


@pytest.mark.parametrize("during_the_count", [False, True])
def test_the_cache_keeps_nothing_of_a_removed_session(story, shop, archive, report, during_the_count):
    def remove(*_):
        remove_sessions(archive, [pk_of(archive, story.codex.id)])

    report(progress=remove if during_the_count else None)
    if not during_the_count:
        assert cache_files()
        remove()
    assert cache_files() == []
    assert lines_and_written(authorship(*Checkout.holding(archive, shop.folder))) == {"claude-code": (2, 4)}


def test_a_linked_worktree_is_counted_as_it_is(story, shop, archive, tmp_path):
    shop.git("worktree", "add", "--detach", worktree := tmp_path / "other")
    (worktree / "cart.py").write_text(BASE)
    assert lines_and_written(authorship(*Checkout.holding(archive, worktree))) == {
        "codex": (1, 5),
        "claude-code": (0, 4),
    }


def test_the_trace_gives_each_session_its_lines_at_head(story, shop, archive):
    record = json.loads(chronicle("authorship", str(shop.folder), "--agent-trace").stdout)
    assert record["vcs"] == {"type": "git", "revision": shop.commit_id()}
    assert [file["path"] for file in record["files"]] == ["NEWS.md", "cart.py"]
    assert [
        (
            each["url"].rpartition("/")[2],
            each["contributor"]["model_id"].partition("/")[0],
            [(run["start_line"], run["end_line"]) for run in each["ranges"]],
        )
        for each in record["files"][1]["conversations"]
    ] == [(story.claude.id, "anthropic", [(3, 4)]), (story.codex.id, "openai", [(6, 9)])]
    (run,) = record["files"][0]["conversations"][0]["ranges"]
    assert run["content_hash"] == "sha256:" + hashlib.sha256(b"Shipping is charged.\n").hexdigest()

    shop.save("cart.py", "# The cart.\n" + shop.read("cart.py"))
    changed = agent_trace(*Checkout.holding(archive, shop.folder), "http://localhost")
    assert (changed.vcs, changed.metadata["chronicle"].uncommitted) == (None, ["cart.py"])
    assert changed.files[1].conversations[0].ranges[0].start_line == 4


@pytest.mark.parametrize(
    ("logged", "expected"),
    [
        ("claude-opus-4-6[1m]", "anthropic/claude-opus-4-6"),
        ("copilot/claude-sonnet-4.5", "anthropic/claude-sonnet-4-5"),
        ("gpt-5.1-codex", "openai/gpt-5.1-codex"),
        ("ollama/Own-Model", "ollama/Own-Model"),
        ("x" * 300, "x" * 250),
    ],
)
def test_model_ids(logged, expected):
    assert model_id(logged) == expected


def test_the_command_and_the_route_agree_and_change_nothing(story, shop, api):
    def stamps():
        return {file: file.stat().st_mtime_ns for file in shop.folder.rglob("*")}

    before, found = stamps(), chronicle_json("authorship", str(shop.folder))
    assert api.get(f"/api/projects/{found['project_id']}/authorship").json() == found
    assert "at least 63.6% of today's lines, and 77.7% of" in chronicle("authorship", str(shop.folder)).stdout
    assert stamps() == before


def test_a_path_outside_the_projects_files_is_refused(story, shop, archive, report, tmp_path):
    shop.save(".gitignore", "build/\n")
    shop.save("build/out.js", "built\n")
    for path, cause in (("build", "Git ignores"), ("nowhere", "no file or folder"), (tmp_path, "No session")):
        with pytest.raises(NotFoundError, match=cause):
            report(path)


def test_only_the_projects_own_files_are_served(story, shop, api, report, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "guide.md").write_text("private\n")
    for path, text in {".gitignore": ".env\n", ".env": "private\n", "new.py": "new\n", "logo.png": "\0"}.items():
        shop.save(path, text)
    (shop.folder / "link.md").symlink_to(outside / "guide.md")
    (shop.folder / "docs").rename(tmp_path / "docs")
    (shop.folder / "docs").symlink_to(outside)  # Git still tracks docs/guide.md.
    url = f"/api/projects/{report().project_id}"

    assert api.get(f"{url}/tree").json()["paths"] == [".gitignore", "NEWS.md", "cart.py", "logo.png", "new.py"]
    assert api.get(f"{url}/file", params={"path": "new.py"}).json()["content"] == "new\n"
    assert api.get(f"{url}/file", params={"path": "logo.png"}).json()["binary"]
    assert len(api.get(f"{url}/blame", params={"path": "cart.py"}).json()["origins"]) == 3
    refused = dict.fromkeys([".env", "link.md", "docs/guide.md", "docs", "*.py"], 404)
    refused |= dict.fromkeys([".git/config", "../outside/guide.md", str(outside / "guide.md"), "a\0", ""], 400)
    for route in ("file", "blame"):
        assert {path: api.get(f"{url}/{route}", params={"path": path}).status_code for path in refused} == refused


def test_without_a_repository_only_edited_files_belong_to_the_project(home, archive, tmp_path):
    shop = Shop(home, tmp_path.resolve() / "notes", repository=False)
    shop.write(shop.claude("Add the tax."), "tax.py", TAX)
    import_all(archive)
    checkout, _ = Checkout.holding(archive, shop.folder)
    found = authorship(checkout)
    assert (checkout.tree().paths, found.has_repository, found.agents.share) == (["tax.py"], False, 1)
    with pytest.raises(NotFoundError):
        checkout.file("cart.py")


def test_a_blame_that_git_did_not_finish_is_not_taken_for_uncommitted_lines(story, shop, archive, report, monkeypatch):
    run = Repository.run

    def stalling(self, *arguments, **options):
        if arguments[0] == "blame":
            raise GitTimeoutError("Git did not answer.")
        return run(self, *arguments, **options)

    with monkeypatch.context() as patched:
        patched.setattr(Repository, "run", stalling)
        for answer in (report, lambda: blame_today(archive, shop.folder / "cart.py")):
            with pytest.raises(GitTimeoutError):
                answer()
    after = report()
    authorship_cache.clear(archive)
    assert after == report()
