"""The route that writes a brief for another tool."""

from typing import Annotated

from litestar import get
from litestar.params import FromPath, QueryParameter

from chronicle.handoff.brief import Handoff, handoff
from chronicle.handoff.recent import recent_history
from chronicle.handoff.tokens import DEFAULT_TOKENS, FEWEST_TOKENS
from chronicle.ingest.on_demand import synced_pk
from chronicle.server.parameters import TheArchive
from chronicle.store.paging import LARGEST


@get("/sessions/{id:str}/handoff", sync_to_thread=True)
def hand_off_session(
    archive: TheArchive,
    id: FromPath[str],
    tokens: Annotated[int, QueryParameter(ge=FEWEST_TOKENS, le=LARGEST)] = DEFAULT_TOKENS,
    drop: Annotated[list[int] | None, QueryParameter(description="The `seq` of each turn to leave out.")] = None,
    add: Annotated[list[int] | None, QueryParameter(description="The `seq` of each turn to give room first.")] = None,
    to: Annotated[str | None, QueryParameter(description="The key of a source whose tool is to be started.")] = None,
    folder: Annotated[str | None, QueryParameter(description="Where to start it, if the project has moved.")] = None,
) -> Handoff:
    """A redacted brief of at most `tokens`, from which another agent can carry on."""
    pk = synced_pk(archive, id)
    return handoff(archive, pk, tokens, drop=drop or (), add=add or (), to=to, folder=folder, read=recent_history)
