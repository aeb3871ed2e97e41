"""Lists the sessions behind a commit, a branch or a pull request."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, get_args

from msgspec.structs import replace

from chronicle.errors import InvalidError
from chronicle.git import GitError, Repository
from chronicle.ingest.activity import recent_sessions
from chronicle.links.commits import ORDER, Linker
from chronicle.links.pull_requests import commits_merged, repository_of_url
from chronicle.links.repositories import commits_named, projects_in, remotes_of, repositories_of
from chronicle.model.links import Evidence, LoggedBasis, PullRequest, pull_requests_in
from chronicle.model.rows import Page, Session
from chronicle.store import paging
from chronicle.store.archive import Archive
from chronicle.store.links.reading import (
    StoredLink,
    first_start,
    links_to,
    links_to_hash,
    parent_of,
    pull_request_urls,
)
from chronicle.store.session_info import session_info
from chronicle.store.sessions import SessionFilter

LOGGED_RANKS = {basis: rank for rank, basis in enumerate(get_args(LoggedBasis))}

_HASH = re.compile(r"(?:https?://\S+/commits?/)?([0-9a-f]{7,64})(?:[/?#]\S*)?")
_NUMBER = re.compile(r"[#!]?([1-9][0-9]{0,8})")

Ranked = Iterable[tuple[int, Evidence]]
"""These are sessions by `pk`, the strongest link first. A session may come more than once."""


class Wanted(NamedTuple):
    """Each is as the user typed it. A session must be linked to all that are given."""

    commit: str | None = None
    branch: str | None = None
    pr: str | None = None


def find_sessions(
    archive: Archive, only: SessionFilter, wanted: Wanted, limit: int, cursor: str | None = None
) -> Page[Session]:
    """Lists the linked sessions, the strongest link first. If nothing is wanted, it lists the most recent."""
    rankings: list[Ranked] = []
    if wanted.commit is not None:
        rankings.append(_by_commit(archive, commit_hash(wanted.commit), only.project))
    if wanted.pr is not None:
        rankings.append(_by_pull_request(archive, _pull_request(wanted.pr), only.project))
    if wanted.branch is not None:
        rankings.append(_strongest_first(links_to(archive, "branch", [wanted.branch.removeprefix("refs/heads/")])))
    if not rankings:
        return recent_sessions(archive, only, limit, cursor)
    first, *others = (_with_parents(archive, ranking) for ranking in rankings)
    pks = [pk for pk in first if all(pk in other for other in others)]
    listed = recent_sessions(archive, replace(only, among=frozenset(pks)), len(pks) or 1).items
    by_id = {session.id: session for session in listed}
    ordered = ((by_id.get(session_info(archive, pk).id), first[pk]) for pk in pks)
    return paging.page_of([replace(session, link=link) for session, link in ordered if session], limit, cursor)


def commit_hash(text: str) -> str:
    if not (found := _HASH.fullmatch(text.strip().lower())):
        raise InvalidError(f"{text!r} is not a commit. Give at least 7 digits of its hash, or its URL.")
    return found[1]


def hash_of_revision(text: str, folder: Path) -> str:
    """Resolves a name such as `HEAD~2` in the repository at a folder. All else is returned as it is."""
    repository = None if _HASH.fullmatch(text.strip().lower()) else Repository.holding(folder.absolute())
    if not repository or not text.isprintable():
        return text
    answer = repository.run("cat-file", "--batch-check", stdin=f"{text}^{{commit}}\n".encode()).decode().split()
    return answer[0] if answer[1:2] == ["commit"] else text


def _pull_request(text: str) -> PullRequest:
    if number := _NUMBER.fullmatch(text.strip()):
        return PullRequest(int(number[1]))
    if found := next(pull_requests_in(text if "://" in text else f"https://{text.strip()}"), None):
        return found
    raise InvalidError(f"{text!r} is not a pull request. Give its URL or its number.")


def _by_commit(archive: Archive, hash: str, project: int | None) -> Ranked:
    found: list[tuple[int, Evidence]] = []
    full_id = None
    for repository in repositories_of(archive, None if project is None else [project]):
        try:
            for commit in commits_named(repository, [hash]).values():
                links = Linker(archive, repository).links([commit]).get(commit.id, ())
                found += [(link.session, link.evidence) for link in links]
                full_id = commit.id
        except GitError:  # One repository that can't be read must not hide what the others and the logs say.
            continue
    # With the commit at hand, a printed hash was already checked against it.
    logged = [link for link in links_to_hash(archive, full_id or hash) if not full_id or link.basis == "named"]
    return sorted([*found, *_strongest_first(logged)], key=lambda each: ORDER[each[1].basis])


def _by_pull_request(archive: Archive, wanted: PullRequest, project: int | None) -> Ranked:
    """Gives the session that opened it, then those behind its merged commits, and then those that name it."""
    repositories = repositories_of(archive, None if project is None else [project])
    links = links_to(archive, "pr", [str(wanted.number)])
    if wanted.url:
        repositories = [each for each in repositories if wanted.repository in remotes_of(each)]
        projects = {id for repository in repositories for id in projects_in(archive, repository)}
        for id in {link.project for link in links} - projects:
            if wanted.repository in map(repository_of_url, pull_request_urls(archive, id)):
                projects.add(id)
        # A bare number means the repository that the session worked on.
        links = [
            link
            for link in links
            if (repository_of_url(link.detail) == wanted.repository if link.detail else link.project in projects)
        ]
    yield from _strongest_first(link for link in links if link.basis != "named")
    for repository in repositories:
        yield from _behind_merged_commits(archive, repository, wanted.number)
    yield from _strongest_first(links)


def _behind_merged_commits(archive: Archive, repository: Repository, number: int) -> Ranked:
    try:
        commits = commits_merged(repository, number, first_start(archive, projects_in(archive, repository)))
        links = [link for found in Linker(archive, repository).links(commits).values() for link in found]
    except GitError:
        return []
    return [(link.session, link.evidence) for link in sorted(links, key=lambda link: -link.lines) if link.wrote]


def evidence_of(link: StoredLink) -> Evidence:
    return Evidence(link.basis, link.session_id, link.key, link.seq)


def _strongest_first(links: Iterable[StoredLink]) -> Ranked:
    ordered = sorted(links, key=lambda link: (LOGGED_RANKS[link.basis], -link.started))
    return [(link.session, evidence_of(link)) for link in ordered]


def _with_parents(archive: Archive, ranked: Ranked) -> dict[int, Evidence]:
    """A subagent's link is its parent's too, since most lists leave subagents out."""
    found: dict[int, Evidence] = {}
    for linked, evidence in ranked:
        pk: int | None = linked
        while pk is not None and pk not in found:
            found[pk] = evidence
            pk = parent_of(archive, pk)
    return found
