"""Routes for usage, cost and prices."""

from typing import Annotated

import msgspec
from litestar import get, put
from litestar.params import FromPath, FromQuery, JSONBody

from chronicle.config import Price, save_setting
from chronicle.ingest.on_demand import synced_pk
from chronicle.server.parameters import MachineFilter, ProjectFilter, Since, TheArchive, Until, Zone
from chronicle.usage.filter import ReportFilter
from chronicle.usage.overview import Overview, overview
from chronicle.usage.prices import PriceList
from chronicle.usage.report import Usage, usage


class ModelPrice(msgspec.Struct):
    model: Annotated[str, msgspec.Meta(max_length=300)]
    price: Price


@get("/usage", sync_to_thread=True)
def get_usage(
    archive: TheArchive,
    source: FromQuery[str | None] = None,
    project: ProjectFilter = None,
    machine: MachineFilter = None,
    since: Since = None,
    until: Until = None,
    tz: Zone = None,
) -> Usage:
    """Tokens and their cost at list prices, by day, project, source and model, and the most expensive sessions."""
    return usage(archive, ReportFilter(source, project, machine, since, until, tz))


@get("/sessions/{id:str}/overview", sync_to_thread=True)
def get_overview(archive: TheArchive, id: FromPath[str]) -> Overview:
    """What the session cost and what it did, without inherited history."""
    pk = synced_pk(archive, id)
    with archive.reading():
        return overview(archive, pk)


@put("/prices", status_code=204, sync_to_thread=True)
def set_price(data: JSONBody[ModelPrice]) -> None:
    """Write a model's price, in US dollars per million tokens, to `config.toml`."""
    PriceList({data.model: data.price})  # This refuses a rate that makes no sense.
    save_setting(("prices", data.model), data.price)
