"""Routes that feed Playback. For a live session, the app adds the events of the stream to these answers."""

from litestar import get
from litestar.params import FromPath, FromQuery

from chronicle.ingest.on_demand import session_to_follow, synced_pk
from chronicle.model.rows import Page
from chronicle.playback import stored
from chronicle.playback.cards import Card, Part, Passage, passage, text_of
from chronicle.playback.find import Match, find
from chronicle.playback.outline import Outline
from chronicle.server.parameters import From, Length, Limit, Seq, TheArchive
from chronicle.store import events, sessions
from chronicle.store.paging import LARGEST
from chronicle.store.sessions import pk_of


@get("/sessions/{id:str}/outline", sync_to_thread=True)
def get_outline(archive: TheArchive, id: FromPath[str]) -> Outline:
    """Every card of the session, without its text. A card is a message, or a call with its result."""
    session_to_follow(archive, pk := pk_of(archive, id))
    return stored.session_outline(archive, pk)


@get("/sessions/{id:str}/cards", sync_to_thread=True)
def list_cards(archive: TheArchive, id: FromPath[str], start: From = 0, limit: Limit = 100) -> Page[Card]:
    """The cards that begin among `limit` events, with clipped texts. `next` is the next `from`."""
    return stored.cards(archive, pk_of(archive, id), start, limit)


@get("/sessions/{id:str}/prompts", sync_to_thread=True)
def list_prompts(archive: TheArchive, id: FromPath[str], start: From = 0, limit: Limit = 100) -> Page[stored.Prompt]:
    """The start of each prompt. `next` is the next `from`."""
    return stored.prompts(archive, pk_of(archive, id), start, limit)


@get("/sessions/{id:str}/passage", sync_to_thread=True)
def get_passage(
    archive: TheArchive,
    id: FromPath[str],
    key: FromQuery[str],
    part: FromQuery[Part],
    start: Seq = 0,
    limit: Length = LARGEST,
) -> Passage:
    """One text of an event: whole, or `limit` characters from `start`."""
    return passage(text_of(events.messages_by_key(archive, pk_of(archive, id), [key]), key, part), start, limit)


@get("/sessions/{id:str}/find", sync_to_thread=True)
def find_in_session(archive: TheArchive, id: FromPath[str], q: FromQuery[str]) -> Page[Match]:
    """Every event that holds `q`, in any case."""
    return Page(list(find(events.messages(archive, pk_of(archive, id)), q)), None)


@get("/sessions/{id:str}/models", sync_to_thread=True)
def list_models(archive: TheArchive, id: FromPath[str]) -> Page[str]:
    """The models that wrote the session's replies, even if its log counts no tokens."""
    return Page(events.reply_models(archive, pk_of(archive, id)), None)


@get("/sessions/{id:str}/origins", sync_to_thread=True)
def get_origins(archive: TheArchive, id: FromPath[str]) -> stored.Origins:
    """The titles of the session's parent and of the session that it was forked from, if the archive has them."""
    origins = stored.origins(archive, pk := pk_of(archive, id))
    if origins.parent is None or origins.parent_key:
        return origins
    synced_pk(archive, sessions.session(archive, pk).parent_id or id)  # The call may be in the parent's log alone.
    return stored.origins(archive, pk)
