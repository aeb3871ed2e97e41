"""For a tool that keeps its logs inside each project.

Such a log names no folder, since it lies in it. It is kept as if the home folder were the project, beside a note that
says where the project really was.
"""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from urllib.parse import quote

import msgspec

from chronicle.sources.base import Original
from chronicle.sources.kit.decoding import decode_or_none
from chronicle.sources.kit.files import read_side_file
from chronicle.sources.kit.text_parts import new_document
from chronicle.sources.kit.walking import walk

DEEPEST_PROJECT = 3  # This reaches `github.com/owner/app`.
NOTE = "chronicle-projects.json"


def possible_projects(top: Path) -> Iterator[tuple[str, list[str]]]:
    """A folder that the user chose and those a few levels below it, with their files. No repository is entered."""
    for parent, folders, names in walk(top):
        is_last = ".git" in folders or ".git" in names or len(Path(parent).parts) - len(top.parts) >= DEEPEST_PROJECT
        folders[:] = [] if is_last else [name for name in folders if name[0] != "." and name != "node_modules"]
        yield parent, names


def kept_as(name: str, extracts: Iterable[Original]) -> Iterator[Original]:
    """Gives a file's extracts its usual name, whatever the user has called it."""
    for extract in extracts:
        yield msgspec.structs.replace(extract, name=name + extract.name[extract.name.rindex("#part-") :])


def kept_document(name: str, log: str, session_id: str, document: object) -> Original:
    """Keeps something that was learned from a log as a JSON file of this name."""
    return Original(log, f"{name}#part-{quote(session_id, safe='')}.json", partial(new_document, document))


def project_note(log: str, session_id: str, project: str | None) -> Original:
    """Keeps the folder of a session's project, for `noted_projects` to read back."""
    return kept_document(NOTE, log, session_id, {session_id: project})


def noted_projects(folder: str) -> dict[str, str | None]:
    """Where kept logs were unpacked into this folder, this gives the project of each session."""
    return decode_or_none(dict[str, str | None], read_side_file(os.path.join(folder, NOTE))) or {}
