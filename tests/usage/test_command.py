"""`chronicle usage`."""

import csv
import io
import os
from datetime import UTC, datetime

import pytest

from tests.archives import import_all
from tests.builders import aider
from tests.builders.claude_code import ClaudeLog
from tests.builders.codex import Rollout
from tests.processes import chronicle, chronicle_json

FORMULA = "=cmd(),[bold]x"


@pytest.fixture
def history(home, archive):
    log = ClaudeLog(home, start=datetime(2026, 1, 5, 20, tzinfo=UTC))
    log.prompt("Go.")
    log.reply("Done.", input=100_000, output=100_000)
    log.model = FORMULA
    log.reply("Done.", input=7, output=0)
    Rollout(home, cwd="/other/shop").prompt("Go.").reply("Done.")
    import_all(archive)


def test_the_table_says_what_is_missing_and_that_it_is_no_bill(history):
    printed = chronicle("usage", "--by", "project").stdout
    lines = [" ".join(line.split()) for line in printed.splitlines()]
    assert lines[1:4] == [
        "/code/shop 100,007 100,000 0 0 ≥ $1.80",
        "/other/shop - - - - not recorded",
        "Total 100,007 100,000 0 0 ≥ $1.80",
    ]
    assert f"Incomplete: no price for {FORMULA} (1 call)" in printed
    assert "not a bill" in printed


def test_json_counts_days_in_the_local_time_zone(history):
    found = chronicle_json("usage", "--since", "2026-01-06", "--until", "2026-01-06", env=os.environ | {"TZ": "JST-9"})
    assert [(row["name"], row["spend"]["cost"]) for row in found["items"]] == [("2026-01-06", 1.8)]
    assert found["total"]["status"] == "incomplete"


def test_csv_keeps_text_inert_and_unknown_costs_empty(history):
    rows = csv.DictReader(io.StringIO(chronicle("usage", "--by", "model", "--csv").stdout))
    assert [(row["model"], row["input"], row["cost_usd"], row["status"]) for row in rows] == [
        ("claude-sonnet-4-5-20250929", "100000", "1.800000", "priced"),
        (f"'{FORMULA}", "7", "", "unpriced"),
    ]


def test_csv_counts_the_calls_whose_tokens_are_estimates(home, archive, history):
    aider.sample(home)
    import_all(archive)
    rows = csv.DictReader(io.StringIO(chronicle("usage", "--by", "source", "--csv").stdout))
    assert {row["source"]: row["estimated_calls"] for row in rows} == {"aider": "2", "claude-code": "0", "codex": "0"}


def test_an_empty_archive_says_what_to_do():
    assert "chronicle import --all" in chronicle("usage").stdout
