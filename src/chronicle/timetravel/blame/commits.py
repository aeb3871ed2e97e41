"""Asks Git which commit last changed each line of a file."""

from typing import NamedTuple

from chronicle.git import GitError, GitTimeoutError, Repository
from chronicle.timetravel.blame.matching import lines_of, pair

RECENT_COMMITS = 2000
"""Git is asked about this many commits, and about older ones only back to the project's first session."""


class LineCommit(NamedTuple):
    id: str | None
    """It is None if the line is older than all the commits that were looked at."""
    committed: int
    """In seconds since 1970. The line was written before this."""
    path: str
    """What the repository called the file in that commit."""
    earlier_path: str
    """What the commit's parent called it."""


class CommitHistory:
    """The history that leads to one commit. `prefix` is the project's folder in the repository."""

    def __init__(self, repository: Repository, prefix: str, tip: str, first_session: int) -> None:
        self.repository, self.prefix, self.tip = repository, prefix, tip
        older = repository.commits([tip], f"--skip={RECENT_COMMITS}", "--max-count=1")
        self._limit = [f"--max-age={min(older[0].committed, first_session)}"] if older else []
        self._shallow = repository.shallow_commits()

    def line_commits(self, path: str, lines: list[str]) -> list[LineCommit | None]:
        """Gives None for a line that is not committed."""
        # Git would run the repository's filters on a text that it is given, so the tip's lines are paired here.
        options = ("--porcelain", "--root", "--no-textconv", "--no-ignore-revs-file", *self._limit)
        try:
            listing = self.repository.run("blame", *options, self.tip, "--", self.prefix + path)
        except GitTimeoutError:  # Going on would call the lines uncommitted, and authorship would cache that.
            raise
        except GitError:  # The commit has no such file, or a partial clone lacks its versions.
            return [None] * len(lines)
        commits, committed = _parsed(listing.decode(errors="replace"), self._shallow)
        if committed == lines:
            return list(commits)
        pairs = pair(committed, lines)
        return [commits[pairs[n]] if n in pairs else None for n in range(len(lines))]

    def text_before(self, path: str, second: int) -> str | None:
        """Gives the file as the last commit up to that time had it."""
        try:
            commits = self.repository.commits([self.tip], f"--min-age={second}", "--max-count=1")
            found = commits and self.repository.run("cat-file", "blob", f"{commits[0].id}:{self.prefix}{path}")
        except GitTimeoutError:
            raise
        except GitError:
            return None
        return found.decode(errors="replace") if isinstance(found, bytes) else None


def _parsed(listing: str, shallow: set[str]) -> tuple[list[LineCommit], list[str]]:
    """Reads `git blame --porcelain`, which gives a commit's details only with the first of its lines."""
    known: dict[str, LineCommit] = {}
    commits, lines, id = [], [], ""
    details: dict[str, str] = {}
    for row in listing.split("\n"):
        if row.startswith("\t"):
            if id not in known:
                shown = None if "boundary" in details or id in shallow else id
                path, earlier = details["filename"], details.get("previous", "").partition(" ")[2]
                known[id] = LineCommit(
                    shown, int(details["committer-time"]), _unquoted(path), _unquoted(earlier or path)
                )
            commits.append(known[id])
            lines.append(row[1:])
            id, details = "", {}
        elif id:
            name, _, value = row.partition(" ")
            details[name] = value
        else:
            id = row.partition(" ")[0]
    return commits, lines_of("".join(f"{line}\n" for line in lines))


def _unquoted(path: str) -> str:
    """Git writes an unusual path as a string of C, with its bytes in octal."""
    if not path.startswith('"'):
        return path
    return path[1:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
