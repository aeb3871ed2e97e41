"""Judges from a shell command's text what it may have done to files. Nothing here runs it."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

LONGEST = 20_000  # a longer command is not taken apart, and may have done anything

_HERE_DOCUMENT = re.compile(r"""(<<-?[ \t]*['"]?(\w+)['"]?)([^\n]*)\n.*?^\s*\2$""", re.DOTALL | re.MULTILINE)
_TOKEN = re.compile(
    r"""\d*>&[\d-]+|[\d&]?>>?\|?|<+|&&|\|\||[;|&()\n]|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;|&()<>])+"""
)
_SEPARATORS = {"&&", "||", ";", "|", "&", "(", ")", "\n"}
_ASSIGNMENT = re.compile(r"\w+=")
_FILE_NAME = re.compile(r"[\w/-]{1,200}\.\w{1,10}")
_WRITES_IN_CODE = re.compile(r"\.write|writeFile|Set-Content|Out-File")
_PLAIN_PATH = re.compile(r"[\w./@+, -]+")
_IN_PLACE = re.compile(r"-[a-zA-Z0]*i.*|--in-?place.*")
_PRINTING_SCRIPT = re.compile(r"[\d,$;p ]+")
_ACTING_OPTION = re.compile(r"-(?:exec|execdir|ok|okdir|delete|fprint.*|fls)|--(?:output|pre|open-files).*")
_REWRITING = re.compile(r"--(?:fix|write)\b.*|(?:.*[:-])?(?:format|fmt|fix)|create(?:-.*)?|init|new|generate")


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_READERS = _names(
    "[ basename cat cd cmp cut date df diff dirname du echo egrep false fgrep file find grep head id jq ls mkdir nl od "
    "printenv printf ps pwd readlink realpath rg seq sleep stat tac tail test tr true uname wc which whoami"
)
_GIT_READERS = _names(
    "add blame branch describe diff fetch grep log ls-files remote rev-parse shortlog show status tag"
)
_GIT_REWRITERS = _names("am apply checkout cherry-pick clean merge pull rebase reset restore revert stash switch")
_GIT_COMMITTERS = _names("am cherry-pick commit merge pull rebase revert")
_WRITERS = _names("cp dos2unix install ln mv rm rsync tee touch truncate unix2dos unlink")
_FORMATTERS = _names("autopep8 black clang-format gofmt goimports isort patch prettier rustfmt tar unzip yapf")
_WRAPPERS = _names("command do else env nice npx sudo then time uvx xargs")


@dataclass
class Effects:
    harmless: bool = True
    """It is known to change no file."""
    sweeping: bool = False
    """It is of a kind that rewrites files without naming them."""
    targets: list[str] = field(default_factory=list)
    """The paths and patterns that it writes to, as typed."""
    removed: list[str] = field(default_factory=list)
    moved: list[tuple[str, str]] = field(default_factory=list)
    """These two are relative to where it started, and happened if it succeeded."""
    folder: str | None = "."
    """Where it ended. None if that can't be told."""
    commits: bool = False

    def names(self) -> set[str]:
        """The last part of each target: it stands for the same file or folder from wherever the command ran."""
        return {posixpath.basename(target.rstrip("/")) for target in self.targets}


def effects_of(command: str | None) -> Effects:
    if not command or len(command) > LONGEST:
        return Effects(harmless=False)
    effects = Effects(harmless="$(" not in command and "`" not in command)
    tokens = _TOKEN.findall(_HERE_DOCUMENT.sub(r"\1\3", command).replace("\\\n", " "))
    # Only in such a chain does success at the end show that every part ran.
    effects.harmless &= not any(token[0] == "#" for token in tokens)  # a quote in a comment would hide what follows
    certain = _SEPARATORS.intersection(tokens) <= {"&&"}
    for words in _simple_commands(tokens, effects):
        _judge(posixpath.basename(words[0]), words[1:], effects, certain)
    if not effects.harmless and _WRITES_IN_CODE.search(command):
        effects.targets += _FILE_NAME.findall(command)
    return effects


def _simple_commands(tokens: list[str], effects: Effects) -> Iterator[list[str]]:
    words: list[str] = []
    rest = iter([*tokens, ";"])
    for token in rest:
        if token in _SEPARATORS:
            if words:
                yield words
            words = []
        elif token.startswith("<"):
            if next(rest, "") == "(":
                effects.harmless = False
        elif token.lstrip("0123456789&") in (">", ">>", ">|"):
            if (target := _unquoted(next(rest, ""))) != "/dev/null":
                effects.harmless = False
                effects.targets.append(target)
        elif words or not (token in _WRAPPERS or _ASSIGNMENT.match(token)):
            words += [] if token.lstrip("0123456789").startswith(">&") else [_unquoted(token)]


def _unquoted(token: str) -> str:
    try:
        return "".join(shlex.split(token)) if "'" in token or '"' in token or "\\" in token else token
    except ValueError:
        return token


def _judge(program: str, arguments: list[str], effects: Effects, certain: bool) -> None:
    operands = [word for word in arguments if not word.startswith("-")]
    acts = any(map(_ACTING_OPTION.fullmatch, arguments))
    if program == "git" and operands:
        action = operands.pop(0)
        effects.commits |= not _GIT_COMMITTERS.isdisjoint(arguments)
        if action in _GIT_READERS and not acts:
            return
        if action not in ("mv", "rm") or "--cached" in arguments:
            effects.harmless = False  # even a commit runs hooks
            if action in _GIT_REWRITERS and not {"-b", "-c", "list"}.intersection(arguments):
                effects.sweeping = True
                effects.targets += operands
            return
        program = action
    if program == "cd":
        known = effects.folder and len(operands) == 1 and _PLAIN_PATH.fullmatch(operands[0])
        effects.folder = posixpath.normpath(posixpath.join(effects.folder or "", operands[0])) if known else None
    prints = program == "sed" and arguments[:1] == ["-n"] and arguments[1:] == operands != []
    if (program in _READERS and not acts) or (prints and _PRINTING_SCRIPT.fullmatch(operands[0])):
        return
    effects.harmless = False
    if program in _WRITERS or (program in ("sed", "perl") and any(map(_IN_PLACE.fullmatch, arguments))):
        effects.targets += operands[-1:] if program == "cp" else operands
        effects.sweeping |= len(operands) <= (program in ("sed", "perl")) or any("$" in word for word in operands[-1:])
        if certain and effects.folder and all(map(_PLAIN_PATH.fullmatch, operands)):
            _note_paths(program, [posixpath.join(effects.folder, word) for word in operands], effects)
    elif acts or program in _FORMATTERS or any(map(_REWRITING.fullmatch, [program, *arguments])):
        effects.sweeping |= not any(map(_FILE_NAME.fullmatch, operands))
        effects.targets += operands


def _note_paths(program: str, operands: list[str], effects: Effects) -> None:
    if program in ("rm", "unlink"):
        effects.removed += operands
    elif program == "mv" and len(operands) == 2:
        source, destination = operands
        into_folder = destination.endswith(("/", ".")) or (_has_suffix(source) and not _has_suffix(destination))
        effects.moved.append(
            (source, posixpath.join(destination, posixpath.basename(source)) if into_folder else destination)
        )


def _has_suffix(path: str) -> bool:
    return bool(posixpath.splitext(path)[1])
