"""Every source: the built-in six, and those that other packages add by an entry point.

Even a sync with nothing to do loads them all, so the larger ones import their readers only when a log is opened.
"""

import pkgutil
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from chronicle.config import Settings
from chronicle.errors import InvalidError, NotFoundError
from chronicle.sources.base import Source

ENTRY_POINT_GROUP = "chronicle.sources"
BUILT_IN = (
    "chronicle.sources.claude_code:ClaudeCode",
    "chronicle.sources.codex:Codex",
    "chronicle.sources.cursor:Cursor",
    "chronicle.sources.opencode:OpenCode",
    "chronicle.sources.gemini_cli:GeminiCli",
    "chronicle.sources.copilot_chat:CopilotChat",
)


@cache
def all_sources() -> dict[str, Source]:
    sources: list[Source] = []
    for name in (*BUILT_IN, *(point.value for point in entry_points(group=ENTRY_POINT_GROUP))):
        try:
            sources.append(pkgutil.resolve_name(name)())
        except (ImportError, AttributeError) as error:
            raise InvalidError(f"The source {name} can't be loaded: {error}") from error
    return {source.key: source for source in sources}


def source_named(key: str) -> Source:
    if key not in all_sources():
        raise NotFoundError(f"There is no source {key!r}. The sources are {', '.join(all_sources())}.")
    return all_sources()[key]


def sources_named(key: str | None) -> list[Source]:
    """That one, or all."""
    return [source_named(key)] if key else list(all_sources().values())


def folders_of(source: Source, settings: Settings) -> list[Path]:
    """The tool's usual places, and those that `config.toml` adds."""
    added = settings.sources[source.key].folders if source.key in settings.sources else ()
    return list(dict.fromkeys([*source.folders(), *(Path(folder).expanduser().absolute() for folder in added)]))
