"""Decides when a command leaves the caches to be filled in the background."""

import sys
from typing import TYPE_CHECKING

from chronicle.cli.terminal import remark
from chronicle.config import data_dir

if TYPE_CHECKING:
    from chronicle.ingest.run import Summary


def warm_up_at_terminal(sessions_read: int = 0) -> None:
    """A script would not expect a process to outlive its command, so only a command at a terminal starts one."""
    if not sys.stderr.isatty():
        return
    from chronicle import warmup
    from chronicle.redaction import kingfisher

    if sessions_read > warmup.FEW_SESSIONS or not kingfisher.is_compiled():
        warmup.in_process(data_dir())
        remark("Preparing usage, export and recall in the background.")


def warm_up_after(summary: "Summary") -> None:
    """The service syncs all day, and only a large import, such as its first, is worth a process."""
    from chronicle import warmup

    if summary.imported > warmup.FEW_SESSIONS:
        warmup.in_process(data_dir())
