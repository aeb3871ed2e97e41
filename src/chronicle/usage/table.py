"""Usage as rows by day, project, source or model, and those rows as CSV."""

import csv
import io
from collections.abc import Sequence
from typing import Literal, Protocol

import msgspec

from chronicle.model.events import Tokens
from chronicle.usage.day_blocks import DayUsage
from chronicle.usage.report import NamedUsage, Usage
from chronicle.usage.spend import Spend

Grouping = Literal["day", "project", "source", "model"]


class UsageTable(msgspec.Struct):
    by: Grouping
    items: list[NamedUsage]
    total: Spend
    price_table: str


class _Project(Protocol):
    key: str
    name: str
    spend: Spend


class Report(Protocol):
    """The usage of an archive, or of a team."""

    total: Spend
    days: list[DayUsage]
    sources: list[NamedUsage]
    models: list[NamedUsage]

    @property
    def projects(self) -> Sequence[_Project]: ...


def table(usage: Usage, by: Grouping) -> UsageTable:
    return UsageTable(by, rows(usage, by), usage.total, usage.price_table)


def rows(usage: Report, by: Grouping) -> list[NamedUsage]:
    names = [project.name for project in usage.projects]
    items = {
        "day": [NamedUsage(day.day.isoformat(), day.spend) for day in usage.days],
        "project": [NamedUsage(p.name if names.count(p.name) == 1 else p.key, p.spend) for p in usage.projects],
        "source": usage.sources,
        "model": usage.models,
    }
    return items[by]


def as_csv(by: str, items: list[NamedUsage]) -> str:
    """Writes the table as CSV. An unknown value is an empty cell, never a zero."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([by, "calls", *Tokens.__struct_fields__, "cost_usd", "status", "estimated_calls"])
    for row in items:
        spend = row.spend
        counts = [spend.calls, *msgspec.structs.astuple(spend.tokens)]
        known = ["" if spend.status == "not_recorded" else count for count in counts]
        cost = "" if spend.cost is None else f"{spend.cost:.6f}"
        writer.writerow([_formula_safe(row.name), *known, cost, spend.status, spend.estimated_calls])
    return text.getvalue()


def _formula_safe(name: str) -> str:
    """Puts a quote before a name that a spreadsheet would run as a formula."""
    name = " ".join(name.split())
    return f"'{name}" if name.startswith(("=", "+", "-", "@")) else name
