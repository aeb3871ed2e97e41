"""Blames a file, as it is today or as it was at a message, and lists its edits across sessions."""

from pathlib import Path

import msgspec

from chronicle.errors import InvalidError, NotFoundError
from chronicle.links.commits import CommitLink
from chronicle.model.links import CommitBasis
from chronicle.model.time import from_epoch
from chronicle.store import events
from chronicle.store.archive import Archive
from chronicle.store.session_info import session_info
from chronicle.timetravel.answers.files import file_at
from chronicle.timetravel.answers.steps import steps_of
from chronicle.timetravel.blame.changes import Action
from chronicle.timetravel.blame.checkout import locate
from chronicle.timetravel.blame.matching import lines_of
from chronicle.timetravel.blame.origins import Origin, Origins
from chronicle.timetravel.blame.project import FileBlame, ProjectBlame
from chronicle.timetravel.evidence.contents import LARGEST_TEXT
from chronicle.timetravel.evidence.folders import repository_at, repository_of
from chronicle.timetravel.when import milliseconds


class BlamedLine(msgspec.Struct, gc=False):
    line: int
    text: str
    origin: int | None
    """An index into `origins`. It is null if no recorded call wrote the line."""
    commit: str | None
    """The commit that last changed the line. It is null if the line is not committed, or is very old."""
    commit_session_ids: list[str]
    """The sessions behind that commit. This claim is weaker than `origin`, as a commit holds others' lines too."""

    @property
    def source(self) -> int | str | None:
        """The line's origin, or else its commit. Neighbours with the same one are shown together."""
        return self.commit if self.origin is None else self.origin


class BlamedSession(msgspec.Struct):
    session_id: str
    session_title: str
    source: str
    basis: CommitBasis
    """What the link between the session and the commit rests on."""
    seq: int | None
    key: str | None


class BlamedCommit(msgspec.Struct):
    id: str
    subject: str
    author: str
    ts: str
    sessions: list[BlamedSession]


class Blame(msgspec.Struct):
    path: str
    lines: list[BlamedLine]
    origins: list[Origin]
    commits: list[BlamedCommit]
    """Each commit that a line names."""


class PastEdit(msgspec.Struct):
    origin: Origin
    action: Action
    moved_from: str | None
    added: int
    removed: int


def blame_today(archive: Archive, file: Path, first: int = 1, last: int | None = None) -> Blame:
    """Blames a file on this disk, from line `first` to line `last` or to its end."""
    text = _read(file)
    count, whole_file = len(lines_of(text)), first == 1 and last is None
    if first > count and not whole_file:
        raise InvalidError(f"{file} has no line {first}. Its last is {count}.")
    project_id, folder, path = locate(archive, file)
    # In a linked worktree, the file's commits are those of that worktree's HEAD.
    project = ProjectBlame(archive, project_id, repository_at(str(folder)))
    return _described(archive, project, project.file(path, text), slice(first - 1, last))


def blame_text(archive: Archive, project_id: int, path: str, text: str) -> Blame:
    """Blames a text as today's file at this path in a project."""
    project = ProjectBlame(archive, project_id)
    return _described(archive, project, project.file(path, text))


def blame_at(archive: Archive, pk: int, path: str, seq: int) -> Blame:
    """Blames a file as it was at a message. A file without a text to show has no lines."""
    file, session = file_at(archive, pk, path, seq), session_info(archive, pk)
    if not file.content:
        return Blame(file.path, [], [], [])
    # A subagent's edits may be shown at a message that is older than they are, so their times count too.
    times = [step.ts for step in steps_of(archive, pk) if step.seq <= seq]
    now = max(map(milliseconds, [*times, events.time_at(archive, pk, seq), session.started_at]))
    project = ProjectBlame(archive, session.project, repository_of(session), file.commit)
    found = project.file(
        file.path, file.content, lambda call: call.seq <= seq if call.session == pk else call.ms <= now
    )
    return _described(archive, project, found)


def past_edits(archive: Archive, pk: int, path: str) -> list[PastEdit]:
    """Lists the edits of one of a session's files, by any session of its project, the latest first."""
    file, session, origins = file_at(archive, pk, path, None), session_info(archive, pk), Origins(archive)
    changes = ProjectBlame(archive, session.project).changes(file.path, file.content or "")
    return [
        PastEdit(origins.of(writer), change.action, change.moved_from, change.added, len(change.removed))
        for writer, change in changes
    ][::-1]


def _read(file: Path) -> str:
    try:
        if not file.is_file():
            raise NotFoundError(f"There is no file {file}.")
        if file.stat().st_size > LARGEST_TEXT:
            raise InvalidError(f"{file} is too large. Blame takes up to {LARGEST_TEXT >> 20} MB.")
        data = file.read_bytes()
    except OSError as error:
        raise InvalidError(f"Can't read {file}: {error.strerror}.") from error
    if b"\0" in data:
        raise InvalidError(f"{file} is a binary file, and has no lines.")
    return data.decode(errors="replace")


def _described(archive: Archive, project: ProjectBlame, found: FileBlame, wanted: slice = slice(None)) -> Blame:
    writers, commits = found.writers[wanted], found.commits[wanted]
    order = {writer: index for index, writer in enumerate(dict.fromkeys(filter(None, writers)))}
    ids = list(dict.fromkeys(filter(None, commits)))
    links = project.commit_sessions(found.path, ids)
    session_ids = {id: [link.session_id for link in links.get(id or "", ())] for id in [None, *ids]}
    lines = [
        BlamedLine(number, line, writer and order[writer], commit, session_ids[commit])
        for (number, line), writer, commit in zip([*enumerate(found.lines, 1)][wanted], writers, commits, strict=True)
    ]
    described = []
    for commit in project.repository.commits(ids, "--no-walk") if project.repository and ids else ():
        sessions = [_commit_session(archive, link) for link in links.get(commit.id, ())]
        described.append(BlamedCommit(commit.id, commit.subject, commit.author, from_epoch(commit.authored), sessions))
    return Blame(found.path, lines, list(map(Origins(archive).of, order)), described)


def _commit_session(archive: Archive, link: CommitLink) -> BlamedSession:
    session = session_info(archive, link.session)
    return BlamedSession(session.id, session.title, session.source, link.basis, link.seq, link.key)
