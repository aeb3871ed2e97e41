"""A member at their machine, who runs commands in this process."""

import json
import subprocess
from contextlib import closing, contextmanager

from typer.testing import CliRunner

from chronicle.cli import build_app
from chronicle.ingest.sync import sync_all
from chronicle.store.archive import Archive
from chronicle.team.connection import VARIABLE
from tests.builders.claude_code import ClaudeLog

SHOP = "/code/shop"


class Member:
    def __init__(self, url, home, monkeypatch):
        self.url, self.home, self._monkeypatch = url, home, monkeypatch
        home.mkdir(exist_ok=True)

    @contextmanager
    def archive(self):
        """Also makes this member's home and URL those of the process."""
        for name, value in {"HOME": self.home, "USERPROFILE": self.home, VARIABLE: self.url}.items():
            self._monkeypatch.setenv(name, str(value))
        with closing(Archive()) as archive:
            yield archive

    def session(self, id, prompt="Add a cart.", cwd=SHOP, **options):
        log = ClaudeLog(self.home, id, cwd, **options)
        log.prompt(prompt)
        log.reply("Done.")
        return log

    def attempt(self, *arguments, **options):
        """Imports the logs, and runs a `team` command."""
        with self.archive() as archive:
            sync_all(archive)
        return CliRunner().invoke(build_app(), ["team", *map(str, arguments)], **options)

    def run(self, *arguments, **options):
        result = self.attempt(*arguments, catch_exceptions=False, **options)
        assert result.exit_code == 0, result.output
        return result.stdout

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json"))

    def share(self, project=SHOP, *options):
        """Shares a project, confirms it, and returns what was pushed."""
        self.run("share", project, *options)
        return self.json("push", "--yes")


def pushed(team):
    """The sessions that are shared whole, by the ids that their members know."""
    return [id for (id,) in team.rows("SELECT local_id FROM sessions WHERE NOT usage_only ORDER BY 1")]


def dump(team):
    """Every value of every table, as text."""
    tables = team.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'chronicle'")
    with team.connect() as connection:
        return "\n".join(row for (name,) in tables for (row,) in connection.execute(f"SELECT t::text FROM {name} t"))


def git(folder, *arguments):
    who = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
    subprocess.run(["git", "-C", folder, *who, *arguments], check=True, capture_output=True)
