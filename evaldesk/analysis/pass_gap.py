"""The gap between two runs' pass rates, and what it shows."""

from statistics import NormalDist

import numpy as np

from evaldesk.analysis.score_gaps import Values, flips_in, shift_interval, shift_p_value
from evaldesk.analysis.statistics import SIGNIFICANCE, cases_needed, paired_interval
from evaldesk.domain.comparisons import Conclusion, PassGap
from evaldesk.domain.intervals import Interval

EQUIVALENCE_MARGIN = 0.05
"""Two runs are equivalent if the whole interval of their gap lies within this of 0."""
# Fewer flips than this can never be more than chance.
_FEWEST_CASES = 8
# Enough to keep every real gap, and to drop the error of adding floats.
_GAP_DECIMALS = 12


def pass_gap(shifts: Values) -> PassGap:
    """Measures the gap from how far each case's share of passing repeats moved. Without repeats, that is -1, 0 or 1."""
    pairs = len(shifts)
    gap = round(float(shifts.mean()), _GAP_DECIMALS) if pairs else 0.0
    interval = gap_interval(shifts, SIGNIFICANCE)
    p_value = shift_p_value(shifts)
    needed = max(cases_needed(variance_of(shifts), gap or EQUIVALENCE_MARGIN), pairs + 1, _FEWEST_CASES)
    return PassGap(gap, interval, p_value, conclusion_from(interval, p_value), needed)


def gap_interval(shifts: Values, level: float) -> Interval:
    """The interval of the gap at a significance level."""
    if flips := flips_in(shifts):
        return paired_interval(flips.improved, flips.regressed, len(shifts), z=NormalDist().inv_cdf(1 - level / 2))
    # One made-up flip each way, as `paired_interval` has, keeps a small sample from looking certain.
    interval = shift_interval(np.append(shifts, (-1, 1)), level)
    assert interval, "the made-up flips differ"
    return interval


def variance_of(shifts: Values) -> float:
    """The variance of a case's shift. A made-up flip keeps it above 0 where no case moved."""
    gap = float(shifts.mean()) if len(shifts) else 0.0
    return (float((shifts**2).sum()) + 1) / (len(shifts) + 1) - gap**2


def conclusion_from(interval: Interval, p_value: float) -> Conclusion:
    """What a gap shows. A winner needs both the interval and the test on its side."""
    if p_value < SIGNIFICANCE and interval.low > 0:
        return Conclusion.BETTER
    if p_value < SIGNIFICANCE and interval.high < 0:
        return Conclusion.WORSE
    if interval.low >= -EQUIVALENCE_MARGIN and interval.high <= EQUIVALENCE_MARGIN:
        return Conclusion.EQUIVALENT
    return Conclusion.INCONCLUSIVE
