"""Sums usage in blocks of days, and caches each block, so that a report sums only the blocks that have changed."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple, TypeVar

import msgspec

from chronicle.store.usage import BLOCK_DAYS, DayRow, KindRow, Sums, View
from chronicle.usage.spend import Spend, combined, spend_of

EPOCH = date(1970, 1, 1)
MOST_CACHED = 1000

Key = TypeVar("Key")


class Share(msgspec.Struct, gc=False):
    cost: float
    """This counts only the calls that have a price."""
    tokens: int


class DayUsage(msgspec.Struct):
    day: date
    sessions: int
    spend: Spend
    sources: dict[str, Share]


class Block(NamedTuple):
    days: list[DayUsage]
    projects: list[tuple[int, Sums]]
    sources: list[tuple[str, Sums]]
    models: list[tuple[str, Sums]]


BySource = dict[str | None, Block]
"""The key None stands for all sources. All are summed at once, so that choosing a source needs no new query."""


class BlockCache:
    """For each project and machine, it has the latest sums of a whole block, and of one part of that block."""

    def __init__(self) -> None:
        self._cached: dict[Hashable, tuple[Hashable, BySource]] = {}

    def blocks(self, view: View, zone: tzinfo | None) -> Iterator[Block]:
        """Yields the view's blocks, the oldest first."""
        scope = view.scope
        for number, version in sorted(view.blocks().items()):
            # Windows has no local time for the first day of 1970.
            dates = [EPOCH + timedelta(max(number * BLOCK_DAYS + day, 2)) for day in range(BLOCK_DAYS + 1)]
            midnights = tuple(int(datetime.combine(day, time(), zone).timestamp()) for day in dates)
            covered = max(scope.since, midnights[0]), min(scope.until, midnights[-1])
            key = midnights, scope.project, scope.machine, covered == (midnights[0], midnights[-1])
            basis, block = self._cached.pop(key, (None, {}))
            if basis != (version, covered):
                block = _block(view, dates, midnights)
            self._cached[key] = (version, covered), block  # Inserting it again keeps the least recently used first.
            if len(self._cached) > MOST_CACHED:
                del self._cached[next(iter(self._cached))]
            if scope.source in block:
                yield block[scope.source]


def grouped(parts: Iterable[tuple[Key, Sums]]) -> list[tuple[Key, Sums]]:
    groups: defaultdict[Key, list[Sums]] = defaultdict(list)
    for key, sums in parts:
        groups[key].append(sums)
    return [(key, combined(group)) for key, group in groups.items()]


def _block(view: View, dates: list[date], midnights: tuple[int, ...]) -> BySource:
    days, kinds = view.days(midnights), view.kinds(midnights[0], midnights[-1])
    block: BySource = {None: _summed(dates, days, kinds)}
    for source in {row.source for row in days}:
        own_days, own_kinds = [row for row in days if row.source == source], [r for r in kinds if r.source == source]
        block[source] = _summed(dates, own_days, own_kinds)
    return block


def _summed(dates: list[date], days: list[DayRow], kinds: list[KindRow]) -> Block:
    by_day: defaultdict[int, list[tuple[str, int, Sums]]] = defaultdict(list)
    for day, source, sessions, sums in days:
        by_day[day].append((source, sessions, sums))
    return Block(
        days=[day_usage(dates[day], used) for day, used in sorted(by_day.items())],
        projects=grouped((project, sums) for project, _, _, sums in kinds),
        sources=grouped((source, sums) for _, source, _, sums in kinds),
        models=grouped((model, sums) for _, _, model, sums in kinds if sums.calls),
    )


def day_usage(day: date, used: list[tuple[str, int, Sums]]) -> DayUsage:
    return DayUsage(
        day,
        sum(sessions for _, sessions, _ in used),
        spend_of(combined(sums for _, _, sums in used)),
        {source: Share(round(sums.cost, 9), sums.tokens) for source, _, sums in used if sums.calls},
    )
