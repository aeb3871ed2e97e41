"""Finds the token formats of several hundred services, with the rules that Kingfisher maintains.

Only its scanner is used. Its validators, which would send a secret to its service, are never called.
"""

import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from chronicle.config import data_dir, env_path

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

LOCK_NAME = "compile.lock"
LONGEST_WAIT_SECONDS = 20
"""After this long, a process stops waiting for another to compile the rules, since that one may be suspended."""

# NUL bytes could make the scanner take the text for UTF-16, and its offsets would then be wrong.
_ASCII = bytes(byte if 0 < byte < 128 else ord(" ") for byte in range(256))
# The rules are written for source files. They expect a space or a quote where prose and URLs have punctuation.
_SPACED = bytes(ord(" ") if byte in b",()[]{}<>|*&?!#" else byte for byte in range(256))
# A rule may match only part of a token, so each finding is widened to the whole token.
_START_OF_TOKEN, _REST_OF_TOKEN = re.compile(rb"[A-Za-z\d]{0,64}\Z"), re.compile(rb"[\w+/-]{0,4096}=*")
# The scanner hides the companion parts of a credential. Most are account names and hosts, but these are secret.
_SECRET_HALF = re.compile(r"-(?:secret|secret-access-key|security-token|passphrase|consumer-key)$")
_METHOD_CALL = re.compile(rb"\w\.\w+\(")  # A call such as `s.method(` looks like an old Vault token.

_compiling = threading.Lock()


@cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Rules, Scanner

    with nullcontext() if is_compiled() else _one_process_at_a_time():
        return Scanner(Rules(cache_dir=_cache_folder()))


@contextmanager
def _one_process_at_a_time() -> Iterator[None]:
    """A process that comes while another compiles waits for that result. Without a folder to lock, each compiles."""
    from filelock import FileLock  # It is slow to import, and rarely needed.

    folder = _cache_folder().parent
    with ExitStack() as held:
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            held.enter_context(FileLock(folder / LOCK_NAME, timeout=LONGEST_WAIT_SECONDS, mode=0o600))
        yield


def _cache_folder() -> Path:
    """Compiling the rules takes seconds, so the result is kept. Each version of Kingfisher has other rules."""
    return (env_path("KF_RULE_CACHE_DIR") or data_dir() / "rules") / version("kingfisher-secret-scanner")


def is_compiled() -> bool:
    return any(_cache_folder().glob("*"))


def compile_ahead() -> None:
    """Compiles the rules if no process has begun to. Otherwise it does not load them, as they take much memory."""
    with _compiling:
        if not (is_compiled() or _is_being_compiled()):
            _scanner()


def _is_being_compiled() -> bool:
    from filelock import FileLock, Timeout  # It is slow to import, and rarely needed.

    if (path := _cache_folder().with_name(LOCK_NAME)).exists():
        try:
            with FileLock(path, timeout=0, mode=0o600):
                return False
        except OSError as error:
            return isinstance(error, Timeout)
    return False


def find(data: bytes) -> Iterator[tuple[int, int, str]]:
    """Yields the start, the end and the rule of each secret."""
    with _compiling:
        scanner = _scanner()
    written = data.translate(_ASCII)
    spaced = written.translate(_SPACED).replace(b". ", b"  ").replace(b".\n", b" \n").removesuffix(b".")
    # The text is also scanned as it is written, since some secrets hold that punctuation.
    for text in dict.fromkeys([spaced, written]):
        for finding in scanner.scan(text):
            start, end = finding.location["start_offset"], finding.location["end_offset"]
            rule = finding.rule_id.split(".")[1].removeprefix("secrets/")
            if (finding.visible or _SECRET_HALF.search(rule)) and not _METHOD_CALL.fullmatch(data, start, end + 1):
                yield *_whole_token(data, start, end), rule


def _whole_token(data: bytes, start: int, end: int) -> tuple[int, int]:
    before, after = _START_OF_TOKEN.search(data, max(start - 64, 0), start), _REST_OF_TOKEN.match(data, end)
    return before.start() if before else start, after.end() if after else end
