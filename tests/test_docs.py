"""The manual's links lead somewhere, and its recipe for reading kept logs without Chronicle works."""

import hashlib
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import zstandard

from chronicle.config import data_dir
from tests.builders.claude_code import ClaudeLog
from tests.processes import chronicle_json

ROOT = Path(__file__).parents[1]


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose_of(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append((page.name, path, anchor))
    assert broken == []


def test_the_query_in_the_manual_finds_a_kept_log(home):
    log = ClaudeLog(home)
    log.prompt("Keep this.")
    chronicle_json("import", "--all")
    manual = (ROOT / "docs" / "keeping.md").read_text(encoding="utf-8")
    [query] = re.findall(r'"(SELECT [^"]*)"', manual)

    with closing(sqlite3.connect(data_dir() / "chronicle.db")) as connection:
        [(file, name, _, size, hashes)] = connection.execute(query.replace("SESSION_ID", log.id))
    with zstandard.open(data_dir() / "kept" / file) as copy:
        content = copy.read()
    assert content == (home / name).read_bytes()
    assert (size, hashes) == (len(content), hashlib.sha256(content).hexdigest().upper())
