"""How far each metric moved between two runs, and whether by more than chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evaldesk.analysis.distributions import BINS
from evaldesk.analysis.statistics import SIGNIFICANCE, Interval, holm, mcnemar_p, paired_interval

Values = NDArray[np.float64]
_FLIP_TEST_UP_TO = 200
_FLIPS = 4000


@dataclass(frozen=True)
class ScoreGap:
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
        return self.p_value < SIGNIFICANCE and (self.interval is None or self.interval[0] * self.interval[1] > 0)


def score_gaps(metrics: Sequence[tuple[Values, Values]]) -> list[ScoreGap | None]:
    """Each entry holds one metric's scores in A and B, with NaN for none."""
    paired = {n: (a[both], b[both]) for n, (a, b) in enumerate(metrics) if (both := ~np.isnan(a + b)).any()}
    shifts = {n: np.round(b - a, 9) for n, (a, b) in paired.items()}
    plain = {n: shift_p_value(shift) for n, shift in shifts.items()}
    gaps: list[ScoreGap | None] = [None] * len(metrics)
    for n, adjusted in zip(plain, holm(list(plain.values())), strict=True):
        level = SIGNIFICANCE / sum(other >= plain[n] for other in plain.values())
        a, b = paired[n]
        gaps[n] = ScoreGap(len(a), float(a.mean()), float(b.mean()), shift_interval(shifts[n], level), adjusted)
    return gaps


def bins_of(values: Values) -> NDArray[np.intp]:
    return np.searchsorted(np.arange(1, BINS) / BINS, values, side="right")


def binned(values: Values) -> list[int]:
    return list(map(int, np.bincount(bins_of(values[~np.isnan(values)]), minlength=BINS)))


def _flips(shifts: Values) -> tuple[int, int] | None:
    """For a metric that is only ever 0 or 1, on which a t test would raise false alarms."""
    return (int((shifts > 0).sum()), int((shifts < 0).sum())) if np.isin(shifts, (-1, 0, 1)).all() else None


def shift_p_value(shifts: Values) -> float:
    from scipy.special import stdtr

    if flips := _flips(shifts):
        return mcnemar_p(*flips)
    if len(moved := shifts[shifts != 0]) <= _FLIP_TEST_UP_TO:
        signs = np.random.default_rng(0).choice((-1.0, 1.0), (_FLIPS, len(moved)))
        as_extreme = np.abs(signs @ np.sort(np.abs(moved))) >= abs(moved.sum()) - 1e-9
        return (int(as_extreme.sum()) + 1) / (_FLIPS + 1)
    error = shifts.std(ddof=1) / np.sqrt(len(shifts))
    return float(2 * stdtr(len(shifts) - 1, -abs(shifts.mean()) / error)) if error else 0.0


def shift_interval(shifts: Values, level: float) -> Interval | None:
    from scipy.special import ndtri, stdtrit

    if np.ptp(shifts) == 0:
        return None
    if flips := _flips(shifts):
        return paired_interval(*flips, len(shifts), float(ndtri(1 - level / 2)))
    half = stdtrit(len(shifts) - 1, 1 - level / 2) * shifts.std(ddof=1) / np.sqrt(len(shifts))
    return max(-1.0, float(shifts.mean() - half)), min(1.0, float(shifts.mean() + half))
