"""One metric's scores across a run, in a few figures."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from math import fsum, inf

BINS = 10
_INNER_EDGES = [n / BINS for n in range(1, BINS)]


@dataclass(frozen=True)
class MetricSummary:
    name: str
    threshold: float
    scored: int
    passed: int
    errors: int
    not_applicable: int
    mean: float | None
    median: float | None
    passing_bins: list[int]
    failing_bins: list[int]


def bin_range(index: int) -> tuple[float, float]:
    """The lowest score in a bin, and the first that is past it. The last bin includes 1."""
    return index / BINS, inf if index == BINS - 1 else (index + 1) / BINS


def summarize(
    name: str, threshold: float, counts: Mapping[float, int], errors: int, not_applicable: int
) -> MetricSummary:
    """`counts` says how many cases got each score."""
    passing, failing = [0] * BINS, [0] * BINS
    for value, count in counts.items():
        (passing if value >= threshold else failing)[bisect_right(_INNER_EDGES, value)] += count
    scored = sum(counts.values())
    mean = median = None
    if scored:
        values = sorted(counts)
        ranks = list(accumulate(counts[value] for value in values))
        mean = fsum(value * count for value, count in counts.items()) / scored
        median = (values[bisect_right(ranks, (scored - 1) // 2)] + values[bisect_right(ranks, scored // 2)]) / 2
    return MetricSummary(name, threshold, scored, sum(passing), errors, not_applicable, mean, median, passing, failing)
