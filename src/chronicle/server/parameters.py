"""Parameters that many routes share."""

from typing import Annotated

import msgspec
from litestar.params import Parameter

LARGEST = 1 << 53

Limit = Annotated[int, Parameter(ge=1, le=10_000, description="The most items in one answer.")]
Seq = Annotated[int, Parameter(ge=0, le=LARGEST)]
ProjectId = Annotated[int, Parameter(ge=0, le=LARGEST)]
ProjectFilter = Annotated[int | None, Parameter(ge=0, le=LARGEST)]
Since = Annotated[str | None, Parameter(description="An ISO date or time, local unless it has an offset.")]
Until = Annotated[str | None, Parameter(description="Likewise. A date includes its whole day.")]


class Naming(msgspec.Struct):
    name: str | None
    """Null or empty takes the given name away."""
