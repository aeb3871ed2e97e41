"""The maintained rules for the token formats of several hundred services, from Kingfisher.

Only its scanner is used. Its validators, which would send a secret to its service, are never called.
"""

import re
import threading
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from chronicle.config import data_dir, env_path

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

# The rules are written for source files, and want a space or a quote where prose and URLs have punctuation.
# NULs could make the text pass for UTF-16, and the offsets would be those of another text.
_SPACED = bytes(ord(" ") if byte > 127 or byte in b"\0,()[]{}<>|*&?!#" else byte for byte in range(256))
_METHOD_CALL = re.compile(rb"\w\.\w+\(")  # it has the shape of an old Vault token

_compiling = threading.Lock()


@cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Rules, Scanner

    # Compiling takes seconds, so the result is kept, and with Chronicle's other data.
    return Scanner(Rules(cache_dir=env_path("KF_RULE_CACHE_DIR") or data_dir() / "rules"))


def find(data: bytes) -> Iterator[tuple[int, int, str]]:
    """The start, the end and the rule of each secret."""
    with _compiling:
        scanner = _scanner()
    spaced = data.translate(_SPACED).replace(b". ", b"  ").replace(b".\n", b" \n").removesuffix(b".")
    for finding in scanner.scan(spaced):
        start, end = finding.location["start_offset"], finding.location["end_offset"]
        # The invisible ones are account names and hosts.
        if finding.visible and not _METHOD_CALL.fullmatch(data, start, end + 1):
            yield start, end, finding.rule_id.split(".")[1].removeprefix("secrets/")
