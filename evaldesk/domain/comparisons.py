"""What comparing run B with run A can conclude, why, and whether B gets through a gate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import NamedTuple

from evaldesk.domain.intervals import Interval
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.reviews import Disagreement
from evaldesk.domain.runs import Run, RunCase
from evaldesk.domain.titled_names import TitledName

# Once undecided cases could move the gap by more than this, adding cases would not settle it.
_WIDE_RANGE_OF_GAPS = 0.1


class Change(StrEnum):
    """What happened to a case between the runs, in the order in which a reviewer wants to see them."""

    REGRESSED = "regressed"
    IMPROVED = "improved"
    MIXED = "mixed"
    UNSURE = "unsure"
    ERRORED = "errored"
    UNSCORED = "unscored"
    EDITED = "edited"
    ONLY_A = "only_a"
    ONLY_B = "only_b"
    UNCHANGED = "unchanged"


class Conclusion(StrEnum):
    """How B's pass rate compares with A's."""

    BETTER = "better"
    WORSE = "worse"
    EQUIVALENT = "equivalent"
    INCONCLUSIVE = "inconclusive"


class ConclusionCause(StrEnum):
    """What a conclusion rests on, or what keeps it open."""

    PASS_RATES = auto()
    """The pass rates show it, and there is nothing to add."""
    SCORES_FELL = auto()
    """The pass rates are equivalent, but B scores lower on a metric."""
    ONLY_WORDING = auto()
    """The pass rates show it, but they measure only closeness to the references' wording."""

    NO_COMMON_CASES = auto()
    ALL_CASES_EDITED = auto()
    OUTDATED_METRICS = auto()
    SCORED_DIFFERENTLY = auto()
    SCORED_UNEVENLY = auto()
    UNSURE_CASES = auto()
    MISSING_VERDICTS = auto()
    """Cases with an error or no result could change the conclusion."""
    TOO_FEW_FOR_EQUIVALENCE = auto()
    TOO_FEW_FOR_GAP = auto()


class GateFailure(StrEnum):
    """Why B does not get through a gate."""

    NOT_COMPARABLE = auto()
    LOST_PASSES = auto()
    WORSE = auto()
    MAY_BE_WORSE = auto()
    UNFINISHED = auto()


class FlipCause(StrEnum):
    """Why a case passed in one run and failed in the other although its output did not change."""

    JUDGE_NOISE = auto()
    """The same judge answered differently."""
    OTHER_SCORING = auto()


class CasePair(NamedTuple):
    """A case as each run saw it. It is None in a run that does not have it."""

    change: Change
    a: RunCase | None
    b: RunCase | None

    @property
    def sides(self) -> tuple[RunCase | None, RunCase | None]:
        return self.a, self.b

    @property
    def either(self) -> RunCase | None:
        """B's case, or else A's."""
        return self.b or self.a


@dataclass(frozen=True)
class PassGap:
    """B's pass rate minus A's, and what that shows."""

    gap: float
    interval: Interval
    p_value: float
    conclusion: Conclusion
    cases_needed: int
    """To show a gap of this size or, if there is none, that the runs are equivalent."""


@dataclass(frozen=True)
class ComparisonTotals:
    """The counts and statistics of a comparison."""

    change_counts: Mapping[Change, int]
    matched: int
    """The cases that both runs have, unedited."""
    decided: int
    """The matched cases that passed or failed in both runs."""
    pass_rate_a: float
    pass_rate_b: float
    """Both rates are of the decided cases."""
    pass_to_fail: int
    fail_to_pass: int
    lost_passes: int
    """The cases that passed in A and, for whatever reason, not in B."""
    measured: PassGap
    """The gap on the decided cases alone."""
    possible_gaps: Interval
    """The gap if the cases that are unsure, erred or have no result all turned out against B, or all for it."""
    conclusion: Conclusion
    may_be_worse: bool
    """Whether B is worse once the undecided cases count against it, or it erred where A passed."""
    could_be_settled: bool = field(default=False, kw_only=True)
    """It is inconclusive, and the undecided cases could turn out in a way that gives a conclusion."""

    def count(self, change: Change) -> int:
        return self.change_counts[change]

    @property
    def moved_in_score_only(self) -> int:
        """The cases that regressed or improved and kept their verdict."""
        return self.count(Change.REGRESSED) + self.count(Change.IMPROVED) - self.pass_to_fail - self.fail_to_pass


@dataclass(frozen=True)
class ComparisonSummary:
    """Two runs, with their totals and all else that bears on how to read the conclusion."""

    a: Run
    b: Run
    result: ComparisonTotals
    scored_differently: Sequence[TitledName]
    """The deciding metrics, and the model roles, that differ between the runs."""
    outdated_runs: Sequence[Run]
    """Those of the two that differ because an earlier version of a metric scored them."""
    scored_unevenly: Sequence[TitledName]
    """The deciding metrics that applied in one run and not in the other."""
    fallen_scores: Sequence[TitledName]
    """The metrics whose mean fell by more than chance."""
    measures_only_wording: bool
    disagreements: Sequence[Disagreement]
    """The reviews that speak against either run's verdicts."""

    @property
    def unfinished_runs(self) -> list[Run]:
        return [run for run in (self.a, self.b) if run.status is not JobStatus.COMPLETED]

    @property
    def is_finished(self) -> bool:
        return not self.unfinished_runs

    @property
    def cause(self) -> ConclusionCause:
        """The one thing that a reader most needs to know about the conclusion."""
        result = self.result
        if not result.matched:
            return ConclusionCause.ALL_CASES_EDITED if result.count(Change.EDITED) else ConclusionCause.NO_COMMON_CASES
        if self.scored_differently:
            return ConclusionCause.OUTDATED_METRICS if self.outdated_runs else ConclusionCause.SCORED_DIFFERENTLY
        if self.scored_unevenly:
            return ConclusionCause.SCORED_UNEVENLY
        if result.conclusion is Conclusion.INCONCLUSIVE:
            return _why_inconclusive(result)
        if result.conclusion is Conclusion.EQUIVALENT and self.fallen_scores:
            return ConclusionCause.SCORES_FELL
        return ConclusionCause.ONLY_WORDING if self.measures_only_wording else ConclusionCause.PASS_RATES

    def gate_failure(self, *, on_regression: bool, on_worse: bool) -> GateFailure | None:
        """Why B fails the gates that are switched on, or None if it passes them."""
        if not on_regression and not on_worse:
            return None
        result = self.result
        if not result.decided or self.scored_differently or self.scored_unevenly:
            return GateFailure.NOT_COMPARABLE
        if on_regression and result.lost_passes:
            return GateFailure.LOST_PASSES
        if on_worse and result.may_be_worse:
            return GateFailure.WORSE if result.conclusion is Conclusion.WORSE else GateFailure.MAY_BE_WORSE
        return None if self.is_finished else GateFailure.UNFINISHED


def _why_inconclusive(result: ComparisonTotals) -> ConclusionCause:
    # Either the decided cases alone would have given a conclusion, or there are none.
    is_held_open = result.measured.conclusion is not Conclusion.INCONCLUSIVE or not result.decided
    is_range_wide = result.possible_gaps.high - result.possible_gaps.low > _WIDE_RANGE_OF_GAPS
    are_most_unsure = result.count(Change.UNSURE) > result.count(Change.ERRORED)
    if are_most_unsure and (is_held_open or is_range_wide):
        return ConclusionCause.UNSURE_CASES
    if is_held_open:
        return ConclusionCause.MISSING_VERDICTS
    return ConclusionCause.TOO_FEW_FOR_GAP if result.measured.gap else ConclusionCause.TOO_FEW_FOR_EQUIVALENCE
