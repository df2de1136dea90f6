"""The gap between two runs' pass rates, and what it shows."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from evaldesk.analysis.score_gaps import Values, shift_interval, shift_p_value
from evaldesk.analysis.statistics import SIGNIFICANCE, Interval, cases_needed, mcnemar_p, paired_interval
from evaldesk.domain.i18n import tr

EQUIVALENCE_MARGIN = 0.05
# Fewer flips than this can never be more than chance.
_FEWEST_CASES = 8


class Conclusion(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    EQUIVALENT = "equivalent"
    INCONCLUSIVE = "inconclusive"

    @property
    def toned(self) -> tuple[str, str]:
        return {
            "better": ("▲ " + tr("Better"), "good"),
            "worse": ("▼ " + tr("Worse"), "bad"),
            "equivalent": (tr("Equivalent"), "muted"),
        }.get(self, (tr("Cannot tell yet"), "muted"))


@dataclass(frozen=True)
class PassGap:
    gap: float
    """B's pass rate minus A's."""
    interval: Interval
    p_value: float
    cases_needed: int
    """To show a gap of this size or, if there is none, that the runs are equivalent."""

    @property
    def conclusion(self) -> Conclusion:
        low, high = self.interval
        if (low > 0 or high < 0) and self.p_value < SIGNIFICANCE:
            return Conclusion.BETTER if low > 0 else Conclusion.WORSE
        if low >= -EQUIVALENCE_MARGIN and high <= EQUIVALENCE_MARGIN:
            return Conclusion.EQUIVALENT
        return Conclusion.INCONCLUSIVE


def pass_gap(shifts: Values) -> PassGap:
    """From how far each case's share of passing repeats moved. Without repeats, that is -1, 0 or 1."""
    pairs = len(shifts)
    gap = round(float(shifts.mean()), 12) if pairs else 0.0
    if np.isin(shifts, (-1, 0, 1)).all():
        improved, regressed = int((shifts > 0).sum()), int((shifts < 0).sum())
        interval, p_value = paired_interval(improved, regressed, pairs), mcnemar_p(improved, regressed)
    else:
        # One made-up flip each way, as `paired_interval` has, keeps a small sample from looking certain.
        padded = np.append(shifts, (-1, 1))
        interval, p_value = shift_interval(padded, SIGNIFICANCE) or (gap, gap), shift_p_value(shifts)
    variance = (float((shifts**2).sum()) + 1) / (pairs + 1) - gap**2
    needed = max(cases_needed(variance, gap or EQUIVALENCE_MARGIN), pairs + 1, _FEWEST_CASES)
    return PassGap(gap, interval, p_value, needed)
