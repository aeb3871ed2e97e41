"""What a report of usage, or a digest, covers."""

import math
from datetime import datetime, tzinfo

import msgspec

from chronicle.model.time import period, zone_named
from chronicle.store.usage import FOREVER, Scope


class ReportFilter(msgspec.Struct, frozen=True):
    source: str | None = None
    project: int | None = None
    machine: str | None = None
    since: str | None = None
    until: str | None = None
    """`since` and `until` are dates or phrases, as the user gave them."""
    zone_name: str | None = None
    """Days are those of this time zone, or else of this machine."""

    def zone(self) -> tzinfo | None:
        return zone_named(self.zone_name)

    def scope(self) -> Scope:
        start, end = period(self.since, self.until, self.zone())
        since, until = _seconds(start) if start else 0, _seconds(end) if end else FOREVER
        return Scope(self.source, self.project, since, until, self.machine)


EVERYTHING = ReportFilter()


def _seconds(moment: str) -> int:
    return math.ceil(datetime.fromisoformat(moment).timestamp())
