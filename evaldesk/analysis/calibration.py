"""How well a judge agrees with a person, and the pass rate once its errors are allowed for."""

from dataclasses import dataclass
from math import sqrt

from evaldesk.analysis.statistics import Z, wilson_interval
from evaldesk.domain.intervals import Estimate, Interval

# A corrected pass rate needs this many labels, and this many each of passes and of fails among them.
FEWEST_LABELS = 50
FEWEST_OF_A_CLASS = 10


@dataclass(frozen=True)
class Agreement:
    """The judge's verdicts against a person's labels, as the four counts of a confusion matrix."""

    both_pass: int = 0
    rejected_good: int = 0
    """The person passed them, and the judge failed them."""
    let_through: int = 0
    """The person failed them, and the judge passed them."""
    both_fail: int = 0

    @property
    def labels(self) -> int:
        return self.good + self.bad

    @property
    def good(self) -> int:
        """The outputs that the person passed."""
        return self.both_pass + self.rejected_good

    @property
    def bad(self) -> int:
        """The outputs that the person failed."""
        return self.let_through + self.both_fail

    @property
    def judge_passes(self) -> int:
        return self.both_pass + self.let_through

    @property
    def agreed(self) -> int:
        return self.both_pass + self.both_fail

    @property
    def accuracy(self) -> float | None:
        return self.agreed / self.labels if self.labels else None

    @property
    def is_enough(self) -> bool:
        """Whether there are enough labels to correct a pass rate."""
        return self.labels >= FEWEST_LABELS and min(self.good, self.bad) >= FEWEST_OF_A_CLASS

    @property
    def kappa(self) -> Estimate | None:
        """Cohen's kappa. None while the person and the judge have only ever given one and the same answer."""
        count = self.labels
        if not count:
            return None
        by_chance = (self.good * self.judge_passes + self.bad * (count - self.judge_passes)) / count**2
        if by_chance == 1:
            return None

        def kappa_at(accuracy: float) -> float:
            return max(-1.0, (accuracy - by_chance) / (1 - by_chance))

        low, high = wilson_interval(self.agreed, count)
        return Estimate(kappa_at(self.agreed / count), Interval(kappa_at(low), kappa_at(high)))


def corrected_pass_rate(agreement: Agreement, unlabelled: int, unlabelled_passes: int) -> Estimate:
    """The pass rate by the person's standard, from a random labelled sample and the verdicts on the other cases.

    This is the mean estimator of PPI++ (prediction-powered inference).
    """
    labels = agreement.labels
    person_rate = agreement.good / labels
    if not unlabelled:
        return Estimate(person_rate, wilson_interval(agreement.good, labels))
    judge_rate = agreement.judge_passes / labels
    unlabelled_rate = unlabelled_passes / unlabelled
    weight = _weight_of_judge(agreement, unlabelled, unlabelled_passes)
    rate = _as_share(weight * unlabelled_rate + person_rate - weight * judge_rate)
    variance_of_unlabelled = weight**2 * unlabelled_rate * (1 - unlabelled_rate) / unlabelled
    half_width = Z * sqrt(variance_of_unlabelled + _residual_variance(agreement, weight) / labels)
    return Estimate(rate, Interval(_as_share(rate - half_width), _as_share(rate + half_width)))


def _weight_of_judge(agreement: Agreement, unlabelled: int, unlabelled_passes: int) -> float:
    """How much the verdicts count, from 0 for a judge that tells nothing about the labels to 1."""
    labels = agreement.labels
    person_rate = agreement.good / labels
    judge_rate = agreement.judge_passes / labels
    covariance = agreement.both_pass / labels - person_rate * judge_rate
    overall_judge_rate = (judge_rate * labels + unlabelled_passes) / (labels + unlabelled)
    judge_variance = (1 + labels / unlabelled) * overall_judge_rate * (1 - overall_judge_rate)
    return _as_share(covariance / judge_variance) if judge_variance else 0.0


def _residual_variance(agreement: Agreement, weight: float) -> float:
    """The variance of a label minus its weighted verdict, where a pass is 1 and a fail is 0."""
    # One made-up error each way keeps a sample that happens to hold few from giving a narrow interval.
    count = agreement.labels + 2
    # Where both fail, the residual is 0 and adds nothing.
    residuals = (
        (1 - weight, agreement.both_pass),
        (1.0, agreement.rejected_good + 1),
        (-weight, agreement.let_through + 1),
    )
    mean = sum(residual * times for residual, times in residuals) / count
    return sum(residual**2 * times for residual, times in residuals) / count - mean**2


def _as_share(value: float) -> float:
    return min(1.0, max(0.0, value))
