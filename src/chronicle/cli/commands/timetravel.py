"""The `cat`, `diff` and `restore` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chronicle.cli.options import LARGEST, Json, SessionId, opened_archive
from chronicle.cli.panels import Panel
from chronicle.cli.terminal import counted, print_bytes, print_json, print_table, say, warn
from chronicle.errors import ChronicleError, NotFoundError

if TYPE_CHECKING:
    from chronicle.timetravel.answers.restore import Restored

_SEQ = "A message's number, as `chronicle show` gives it, or -1 for the session's start."

At = Annotated[int | None, typer.Option(metavar="SEQ", min=-1, max=LARGEST, help=f"{_SEQ} Without it, the last.")]

app = typer.Typer()


@app.command(rich_help_panel=Panel.TIME_TRAVEL)
def cat(
    id: SessionId,
    path: Annotated[
        str, typer.Argument(metavar="PATH", help="From the project's folder, like src/app.py, or in full.")
    ],
    at: At = None,
    as_json: Json = False,
) -> None:
    """Print a file as it was at a message."""
    from chronicle.ingest.on_demand import synced_pk
    from chronicle.store.session_info import session_info
    from chronicle.timetravel.answers.files import bytes_at, file_at
    from chronicle.timetravel.evidence.folders import typed_path
    from chronicle.timetravel.version import REASONS

    with opened_archive() as archive:
        session = synced_pk(archive, id, at)
        path = typed_path(session_info(archive, session), path)
        state = file_at(archive, session, path, at)
        if as_json:
            print_json(state)
            return
        data = bytes_at(archive, session, path, at)
    certainty = f"{state.fidelity}: {REASONS[state.reason][1]}"
    if data is None:
        lack = "can't be rebuilt" if state.fidelity == "unknown" else "did not exist"
        raise NotFoundError(f"{state.path} {lack} at that message ({certainty})")
    print_bytes(data)
    if state.fidelity != "exact":
        warn(f"{state.path} is {certainty}" if state.fidelity != "commit" else REASONS[state.reason][1])


@app.command(rich_help_panel=Panel.TIME_TRAVEL)
def diff(
    id: SessionId,
    start: Annotated[int, typer.Option("--from", metavar="SEQ", min=-1, max=LARGEST, help=_SEQ)] = -1,
    to: At = None,
    path: Annotated[str | None, typer.Option("--path", metavar="PATH", help="Only this file.")] = None,
    own: Annotated[bool, typer.Option("--own", help="Leave out what other sessions, you and Git changed.")] = False,
    as_json: Json = False,
) -> None:
    """Print what changed between two messages.

    The output is a patch for `git apply`.
    """
    from chronicle.ingest.on_demand import synced_pk
    from chronicle.model.rows import Page
    from chronicle.store.session_info import session_info
    from chronicle.timetravel.answers.diffs import diff_between, patch_between
    from chronicle.timetravel.evidence.folders import typed_path

    with opened_archive() as archive:
        session = synced_pk(archive, id, start, to)
        path = path and typed_path(session_info(archive, session), path)
        if as_json:
            print_json(Page(diff_between(archive, session, start, to, path, own), None))
            return
        patch = patch_between(archive, session, start, to, path, own=own)
    print_bytes(patch.data)
    for each in patch.approximate:
        warn(f"{each} is approximate.")
    for each in patch.tangled:
        warn(f"{each} includes changes by others, which could not be taken out.")
    for each in patch.left_out:
        warn(f"{each} is left out: it changed, but its content is not known.")


@app.command(rich_help_panel=Panel.TIME_TRAVEL)
def restore(
    id: SessionId,
    to: Annotated[Path, typer.Option(metavar="FOLDER", help="A new or empty folder, outside the repository.")],
    at: At = None,
    as_json: Json = False,
) -> None:
    """Write the project, as it was at a message, into a new folder."""
    from chronicle.ingest.on_demand import synced_pk
    from chronicle.timetravel.answers.restore import restore as restore_tree

    with opened_archive() as archive:
        restored = restore_tree(archive, synced_pk(archive, id, at), at, to.expanduser())
    if as_json:
        print_json(restored)
    else:
        _print_restored(restored)
    if restored.git_error:
        raise ChronicleError(
            f"{restored.folder} lacks the files that only Git has, since the repository could not be read."
        )


def _print_restored(restored: "Restored") -> None:
    from chronicle.timetravel.version import REASONS

    say(f"Wrote {counted(restored.files, 'file')} to {restored.folder}.")
    if restored.unsure:
        say(f"Unsure of {counted(len(restored.unsure), 'file')}:")
        rows = [
            (each.path, each.fidelity, ("" if each.written else "Not written. ") + REASONS[each.reason][1])
            for each in restored.unsure
        ]
        print_table(["File", "Fidelity", "Why"], rows, flexible="Why")
