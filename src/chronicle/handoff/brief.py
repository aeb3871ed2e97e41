"""Hands a session over: its brief, the turns to choose from, and the command that starts another tool on it."""

from collections.abc import Callable, Collection

import msgspec

from chronicle.errors import InvalidError
from chronicle.handoff import command
from chronicle.handoff.history import History, read_history
from chronicle.handoff.layout import write_brief
from chronicle.handoff.tokens import DEFAULT_TOKENS, FEWEST_TOKENS, count_tokens
from chronicle.ingest.resume.folder import chosen_folder, present_folder
from chronicle.ingest.resume.notices import Notice
from chronicle.model.naming import one_line
from chronicle.sources.registry import all_sources
from chronicle.store import sessions
from chronicle.store.archive import Archive


class HandoffTurn(msgspec.Struct):
    seq: int
    prompt: str
    """It is only the start, on one line."""
    included: bool


class HandoffTool(msgspec.Struct):
    key: str
    label: str


class Start(msgspec.Struct):
    """How to start a tool on the brief."""

    command: str
    arguments: list[str]
    """These are the program and its arguments, for running it in `folder` without a shell."""
    folder: str | None
    has_brief: bool
    """If false, the brief can't be an argument, and the prompt tells the agent to run `chronicle handoff`."""
    notices: list[Notice]


class Handoff(msgspec.Struct):
    session_id: str
    brief: str
    tokens: int
    """It is an estimate that errs on the high side, and is never over `budget`."""
    budget: int
    turns: list[HandoffTurn]
    tools: list[HandoffTool]
    """These can be started on a prompt."""
    start: Start | None = None


def handoff(
    archive: Archive,
    pk: int,
    tokens: int = DEFAULT_TOKENS,
    *,
    drop: Collection[int] = (),
    add: Collection[int] = (),
    to: str | None = None,
    folder: str | None = None,
    read: Callable[[Archive, int], History] = read_history,
) -> Handoff:
    """`drop` and `add` name turns by `seq`. `folder` is where the tool `to` starts, if not where the session ran."""
    if tokens < FEWEST_TOKENS:
        raise InvalidError(f"A brief needs at least {FEWEST_TOKENS} tokens, and the budget is {tokens}.")
    history = read(archive, pk)
    if unknown := {*drop, *add} - {turn.seq for turn in history.turns}:
        raise InvalidError(f"No turn starts at message {min(unknown)}. The brief gives each turn's number.")
    brief = write_brief(history, tokens, drop, add)
    turns = [HandoffTurn(turn.seq, one_line(turn.prompt), turn.seq in brief.turns) for turn in history.turns]
    tools = [HandoffTool(source.key, source.label) for source in command.startable_tools()]
    result = Handoff(history.session.id, brief.text, count_tokens(brief.text), tokens, turns, tools)
    if to is not None:
        options = [f"--tokens {tokens}", *(f"--drop {seq}" for seq in drop), *(f"--add {seq}" for seq in add)]
        folder, notices = (chosen_folder(folder), []) if folder else _folder(archive, pk)
        arguments = command.start_arguments(to, brief.text)
        if not (has_brief := command.can_carry(arguments, folder)):
            arguments = command.start_arguments(to, command.fetching_prompt(result.session_id, options))
        result.start = Start(command.start_line(folder, arguments), arguments, folder, has_brief, notices)
    return result


def _folder(archive: Archive, pk: int) -> tuple[str | None, list[Notice]]:
    session = sessions.session(archive, pk)
    source = all_sources().get(session.source)
    return present_folder(archive, pk, session, source) if source else (None if session.machine else session.cwd, [])
