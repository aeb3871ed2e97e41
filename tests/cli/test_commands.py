import io
import json
import re
import subprocess
import sys

import pytest
from rich.console import Console

from chronicle.cli import main, terminal
from chronicle.config import save_setting
from tests.archives import import_all
from tests.builders.claude_code import ClaudeLog
from tests.processes import chronicle


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs a command in this process. Returns its exit code and all that it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["chronicle", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def log(home):
    log = ClaudeLog(home, "abc-one", "/code/shop")
    log.prompt("Fix the [bold]cart[/]")
    log.shell("pytest -q", "\n".join(f"line {number}" for number in range(50)), exit_code=1)
    log.reply("Fixed.")
    return log


def test_scan_import_list_show_and_search(log, run):
    assert run("scan")[1].split()[5:] == ["claude-code", "1", "0", "4", "/code/shop"]
    assert run("import", "--project", "shop") == (0, "1 session imported, 0 updated, 0 unchanged. 4 events added.\n")
    assert "Fix the [bold]cart[/]" in run("sessions", "--project", "shop")[1]
    shown = run("show", "abc")[1]
    assert ("pytest -q" in shown, "failed (exit 1)" in shown, "line 49" in shown) == (True, True, False)
    assert "line 49" in run("show", "abc", "--full")[1]
    assert "abc-one #1" in run("search", "pytest", "-q")[1]
    assert [hit["seq"] for hit in json.loads(run("search", "fix", "--kind", "assistant", "--json")[1])["items"]] == [3]


def test_problems_are_named_in_the_summary_and_by_doctor(log, run):
    with log.path.open("a") as file:
        file.write('oops\n{"type": "hologram"}\n')
    status, summary = run("import", "--all")
    assert (status, f"{log.path}:5: " in summary) == (0, True)
    status, report = run("doctor")
    assert status == 0
    assert all(text in report for text in (f"{log.path}:5: ", "hologram (1)", str(log.project.parent)))


def test_doctor_gives_an_absent_tool_one_line_unless_a_folder_was_set_for_it(home, log, run):
    (home / ".chronicle").mkdir(exist_ok=True)
    (home / ".chronicle/config.toml").write_text('[sources.cursor]\nfolders = ["~/mistyped"]\n')
    found, absent = run("doctor")[1].split("Not found")
    assert f"{home / 'mistyped'} (not there)" in found
    assert "Codex" not in found
    assert f"Codex (codex): {home / '.codex/sessions'}\n" in absent


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["import"], 2, "--all"),
        (["show", "abc"], 2, "abc-one, abc-two"),
        (["show", "zzz"], 3, "'zzz'"),
        (["sessions", "--source", "vim"], 3, "claude-code"),
        (["sessions", "--project", "nothing"], 3, "'nothing'"),
        (["search", "x", "--kind", "poem"], 2, "thinking"),
        (["backup", "."], 4, "exists"),
    ],
)
def test_a_failure_has_its_own_exit_code_and_names_the_cause(log, home, archive, run, arguments, status, cause):
    ClaudeLog(home, "abc-two").prompt("Hello")
    import_all(archive)
    code, printed = run(*arguments)
    assert (code, cause in printed) == (status, True)


def test_a_fault_in_the_settings_names_the_file(archive, run):
    (archive.path.parent / "config.toml").write_text("[sources.codex]\nfolder = 3\n")
    status, printed = run("scan")
    assert (status, "config.toml" in printed, "folder" in printed) == (2, True, True)


def test_the_settings_add_folders(archive, tmp_path, run):
    log = ClaudeLog(tmp_path / "other", "one")
    log.prompt("Hello")
    settings = f"[sources.claude-code]\r\nfolders = [{json.dumps(str(log.project.parent))}]\r\n"
    (archive.path.parent / "config.toml").write_text(settings, encoding="utf-8-sig")
    assert run("sync")[1].startswith("1 session imported")


@pytest.mark.parametrize("as_json", [[], ["--json"]])
def test_log_text_sends_no_control_sequence(home, run, as_json):
    hostile = "owned \x1b]0;title\x07 \x1b[2J \x9b2J \r \x08 \u202e"
    log = ClaudeLog(home, "one", f"/code/{hostile}")
    log.prompt(hostile)
    log.shell(hostile, hostile)
    log.append({"type": hostile})
    for command in (
        ["import", "--all"],
        ["scan", "--sessions"],
        ["sessions"],
        ["projects"],
        ["show", "one"],
        ["search", "owned"],
        ["doctor"],
    ):
        status, printed = run(*command, *as_json)
        assert status == 0
        assert "owned" in printed or command[0] == "import"
        assert not set(printed) & set("\x1b\x07\x9b\r\x08\u202e")


def test_help_has_one_heading_for_each_kind_of_command_in_the_order_of_use(run):
    _, printed = run("--help")
    assert re.findall(r"╭─ (.+?) ─", printed) == [
        "Options",
        "Run",
        "Import",
        "Find and read",
        "Time travel",
        "Continue a session",
        "Report and share",
        "Maintenance",
    ]
    leading = re.findall(r"─╮\n│ ([a-z]+) ", printed)
    assert leading == ["serve", "import", "sessions", "blame", "resume", "usage", "doctor"]


def test_a_piped_list_is_not_padded_and_names_a_plan_by_its_heading(home, run):
    ClaudeLog(home).prompt("Implement the following plan:\n\n# Plan: Charge tax\n\n## Context\nWe must.")
    ClaudeLog(home).prompt("Why does this fail?\n# It is a comment\nx = 1")
    run("import", "--all")
    titles = {line.rpartition("  ")[2] for line in run("sessions")[1].splitlines()}
    assert titles == {"Title", "Charge tax", "Why does this fail? # It is a comment x = 1"}


@pytest.mark.parametrize(("width", "has_project"), [(80, False), (120, True)])
def test_a_narrow_terminal_drops_columns_so_that_ids_and_titles_stay_whole(home, run, monkeypatch, width, has_project):
    ClaudeLog(home, "abc-one", "/code/a-project-with-quite-a-long-name").prompt("Raise the tax in all reports")
    run("import", "--all")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(terminal, "console", lambda: Console(width=width, color_system=None))
    row = run("sessions")[1].splitlines()[1]
    assert re.fullmatch("abc-one .* Raise the tax in all reports *", row)
    assert ("a-project" in row) == has_project


def test_help_loads_none_of_the_heavy_packages():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "chronicle", "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in imports.stderr.splitlines()}
    assert "chronicle.cli" in loaded
    assert not loaded & {"apsw", "litestar", "mcp", "genai_prices", "chronicle.sources.registry"}


def test_a_backup_made_beside_a_server_opens_as_an_archive(log, server, tmp_path, monkeypatch):
    server.import_all()
    (tmp_path / "restored").mkdir()
    chronicle("backup", tmp_path / "restored" / "chronicle.db")
    monkeypatch.setenv("CHRONICLE_DATA_DIR", str(tmp_path / "restored"))
    assert "abc-one" in chronicle("search", "cart").stdout
    assert "sound" in chronicle("doctor").stdout


def test_scan_names_a_log_that_it_cannot_read(home, run):
    (database := home / ".local/share/opencode/opencode.db").parent.mkdir(parents=True)
    database.write_text("no database" * 100)
    assert f"1 problem:\n  {database}: " in run("scan")[1]


def test_text_that_a_terminal_cannot_spell_is_replaced(log, archive, run, monkeypatch):
    log.prompt("Fix 登录 now")
    import_all(archive)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output := io.BytesIO(), "cp1252"))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert run("show", "abc")[0] == 0
    assert b"Fix ?? now" in output.getvalue()


def test_an_argument_that_is_not_text_is_refused(run):
    assert run("show", "\udcff") == (2, "chronicle: '\\udcff' is not valid text.\n")


def test_an_enormous_prompt_is_folded(log, archive, run):
    log.prompt("word " * 30_000)
    import_all(archive)
    assert len(run("show", "abc")[1]) < 5000 < len(run("show", "abc", "--full")[1])


def test_a_folder_in_the_settings_is_found_from_their_file(archive, run):
    ClaudeLog(archive.path.with_name("laptop")).prompt("Hello")
    settings = "[sources.claude-code]\r\nfolders = ['laptop', '~no-such-user/logs']\r\n"
    archive.path.with_name("config.toml").write_bytes(settings.encode("utf-8-sig"))
    assert run("sync")[1].startswith("1 session imported")
    archive.path.with_name("config.toml").write_bytes(settings.encode("utf-16"))
    assert "save it as UTF-8" in run("sync")[1]


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ("[sources.claude]\nfolders = ['/logs']", "claude-code"),
        ('[sources.codex]\nfolders = ["C:\\Users"]', "single quotes"),
        ('[sources.codex]\nfolders = ["D:\\temp"]', "single quotes"),
    ],
)
def test_a_slip_in_the_settings_is_explained(archive, run, settings, advice):
    archive.path.with_name("config.toml").write_text(settings)
    code, output = run("sync")
    assert code == 2
    assert advice in output


def test_sync_and_resume_say_what_is_left_to_do_when_a_log_is_gone_and_was_not_kept(log, run):
    save_setting(("archive", "keep_logs"), False)
    run("import", "--all")
    log.path.unlink()

    assert "log is gone" in chronicle("sync", "abc").stderr
    refusal = chronicle("resume", "abc", status=4).stderr
    assert ("chronicle handoff" in refusal, "chronicle originals" in refusal) == (True, False)
