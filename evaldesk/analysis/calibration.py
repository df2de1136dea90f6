"""How well a judge agrees with a person, and the pass rate once its errors are allowed for."""

from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

from evaldesk.analysis.statistics import Interval, Z, wilson_interval

FEWEST_LABELS = 50
FEWEST_OF_A_CLASS = 10


class Estimate(NamedTuple):
    value: float
    interval: Interval


@dataclass(frozen=True)
class Agreement:
    both_pass: int = 0
    rejected_good: int = 0
    let_through: int = 0
    both_fail: int = 0

    @property
    def labels(self) -> int:
        return self.good + self.bad

    @property
    def good(self) -> int:
        return self.both_pass + self.rejected_good

    @property
    def bad(self) -> int:
        return self.let_through + self.both_fail

    @property
    def accuracy(self) -> float | None:
        return (self.both_pass + self.both_fail) / self.labels if self.labels else None

    @property
    def is_enough(self) -> bool:
        return self.labels >= FEWEST_LABELS and min(self.good, self.bad) >= FEWEST_OF_A_CLASS

    @property
    def kappa(self) -> Estimate | None:
        """Cohen's. Undefined while the person and the judge have only ever given one and the same verdict."""
        judge_passes, count = self.both_pass + self.let_through, self.labels
        chance = (self.good * judge_passes + self.bad * (count - judge_passes)) / count**2 if count else 1
        if chance == 1 or self.accuracy is None:
            return None
        low, high = wilson_interval(self.both_pass + self.both_fail, count)
        value, low, high = (max(-1.0, (share - chance) / (1 - chance)) for share in (self.accuracy, low, high))
        return Estimate(value, (low, high))


def corrected_pass_rate(agreement: Agreement, unlabelled: int, unlabelled_passes: int) -> Estimate:
    """The mean estimator of PPI++, from a random labelled sample and the judge's verdicts on the other cases."""
    count = agreement.labels
    if not unlabelled:
        return Estimate(agreement.good / count, wilson_interval(agreement.good, count))
    human, judge = agreement.good / count, (agreement.both_pass + agreement.let_through) / count
    others = unlabelled_passes / unlabelled
    pooled = (judge * count + unlabelled_passes) / (count + unlabelled)
    spread = (1 + count / unlabelled) * pooled * (1 - pooled)
    weight = min(1.0, max(0.0, (agreement.both_pass / count - human * judge) / spread)) if spread else 0.0
    value = min(1.0, max(0.0, weight * others + human - weight * judge))
    # One made-up error each way keeps a sample that happens to hold few from giving a narrow interval.
    residuals = (
        (1 - weight, agreement.both_pass),
        (1.0, agreement.rejected_good + 1),
        (-weight, agreement.let_through + 1),
    )
    mean = sum(residual * times for residual, times in residuals) / (count + 2)
    variance = sum(residual**2 * times for residual, times in residuals) / (count + 2) - mean**2
    half = Z * sqrt(weight**2 * others * (1 - others) / unlabelled + variance / count)
    return Estimate(value, (max(0.0, value - half), min(1.0, value + half)))
