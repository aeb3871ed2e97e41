"""Reports usage over the whole archive: by day, project, source and model, and the most expensive sessions."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import chain
from weakref import WeakKeyDictionary

import msgspec

from chronicle.model.naming import project_name, session_title
from chronicle.store.archive import Archive
from chronicle.store.calls import SessionCalls
from chronicle.store.usage import QUARTER, Sums
from chronicle.store.usage_cache import UsageCache
from chronicle.usage.day_blocks import BlockCache, DayUsage, Key, grouped
from chronicle.usage.filter import EVERYTHING, ReportFilter
from chronicle.usage.model_names import row_names
from chronicle.usage.prices import PriceList, table_version
from chronicle.usage.spend import Spend, add_call, combined, spend_of

MOST_EXPENSIVE = 10
NO_MODEL = ""


class ProjectUsage(msgspec.Struct):
    id: int
    name: str
    key: str
    spend: Spend


class NamedUsage(msgspec.Struct):
    name: str
    spend: Spend


class SessionUsage(msgspec.Struct):
    id: str
    title: str
    source: str
    project_id: int
    project_name: str
    spend: Spend
    """This includes the session's subagents, and covers only the chosen period."""


class Usage(msgspec.Struct):
    """Days are in order, and days without activity are left out. The other lists have the most expensive first."""

    total: Spend
    sessions: int
    days: list[DayUsage]
    projects: list[ProjectUsage]
    sources: list[NamedUsage]
    models: list[NamedUsage]
    dearest: list[SessionUsage]
    price_table: str
    """The version of genai-prices."""


_caches: WeakKeyDictionary[Archive, tuple[UsageCache, BlockCache]] = WeakKeyDictionary()


def usage(archive: Archive, only: ReportFilter = EVERYTHING) -> Usage:
    """Sums each call on the day that it was made."""
    zone, scope, prices = only.zone(), only.scope(), PriceList.configured()
    cache, block_cache = _caches.setdefault(archive, (UsageCache(archive.path), BlockCache()))
    with cache.current(prices.basis, partial(_tally, prices), scope) as view:
        blocks = list(block_cache.blocks(view, zone))
        sessions, expensive = view.most_expensive(MOST_EXPENSIVE)
        projects = view.projects()
    names = {id: given or project_name(key) for id, (key, given) in projects.items()}
    rows = row_names(model for block in blocks for model, _ in block.models)
    models = [(rows[model], sums) for block in blocks for model, sums in block.models]
    return Usage(
        total=spend_of(combined(sums for block in blocks for _, sums in block.sources)),
        sessions=sessions,
        days=[day for block in blocks for day in block.days],
        projects=[
            ProjectUsage(id, names[id], projects[id][0], spend)
            for id, spend in ranked(block.projects for block in blocks)
        ],
        sources=[NamedUsage(*each) for each in ranked(block.sources for block in blocks)],
        models=[NamedUsage(*each) for each in ranked([models])],
        dearest=[
            SessionUsage(id, session_title(*titles, id), tool, project_id, names[project_id], spend_of(sums))
            for id, titles, tool, project_id, sums in expensive
        ],
        price_table=table_version(),
    )


def _tally(prices: PriceList, session: SessionCalls, since: int, until: int) -> dict[tuple[int, str], Sums]:
    """Sums a session's calls by quarter of an hour and model."""
    sums: defaultdict[tuple[int, str], Sums] = defaultdict(Sums)
    for call in session.calls:
        if since <= call.at < until:
            add_call(sums[call.at - call.at % QUARTER, call.model], call, prices.cost(call))
    # A session without recorded calls still counts as activity.
    if not session.calls and since <= session.started < until:
        sums[session.started - session.started % QUARTER, NO_MODEL].unrecorded = session.unrecorded
    return sums


def ranked(parts: Iterable[list[tuple[Key, Sums]]]) -> list[tuple[Key, Spend]]:
    totals = sorted(grouped(chain.from_iterable(parts)), key=lambda each: (-each[1].cost, -each[1].tokens))
    return [(key, spend_of(sums)) for key, sums in totals]
