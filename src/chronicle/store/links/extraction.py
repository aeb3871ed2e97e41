"""Finds the commits, branches and pull requests in events. It works on stored events, so it serves every source."""

import re
from collections.abc import Iterator
from itertools import islice

from chronicle.ansi import strip_ansi
from chronicle.model.events import Event
from chronicle.model.git_output import printed_commits
from chronicle.model.links import Link, LoggedBasis, pull_requests_in

MOST_NAMED = 50  # A message that names more hashes or pull requests than this holds a listing.
LONGEST_SUBJECT = 300

_WORD = r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s;&|"'])+"""
# A `git` just after a quote is a pattern or a message, unless the quote follows a shell's `-c`.
_GIT = re.compile(
    rf"""git(?<![\w.-]git)(?:(?<!["'`]git)|(?<=c ["']git))(?:\.exe)?(?: +(?:-[cC] +{_WORD}|--[\w-]+(?:=\S+)?))* +"""
    r"(commit|merge|revert|cherry-pick|rebase|pull|am|checkout|switch|worktree|branch|push|status|show|diff)(?![\w-])"
)
_MAKING = {"commit", "merge", "revert"}
_REPLAYING = {"cherry-pick", "rebase", "pull", "am"}
_PR_COMMAND = re.compile(r"(gh|glab)(?<!\wgh) +[pm]r +([a-z]+)(?: +#?([1-9]\d{0,8})(?![\w/.-]))?([^\n;&|]*)")
_PR_API = re.compile(r"gh +api\b[^\n;&|]*?repos/([^\s/]+/[^\s/]+)/pulls/([1-9]\d{0,8})\b")
_PR_TOOL = re.compile(r"create_?(?:pull|merge)_?request(?:$|[^_a-z])", re.IGNORECASE)
_PR_IN_PROSE = re.compile(r"[PMpm](?<!\w.)(?:R|ull [Rr]equest|erge [Rr]equest) ?[#!]? ?([1-9]\d{0,8})\b(?![.,]\d)")
_OTHER_REPOSITORY = re.compile(r"(?:-R|--repo)[ =]['\"]?([\w.-]+/[\w.-]+)(?![\w./-])")
_HASH = re.compile(r"(?:(?<![\w/#=-])|(?<=/commit/)|(?<=/commits/))(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,40}(?![\w/-])")
_HEX_RUN = re.compile(r"[0-9a-f][0-9a-f]{6,}")
_HEX_AS_X = bytes(ord("x" if byte in b"0123456789abcdef" else " ") for byte in range(256))
_MESSAGE = re.compile(
    r"""(?:[^\n;&|]|\\\n)*?\ (?:-[a-zA-Z]*m|--message)[ =]?
        (?: "?\$\(cat\ *<<[^\n]*\n\s*(?P<document>[^\n]*) | @['"]\r?\n(?P<here_string>[^\n]*)
          | "\s*(?P<double>(?:\\.|[^"\\\n])*) | '\s*(?P<single>[^'\n]*) | (?P<bare>[^\s;&|"']+) )
        | [^\n;&|]*?\ (?:-[a-zA-Z]*F|--file)[ =]?-\ [^\n]*?<<[^\n]*\n\s*(?P<input>[^\n]*)""",
    re.VERBOSE,
)
_ARGUMENTS = r"""(?:"[^"\n]*"|'[^'\n]*'|[^\n;&|"'])*?"""
_NO_COMMIT = {
    "commit": re.compile(rf"{_ARGUMENTS} --dry-run\b"),
    "merge": re.compile(rf"{_ARGUMENTS} --(?:abort|quit|no-commit|squash|ff-only)\b"),
    "revert": re.compile(rf"{_ARGUMENTS} (?:--abort|--quit|--no-commit|-n)\b"),
}
_NOTHING_STAGED = re.compile(r"^(?:nothing|nothing added|no changes added) to commit\b", re.MULTILINE)
_GIT_ERROR = re.compile(r"(?:^|(?<=: ))(?:fatal|error): ", re.MULTILINE)
_LOG_LINE = re.compile(r"^([0-9a-f]{7,64}) (?:\([^()\n]*\) )?(.+)$", re.MULTILINE)
_NAME = r"(\w[\w./+@#-]*)(?=[\s;&|)'\"]|$)"
_NEW_BRANCH = {
    "checkout": re.compile(rf"[^\n;&|]*? -q?[bB] +['\"]?{_NAME}"),
    "switch": re.compile(rf"[^\n;&|]*? (?:-q?[cC]|--create) +['\"]?{_NAME}"),
    "worktree": re.compile(rf" +add\b[^\n;&|]*? -[bB] +['\"]?{_NAME}"),
    "branch": re.compile(rf" +['\"]?(?!\d>){_NAME}"),
}
_ON_BRANCH = re.compile(
    r"(?:^|(?<=: ))(?:On branch (\S+)$|(?:Switched to(?: a new)? branch|Already on) '(\S+)'$)", re.MULTILINE
)
_PUSHED = re.compile(r"^ *(?:\* \[new branch\]|\+? ?[0-9a-f]{7,}\.{2,3}[0-9a-f]{7,}) +(\S+) +-> (\S+)", re.MULTILINE)


def may_link(event: Event) -> bool:
    """A quick test, which lets through every event that has a link. It spares the one writer nearly all others."""
    if event.kind == "tool_use":
        if event.tool_kind == "shell":
            command = event.tool_target or ""
            verbs = set(_GIT.findall(command))
            with_git = verbs - {"show", "diff"} or (verbs and _hashes(command))
            return bool(with_git or _PR_COMMAND.search(command) or _PR_API.search(command))
        return bool(_PR_TOOL.search(event.tool_name or "")) or (event.tool_kind == "web" and _names_pr(event))
    if event.kind == "tool_result":
        return " changed, " in (event.text or "") and bool(printed_commits(event.text))
    return event.kind in ("user", "assistant") and bool(links_in_text(event.text or ""))


def links_in_text(text: str) -> list[Link]:
    """Finds what a prompt or a reply names."""
    hashes = _hashes(text)
    urls = list(islice(pull_requests_in(text), MOST_NAMED))
    numbers = _PR_IN_PROSE.findall(text) if "PR" in text or "MR" in text or " request" in text else []
    with_url = {str(each.number) for each in urls}
    return [
        *(Link("commit", hash, "named") for hash in hashes[:MOST_NAMED]),
        *(each.link("named") for each in urls),
        *(Link("pr", number, "named") for number in numbers[:MOST_NAMED] if number not in with_url),
    ]


def links_in_call(call: Event, result: Event | None) -> list[Link]:
    output = strip_ansi(result.text or "").replace("\r\n", "\n") if result else ""
    succeeded = result is not None and not result.is_error
    if call.tool_kind == "shell":
        command = call.tool_target or ""
        return [
            *_commits(command, output, failed=bool(result and result.is_error)),
            *_branches(command, output, succeeded),
            *_pull_requests(command, output),
        ]
    if _PR_TOOL.search(call.tool_name or ""):
        return [each.link("created") for each in islice(pull_requests_in(output), 1) if succeeded]
    return [each.link("named") for each in pull_requests_in(call.tool_target or "") if call.tool_kind == "web"]


def _hashes(text: str) -> list[str]:
    """Trying the whole pattern only where hex digits stand is several times quicker."""
    if b"xxxxxxx" not in text.encode(errors="replace").translate(_HEX_AS_X):
        return []
    return [found[0] for run in _HEX_RUN.finditer(text) if (found := _HASH.match(text, run.start()))]


def _names_pr(event: Event) -> bool:
    return any(pull_requests_in(event.tool_target or ""))


def _commits(command: str, output: str, failed: bool) -> Iterator[Link]:
    calls = list(_GIT.finditer(command))
    verbs, printed = {call[1] for call in calls}, printed_commits(output)[:MOST_NAMED]
    if not verbs & (_MAKING | _REPLAYING):
        # A script may have committed, or a file may have been shown. Only the commit's time can tell which.
        yield from (Link("commit", "", "command", each.subject[:LONGEST_SUBJECT]) for each in printed if each.subject)
        printed = []
    for each in printed:
        basis: LoggedBasis = "printed" if verbs & _MAKING and (each.branch or "rebase" not in verbs) else "replayed"
        yield Link("commit", each.hash, basis, each.subject[:LONGEST_SUBJECT])
        if each.branch:
            yield Link("branch", each.branch, "committed")
    making = [call for call in calls if call[1] in _MAKING]
    for call in making if len(printed) < len(making) else ():
        if _made_nothing(call, calls, output, failed):
            continue
        subject = _subject(command, call.end())
        if not (subject and any(each.subject.startswith(subject) for each in printed)):
            # Agents often follow `git commit -q` with `git log --oneline -1`.
            listed = [hash for hash, said in _LOG_LINE.findall(output) if said == subject] if subject else []
            yield Link("commit", listed[0], "printed", subject) if listed else Link("commit", "", "command", subject)
    if verbs & _REPLAYING:
        yield Link("commit", "", "replayed")
    for call in calls:
        if call[1] in ("show", "diff", "checkout", "cherry-pick", "revert"):
            arguments = re.split(r"[\n;&|]", command[call.end() : call.end() + 500])[0]
            yield from (Link("commit", hash, "named") for hash in _hashes(arguments))


def _made_nothing(call: re.Match[str], calls: list[re.Match[str]], output: str, failed: bool) -> bool:
    """Tells whether Git refused to commit, or was told not to. A failure alone may be a timeout, or a later push."""
    if _NO_COMMIT[call[1]].match(call.string, call.end()):
        return True
    if sum(each[1] in {*_MAKING, "status"} for each in calls) > 1:  # The output may be another call's.
        return False
    return bool(_NOTHING_STAGED.search(output) or (failed and call is calls[-1] and _GIT_ERROR.search(output)))


def _subject(command: str, start: int) -> str:
    """Gives the first line of the message that follows `git commit`, or nothing if only the shell can know it."""
    found = _MESSAGE.match(command, start, start + 20_000)
    if not found or not found.lastgroup:
        return ""
    subject = found[found.lastgroup]
    if found.lastgroup in ("double", "bare"):
        if re.search(r"(?<!\\)[$`]", subject):
            return ""
        subject = re.sub(r"""\\([$`"\\])""", r"\1", subject)
    return subject.strip()[:LONGEST_SUBJECT]


def _branches(command: str, output: str, succeeded: bool) -> Iterator[Link]:
    calls = list(_GIT.finditer(command))
    verbs = {call[1] for call in calls}
    for call in calls if succeeded else ():
        if call[1] in _NEW_BRANCH and (new := _NEW_BRANCH[call[1]].match(command, call.end())):
            yield Link("branch", new[1], "created")
    if verbs & {"checkout", "switch", "status"}:
        yield from (Link("branch", on or switched, "visited") for on, switched in _ON_BRANCH.findall(output))
    if "push" in verbs:
        # A fetch reports in the same form, but under "From". A push reports under "To".
        for report in re.findall(r"(?:^|(?<=: ))To \S+\n((?: .*\n?)+)", output, re.MULTILINE):
            names = (name for pair in _PUSHED.findall(report) for name in pair if name != "HEAD")
            yield from (Link("branch", name, "pushed") for name in names)


def _pull_requests(command: str, output: str) -> Iterator[Link]:
    for program, verb, number, rest in _PR_COMMAND.findall(command):
        if verb == "create":
            # The URL of a new pull request stands alone, and after a failure it names the one that already exists.
            lines = [line.removeprefix("Output:").strip() for line in output.split("\n")]
            basis: LoggedBasis = "named" if "already exists" in output else "created"
            yield from (each.link(basis) for line in lines for each in pull_requests_in(line) if each.url == line)
        elif number:
            other = _OTHER_REPOSITORY.search(rest) if program == "gh" else None
            yield _on_github(other[1], number) if other else Link("pr", number, "named")
        else:
            yield from (each.link("named") for each in pull_requests_in(rest))
    for repository, number in _PR_API.findall(command):
        is_spelled_out = re.fullmatch(r"[\w.-]+/[\w.-]+", repository)
        yield _on_github(repository, number) if is_spelled_out else Link("pr", number, "named")


def _on_github(repository: str, number: str) -> Link:
    return Link("pr", number, "named", f"https://github.com/{repository}/pull/{number}")
