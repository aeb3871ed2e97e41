"""What sessions and projects are called."""

import re

from chronicle import paths
from chronicle.errors import InvalidError

LONGEST_NAME = 200
LONGEST_TITLE = 120

_VIRTUAL = re.compile(r"[\w.-]+-project:\w+")
_OPENING_HEADING = re.compile(r"(?:.*:\s+)?^# +(?:Plan: )?(\S.*)", re.MULTILINE)


def one_line(text: str, length: int = LONGEST_TITLE) -> str:
    line = " ".join(text[: 10 * length].split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def headline(prompt: str, length: int = LONGEST_TITLE) -> str:
    """The start of a prompt. One that opens with a plan or an issue is best told by its heading."""
    heading = _OPENING_HEADING.match(prompt.strip())
    return one_line(heading[1] if heading else prompt, length)


def session_title(name: str | None, summary: str | None, first_prompt: str | None, session_id: str) -> str:
    return name or one_line(summary or "") or headline(first_prompt or "") or session_id


def is_virtual(project_key: str) -> bool:
    """Whether the key stands in for a folder that is not known."""
    return bool(_VIRTUAL.fullmatch(project_key))


def project_name(key: str) -> str:
    return key if is_virtual(key) else paths.name(key)


def given_name(name: str | None) -> str | None:
    """Tidies a name that the user typed. Returns None for an empty one, which takes the name away."""
    if name and len(name) > LONGEST_NAME:
        message = f"A name can have up to {LONGEST_NAME} characters, and this one has {len(name)}."
        raise InvalidError(message, code="name_too_long", limit=LONGEST_NAME, length=len(name))
    return " ".join((name or "").split()) or None
