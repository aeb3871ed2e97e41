"""A measured figure, beside its target."""

import math
from collections.abc import Sequence
from typing import NamedTuple


class Figure(NamedTuple):
    what: str
    value: float
    unit: str
    under: float | None = None
    """The target, where lower is better."""
    at_least: float | None = None
    note: str = ""

    @property
    def met(self) -> bool | None:
        if self.under is not None:
            return self.value <= self.under
        return None if self.at_least is None else self.value >= self.at_least


def p95(samples: Sequence[float]) -> float:
    return sorted(samples)[math.ceil(0.95 * len(samples)) - 1]
