"""One metric's scores across a run, in a few figures."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from math import ceil, floor, fsum, inf
from typing import Any

from evaldesk.domain.outcomes import ScoreState
from evaldesk.domain.spec.eval_spec import MetricSpec

BINS = 10
"""The number of bars in a histogram of scores from 0 to 1."""
_INNER_EDGES = [index / BINS for index in range(1, BINS)]
PERCENTILES = (10, 25, 75, 90)


@dataclass(frozen=True)
class MetricSummary:
    """One metric's figures for a run. A run's stored summary holds these fields, under these names."""

    name: str
    kind: str
    threshold: float
    scored: int
    passed: int
    errors: int
    not_applicable: int
    mean: float | None
    median: float | None
    percentiles: dict[str, float]
    passing_bins: list[int]
    failing_bins: list[int]
    """Both count the scores in each bin."""
    overall: dict[str, Any] = field(default_factory=dict)
    """The metric's own figures for the whole run."""
    unsure: int = 0
    informs: bool = False
    """Whether it only informs, and so fails no case."""

    @property
    def failed(self) -> int:
        return self.scored - self.passed

    @property
    def deciding_threshold(self) -> float | None:
        return None if self.informs else self.threshold


def bin_range(index: int) -> tuple[float, float]:
    """The lowest score in a bin, and the first that is past it. The last bin includes 1."""
    is_last = index == BINS - 1
    end = inf if is_last else (index + 1) / BINS
    return index / BINS, end


def quantiles(counts: Mapping[float, int], shares: Sequence[float]) -> list[float]:
    """The quantiles of counted values, interpolated between ranks as NumPy and spreadsheets do."""
    values = sorted(counts)
    running_counts = list(accumulate(map(counts.__getitem__, values)))
    last_rank = running_counts[-1] - 1
    found = []
    for share in shares:
        rank = share * last_rank
        below = values[bisect_right(running_counts, floor(rank))]
        above = values[bisect_right(running_counts, ceil(rank))]
        found.append(below + (above - below) * (rank - floor(rank)))
    return found


def summarize(spec: MetricSpec, counts: Mapping[float, int], states: Mapping[ScoreState, int]) -> MetricSummary:
    """Sums a metric up. `counts` says how many cases got each score, and `states` how many got none, and why."""
    threshold = spec.threshold or 0.0
    passing = [0] * BINS
    failing = [0] * BINS
    for value, count in counts.items():
        bins = passing if value >= threshold else failing
        bins[bisect_right(_INNER_EDGES, value)] += count
    scored = sum(counts.values())
    mean = median = None
    percentiles = {}
    if scored:
        mean = fsum(value * count for value, count in counts.items()) / scored
        median, *others = quantiles(counts, [0.5, *(percent / 100 for percent in PERCENTILES)])
        percentiles = {f"p{percent}": value for percent, value in zip(PERCENTILES, others, strict=True)}
    return MetricSummary(
        name=spec.label,
        kind=spec.kind,
        threshold=threshold,
        scored=scored,
        passed=sum(passing),
        errors=states.get(ScoreState.ERROR, 0),
        not_applicable=states.get(ScoreState.NOT_APPLICABLE, 0),
        mean=mean,
        median=median,
        percentiles=percentiles,
        passing_bins=passing,
        failing_bins=failing,
        unsure=states.get(ScoreState.UNSURE, 0),
        informs=bool(spec.informational),
    )
