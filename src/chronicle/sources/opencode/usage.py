"""Token counts, whose meaning depends on the release and the provider."""

import re

from chronicle.model.events import Tokens
from chronicle.sources.opencode.records import Usage

REASONING_APART = (1, 19)  # the first release that is known to leave it out of `output`


def tokens_of(usage: Usage, provider: str | None, version: str | None) -> Tokens:
    # A provider that reports its cache oddly makes OpenCode subtract too much.
    counts = (usage.input, usage.output, usage.cache.read, usage.cache.write)
    tokens = Tokens(*(max(count, 0) for count in counts))
    if usage.reasoning > 0 and _reasoning_is_apart(usage, provider, version):
        tokens.output += usage.reasoning
    return tokens


def _reasoning_is_apart(usage: Usage, provider: str | None, version: str | None) -> bool:
    """Newer releases leave it out of `output`. Older ones pass on what the provider said, and give no total."""
    if usage.reasoning > usage.output:
        return True
    if usage.total:
        return usage.total >= usage.input + usage.output + usage.reasoning + usage.cache.read + usage.cache.write
    release = tuple(map(int, re.findall(r"\d{1,6}", version or "")[:2]))
    return release >= REASONING_APART or provider in ("google", "google-vertex")
