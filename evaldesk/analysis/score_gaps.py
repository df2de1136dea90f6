"""How far each metric moved between two runs, and whether by more than chance.

A case's shift is its score in B minus its score in A.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldesk.analysis.distributions import BINS
from evaldesk.analysis.statistics import SIGNIFICANCE, holm, mcnemar_p, paired_interval
from evaldesk.domain.intervals import Interval

type Values = NDArray[np.float64]

# Rounding a shift to this keeps 0.75 - 0.70 from counting as more than 0.05.
SHIFT_DECIMALS = 9
# With no more moved cases than this, their mean may be far from normal, so a permutation test replaces the t test.
_MOST_CASES_PERMUTED = 200
_PERMUTATIONS = 4000
_ROUNDING_ERROR = 1e-9


class PairedScores(NamedTuple):
    """One metric's scores in A and in B, with a row for each pair of cases and NaN where there is none."""

    a: Values
    b: Values


class Flips(NamedTuple):
    """How many cases went from 0 to 1, and from 1 to 0."""

    improved: int
    regressed: int


@dataclass(frozen=True)
class ScoreGap:
    """How one metric's mean moved, over the pairs of cases that it scored in both runs."""

    pairs: int
    mean_a: float
    mean_b: float
    interval: Interval | None
    """Of B minus A, widened for the number of metrics. None if every case moved by the same amount."""
    p_value: float
    """With Holm's correction."""

    @property
    def gap(self) -> float:
        return self.mean_b - self.mean_a

    @property
    def is_real(self) -> bool:
        """Whether the gap is more than chance."""
        may_be_zero = self.interval is not None and self.interval.low <= 0 <= self.interval.high
        return self.p_value < SIGNIFICANCE and not may_be_zero


def score_gaps(metrics: Sequence[PairedScores]) -> list[ScoreGap | None]:
    """The gap of each metric, or None for one that scored no case in both runs."""
    scored: dict[int, PairedScores] = {}
    for position, (a, b) in enumerate(metrics):
        is_in_both = ~np.isnan(a + b)
        if is_in_both.any():
            scored[position] = PairedScores(a[is_in_both], b[is_in_both])
    shifts = [np.round(b - a, SHIFT_DECIMALS) for a, b in scored.values()]
    p_values = [shift_p_value(of_metric) for of_metric in shifts]
    adjusted = holm(p_values)
    gaps: list[ScoreGap | None] = [None] * len(metrics)
    for index, (position, (a, b)) in enumerate(scored.items()):
        # The level at which Holm's method tests this metric.
        level = SIGNIFICANCE / sum(other >= p_values[index] for other in p_values)
        interval = shift_interval(shifts[index], level)
        gaps[position] = ScoreGap(len(a), float(a.mean()), float(b.mean()), interval, adjusted[index])
    return gaps


def bins_of(values: Values) -> NDArray[np.intp]:
    """The index of the histogram's bin that each score falls in."""
    return np.searchsorted(np.arange(1, BINS) / BINS, values, side="right")


def binned(values: Values) -> list[int]:
    """The number of scores in each bin."""
    scores = values[~np.isnan(values)]
    return [int(count) for count in np.bincount(bins_of(scores), minlength=BINS)]


def flips_in(shifts: Values) -> Flips | None:
    """Counts the shifts of scores that are only ever 0 or 1. None for any other scores."""
    if not np.isin(shifts, (-1, 0, 1)).all():
        return None
    return Flips(improved=int((shifts > 0).sum()), regressed=int((shifts < 0).sum()))


def shift_p_value(shifts: Values) -> float:
    """The two-sided p-value of the mean shift, by the test that suits the shifts."""
    # On flips, a t test would raise false alarms.
    if flips := flips_in(shifts):
        return mcnemar_p(flips.improved, flips.regressed)
    moved = shifts[shifts != 0]
    if len(moved) <= _MOST_CASES_PERMUTED:
        return _permutation_p_value(moved)
    return _t_test_p_value(shifts)


def _permutation_p_value(shifts: Values) -> float:
    """How often shifts of these sizes, with random signs, add up to as much."""
    # The seed and the sorting give the same p-value whatever the order of the cases, or of the runs.
    signs = np.random.default_rng(0).choice((-1.0, 1.0), (_PERMUTATIONS, len(shifts)))
    sums = signs @ np.sort(np.abs(shifts))
    is_as_extreme = np.abs(sums) >= abs(shifts.sum()) - _ROUNDING_ERROR
    return (int(is_as_extreme.sum()) + 1) / (_PERMUTATIONS + 1)


def _t_test_p_value(shifts: Values) -> float:
    from scipy.special import stdtr

    standard_error = shifts.std(ddof=1) / np.sqrt(len(shifts))
    if not standard_error:
        return 0.0
    return float(2 * stdtr(len(shifts) - 1, -abs(shifts.mean()) / standard_error))


def shift_interval(shifts: Values, level: float) -> Interval | None:
    """The interval of the mean shift at a significance level. None if every case moved by the same amount."""
    from scipy.special import ndtri, stdtrit

    if np.ptp(shifts) == 0:
        return None
    if flips := flips_in(shifts):
        return paired_interval(flips.improved, flips.regressed, len(shifts), z=float(ndtri(1 - level / 2)))
    half_width = stdtrit(len(shifts) - 1, 1 - level / 2) * shifts.std(ddof=1) / np.sqrt(len(shifts))
    mean = shifts.mean()
    return Interval(max(-1.0, float(mean - half_width)), min(1.0, float(mean + half_width)))
