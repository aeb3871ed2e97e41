"""Names the tool, the session and the prompt behind an edit."""

import msgspec

from chronicle.store import authorship, sessions
from chronicle.store.activity import visit
from chronicle.store.archive import Archive
from chronicle.timetravel.answers import Revision

PROMPT_LENGTH = 2000


class OriginPrompt(msgspec.Struct):
    session_id: str
    """For a subagent's edit, that of the session that started the subagent."""
    seq: int
    key: str
    text: str
    """Clipped."""


class Origin(msgspec.Struct):
    """The call that made an edit."""

    source: str
    session_id: str
    session_title: str
    seq: int
    key: str
    ts: str | None
    path: str
    """What the file was called then."""
    prompt: OriginPrompt | None


def origin_of(archive: Archive, revision: Revision) -> Origin:
    return Origin(
        source=revision.source,
        session_id=revision.session_id,
        session_title=sessions.heading(archive, revision.session).title,
        seq=revision.seq,
        key=revision.key,
        ts=revision.ts,
        path=revision.path,
        prompt=_prompt(archive, revision.session, revision.seq),
    )


def _prompt(archive: Archive, session: int, seq: int, below: frozenset[int] = frozenset()) -> OriginPrompt | None:
    """What a person typed, which for a subagent is in the session above it."""
    at = visit(archive, session)
    prompt = authorship.prompt_before(archive, session, seq)
    if at.parent is not None and at.parent not in below:
        call = authorship.seq_of_call(archive, at.parent, at.spawned_by, at.started_at)
        if call is not None and (above := _prompt(archive, at.parent, call, below | {session})):
            return above
    if prompt is None:
        return None
    text = (prompt.text or "").strip()
    clipped = text if len(text) <= PROMPT_LENGTH else text[:PROMPT_LENGTH] + "…"
    return OriginPrompt(at.id, prompt.seq, prompt.key, clipped)
