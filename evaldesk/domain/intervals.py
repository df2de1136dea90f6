"""A measured value, and the range that it may lie in."""

from typing import NamedTuple


class Interval(NamedTuple):
    low: float
    high: float


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    value: float
    interval: Interval
