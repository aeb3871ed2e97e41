"""Pulls the machines that `config.toml` names, and remembers how each pull ended."""

import time
from pathlib import Path

import msgspec

from chronicle.config import MachineSettings, load_settings, settings_path
from chronicle.errors import ChronicleError, NotFoundError
from chronicle.ingest.machines.home import import_home
from chronicle.ingest.run import Run, Summary
from chronicle.ingest.survey.other_home import OtherHome
from chronicle.ingest.transfer.ssh import pull_over_ssh
from chronicle.model.time import from_epoch
from chronicle.store import machines
from chronicle.store.archive import Archive


class Pull(msgspec.Struct):
    machine: str
    summary: Summary
    failure: str | None = None
    """It says why the machine could not be pulled. The sessions that the archive has of it stay as they are."""


def pull(archive: Archive, name: str | None = None, run: Run | None = None) -> list[Pull]:
    """Pulls one machine, or all. One that can't be reached does not hold up the others."""
    run, configured = run or Run(), load_settings().machines
    if name is not None and name not in configured:
        known = f"It names {', '.join(configured)}." if configured else f"Add a table [machines.{name}] to it."
        raise NotFoundError(f"There is no machine {name!r} in {settings_path()}. {known}", code="machine_not_found")
    chosen = (each for each in configured if name in (None, each))
    return [_pull_one(archive, each, configured[each], run) for each in chosen if not run.stop.is_set()]


def _pull_one(archive: Archive, name: str, settings: MachineSettings, run: Run) -> Pull:
    started = from_epoch(time.time())
    try:
        summary = _fetch(archive, name, settings, run)
    except (ChronicleError, OSError) as error:
        machines.save_failure(archive, name, started, str(error))
        return Pull(name, Summary(), str(error))
    if not run.stop.is_set():
        machines.save_pull(archive, name, started)
    return Pull(name, summary)


def _fetch(archive: Archive, name: str, settings: MachineSettings, run: Run) -> Summary:
    if settings.home:
        return import_home(archive, OtherHome(name, Path(settings.home)), run)
    assert settings.ssh
    return pull_over_ssh(archive, name, settings.ssh, settings.command, run)
