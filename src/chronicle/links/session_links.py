"""Lists the commits, branches and pull requests of one session, with those of its subagents."""

from collections.abc import Iterable, Iterator
from datetime import datetime

import msgspec

from chronicle.git import Commit, GitError, Repository
from chronicle.links.commands import prints
from chronicle.links.commits import Linker
from chronicle.links.contents import LOOK_BACK
from chronicle.links.lookup import LOGGED_RANKS, evidence_of
from chronicle.links.pull_requests import repository_of_url
from chronicle.links.repositories import commits_named, repository_at, tips_of
from chronicle.model.links import Evidence
from chronicle.model.time import from_epoch
from chronicle.store.archive import Archive
from chronicle.store.links.reading import StoredLink, links_of
from chronicle.store.session_info import SessionInfo, session_info
from chronicle.store.subagents import descendants

MOST_COMPARED = 2000  # Only this many commits after a session's start are compared with it.


class LinkedCommit(msgspec.Struct):
    id: str
    """It is abbreviated if the commit is not in the repository."""
    subject: str
    ts: str
    in_repository: bool
    link: Evidence


class LinkedBranch(msgspec.Struct):
    name: str
    link: Evidence


class LinkedPullRequest(msgspec.Struct):
    number: int
    url: str | None
    """It is null if the session gives only the number."""
    link: Evidence


class SessionLinks(msgspec.Struct):
    commits: list[LinkedCommit]
    """The oldest comes first, and those that the session only names come last."""
    branches: list[LinkedBranch]
    pull_requests: list[LinkedPullRequest]
    git_error: str | None = None
    """It says why the repository could not be read, which leaves only what the log says."""
    omitted: int = 0
    """Only MCP, whose answers are bounded, leaves links out."""


def links_of_session(archive: Archive, pk: int) -> SessionLinks:
    session, family = session_info(archive, pk), set(descendants(archive, [pk]))
    stored = sorted(links_of(archive, family), key=lambda link: LOGGED_RANKS[link.basis])
    hashes = _first_of_each(link for link in stored if link.kind == "commit" and link.value)
    commits: list[LinkedCommit] = []
    git_error = None
    try:
        if repository := repository_at(session.project_path) or repository_at(session.local_cwd):
            commits = list(_in_repository(archive, repository, session, family, hashes))
    except GitError as error:
        git_error = str(error)
    commits += [
        LinkedCommit(link.value, link.detail, from_epoch(link.ended or link.started), False, evidence_of(link))
        for link in hashes
        if link.basis != "named" and not any(commit.id.startswith(link.value) for commit in commits)
    ]
    branches = _first_of_each(link for link in stored if link.kind == "branch")
    return SessionLinks(
        sorted(commits, key=lambda commit: (commit.link.basis == "named", commit.ts)),
        [LinkedBranch(link.value, evidence_of(link)) for link in branches],
        _pull_requests([link for link in stored if link.kind == "pr"]),
        git_error,
    )


def _in_repository(
    archive: Archive, repository: Repository, session: SessionInfo, family: set[int], hashes: list[StoredLink]
) -> Iterator[LinkedCommit]:
    known = commits_named(repository, (link.value for link in hashes))
    logged = {
        known[link.value]: link for link in hashes[::-1] if link.value in known and prints(link, known[link.value])
    }
    nearby = list({*_commits_after(repository, session), *logged})
    linker = Linker(archive, repository)
    # Comparing with this session alone is quick, and leaves few commits to be weighed against all other sessions.
    possible = linker.links(nearby, only=family)
    links = linker.links([commit for commit in nearby if commit.id in possible])
    for commit in nearby:
        own = [link.evidence for link in links.get(commit.id, ()) if link.session in family]
        if own or commit in logged:
            evidence = own[0] if own else evidence_of(logged[commit])
            yield LinkedCommit(commit.id, commit.subject, from_epoch(commit.committed), True, evidence)


def _commits_after(repository: Repository, session: SessionInfo) -> list[Commit]:
    if not (session.started_at and session.ended_at):
        return []
    start, end = (
        max(int(datetime.fromisoformat(each).timestamp()), 0) for each in (session.started_at, session.ended_at)
    )
    return repository.commits(tips_of(repository), f"--max-age={start}", f"--min-age={end + LOOK_BACK}")[
        -MOST_COMPARED:
    ]


def _first_of_each(links: Iterable[StoredLink]) -> list[StoredLink]:
    found: dict[str, StoredLink] = {}
    for link in links:
        found.setdefault(link.value, link)
    return list(found.values())


def _pull_requests(links: list[StoredLink]) -> list[LinkedPullRequest]:
    """A bare number joins a URL that has the same number."""
    urls = {link.value: link.detail for link in links[::-1] if link.detail}
    found: dict[tuple[str, str | None], LinkedPullRequest] = {}
    for link in links:
        url = link.detail or urls.get(link.value)
        pull_request = LinkedPullRequest(int(link.value), url, evidence_of(link))
        found.setdefault((link.value, repository_of_url(url or "")), pull_request)
    return list(found.values())
