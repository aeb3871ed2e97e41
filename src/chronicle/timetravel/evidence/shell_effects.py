"""Judges from a shell command's text what it may have done to files. Nothing here runs it."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from chronicle.timetravel.evidence.shell_syntax import SimpleCommand, parse
from chronicle.timetravel.file_events import GitUndo

LONGEST_COMMAND = 20_000  # A longer command is not parsed, and may have done anything.

_SYSTEM_FOLDER = re.compile(r"^(?:/usr(?:/local)?|/opt/homebrew)?/bin/")
_FILE_NAME = re.compile(r"[\w/-]{1,200}\.\w{1,10}")
_WRITES_IN_CODE = re.compile(r"\.write|writeFile|Set-Content|Out-File")
_PLAIN_PATH = re.compile(r"[\w./@+, -]+")
_IN_PLACE = re.compile(r"-[a-zA-Z0]*i.*|--in-?place.*")
_PLAIN_MOVE = re.compile(r"-[fkv]+|--(?:force|verbose)?")  # Other options change what is moved, or where to.
_PRINTING_SCRIPT = re.compile(r"[\d,$;p ]+")
_ACTING_OPTION = re.compile(r"-(?:exec|execdir|ok|okdir|delete|fprint.*|fls)|--(?:output|pre|open-files).*")
_FORMATTING = re.compile(r"--(?:fix|write)\b.*|(?:.*[:-])?(?:format|fmt|fix)")
_CHECKING = re.compile(
    r"(?:(?:python[\d.]* -m|uv run|poetry run|(?:npm|pnpm|yarn|bun)(?: run)?|make|go) )?"
    r"(?:pytest|unittest|jest|vitest|mypy|pyright|eslint|flake8|test|vet|lint|typecheck)(?![\w:-])"
    r"(?!.* (?:-u\b|-\S*(?:update|fix)))"
)
_GENERATING = re.compile(r"create(?:-.*)?|init|new|generate")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_READERS = _words(
    "[ basename cat cd cmp cut date df diff dirname du echo egrep false fgrep file find grep head id jq ls mkdir nl od "
    "printenv printf ps pwd readlink realpath rg seq sleep stat tac tail test tr true uname wc which whoami"
)
_GIT_READERS = _words(
    "add blame branch describe diff fetch grep log ls-files remote rev-parse shortlog show status tag"
)
_GIT_REWRITERS = _words("am apply checkout cherry-pick clean merge pull rebase reset restore revert stash switch")
_GIT_COMMITTERS = _words("am cherry-pick commit merge pull rebase revert")
_GIT_HEAD_MOVERS = _words("checkout merge pull rebase reset switch")
_WRITERS = _words("cp dos2unix install ln mv rm rsync tee touch truncate unix2dos unlink")
_FORMATTERS = _words("autopep8 black clang-format gofmt goimports isort prettier rustfmt yapf")
_UNPACKERS = _words("patch tar unzip")


class Operation(NamedTuple):
    """Something that a command did if it succeeded."""

    verb: Literal["remove", "move", "write", "make_folder"] | GitUndo
    path: str
    """It is relative to the folder in which the command started."""
    detail: str = ""
    """The destination of a move, which ends in `/.` if it must be a folder, or the text that was written."""
    everywhere: bool = False
    """The operation applies to the whole repository that holds `path`."""


@dataclass
class Effects:
    """What a command may have done, going by its text."""

    harmless: bool = True
    """The command is known to change no file."""
    only_git: bool = True
    """If it changed a file, Git did."""
    writes_unnamed: bool = False
    """A program besides Git may have changed files that are not among `targets`. Tests and linters are taken not to."""
    sweeping: bool = False
    """It rewrites files without naming them, as `git checkout` does."""
    formats: bool = False
    """It touches up files without naming them, as a formatter does."""
    targets: list[str] = field(default_factory=list)
    """The paths and patterns that it writes to, as typed."""
    operations: list[Operation] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    """The files that it surely wrote to if it succeeded. Their paths are like those of `operations`."""
    folder: str | None = "."
    """The folder in which it ended, or None if that can't be told."""
    git_folder: str | None = "."
    """The folder in which it last ran Git to commit or to move HEAD."""
    commits: bool = False
    moves_head: bool = False
    """It may have checked out another commit."""
    keeps_files: bool = False
    """It is a `git reset` that moves the branch and leaves the files as they are."""
    detaches: bool = False

    def names(self, replayed: Iterable[Operation] = ()) -> set[str]:
        """Gives the last part of each target, which does not depend on where the command ran.

        Moves and removals that were `replayed` leave nothing open, so their targets are left out.
        """
        settled = [path for each in replayed if each.verb in ("move", "remove") for path in (each.path, each.detail)]
        return set(Counter(map(_last_part, self.targets)) - Counter(map(_last_part, filter(None, settled))))


def _last_part(path: str) -> str:
    return posixpath.basename(posixpath.normpath(path))


def effects_of(command: str | None) -> Effects:
    if not command or len(command) > LONGEST_COMMAND:
        return Effects(harmless=False, only_git=False, writes_unnamed=True)
    script = parse(command)
    effects = Effects(harmless=not script.opaque, detaches=script.detaches)
    for part in script.parts:
        effects.harmless &= not part.outputs
        effects.only_git &= not part.outputs
        effects.writes_unnamed |= any("$" in output.file for output in part.outputs)
        effects.targets += [output.file for output in part.outputs]
        effects.written += _paths([output.file for output in part.outputs], effects)
        if part.words:
            _add_effects(part, effects)
    if not script.straight:
        # It is not known which parts ran. Only `git stash pop` still counts, as missing it would lose edits for good.
        effects.operations = [each for each in effects.operations if each.verb == "unstash"]
        effects.written = []
    if not effects.harmless and _WRITES_IN_CODE.search(command):
        effects.targets += _FILE_NAME.findall(command)  # An inline script may write to any file that it names.
    return effects


def _add_effects(part: SimpleCommand, effects: Effects) -> None:
    program, *arguments = part.words
    program = _SYSTEM_FOLDER.sub("", program)  # Other folders stay, since `scripts/test` is not the system's `test`.
    if program == "git" and arguments[:1] in (["-C"], ["-c"]) and len(arguments) > 2:
        _add_effects_after_git_option(arguments, effects)
        return
    operands = [word for word in arguments if not word.startswith("-")]
    has_acting_option = any(map(_ACTING_OPTION.fullmatch, arguments))
    if program == "git" and operands:
        action = operands.pop(0)
        effects.commits |= not _GIT_COMMITTERS.isdisjoint(arguments)
        if action in _GIT_READERS and not has_acting_option:
            return
        if action not in ("mv", "rm") or "--cached" in arguments:
            _add_git_effects(action, operands, {word for word in arguments if word.startswith("-")}, effects)
            return
        program = action
    if program == "cd":
        effects.folder = _entered(operands, effects)
    if program == "mkdir":
        effects.operations += [Operation("make_folder", path) for path in _paths(operands, effects)]
    if part.words == ["cat"] and part.document is not None and [each.operator for each in part.outputs] == [">"]:
        written = _paths([part.outputs[0].file], effects)
        effects.operations += [Operation("write", path, part.document) for path in written]
    if (program in _READERS and not has_acting_option) or (program == "sed" and _only_prints(arguments, operands)):
        return
    effects.harmless = effects.only_git = False
    program = posixpath.basename(program)
    if program in _WRITERS or (program in ("sed", "perl") and any(map(_IN_PLACE.fullmatch, arguments))):
        effects.targets += operands[-1:] if program == "cp" else operands
        files = operands[1:] if program in ("sed", "perl") else operands
        if not files or "$" in files[-1]:  # The files come from `xargs` or a variable.
            effects.sweeping = effects.writes_unnamed = True
        effects.operations += _file_operations(program, arguments, _paths(operands, effects))
        effects.written += _paths(_written_files(program, arguments, operands), effects)
        return
    effects.writes_unnamed |= not _CHECKING.match(" ".join([program, *arguments]))
    if has_acting_option or program in _UNPACKERS or any(map(_GENERATING.fullmatch, [program, *arguments])):
        effects.sweeping |= not any(map(_FILE_NAME.fullmatch, operands))
        effects.targets += operands
    elif program in _FORMATTERS or any(map(_FORMATTING.fullmatch, [program, *arguments])):
        effects.formats |= not any(map(_FILE_NAME.fullmatch, operands))
        effects.targets += operands


def _add_effects_after_git_option(arguments: list[str], effects: Effects) -> None:
    """Reads `git -C FOLDER …` and `git -c SETTING …`."""
    option, value, *rest = arguments
    outer = effects.folder
    if option == "-C":
        effects.folder = _entered([value], effects)
    effects.harmless &= option == "-C"  # A setting may name a program for Git to run.
    _add_effects(SimpleCommand(["git", *rest]), effects)
    effects.folder = outer


def _entered(operands: list[str], effects: Effects) -> str | None:
    """Gives the folder to which `cd` leads with these operands, or None if that can't be told."""
    return posixpath.normpath(found[0]) if len(found := _paths(operands, effects)) == 1 else None


def _add_git_effects(action: str, operands: list[str], options: set[str], effects: Effects) -> None:
    effects.harmless = False  # Even a commit may change files, through its hooks.
    names_files = "--" in options or any(word == "." or _FILE_NAME.fullmatch(word) for word in operands)
    starts_from_head = bool({"-b", "-c"} & options) and len(operands) == 1
    effects.moves_head |= action in _GIT_HEAD_MOVERS and not (names_files or starts_from_head)
    if action in _GIT_HEAD_MOVERS | _GIT_COMMITTERS:
        effects.git_folder = effects.folder
    if action == "reset" and options.isdisjoint(["--hard", "--keep", "--merge"]):
        effects.keeps_files = True
        return
    only_unstages = action == "restore" and options in ({"--staged"}, {"-S"})
    if action not in _GIT_REWRITERS or only_unstages or {"-b", "-c", "list", "show"} & {*options, *operands}:
        return
    effects.sweeping = True
    effects.targets += operands
    here = effects.folder or "."
    match action, operands:
        case "reset", ([] | ["HEAD"]) if "--hard" in options:
            effects.operations.append(Operation("discard", here, everywhere=True))
        case "stash", ["pop" | "apply"]:
            effects.operations.append(Operation("unstash", here, everywhere=True))
        case "stash", _ if _stashes_all(operands, options):
            effects.operations.append(Operation("stash", here, everywhere=True))
        case ("checkout", ["HEAD", *files]) | ("checkout", [*files]) | ("restore", [*files]) if options <= {"--", "-q"}:
            # In `git checkout main a.py`, the file comes from another commit. A lone branch name matches no file.
            if action == "restore" or files != operands or len(files) == 1 or all(map(_FILE_NAME.fullmatch, files)):
                effects.operations += [Operation("discard", path) for path in _paths(files, effects)]


def _only_prints(arguments: list[str], operands: list[str]) -> bool:
    """Recognizes `sed -n 10,20p FILE`, which agents use to read a part of a file."""
    return bool(operands and arguments == ["-n", *operands] and _PRINTING_SCRIPT.fullmatch(operands[0]))


def _stashes_all(operands: list[str], options: set[str]) -> bool:
    words = operands[1:] if operands[:1] == ["push"] else operands
    paths = len(words) - 1 if "-m" in options else len(words)  # The word after `-m` is a message.
    return paths == 0 and options <= {"-m", "-q", "-u", "--quiet", "--include-untracked"}


def _paths(words: list[str], effects: Effects) -> list[str]:
    """Makes paths relative to where the command started. Returns none if the shell may expand any of them."""
    plain = all(map(_PLAIN_PATH.fullmatch, words))
    return [posixpath.join(effects.folder, word) for word in words] if effects.folder and plain else []


def _written_files(program: str, arguments: list[str], operands: list[str]) -> list[str]:
    if program in ("sed", "perl"):  # On macOS, `-i` is followed by the suffix of a backup, which is mostly empty.
        has_suffix = any(option == "-i" and word[:1] in ("", ".") for option, word in pairwise(arguments))
        return operands[has_suffix + max(arguments.count("-e"), 1) :]
    if program == "cp":
        return operands[-1:]
    takes_no_value = set(arguments) <= {*operands, "-a"}
    return operands if program in ("tee", "touch") and takes_no_value else []


def _file_operations(program: str, arguments: list[str], operands: list[str]) -> list[Operation]:
    if program in ("rm", "unlink"):
        return [Operation("remove", path) for path in operands]
    options = [word for word in arguments if word.startswith("-")]
    if program != "mv" or len(operands) < 2 or not all(map(_PLAIN_MOVE.fullmatch, options)):
        return []
    *sources, destination = operands
    return [Operation("move", source, f"{destination}/." if len(sources) > 1 else destination) for source in sources]
