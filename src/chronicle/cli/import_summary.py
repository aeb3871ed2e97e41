"""Shows an import's progress, and prints its summary and problems."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from chronicle.cli.terminal import console, counted, print_json, say
from chronicle.cli.warmup import warm_up_at_terminal
from chronicle.ingest.run import Run, Summary
from chronicle.ingest.survey.unread import UnreadData
from chronicle.model.rows import Report
from chronicle.sources.kit.snapshot import remove_stale_snapshots


@contextmanager
def run_with_progress(*, full: bool = False) -> Iterator[Run]:
    """Starts a run. At a terminal, it draws a progress bar, and has the caches filled afterwards."""
    remove_stale_snapshots()
    run = Run(full)
    if not sys.stderr.isatty():
        yield run
        return
    from rich.live import Live
    from rich.progress import Progress

    bar = Progress(console=console(stderr=True))
    task = bar.add_task("Looking for logs", total=None)

    def drawn() -> Progress:
        if (now := run.progress).total:
            label = f"{now.done:,} of {counted(now.total, 'session')}"
            bar.update(task, description=label, completed=now.done_bytes + now.done, total=now.total_bytes + now.total)
        return bar

    class PoliteLive(Live):
        def refresh(self) -> None:
            if not run.prompting.is_set():  # Drawing the bar would wipe the question.
                super().refresh()

    with PoliteLive(get_renderable=drawn, console=bar.console, transient=True, refresh_per_second=5):
        yield run
    if run.progress.done:
        warm_up_at_terminal(run.progress.done)


def print_summary(summary: Summary, as_json: bool) -> None:
    if as_json:
        print_json(summary)
        return
    failed = f", {summary.failed:,} failed" if summary.failed else ""
    say(
        f"{counted(summary.imported, 'session')} imported, {summary.updated:,} updated, "
        f"{summary.unchanged:,} unchanged{failed}. {counted(summary.events, 'event')} added."
    )
    if subagents := summary.imported_subagents + summary.updated_subagents:
        say(f"The imported and updated include {counted(subagents, 'subagent')}.", "dim")
    if summary.excluded:
        say(f"{counted(summary.excluded, 'session')} from excluded folders passed over.", "dim")
    print_problems(summary.problems, summary.problem_count)
    print_unread(summary.unread, most=5)
    if summary.unknown_records:
        say(
            f"{counted(summary.unknown_records, 'record')} of unknown types kept. `chronicle doctor` names them.", "dim"
        )


def print_unread(unread: list[UnreadData], indent: str = "", most: int | None = None) -> None:
    if unread:
        say(f"{indent}Recent data was not read. A newer Chronicle may know its format:", "yellow")
    for each in unread[:most]:
        say(f"{indent}  {each.file} {each.cause}")
    if most and len(unread) > most:
        say(f"{indent}  and {len(unread) - most:,} more, which `chronicle doctor` lists.")


def print_problems(problems: Iterable[Report], count: int, indent: str = "") -> None:
    if count:
        say(f"{indent}{counted(count, 'problem')}:", "yellow")
    for problem in problems:
        count -= 1
        say(f"{indent}  {problem.file}{f':{problem.line}' if problem.line else ''}: {problem.cause}")
    if count > 0:
        say(f"{indent}  and {count:,} more, which `chronicle doctor` lists.")
