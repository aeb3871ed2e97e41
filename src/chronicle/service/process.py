"""The service's process: an archiver with a log file, which stops when it is out of date so that a new one starts."""

import logging
import os
import sys
import threading
from collections.abc import Callable
from contextlib import closing
from logging.handlers import RotatingFileHandler
from pathlib import Path

import chronicle
from chronicle.config import data_dir
from chronicle.ingest import archiver_state
from chronicle.ingest.archiver import Archiver
from chronicle.ingest.run import Summary
from chronicle.recall.meaning.background import keeping_vectors_current
from chronicle.service.jobs import in_background
from chronicle.service.pulls import keep_pulling
from chronicle.sources.kit.snapshot import remove_stale_snapshots
from chronicle.store import swap
from chronicle.store.archive import Archive

LOG_BYTES = 500_000
"""The log is renamed at this size, and one older file is kept."""

log = logging.getLogger(__name__)


def log_path() -> Path:
    return data_dir() / "service.log"


def run_service(stop: threading.Event, after_sync: Callable[[Summary], None] = lambda _: None) -> None:
    installed = _installed_code()
    data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    _log_to_file()
    log.info("Started.")
    try:
        remove_stale_snapshots()
        with closing(Archive()) as archive:
            opened = _archive_file(archive)

            def why_outdated() -> str | None:
                if _installed_code() != installed:
                    return "Chronicle was upgraded"
                if swap.is_pending(archive.path.parent):
                    return "a backup is being restored"
                return "the archive was replaced or migrated" if _archive_file(archive) != opened else None

            def report(summary: Summary) -> None:
                _log_summary(summary)
                after_sync(summary)

            with keeping_vectors_current(archive), in_background(keep_pulling):
                reason = Archiver(archive, report, why_outdated=why_outdated).run(stop)
    except Exception as error:
        log.exception("Can't run.")
        archiver_state.save_report(archiver_state.Report(failure=str(error)))
        raise
    log.info("Stopped: %s.", reason or "it was asked to")


def _installed_code() -> list[tuple[int, int] | None]:
    """An installer writes every file anew. In a checkout, a new migration is the change that matters most."""
    package = Path(chronicle.__file__).parent
    return [_identity(path) for path in (package / "__init__.py", package / "store" / "migrations", sys.executable)]


def _archive_file(archive: Archive) -> tuple[int, int] | None:
    """It changes when a backup is put in the archive's place, or when another, newer Chronicle migrates it."""
    identity = _identity(archive.path)
    return identity and (identity[0], archive.connection.pragma("user_version"))


def _identity(path: Path | str) -> tuple[int, int] | None:
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return stat.st_ino, stat.st_mtime_ns


def _log_to_file() -> None:
    handler = RotatingFileHandler(
        log_path(), maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8", errors="replace", delay=True
    )
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.raiseExceptions = False  # On a full disk, a line of the log is dropped.
    logging.getLogger().addHandler(handler)
    logging.getLogger("chronicle").setLevel(logging.INFO)


def _log_summary(summary: Summary) -> None:
    """It names no session, since the log would outlast the session's removal."""
    if summary.imported or summary.problem_count or summary.unread:
        problems = summary.problem_count + len(summary.unread)
        advice = f" `chronicle doctor` lists the problems: {problems:,}." if problems else ""
        log.info("Sessions imported: %s, updated: %s.%s", f"{summary.imported:,}", f"{summary.updated:,}", advice)
