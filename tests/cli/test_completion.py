"""What Tab offers, asked for as the scripts of the shells do."""

import pytest
from typer.testing import CliRunner

from chronicle.cli import build_app
from chronicle.config import save_setting
from chronicle.ingest.sync import sync_all
from tests.builders import pi


def offered(line, shell="fish"):
    asked = {"_CHRONICLE_COMPLETE": f"complete_{shell}", "_TYPER_COMPLETE_FISH_ACTION": "get-args"}
    result = CliRunner().invoke(
        build_app(), env=asked | {"_TYPER_COMPLETE_ARGS": f"chronicle {line}"}, prog_name="chronicle"
    )
    assert (result.exit_code, result.stderr) == (0, "")
    return result.stdout.strip()


def test_commands_options_and_values_are_offered(home, archive):
    pi.sample(home)
    sync_all(archive)
    save_setting(["machines", "box"], {"home": str(home / "box")})

    assert offered("rec").startswith("recall\t")
    assert offered("sessions --so").startswith("--source\t")
    assert offered("sessions --source co").split() == ["codex", "copilot-chat", "copilot-cli", "continue"]
    assert offered("usage --project ") == "shop"
    assert offered("pull ") == "box"
    assert offered("show ") == "01a20000\tRaise the port"
    assert offered("export 01a20000-00") == "01a20000-00\tRaise the port"


def test_text_from_a_log_never_reaches_the_shell_as_code(home, archive):
    pi.Session(home, "plain").prompt("Fix \\$(echo it) `now` \"[/b]\" 'ok'; 税")
    pi.Session(home, "$(id)").prompt("Hello")
    sync_all(archive)

    assert offered("show ", "zsh") == """_arguments '*: :(("plain":"Fix echo it now /b ok 税"))'"""


@pytest.mark.parametrize("content", [None, b"not a database" * 100])
def test_a_missing_or_damaged_archive_offers_nothing_and_stays_as_it_is(tmp_path, monkeypatch, content):
    monkeypatch.setenv("CHRONICLE_DATA_DIR", str(data := tmp_path / "data"))
    data.mkdir()
    if content:
        (data / "chronicle.db").write_bytes(content)

    assert offered("show ") == ""
    assert [file.read_bytes() for file in data.iterdir()] == ([content] if content else [])
