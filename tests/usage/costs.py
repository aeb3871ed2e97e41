"""Published list prices, in dollars per million tokens, to work costs out without the price table."""

import msgspec
import pytest

from chronicle.store.sessions import pk_of
from chronicle.usage.filter import ReportFilter
from chronicle.usage.overview import overview
from chronicle.usage.report import usage
from tests.archives import import_all

SONNET = {"input": 3, "output": 15, "cache_read": 0.30, "cache_write_5m": 3.75, "cache_write_1h": 6}  # 4.5
GPT = {"input": 1.75, "output": 14, "cache_read": 0.175}  # 5.2 Codex


def dollars(rates, **tokens):
    return pytest.approx(sum(rates[kind] * count for kind, count in tokens.items()) / 1_000_000, abs=1e-9)


def counts(spend):
    return {kind: count for kind, count in msgspec.structs.asdict(spend.tokens).items() if count}


def imported(archive, zone_name="UTC", **filters):
    import_all(archive)
    return usage(archive, ReportFilter(zone_name=zone_name, **filters))


def overview_of(archive, id):
    import_all(archive)
    return overview(archive, pk_of(archive, id))


def by_day(report):
    return {day.day.isoformat(): day.spend.cost for day in report.days}


def configure(archive, toml):
    archive.path.with_name("config.toml").write_text(toml, encoding="utf-8")
