"""What a user can do with a session at this moment."""

import shlex

import msgspec

from chronicle import paths
from chronicle.ingest.removal import Refusal, refusal_to_delete
from chronicle.model.rows import Session
from chronicle.sources.registry import all_sources
from chronicle.store import ledger, sessions
from chronicle.store.archive import Archive


class Actions(msgspec.Struct):
    resume_command: str | None
    only_copy: bool
    """Removing the session from Chronicle would lose messages for good."""
    can_delete_source: bool
    delete_refusal: Refusal | None


def actions_for(archive: Archive, pk: int) -> Actions:
    tree = sessions.sessions_by_pk(archive, sessions.descendants(archive, [pk]))
    only_copy = any(session.source_gone or sessions.has_missing(archive, each) for each, session in tree.items())
    refusal = refusal_to_delete(archive, pk)
    return Actions(
        _resume_command(tree[pk], ledger.identity_of(archive, pk).native_id), only_copy, not refusal, refusal
    )


def _resume_command(session: Session, native_id: str) -> str | None:
    source = all_sources().get(session.source)
    if not source or session.parent_id or session.source_gone or native_id.startswith("-"):
        return None
    words = source.resume_command(native_id)
    if not words or not "".join([*words, session.cwd or ""]).isprintable():
        return None
    if session.cwd and paths.is_windows(session.cwd):
        return f"cd -LiteralPath {_for_powershell(session.cwd)}; {' '.join(map(_for_powershell, words))}"
    return (f"cd {shlex.quote(session.cwd)} && " if session.cwd and session.cwd[0] == "/" else "") + shlex.join(words)


def _for_powershell(word: str) -> str:
    plain = word.replace("-", "").replace("_", "").isalnum()
    return word if plain else "'" + "".join(char * 2 if char in "'‘’‚‛" else char for char in word) + "'"
