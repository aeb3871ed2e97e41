"""What leaves the machine, and what never does."""

import json

from chronicle.config import save_setting
from chronicle.errors import ConflictError
from chronicle.ingest.machines.folders import local_facts
from chronicle.ingest.projects import associate
from chronicle.ingest.removal import remove_sessions
from chronicle.model.machines import FolderFacts
from chronicle.store.sessions import pk_of, rename
from chronicle.team import members, schema
from chronicle.team.choices import load_choices
from chronicle.team.connection import connect
from chronicle.team.plan import Plan
from chronicle.team.push import confirm
from tests.builders.claude_code import ClaudeLog, image, text
from tests.builders.codex import Rollout
from tests.links.shop import TAX, Shop
from tests.machines.homes import merged
from tests.postgres import OWNER
from tests.team.member import SHOP, dump, git, pushed

TOKEN = "ghp_" + "Zk3vQ9xLm2Tb7RcW4nYd8HsJ6pFa1GeU5oKi"
UPSTREAM, FORK = "https://example.com/acme/shop", "https://example.com/dev/shop-fork"


def repository(folder, remote):
    folder.mkdir()
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    git(folder, "remote", "add", "origin", remote)
    return folder


def test_nothing_is_sent_before_its_preview_is_confirmed(team, alpha):
    alpha.session("shared", "Add a cart.")
    alpha.session("private", "Write my diary.", cwd="/code/diary")
    assert "Nothing to push" in alpha.run("push", "--yes")
    alpha.run("share", "shop")
    preview = alpha.run("push", "--dry-run")
    assert "Add a cart." in preview
    assert "diary" not in preview
    rows = [json.loads(line) for line in alpha.run("push", "--rows").splitlines()]
    alpha.run("push", "--confirmed")
    assert isinstance(alpha.attempt("push").exception, ConflictError)  # There is no terminal to ask in.
    assert not team.rows("SELECT FROM sessions")
    assert alpha.json("status")["shares"][0]["state"] == "pending"

    assert "Add a cart." in alpha.run("push", "--yes")
    assert [(event["text"],) for event in rows[0]["events"]] == team.rows("SELECT text FROM events ORDER BY seq")
    alpha.session("later")
    assert alpha.json("status")["database"]["to_send"] == 1
    alpha.run("push", "--confirmed")
    assert pushed(team) == ["later", "shared"]


def test_a_confirmation_covers_only_what_was_shown_and_only_that_team(team, alpha, postgres):
    alpha.session("shown")
    alpha.session("unseen", cwd="/code/diary")
    alpha.run("share", SHOP)
    with alpha.archive() as archive, schema.opened_team() as connection:
        previewed = Plan(archive, connection).choices
    alpha.run("share", "diary")
    confirm(previewed)
    alpha.run("push", "--confirmed")
    assert pushed(team) == ["shown"]

    with connect((other := postgres.new_database()).url(OWNER)) as connection:
        schema.migrate(connection)
        members.add(connection, "alpha")
    alpha.url, before = other.url(), load_choices()
    alpha.run("push", "--confirmed")
    assert not other.rows("SELECT FROM sessions")
    assert load_choices() == before


def test_every_text_is_redacted(team, alpha):
    folder = f"/home/dev/{TOKEN}"
    log = ClaudeLog(alpha.home, TOKEN, folder, branch=f"fix-{TOKEN}", model=f"/home/dev/{TOKEN}.gguf")
    log.prompt([text(f"Use {TOKEN} and mail dev@corp.io\0."), image()])
    log.think(f"It is {TOKEN}, or Wq7-plain-word9.")
    log.shell(f"git commit -m {TOKEN}", f"[main 1a2b3c4] {TOKEN}\n 1 file changed")
    log.write(f"{TOKEN}.txt", f"{TOKEN}\n")
    log.call(f"mcp__{TOKEN}", {TOKEN: TOKEN})
    log.title(TOKEN)
    log.collect(child := log.subagent(f"Check {TOKEN}."))
    child.shell("cat .env", "DB_PASSWORD=Wq7-plain-word9")  # Only here does anything mark it as a secret.
    alpha.share(folder)
    stored = dump(team)
    assert [secret for secret in (TOKEN, "dev@corp.io", "/home/dev", "Wq7-plain") if secret in stored] == []
    assert "Use [REDACTED:" in stored
    assert team.value("SELECT diffs FROM events WHERE diffs NOTNULL")[0]["lines"][0]["text"].startswith("[REDACTED:")
    assert team.value("SELECT detail FROM links WHERE value = '1a2b3c4'").startswith("[REDACTED:")


def test_usage_only_has_no_text_and_narrowing_deletes_the_text_at_once(team, alpha):
    log = alpha.session("marker-id", "marker", cwd="/marker/shop", branch="marker")
    log.shell("git commit -m marker", "[marker 1a2b3c4] marker\n 1 file changed")
    log.collect(child := log.subagent("marker"))
    child.reply("marker", input=1_000_000, output=0)
    alpha.share("shop")
    assert "marker" in dump(team)
    usage = "SELECT count(*), sum(input), round(sum(cost)::numeric, 2)::float FROM calls"
    whole = team.rows(usage)
    assert whole == [(4, 1_000_030, 6.0)]

    alpha.run("share", "shop", "--usage-only")
    assert "marker" not in dump(team)
    assert team.rows(usage) == whole
    assert team.rows("SELECT count(*), count(DISTINCT root), min(project) FROM sessions") == [(2, 1, "shop")]

    alpha.run("share", "shop")  # Widening needs a new confirmation, and usage goes on meanwhile.
    log.reply("marker")
    alpha.run("push", "--confirmed")
    assert "marker" not in dump(team)
    assert team.rows(usage)[0][0] == 5


def test_what_is_removed_or_unshared_is_deleted_there(team, alpha):
    logs = [alpha.session(id, f"About {id}.") for id in ("kept", "removed", "unshared")]
    logs[2].collect(logs[2].subagent("About unshared, in depth."))
    alpha.share()
    assert "2 sessions" in alpha.run("unshare", "--session", "unshared")
    with alpha.archive() as archive:
        remove_sessions(archive, [pk_of(archive, "removed")])
    assert alpha.json("push")["deleted"] == 1
    assert pushed(team) == ["kept"]
    assert "About unshared" not in dump(team)
    assert "About removed" not in dump(team)

    alpha.run("share", "--session", "unshared")
    assert alpha.json("push")["sessions"] == 2
    alpha.run("unshare", "shop")
    assert not team.rows("SELECT FROM sessions UNION ALL SELECT FROM calls UNION ALL SELECT FROM events")


def test_a_private_fork_stays_private_in_one_project_with_its_origin(team, alpha, tmp_path):
    shop = repository(tmp_path.resolve() / "shop", UPSTREAM)
    for name, remote in (("fork", FORK), ("clone", UPSTREAM)):
        git(tmp_path, "clone", shop, name)
        git(tmp_path / name, "remote", "set-url", "origin", remote)
        alpha.session(name, cwd=shop.with_name(name))
    alpha.session("shop", cwd=shop)
    alpha.session("notes", cwd="/code/notes")
    Rollout(alpha.home, cwd=shop, git={"repository_url": FORK}).prompt("Another repository was in this folder then.")
    alpha.share(shop)
    first = pushed(team)
    assert set(first) - {"clone"} == {"shop"}

    with alpha.archive() as archive:
        for id in ("clone", "notes", "shop"):
            project = archive.value("SELECT project FROM sessions WHERE id = ?", (id,))
            associate(archive, project, str(shop.with_name("fork")))
        assert archive.value("SELECT count(DISTINCT project) FROM sessions") == 1
    alpha.session("fork-2", cwd=shop.with_name("fork"))
    alpha.run("push", "--yes")
    assert pushed(team) == first
    assert "Give one of these folders" in str(alpha.attempt("share", "fork").exception)
    assert f"Still private: {shop.with_name('fork')}" in alpha.run("share", shop)
    alpha.run("push", "--yes")
    assert pushed(team) == ["clone", "shop"]
    assert team.rows("SELECT DISTINCT project, project_name FROM sessions") == [(UPSTREAM, "shop")]

    git(shop, "remote", "set-url", "origin", FORK)
    alpha.session("after-the-switch", cwd=shop)
    alpha.run("push", "--yes")
    git(shop, "remote", "remove", "origin")
    alpha.run("push", "--yes")
    assert pushed(team) == ["clone", "shop"]
    assert "paused" in alpha.run("status")


def test_a_folder_without_sessions_does_not_share_the_project_above_it(alpha, tmp_path):
    (empty := tmp_path.resolve() / "empty").mkdir()
    alpha.session("above", cwd=empty.parent)
    assert "No session in the archive ran in" in str(alpha.attempt("share", empty).exception)


def test_private_work_does_not_leave_inside_a_shared_session(team, alpha):
    private = alpha.session("private", "My diary.", cwd="/code/diary")
    private.title("About my diary", generated=True)
    fork = private.fork("fork")
    fork.path.write_text(fork.path.read_text().replace("/code/diary", SHOP))
    fork.cwd = SHOP
    fork.title("About my diary", generated=True)
    fork.prompt("Now the cart.")
    wanderer = alpha.session("wanderer", "More of my diary.", cwd="/code/diary")
    wanderer.cwd = SHOP
    wanderer.prompt("Now the shop.")
    alpha.share()
    assert "diary" not in dump(team)
    assert team.rows("SELECT title, message_count FROM sessions") == [("Now the cart.", 1)]
    assert team.rows("SELECT seq, text FROM events") == [(0, "Now the cart.")]
    assert alpha.json("status")["shares"][0]["private_sessions"] == 1


def test_a_subagent_that_went_into_a_private_folder_keeps_its_session_private(team, alpha):
    alpha.session("private", cwd="/code/diary")
    child = (log := alpha.session("parent")).subagent("Look around.")
    child.cwd = "/code/diary/2024"
    child.shell("cat today", "Dear diary")
    log.collect(child)
    alpha.share()
    assert not team.rows("SELECT FROM sessions")


def test_work_in_another_repository_stays_private_wherever_that_lies(team, alpha, tmp_path):
    around = repository(tmp_path.resolve() / "around", FORK)
    shop = repository(around / "shop", UPSTREAM)
    nested, beside = repository(shop / "payroll", FORK), repository(tmp_path.resolve() / "beside", FORK)
    git(shop, "worktree", "add", worktree := shop / ".worktrees" / "fix")
    (shop / "src").mkdir()
    for folder in (around, nested, beside, worktree, shop / "src"):
        log = alpha.session(folder.name, cwd=shop)
        for cwd in (folder, shop):
            log.cwd = str(cwd)
            log.prompt("Go on here.")
    alpha.share(shop)
    assert pushed(team) == ["fix", "src"]

    (nested / ".git").rename(tmp_path / "deleted")
    alpha.run("push")
    assert pushed(team) == ["fix", "src"]

    alpha.session("in-payroll", cwd=nested)
    alpha.share(nested)
    assert pushed(team) == ["fix", "in-payroll", "payroll", "src"]


def test_excluding_a_folder_deletes_its_sessions_there_although_the_archive_keeps_them(team, alpha):
    alpha.session("outside")
    (inside := alpha.session("inside")).cwd = f"{SHOP}/payroll"
    inside.prompt("Now the salaries.")
    alpha.share()
    save_setting(["archive", "exclude"], [inside.cwd])
    alpha.run("push")
    assert pushed(team) == ["outside"]
    save_setting(["archive", "exclude"], ["/code"])
    alpha.run("push")
    assert pushed(team) == []


def test_removing_a_private_session_does_not_send_it_inside_its_fork(team, alpha):
    private = alpha.session("private", "My diary.")
    private.shell("git commit -m diary", "[main 1a2b3c4] diary\n 1 file changed")
    private.fork("fork").prompt("Now the cart.")
    alpha.run("unshare", "--session", "private")
    alpha.share()
    with alpha.archive() as archive:
        remove_sessions(archive, [pk_of(archive, "private")])
    alpha.run("push")
    assert "diary" not in dump(team)
    assert team.rows("SELECT title, message_count, prompt_count FROM sessions") == [("Now the cart.", 1, 1)]


def test_a_commit_by_hand_and_a_new_name_reach_the_team_later(team, alpha, archive, tmp_path):
    shop = Shop(alpha.home, archive, tmp_path.resolve() / "shop")
    shop.write(shop.claude(), "tax.py", TAX)
    alpha.share(shop.folder)
    commit = shop.commit({}, "Add tax")
    assert alpha.json("push") == {"sessions": 1, "events": 0, "deleted": 0, "kept": 0}
    assert team.rows("SELECT value, basis FROM links WHERE kind = 'commit'") == [(commit, "edits")]
    shop.commit({"other.py": "pass\n"})
    assert alpha.json("push")["sessions"] == 0
    rename(archive, pk_of(archive, "claude"), "Taxes")
    alpha.run("push")
    assert team.value("SELECT title FROM sessions") == "Taxes"


def test_pulling_a_machine_shares_nothing_of_it(team, alpha, tmp_path):
    shop, box = repository(tmp_path.resolve() / "shop", UPSTREAM), tmp_path / "box"
    root_commit = local_facts(str(shop)).root_commit
    alpha.session("here", cwd=shop)
    alpha.share(shop)
    remotes = {"/srv/clone": UPSTREAM, "/srv/fork": FORK, str(shop): None}
    for id, folder in zip(("clone", "fork", "same-path"), remotes, strict=True):
        ClaudeLog(box, id, folder).prompt("On the box.")
    facts = {path: FolderFacts(path, None, path, remote, root_commit) for path, remote in remotes.items()}
    with alpha.archive() as archive:
        merged(archive, "box", box, facts)
        assert archive.row("SELECT count(*), count(DISTINCT project) FROM sessions") == (4, 1)
    alpha.run("push", "--yes")
    assert pushed(team) == ["here"]

    assert "Still private: machine://box/srv/fork" in alpha.run("share", shop)
    alpha.run("push", "--confirmed")
    assert pushed(team) == ["here"]
    alpha.run("push", "--yes")
    assert pushed(team) == ["clone", "here"]
    alpha.share("machine://box/srv/fork", "--usage-only")
    assert pushed(team) == ["clone", "here"]
    assert team.rows("SELECT project FROM sessions WHERE usage_only") == [(FORK,)]
    alpha.run("unshare", shop)
    assert team.rows("SELECT project FROM sessions") == [(FORK,)]
