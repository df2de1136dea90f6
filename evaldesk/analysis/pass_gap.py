"""The gap between two runs' pass rates, and what it shows."""

import numpy as np

from evaldesk.analysis.score_gaps import Values, flips_in, shift_interval, shift_p_value
from evaldesk.analysis.statistics import SIGNIFICANCE, cases_needed, mcnemar_p, paired_interval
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
    if flips := flips_in(shifts):
        interval = paired_interval(flips.improved, flips.regressed, pairs)
        p_value = mcnemar_p(flips.improved, flips.regressed)
    else:
        # One made-up flip each way, as `paired_interval` has, keeps a small sample from looking certain.
        padded = np.append(shifts, (-1, 1))
        interval = shift_interval(padded, SIGNIFICANCE) or Interval(gap, gap)
        p_value = shift_p_value(shifts)
    # A made-up flip also keeps the variance above 0 where no case moved.
    variance = (float((shifts**2).sum()) + 1) / (pairs + 1) - gap**2
    needed = max(cases_needed(variance, gap or EQUIVALENCE_MARGIN), pairs + 1, _FEWEST_CASES)
    return PassGap(gap, interval, p_value, conclusion_from(interval, p_value), needed)


def conclusion_from(interval: Interval, p_value: float) -> Conclusion:
    """What a gap shows. A winner needs both the interval and the test on its side."""
    if p_value < SIGNIFICANCE and interval.low > 0:
        return Conclusion.BETTER
    if p_value < SIGNIFICANCE and interval.high < 0:
        return Conclusion.WORSE
    if interval.low >= -EQUIVALENCE_MARGIN and interval.high <= EQUIVALENCE_MARGIN:
        return Conclusion.EQUIVALENT
    return Conclusion.INCONCLUSIVE
