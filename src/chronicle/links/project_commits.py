"""Lists a project's commits, each with its sessions, the prompts that led to it, and what those cost."""

import os
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
from msgspec.structs import asdict

from chronicle import paths
from chronicle.errors import NotFoundError
from chronicle.git import Commit, Repository
from chronicle.links.commits import CommitLink, Linker
from chronicle.links.lines import LARGEST_FILE, FileChange, file_changes
from chronicle.links.lookup import commit_hash
from chronicle.links.repositories import commits_named, repository_at, tips_of
from chronicle.model.edits import Content, Delete, Edit, Whole
from chronicle.model.links import Evidence
from chronicle.model.rows import Page
from chronicle.model.time import from_epoch
from chronicle.playback.diffs import FileDiff, file_diffs
from chronicle.store import paging
from chronicle.store.archive import Archive
from chronicle.store.events import messages_by_key
from chronicle.store.links.reading import first_start
from chronicle.store.projects import project
from chronicle.store.session_info import session_info
from chronicle.store.usage import Sums
from chronicle.usage.overview import PromptUsage, overview
from chronicle.usage.spend import Spend, combined, spend_of

MOST_SEARCHED = 1000  # One request looks at this many commits for those with a session.
SEARCH_STEP = 60
MOST_FILES = 100
MOST_DIFF_LINES = 2000


class CommitSession(msgspec.Struct):
    id: str
    title: str
    source: str
    link: Evidence
    prompts: list[PromptUsage]
    """These led to the commit's lines, or to the command that made it."""


class ProjectCommit(msgspec.Struct):
    id: str
    subject: str
    author: str
    ts: str
    is_merge: bool
    sessions: list[CommitSession]
    spend: Spend | None
    """It is the whole cost of the prompts, if there are any. A prompt counts for each commit that it led to."""


class CommitDetails(msgspec.Struct):
    commit: ProjectCommit
    files: list[FileDiff]
    """Paths start at the repository's root. A merge is compared with its first parent."""
    not_shown: list[str]
    """These files changed too, but are binary, too large, not in this clone, or past the first hundred."""


def project_commits(
    archive: Archive, project_id: int, limit: int, cursor: str | None = None, *, linked: bool = False
) -> Page[ProjectCommit]:
    """Lists the commits of all branches, the newest first. With `linked`, a page may be short and yet have a `next`."""
    repository, folder = _repository(archive, project_id)
    tips, linker, prompts = tips_of(repository), Linker(archive, repository), _Prompts(archive)
    position = start = max(paging.decode(cursor, tuple[int])[0], 0) if cursor else 0
    since = [f"--max-age={first_start(archive, linker.projects)}"] if linked else []
    step = SEARCH_STEP if linked else limit
    items: list[ProjectCommit] = []
    while tips and len(items) < limit and position < start + MOST_SEARCHED:
        commits = repository.commits(tips, *since, f"--skip={position}", f"--max-count={step + 1}", "--", *folder)
        links = linker.links(commits[:step])
        end = position + len(commits)
        for commit in commits[:step]:
            if len(items) < limit:
                position += 1
                if commit.id in links or not linked:
                    items.append(prompts.describe(commit, links.get(commit.id, [])))
        if position == end:
            return Page(items, None)
    return Page(items, paging.encode((position,)) if tips else None)


def commit_details(archive: Archive, project_id: int, hash: str) -> CommitDetails:
    repository, _ = _repository(archive, project_id)
    if not (commit := next(iter(commits_named(repository, [commit_hash(hash)]).values()), None)):
        raise NotFoundError(f"There is no commit {hash!r} in {repository.root}.")
    links = Linker(archive, repository).links([commit]).get(commit.id, [])
    changes = file_changes(repository, [commit._replace(parents=commit.parents[:1])])[commit.id]
    files = _diffs(repository, changes[:MOST_FILES])
    shown = {file.path for file in files}
    not_shown = [change.path for change in changes if change.path not in shown]
    return CommitDetails(_Prompts(archive).describe(commit, links), files, not_shown)


def _repository(archive: Archive, project_id: int) -> tuple[Repository, list[str]]:
    """Also gives the project's folder in the repository, as a pathspec, unless it is the root."""
    found = project(archive, project_id)
    if not (found.path and (repository := repository_at(found.path))):
        raise NotFoundError(f"{found.name} is not in a Git repository on this machine.", code="no_repository")
    inside = paths.relative(*(paths.normalize(os.path.realpath(each)) for each in (found.path, repository.root)))
    return repository, [inside] if inside else []


def _diffs(repository: Repository, changes: list[FileChange]) -> list[FileDiff]:
    sizes = repository.sizes({id for change in changes for id in change[1:] if id})
    blobs = repository.blobs(id for id, size in sizes.items() if size < LARGEST_FILE)
    texts = {id: data.decode(errors="replace") for id, data in blobs.items() if b"\0" not in data}
    edits = [
        Edit("", "", path, Whole() if new else Delete(), _content(old), _content(new), created=not old)
        for path, old, new in changes
        if (old or new) and all(id in texts for id in (old, new) if id)
    ]
    return file_diffs(edits, lambda content: texts[content.hash], MOST_DIFF_LINES)


def _content(id: str | None) -> Content | None:
    return Content(id) if id else None


class _SessionPrompts(NamedTuple):
    seqs: list[int]
    prompts: list[PromptUsage]


class _Prompts:
    """Works out each session's prompts and their costs once, however many commits it made."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._known: dict[int, _SessionPrompts] = {}

    def describe(self, commit: Commit, links: list[CommitLink]) -> ProjectCommit:
        sessions = []
        for link in links:
            info = session_info(self._archive, link.session)
            seqs = [*link.seqs, *([] if link.seq is None else [link.seq])] if link.wrote else []
            sessions.append(
                CommitSession(info.id, info.title, info.source, link.evidence, self._at(link.session, seqs))
            )
        spent = [_sums(prompt.spend) for session in sessions for prompt in session.prompts]
        about = commit.id, commit.subject, commit.author, from_epoch(commit.committed), len(commit.parents) > 1
        return ProjectCommit(*about, sessions, spend_of(combined(spent)) if spent else None)

    def _at(self, pk: int, seqs: Iterable[int]) -> list[PromptUsage]:
        if pk not in self._known:
            prompts = overview(self._archive, pk).prompts
            messages = messages_by_key(self._archive, pk, [prompt.key for prompt in prompts])
            self._known[pk] = _SessionPrompts([messages[prompt.key].seq for prompt in prompts], prompts)
        starts, prompts = self._known[pk]
        return [prompts[index - 1] for index in sorted({bisect_right(starts, seq) for seq in seqs}) if index]


def _sums(spend: Spend) -> Sums:
    counts = {"calls": spend.calls, "unpriced": spend.unpriced_calls, "unrecorded": spend.unrecorded_sessions}
    return Sums(cost=spend.cost or 0, estimated=spend.estimated_calls, **counts, **asdict(spend.tokens))
