"""Reads a Git repository through Git. It writes nothing, fetches nothing and runs nothing else."""

import os
import re
import subprocess
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from chronicle.errors import ChronicleError

REGULAR, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"
TIME_LIMIT = 60  # One command may take this many seconds, so that a stalled network drive can't hang a request.
# On Windows the service has no console, so Git would open a window for one.
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)

_OPTIONS = ("--no-pager", "--literal-pathspecs", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",  # This keeps Git before 2.45 from fetching a partial clone's missing objects.
}
_USERS_OWN = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_OBJECT_ID = re.compile(r"[0-9a-f]{7,64}")
_REFLOG_ENTRY = re.compile(r"HEAD@\{(\d{1,12})\} ([0-9a-f]+) ([0-9a-f]*)[0-9a-f ]*\t(.*)")

_stalled_until: dict[Path, float] = {}
"""One answer may need many commands. After a timeout, those in the same folder fail at once for a while."""


class GitError(ChronicleError):
    """Git is missing, or could not read the repository."""


class GitTimeoutError(GitError):
    """Git took longer than `TIME_LIMIT`."""


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    authored: int
    """Times are in seconds since 1970. A rebase keeps this one, and renews `committed`."""
    committed: int
    author: str
    subject: str


class TreeEntry(NamedTuple):
    """A file in a commit."""

    mode: str
    id: str


class ReflogEntry(NamedTuple):
    """A line of the reflog of HEAD."""

    at: int
    old: str
    new: str
    action: str
    """Git's message, such as `commit: Add a cart` or `checkout: moving from main to fix`."""


@dataclass(frozen=True)
class Repository:
    """Paths are relative to `root`, with forward slashes."""

    root: Path
    git_dir: Path
    common_dir: Path
    """It differs from `git_dir` in a linked worktree."""

    @classmethod
    def holding(cls, folder: Path) -> "Repository | None":
        """Returns None if the folder is in no repository. Raises `GitError` if Git can't or won't read it."""
        try:
            found = _git(folder, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir")
            root, git_dir, common_dir = map(os.fsdecode, found.splitlines())
        except GitError:
            if any(os.path.lexists(above / ".git") for above in (folder, *folder.parents)):
                raise
            return None
        except ValueError:  # One of the paths has a line break in it.
            return None
        return cls(Path(root), Path(git_dir), (folder / common_dir).resolve())

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Runs a command, which must be one that only reads, and returns its output."""
        return _git(self.root, *arguments, stdin=stdin)

    def refs_modified(self) -> tuple[int, ...]:
        """Gives file times that change when HEAD or a branch moves. It starts no process."""
        folders = [Path(folder) for folder, _, _ in os.walk(self.common_dir / "refs" / "heads")]
        shared = [self.common_dir / name for name in ("packed-refs", "reftable", "shallow", "FETCH_HEAD")]
        own = [self.git_dir / name for name in ("HEAD", "logs/HEAD", "reftable")]
        return tuple(map(_modified, [*own, *shared, *folders]))

    def shallow_commits(self) -> set[str]:
        """Lists the commits whose parents a shallow clone lacks. Git shows them as if they had added every file."""
        try:
            return set((self.common_dir / "shallow").read_text(errors="replace").split())
        except OSError:
            return set()

    def root_commit(self) -> str | None:
        """Gives the first commit of the history that is checked out. A shallow clone does not know it."""
        if self.shallow_commits() or not self.resolve("HEAD"):
            return None
        return self.run("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--").decode().strip() or None

    def resolve(self, name: str) -> str | None:
        """Finds the commit that `HEAD`, a full ref or an id stands for, if the repository has it."""
        if not (name == "HEAD" or _OBJECT_ID.fullmatch(name) or re.fullmatch(r"refs/[^\s:^~@\0]+", name)):
            return None
        found = self.run("cat-file", "--batch-check", stdin=f"{name}^{{commit}}\n".encode()).split()
        return found[0].decode() if found[1:2] == [b"commit"] else None

    def branches(self) -> dict[str, str]:
        """Maps each branch's full ref to its tip, local branches first."""
        listing = self.run("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes")
        return dict(line.split(" ") for line in listing.decode(errors="replace").split("\n") if line)

    def current_branch(self) -> str:
        return self.run("rev-parse", "--abbrev-ref", "HEAD").decode(errors="replace").strip()

    def commits(self, tips: Iterable[str], *options: str) -> list[Commit]:
        """Lists what `rev-list` finds from these commit ids with these options, the newest first."""
        fields = "--format=%P%x00%at%x00%ct%x00%an%x00%s"
        tip_lines = "".join(f"{tip}\n" for tip in tips).encode()
        command = ("rev-list", "--ignore-missing", "--encoding=UTF-8", fields, "--stdin", *options)
        lines = self.run(*command, stdin=tip_lines).decode(errors="replace").split("\n")
        commits = []
        for header, line in zip(lines[::2], lines[1::2], strict=False):
            parents, authored, committed, author, subject = line.split("\0", 4)
            times = int(authored or 0), int(committed or 0)
            commits.append(Commit(header.split()[1], tuple(parents.split()), *times, author, subject))
        return commits

    def reflog(self) -> list[ReflogEntry]:
        """Lists what was checked out when, the oldest first. In a clone, it begins with the cloning."""
        try:
            self.run("reflog", "exists", "HEAD")  # Without one, `log` would give the current branch's reflog.
        except GitError:
            return []
        options = ("--walk-reflogs", "--no-show-signature", "--ignore-missing", "--date=unix")
        listing = self.run("log", *options, "--format=%gd %H %P%x09%gs", "HEAD", "--").decode(errors="replace")
        entries: list[ReflogEntry] = []
        for entry in filter(None, map(_REFLOG_ENTRY.fullmatch, reversed(listing.split("\n")))):
            at, new, parent, action = entry.groups()
            # Git does not print where HEAD moved from. For a commit it is the parent, which reveals expired entries.
            old = parent if action.startswith("commit:") else entries[-1].new if entries else ""
            entries.append(ReflogEntry(int(at), old, new, action))
        return entries

    def tree(self, commit: str) -> dict[str, TreeEntry]:
        """Lists every file of a commit."""
        files = {}
        for line in self.run("ls-tree", "-r", "-z", "--full-tree", commit).decode(errors="replace").split("\0")[:-1]:
            details, _, path = line.partition("\t")
            mode, _, id = details.split(" ")
            files[path] = TreeEntry(mode, id)
        return files

    def differences(self, pairs: Sequence[tuple[str, str]]) -> list[dict[str, TreeEntry | None]]:
        """Lists the files that differ between each old and new commit, as the new one has them."""
        if not pairs:
            return []
        lines = "".join(f"{new} {old}\n" for old, new in pairs).encode()
        options = ("--stdin", "--always", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
        fields = iter(self.run("diff-tree", *options, stdin=lines).decode(errors="replace").split("\0")[:-1])
        differences: list[dict[str, TreeEntry | None]] = []
        for field in fields:
            if field.startswith(":"):
                _, mode, _, id, status = field.split(" ")
                differences[-1][next(fields)] = None if status == "D" else TreeEntry(mode, id)
            else:
                differences.append({})
        return differences

    def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        """Gives the sizes in bytes of those blobs that the repository has."""
        return {id: size for id, size, _ in self._objects("--batch-check", list(ids))}

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        """Reads those blobs that the repository has, as they are stored, with no filter applied."""
        return {id: data for id, _, data in self._objects("--batch", list(ids))}

    def setting(self, name: str) -> str:
        """Gives `true` or `false` for every spelling of a boolean, and `unset` for a missing setting."""
        found = self.run("config", "--type=bool-or-str", "--default=unset", "--get", name)
        return found.decode(errors="replace").strip().lower()

    def attributes(self, paths: Iterable[str], *names: str) -> dict[str, dict[str, str]]:
        """Gives those of the named attributes that today's `.gitattributes` specify for each path."""
        listing = self.run("check-attr", "--stdin", "-z", *names, stdin="".join(f"{path}\0" for path in paths).encode())
        fields = listing.decode(errors="replace").split("\0")
        found: dict[str, dict[str, str]] = {}
        for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
            if value != "unspecified":
                found.setdefault(path, {})[name] = value
        return found

    def _objects(self, mode: str, ids: list[str]) -> list[tuple[str, int, bytes]]:
        try:
            output = self.run("cat-file", mode, stdin="".join(f"{id}\n" for id in ids).encode()) if ids else b""
        except GitTimeoutError:
            raise
        except GitError:  # Some versions of Git stop at the first object that a partial clone lacks.
            half = len(ids) // 2
            return self._objects(mode, ids[:half]) + self._objects(mode, ids[half:]) if half else []
        objects, start = [], 0
        while (end := output.find(b"\n", start)) >= 0:
            id, _, *size = output[start:end].decode().split()
            start = end + 1
            if size:
                length = int(size[0]) if mode == "--batch" else 0
                objects.append((id, int(size[0]), output[start : start + length]))
                start += length + (mode == "--batch")
        return objects


def remote_url_in(config: Path) -> str | None:
    """Reads the URL of `origin` from a repository's config file, or else that of the first remote."""
    listing = _git(Path(config.anchor), "config", "--file", str(config), "--null", "--list").decode(errors="replace")
    settings = dict(entry.partition("\n")[::2] for entry in listing.split("\0"))
    urls = (url for name, url in settings.items() if name.startswith("remote.") and name.endswith(".url"))
    return settings.get("remote.origin.url") or next(urls, None)


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    # Inside a hook or a rebase, Git's own variables would point at another repository.
    inherited = {name: value for name, value in os.environ.items() if name[:4] != "GIT_" or name in _USERS_OWN}
    command = ["git", "-C", str(folder), *_OPTIONS, *arguments]
    timeout = GitTimeoutError(f"Git did not answer within {TIME_LIMIT} seconds in {folder}.")
    if time.monotonic() < _stalled_until.get(folder, 0):
        raise timeout
    try:
        done = subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            env=inherited | _VARIABLES,
            timeout=TIME_LIMIT,
            creationflags=_NO_WINDOW,
        )
    except subprocess.TimeoutExpired:
        _stalled_until[folder] = time.monotonic() + TIME_LIMIT
        raise timeout from None
    except OSError as error:
        raise GitError(f"Can't run git: {error.strerror}.") from error
    if done.returncode:
        raise GitError(f"Git can't read {folder}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def _modified(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0
