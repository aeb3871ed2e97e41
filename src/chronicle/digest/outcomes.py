"""Adds commits and pull requests to the days on which they were made."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from chronicle.digest.types import DigestCommit, DigestPullRequest
from chronicle.digest.work import WorkByDay
from chronicle.git import GitError, Repository
from chronicle.links.commands import prints
from chronicle.links.commits import Linker
from chronicle.links.contents import LOOK_BACK
from chronicle.links.repositories import commits_named, repositories_of, tips_of
from chronicle.model.time import from_epoch
from chronicle.store.calls import SessionCalls, session_calls
from chronicle.store.links.reading import StoredLink, links_of
from chronicle.store.projects import project_paths
from chronicle.store.session_info import active_between

# A merge only repeats other commits. The subject tells one even where the repository is gone.
_MERGES = ("Merge branch ", "Merge remote-tracking branch ", "Merge pull request ")


class Made(NamedTuple):
    authored: int
    committed: int
    session: int
    commit: DigestCommit


def add_outcomes(work: WorkByDay, sessions: Collection[SessionCalls]) -> list[str]:
    """Returns the errors of the repositories that Git could not read. Their commits come from the logs alone."""
    by_pk = {session.pk: session for session in sessions}
    links = links_of(work.archive, by_pk)
    for link in _pull_requests(links):
        if work.covers(link.started):
            pull_request = DigestPullRequest(int(link.value), link.detail)
            work.at(by_pk[link.session], link.started).pull_requests.append(pull_request)

    printed = [link for link in links if link.kind == "commit" and link.basis == "printed"]
    made: list[Made] = []
    errors = []
    for repository in repositories_of(work.archive, _recent_projects(work)):
        try:
            known = commits_named(repository, {link.value for link in printed})
            ids = [known[link.value].id for link in printed if link.value in known and prints(link, known[link.value])]
            made += _in_repository(work, repository, ids)
            printed = [link for link in printed if not any(id.startswith(link.value) for id in ids)]
        except GitError as error:
            errors.append(str(error))
    made += _only_in_logs(printed, made)

    # A commit may be made by hand, days after the session that wrote its lines.
    earlier = session_calls(work.archive.connection, {each.session for each in made} - by_pk.keys())
    by_pk |= {session.pk: session for session in earlier if work.wants(session)}
    for authored, committed, pk, commit in sorted(made, key=lambda each: each.authored):
        if (session := by_pk.get(pk)) and not commit.subject.startswith(_MERGES):
            # An amended commit keeps its author time, which may lie before the session that amended it.
            at = authored if authored >= session.started else committed
            if work.covers(at):
                work.at(session, at).commits.append(commit)
    return errors


def _pull_requests(links: list[StoredLink]) -> Iterator[StoredLink]:
    """Yields each pull request that was opened, once."""
    opened = [link for link in links if link.kind == "pr" and link.basis == "created"]
    yield from {link.detail: link for link in reversed(opened)}.values()


def _recent_projects(work: WorkByDay) -> set[int]:
    """Finds the projects with a session whose lines may have been committed in the period."""
    scope = work.scope
    projects = project_paths(work.archive) if scope.project is None else [scope.project]
    period = from_epoch(max(scope.since - LOOK_BACK, 0)), from_epoch(scope.until)
    recent = active_between(work.archive, projects, *period)
    return {session.project for session in recent if scope.source in (None, session.source)}


def _in_repository(work: WorkByDay, repository: Repository, printed: list[str]) -> list[Made]:
    """Gives each commit of the period to the session with the strongest link."""
    recent = repository.commits([*tips_of(repository), *printed], f"--max-age={work.scope.since}")
    commits = [each for each in recent if work.covers(each.authored) or each.id in printed]
    links = Linker(work.archive, repository).links(commits)
    made = {}
    for commit in sorted(commits, key=lambda each: each.committed):
        if link := next((link for link in links.get(commit.id, ()) if link.wrote), None):
            # A rebase or an amend keeps the author time, so the latest version takes the place of the others.
            version = Made(commit.authored, commit.committed, link.session, DigestCommit(commit.id, commit.subject))
            made[commit.authored, commit.subject] = version
    return list(made.values())


def _only_in_logs(printed: list[StoredLink], made: list[Made]) -> list[Made]:
    """Lists the commits that no repository has, unless a version with the same subject is there already."""
    versions = {(each.session, each.commit.subject) for each in made}
    latest = {(link.session, link.detail or link.value): link for link in printed}
    return [
        Made(link.started, link.started, link.session, DigestCommit(link.value, link.detail))
        for version, link in latest.items()
        if version not in versions
    ]
