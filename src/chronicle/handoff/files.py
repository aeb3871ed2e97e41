"""Lists the files that a session and its subagents changed, by an edit or by a command that names them."""

import posixpath

from msgspec.structs import replace

from chronicle import paths
from chronicle.model.edits import Delete, Move, Seen
from chronicle.store.archive import Archive
from chronicle.store.session_info import session_info
from chronicle.store.subagents import descendants
from chronicle.timetravel.evidence.folders import is_plain
from chronicle.timetravel.evidence.related_sessions import activity_of
from chronicle.timetravel.evidence.timeline import SessionActivity, ShellRun, TimedEdit, Timeline
from chronicle.timetravel.when import by_when

NEW, DELETED = " (new)", " (deleted)"


def changed_files(archive: Archive, pk: int) -> list[str]:
    """Names each file from the session's folder, the latest first, and says if it is new, moved or gone."""
    activities = _activities(archive, pk)
    timeline, files = Timeline(pk, activities), _Files(activities[0].session.cwd)
    changes: list[TimedEdit | ShellRun] = [*timeline.edits, *timeline.runs]
    for change in sorted((each for each in changes if not each.origin.event.undone), key=by_when):
        if isinstance(change, TimedEdit):
            files.add_edit(change)
        elif change.succeeded:
            files.add_command(change)
    return [path + note for path, note in reversed(files.notes.items())]


def _activities(archive: Archive, pk: int) -> list[SessionActivity]:
    """Gives the session's own first. A subagent that a rewound turn started is left out."""
    session = session_info(archive, pk)
    own = activity_of(archive, session, session)
    rewound = {event.tool_use_id for event in own.events if event.undone and event.tool_use_id}
    subagents = [session_info(archive, each) for each in descendants(archive, [pk]) if each != pk]
    left_out = descendants(archive, [each.pk for each in subagents if each.parent_tool_use_id in rewound])
    # A fork's inherited history is its own here, since the session that it came from is not read.
    whole = own._replace(events=[replace(event, inherited=0) for event in own.events])
    return [whole, *(activity_of(archive, session, each) for each in subagents if each.pk not in left_out)]


class _Files:
    def __init__(self, folder: str | None) -> None:
        self._folder = folder
        self.notes: dict[str, str] = {}
        """Maps each path to what the brief says after it. The latest comes last."""

    def add_edit(self, timed: TimedEdit) -> None:
        edit, path = timed.edit, self._short(timed.edit.path)
        if isinstance(edit.change, Move):
            self._move(path, self._short(edit.change.to))
        elif isinstance(edit.change, Delete):
            self._note(path, DELETED)
        elif not isinstance(edit.change, Seen):
            self._write(path, edit.created)

    def add_command(self, run: ShellRun) -> None:
        for path in (self._typed(run, each) for each in run.effects.written):
            if path:
                self._write(path)
        for operation in run.effects.operations:
            if not (path := self._typed(run, operation.path)):
                continue
            # The path may be a folder, of which only the files that were changed before are known.
            files = [each for each in self.notes if each.startswith(f"{path}/")] or [path]
            # It is not known which came first if a command both wrote and removed a file.
            if operation.verb == "remove" and operation.path not in run.effects.written:
                for file in files:
                    self._note(file, DELETED)
            elif operation.verb == "move":
                into_folder = operation.detail.endswith(("/", "/.")) or operation.detail in (".", "..")
                typed = f"{operation.detail}/{posixpath.basename(path)}" if into_folder else operation.detail
                for file in (each for each in files if self.notes.get(each) != DELETED):
                    if destination := self._typed(run, typed):
                        self._move(file, destination + file.removeprefix(path))

    def _write(self, path: str, created: bool = False) -> None:
        was = self.notes.get(path, "")
        self._note(path, NEW if created or was == DELETED else was)

    def _move(self, path: str, destination: str) -> None:
        self.notes.pop(path, None)
        self._note(destination, f" (moved from {path})")

    def _note(self, path: str, note: str) -> None:
        self.notes.pop(path, None)
        self.notes[path] = note

    def _short(self, path: str) -> str:
        return (self._folder and paths.relative(paths.join(self._folder, path), self._folder)) or path

    def _typed(self, run: ShellRun, path: str) -> str | None:
        """Returns None if it is not known where the command ran, or for a path outside the folder or in `.git`."""
        whole = paths.join(run.folder, path)
        inside = paths.relative(whole, self._folder) if self._folder and paths.is_absolute(whole) else None
        return inside if inside and is_plain(inside) else None
