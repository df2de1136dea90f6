"""How a way of scoring agrees with people's grades, and which threshold would agree best."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from evaldesk.analysis.statistics import SIGNIFICANCE, mcnemar_p
from evaldesk.domain.grades import VERDICT_OF_LABEL, Label
from evaldesk.domain.outcomes import Score, Verdict, verdict_for

FEWEST_UNSEEN = 20
"""Fewer grades than this could hardly show a gain."""
# One case is too little to move a threshold for.
_SMALLEST_GAIN = 2
_THRESHOLD_DECIMALS = 2


class GradedScores(NamedTuple):
    """A case's scores, with a person's grade of its output."""

    label: Label
    scores: Mapping[int, Score]


class ThresholdAdvice(NamedTuple):
    metric: int
    """Its position in the spec."""
    threshold: float


class Gain(NamedTuple):
    """How two ways of scoring agree with the same grades."""

    grades: int
    before: int
    after: int
    is_real: bool
    """The difference is more than chance."""


def agrees(label: Label, verdict: Verdict) -> bool:
    return verdict is VERDICT_OF_LABEL[label]


def suggest_threshold(cases: Sequence[GradedScores], thresholds: Mapping[int, float]) -> ThresholdAdvice | None:
    """The one change of a threshold that would agree with the most grades. Of equals, it is the smallest change."""

    def agreement(tried: Mapping[int, float]) -> int:
        return sum(agrees(case.label, verdict_for(case.scores, tried)) for case in cases)

    options = []
    for metric, present in thresholds.items():
        values = sorted({value for case in cases if (value := case.scores[metric].value) is not None})
        # Halfway between two scores, a threshold depends least on the sample.
        for threshold in {round((low + high) / 2, _THRESHOLD_DECIMALS) for low, high in pairwise(values)}:
            merit = agreement({**thresholds, metric: threshold}), -abs(threshold - present)
            options.append((merit, ThresholdAdvice(metric, threshold)))
    if not options:
        return None
    (agreed, _), advice = max(options)
    return advice if agreed - agreement(thresholds) >= _SMALLEST_GAIN else None


def gain_between(before: Sequence[bool], after: Sequence[bool]) -> Gain:
    """Each sequence says, grade by grade, whether one way of scoring agreed with it."""
    won = sum(new and not old for old, new in zip(before, after, strict=True))
    lost = sum(old and not new for old, new in zip(before, after, strict=True))
    return Gain(len(before), sum(before), sum(after), is_real=mcnemar_p(won, lost) < SIGNIFICANCE)
