"""The benchmark's instruments."""

import sys

import pytest

from benchmarks.figures import Figure
from benchmarks.history import MB
from benchmarks.programs import Installation, Program
from benchmarks.table import row

PYTHON = Program("Python", [sys.executable, "-c"], [], "")


def test_memory_includes_child_processes(tmp_path):
    child = "import time; data = b'x' * 80_000_000; time.sleep(1)"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"

    assert 80 * MB < Installation(PYTHON, tmp_path).peak_memory(parent) < 160 * MB


def test_a_failed_run_gives_no_figure(tmp_path):
    with pytest.raises(RuntimeError, match="exited with 1:\nno room"):
        Installation(PYTHON, tmp_path).seconds("raise SystemExit('no room')")


def test_a_row_says_whether_its_target_is_met():
    assert row(Figure("Scan", 3.25, "s", under=3)) == "| Scan | 3.25 s | ≤ 3 s | **no** |  |"
    assert row(Figure("Speed", 4.0, "×", at_least=3, note="warm")) == "| Speed | 4× | ≥ 3× | yes | warm |"
