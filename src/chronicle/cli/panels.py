"""The headings under which `--help` lists the commands."""

from enum import StrEnum
from typing import Any

from typer.core import TyperGroup


class Panel(StrEnum):
    RUN = "Run"
    IMPORT = "Import"
    READ = "Find and read"
    TIME_TRAVEL = "Time travel"
    CONTINUE = "Continue a session"
    SHARE = "Report and share"
    MAINTENANCE = "Maintenance"


# Under its heading, each of these comes before the commands that are needed less often.
FIRST = (
    *("serve", "demo", "desktop", "service"),
    *("import", "sync"),
    *("sessions", "projects", "show", "tail", "search", "recall"),
    *("blame", "cat", "diff", "restore"),
    "resume",
    *("usage", "digest"),
    "doctor",
)


class PanelOrderedGroup(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        def place(name: str) -> tuple[int, int]:
            panel = list(Panel).index(vars(self.commands[name])["rich_help_panel"])
            return panel, FIRST.index(name) if name in FIRST else len(FIRST)

        return sorted(self.commands, key=place)
