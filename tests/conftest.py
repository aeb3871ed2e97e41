import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=25, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

TOOL_VARIABLES = ("CHRONICLE_", "CLAUDE_", "CODEX_", "CURSOR_", "GEMINI_", "OPENCODE_", "XDG_", "GIT_", "VSCODE_")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test runs in an empty home, with none of the variables that would lead to real logs."""
    folder = tmp_path.resolve() / "home"
    folder.mkdir()
    for name in [name for name in os.environ if name.startswith(TOOL_VARIABLES)]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("WIN_PD_OVERRIDE_APPDATA", str(folder / "AppData" / "Roaming"))
    return folder
