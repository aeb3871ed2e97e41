"""The service pulls by itself."""

import logging
import sys
import threading

import psutil
import pytest

from chronicle.config import load_settings
from chronicle.ingest.machines.status import machine_statuses
from chronicle.service import pulls
from chronicle.service.jobs import in_background, run_chronicle
from tests.archives import all_sessions
from tests.builders.claude_code import ClaudeLog
from tests.machines.homes import mounted
from tests.processes import eventually


@pytest.fixture
def hanging(home, tmp_path, monkeypatch):
    """The pull of the machine `slow` starts a program that never ends. It returns a file with that program's id."""
    mounted(home, "slow")
    started, python = tmp_path / "started", tmp_path / "python"
    python.write_text(
        f'#!/bin/sh\ncase "$*" in *slow) sleep 600 & echo $! > {started}.new; mv {started}.new {started}; wait;;\n'
        f'*) exec {sys.executable} "$@";; esac\n'
    )
    python.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(python))
    return started


def has_ended(started):
    try:
        return psutil.Process(int(started.read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_machine_that_hangs_holds_up_no_other_and_ends_with_the_service(hanging, home, archive, monkeypatch):
    ClaudeLog(mounted(home, "box"), "one").prompt("First")
    monkeypatch.setattr(pulls, "CHECK_SECONDS", 0.05)
    with in_background(pulls.keep_pulling):
        eventually(lambda: hanging.exists() and "one" in all_sessions(archive))
        assert not has_ended(hanging)
    eventually(lambda: has_ended(hanging))


def test_a_pull_that_never_ends_is_ended_and_shown(hanging, archive, monkeypatch):
    monkeypatch.setattr(pulls, "LONGEST_PULL", 0.1)
    pulls.Schedule("slow").pull(threading.Event())
    assert "had not finished" in machine_statuses(archive)[0].failure


def test_failures_lengthen_the_rest_and_are_logged_once(home, archive, monkeypatch, caplog):
    mounted(home, "box")
    answers = ["Away."] * 5 + [""]
    monkeypatch.setattr(pulls, "run_chronicle", lambda *_: answers.pop(0))
    caplog.set_level(logging.INFO)
    schedule, stop, rests = pulls.Schedule("box"), threading.Event(), []
    for _ in range(2):  # The second time, it is still resting.
        schedule.start_if_due(load_settings().machines["box"], stop)
        schedule.thread.join()
    while answers:
        rests.append(schedule.rest)
        schedule.pull(stop)
    assert [*rests, schedule.rest] == [600, 1200, 2400, 3600, 3600, 300]
    assert caplog.messages == ["box is out of date. `chronicle doctor` says why.", "box is current again."]


def test_a_job_does_not_read_from_a_device_since_windows_takes_any_for_a_terminal(tmp_path, monkeypatch):
    (python := tmp_path / "python").write_text("#!/bin/sh\nsleep 0.6; test ! -c /dev/stdin && cat\n")
    python.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(python))
    assert run_chronicle(["pull"], threading.Event(), 30) == ""
