"""Two compared runs, with all that the window and the exports show of them."""

from dataclasses import dataclass
from typing import NamedTuple

from evaldesk.analysis.comparison import Comparison
from evaldesk.analysis.pairing import identity_of
from evaldesk.analysis.score_gaps import ScoreGap
from evaldesk.analysis.slices import SliceShift
from evaldesk.domain.comparisons import CasePair, ComparisonSummary, FlipCause
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.runs import RunCase
from evaldesk.domain.spec.differences import Difference


class SharedMetric(NamedTuple):
    """A metric that both runs have, with its position in each run's spec."""

    name: str
    in_a: int
    in_b: int


@dataclass(frozen=True)
class RunComparison(ComparisonSummary):
    """The summary of a comparison, with the pairs of cases, the metrics, the slices and the set-up behind it."""

    result: Comparison
    metrics: list[SharedMetric]
    slices: list[SliceShift]
    setup: list[Difference]
    is_judged: bool
    """Whether a judge has a part in B's verdicts."""

    @property
    def metric_gaps(self) -> list[tuple[SharedMetric, ScoreGap | None]]:
        return list(zip(self.metrics, self.result.score_gaps, strict=True))

    def flip_cause(self, pair: CasePair) -> FlipCause | None:
        """Why a pair's verdict flipped although its output did not change. None if that did not happen."""
        a, b = pair.sides
        if not a or not b or {a.verdict, b.verdict} != {Verdict.PASSED, Verdict.FAILED}:
            return None
        # With repeats, only the first of the outputs is loaded.
        if self.a.repeats > 1 or self.b.repeats > 1 or not _is_same_answer(a, b):
            return None
        return FlipCause.JUDGE_NOISE if self.is_judged and not self.scored_differently else FlipCause.OTHER_SCORING


def _is_same_answer(a: RunCase, b: RunCase) -> bool:
    """Whether both runs scored the same output to the same question."""
    if not a.generation or not b.generation:
        return False
    return (
        a.generation.output == b.generation.output
        and a.generation.fields == b.generation.fields
        and a.content.retrieval_context == b.content.retrieval_context
        and identity_of(a.content) == identity_of(b.content)
    )
