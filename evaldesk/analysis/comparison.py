"""What changed between run A and run B, and whether the change is more than chance."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldesk.analysis.pairing import Pairing
from evaldesk.analysis.pass_gap import EQUIVALENCE_MARGIN, pass_gap
from evaldesk.analysis.score_gaps import SHIFT_DECIMALS, PairedScores, ScoreGap, Values, score_gaps
from evaldesk.domain.comparisons import Change, ComparisonTotals, Conclusion, PassGap
from evaldesk.domain.intervals import Interval
from evaldesk.domain.outcomes import Verdict

type Numbers = NDArray[np.int64]
type Flags = NDArray[np.bool_]

SCORE_TOLERANCE = 0.05
"""A score must move by more than this for its case to count as changed."""
NO_CASE = 0
"""The id of a case in the run that does not have it."""

# Arrays hold a change as its rank in `Change`, and a verdict as a code.
_CHANGES = tuple(Change)
_RANK = {change: rank for rank, change in enumerate(_CHANGES)}
_DECIDED_RANKS = [_RANK[change] for change in (Change.REGRESSED, Change.IMPROVED, Change.MIXED, Change.UNCHANGED)]
_VERDICT_CODES: dict[str | None, int] = {None: 0} | {verdict.value: code for code, verdict in enumerate(Verdict, 1)}
_NO_OUTPUT_HASH = 0


class CaseOutcome(NamedTuple):
    """How one case ended in one run."""

    verdict: str | None
    lowest: float
    """The share of its repeats that passed."""
    highest: float
    """The share that did not fail."""


_NOT_IN_RUN = CaseOutcome(None, 0.0, 1.0)


class MetricScores(NamedTuple):
    """One metric's scores in one run."""

    by_case: Mapping[int, float]
    decides: bool = True
    not_applicable: Collection[int] = ()
    """The cases to which it did not apply."""


class Side(NamedTuple):
    """All that a comparison needs to know of one run."""

    outcomes: Mapping[int, CaseOutcome]
    metrics: Sequence[MetricScores]
    """Those that both runs have, in the same order."""
    unsure_outputs: Mapping[int, int] = {}
    """By unsure case: a hash of its output. The same output is right in both runs, or wrong in both."""
    graded: Collection[int] = ()
    """The cases that people have graded. Their scores no longer say whether they got better."""


class PairIds(NamedTuple):
    """One row of a comparison."""

    change: Change
    in_a: int
    in_b: int


@dataclass(frozen=True)
class Comparison(ComparisonTotals):
    """The totals, with the pairs of cases behind them.

    Each array has a row for each pair, in the order of `Change`. Within a change, flipped verdicts come first, and
    then the largest shifts.
    """

    change_ranks: Numbers
    case_ids_in_a: Numbers
    case_ids_in_b: Numbers
    passed_in_a: Flags
    passed_in_b: Flags
    scores: list[PairedScores]
    """By shared metric. A pair that is not matched has no scores."""
    score_gaps: list[ScoreGap | None]
    uneven_metrics: list[int]
    """The positions of the deciding metrics that applied in only one run to more cases than the margin allows."""
    open_in_a: Numbers
    open_in_b: Numbers
    """The ids of the unsure cases whose grade would narrow the gap."""

    @property
    def row_count(self) -> int:
        return len(self.change_ranks)

    def rows(self, change: Change) -> Numbers:
        return np.flatnonzero(self.change_ranks == _RANK[change])

    def pair(self, row: int) -> PairIds:
        return PairIds(_CHANGES[self.change_ranks[row]], int(self.case_ids_in_a[row]), int(self.case_ids_in_b[row]))

    def decided_passes(self) -> dict[int, tuple[bool, bool]]:
        """By each decided case's id in B: whether it passed in A, and whether in B."""
        is_decided = np.isin(self.change_ranks, _DECIDED_RANKS)
        passes = zip(self.passed_in_a[is_decided].tolist(), self.passed_in_b[is_decided].tolist(), strict=True)
        return dict(zip(self.case_ids_in_b[is_decided].tolist(), passes, strict=True))


class _SideArrays:
    """One run's half of each pair, as arrays with a row for each pair."""

    def __init__(self, side: Side, case_ids: Sequence[int], is_matched: Flags) -> None:
        self.case_ids = np.array(case_ids, np.int64)
        outcomes = [side.outcomes.get(case_id, _NOT_IN_RUN) for case_id in case_ids]
        self.lowest = np.array([outcome.lowest for outcome in outcomes], np.float64)
        self.highest = np.array([outcome.highest for outcome in outcomes], np.float64)

        self.verdict_codes = np.array([_VERDICT_CODES[outcome.verdict] for outcome in outcomes], np.int64)
        self.passed: Flags = self.verdict_codes == _VERDICT_CODES[Verdict.PASSED]
        self.failed: Flags = self.verdict_codes == _VERDICT_CODES[Verdict.FAILED]
        self.errored: Flags = self.verdict_codes == _VERDICT_CODES[Verdict.ERRORED]
        self.is_unsure: Flags = self.verdict_codes == _VERDICT_CODES[Verdict.UNSURE]
        self.is_decided = self.passed | self.failed

        hashes = side.unsure_outputs
        self.output_hashes = np.array([hashes.get(case_id, _NO_OUTPUT_HASH) for case_id in case_ids], np.int64)
        self.is_graded: Flags = np.isin(self.case_ids, list(side.graded))
        self.scores: list[Values] = []
        self.not_applicable: list[Flags] = []
        for metric in side.metrics:
            scores = np.array([metric.by_case.get(case_id, nan) for case_id in case_ids], np.float64)
            self.scores.append(np.where(is_matched, scores, nan))
            self.not_applicable.append(np.isin(self.case_ids, list(metric.not_applicable)))


class _PassGaps(NamedTuple):
    """The gap on the decided pairs, and the gap if all that is undecided went against B, or for it."""

    measured: PassGap
    at_worst: PassGap
    at_best: PassGap

    @property
    def could_conclude(self) -> bool:
        """Whether the undecided cases could turn out in a way that gives a conclusion."""
        return any(gap.conclusion is not Conclusion.INCONCLUSIVE for gap in self)


def compare(pairing: Pairing, side_a: Side, side_b: Side, *, are_scored_alike: bool = True) -> Comparison:
    """Classifies each pair of cases, and concludes whether B is better or worse than A."""
    unmatched = {
        Change.EDITED: pairing.edited,
        Change.ONLY_A: [(case_id, NO_CASE) for case_id in pairing.only_a],
        Change.ONLY_B: [(NO_CASE, case_id) for case_id in pairing.only_b],
    }
    pairs = list(pairing.matched)
    for of_change in unmatched.values():
        pairs += of_change
    is_matched = np.arange(len(pairs)) < len(pairing.matched)
    a = _SideArrays(side_a, [in_a for in_a, _ in pairs], is_matched)
    b = _SideArrays(side_b, [in_b for _, in_b in pairs], is_matched)
    is_decided = is_matched & a.is_decided & b.is_decided
    deciding_metrics = [position for position, metric in enumerate(side_b.metrics) if metric.decides]

    shifts = _shifts(a, b, deciding_metrics)
    change_ranks = _classify(a, b, shifts)
    change_ranks[~is_matched] = [_RANK[change] for change, of_change in unmatched.items() for _ in of_change]
    kept_verdict = is_decided & (a.verdict_codes == b.verdict_codes)
    order = _reading_order(change_ranks, kept_verdict, shifts)

    def count_matched(is_chosen: Flags) -> int:
        return int((is_chosen & is_matched).sum())

    gaps = _pass_gaps(a, b, is_matched, is_decided)
    uneven_metrics = _uneven_metrics(a, b, deciding_metrics, is_decided)
    has_b_new_errors = count_matched(a.passed & b.errored) > 0
    has_a_new_errors = count_matched(b.passed & a.errored) > 0
    if are_scored_alike and not uneven_metrics:
        conclusion = _conclusion(gaps, has_a_new_errors=has_a_new_errors, has_b_new_errors=has_b_new_errors)
    else:
        conclusion = Conclusion.INCONCLUSIVE

    is_open = is_matched & ~_is_same_unsure_output(a, b)
    scores = [PairedScores(in_a, in_b) for in_a, in_b in zip(a.scores, b.scores, strict=True)]
    return Comparison(
        change_counts={change: int((change_ranks == rank).sum()) for change, rank in _RANK.items()},
        matched=len(pairing.matched),
        decided=count_matched(is_decided),
        pass_rate_a=_mean(a.lowest[is_decided]),
        pass_rate_b=_mean(b.lowest[is_decided]),
        pass_to_fail=count_matched(a.passed & b.failed),
        fail_to_pass=count_matched(a.failed & b.passed),
        lost_passes=count_matched(a.passed & ~b.passed),
        measured=gaps.measured,
        possible_gaps=Interval(gaps.at_worst.gap, gaps.at_best.gap),
        conclusion=conclusion,
        may_be_worse=has_b_new_errors or Conclusion.WORSE in (gaps.measured.conclusion, gaps.at_worst.conclusion),
        change_ranks=change_ranks[order],
        case_ids_in_a=a.case_ids[order],
        case_ids_in_b=b.case_ids[order],
        passed_in_a=a.passed[order],
        passed_in_b=b.passed[order],
        scores=[PairedScores(in_a[order], in_b[order]) for in_a, in_b in scores],
        score_gaps=score_gaps(scores),
        uneven_metrics=uneven_metrics,
        could_be_settled=conclusion is Conclusion.INCONCLUSIVE and gaps.could_conclude,
        open_in_a=a.case_ids[is_open & a.is_unsure & ~a.is_graded],
        open_in_b=b.case_ids[is_open & b.is_unsure & ~b.is_graded],
    )


def _shifts(a: _SideArrays, b: _SideArrays, deciding_metrics: Sequence[int]) -> Values:
    """How far each pair moved: a line for its share of passing repeats, and one for each deciding metric."""
    lines = [b.lowest - a.lowest]
    is_graded = a.is_graded | b.is_graded
    lines += [np.where(is_graded, 0, b.scores[position] - a.scores[position]) for position in deciding_metrics]
    return np.nan_to_num(np.round(lines, SHIFT_DECIMALS))


def _classify(a: _SideArrays, b: _SideArrays, shifts: Values) -> Numbers:
    """The rank of each pair's change, by the first rule that holds for it."""
    fell = shifts.min(axis=0) < -SCORE_TOLERANCE
    rose = shifts.max(axis=0) > SCORE_TOLERANCE
    rules = (
        (a.errored | b.errored, Change.ERRORED),
        (a.is_unsure | b.is_unsure, Change.UNSURE),
        (~(a.is_decided & b.is_decided), Change.UNSCORED),
        (a.passed & b.failed, Change.REGRESSED),
        (a.failed & b.passed, Change.IMPROVED),
        (fell & rose, Change.MIXED),
        (fell, Change.REGRESSED),
        (rose, Change.IMPROVED),
    )
    return np.select([holds for holds, _ in rules], [_RANK[change] for _, change in rules], _RANK[Change.UNCHANGED])


def _reading_order(change_ranks: Numbers, kept_verdict: Flags, shifts: Values) -> NDArray[np.intp]:
    largest_shift = np.where(change_ranks == _RANK[Change.UNCHANGED], 0, np.abs(shifts).max(axis=0))
    # The last key sorts first.
    return np.lexsort((-largest_shift, kept_verdict, change_ranks))


def _pass_gaps(a: _SideArrays, b: _SideArrays, is_matched: Flags, is_decided: Flags) -> _PassGaps:
    # A case that neither run could score tells nothing about either.
    is_counted = is_matched & (a.is_decided | b.is_decided | a.is_unsure | b.is_unsure)
    is_same_output = _is_same_unsure_output(a, b)

    def gap_if(shifts: Values) -> PassGap:
        return pass_gap(np.where(is_same_output, 0.0, np.round(shifts, SHIFT_DECIMALS))[is_counted])

    return _PassGaps(
        measured=pass_gap(np.round(b.lowest - a.lowest, SHIFT_DECIMALS)[is_decided]),
        at_worst=gap_if(b.lowest - a.highest),
        at_best=gap_if(b.highest - a.lowest),
    )


def _is_same_unsure_output(a: _SideArrays, b: _SideArrays) -> Flags:
    is_same: Flags = (a.output_hashes != _NO_OUTPUT_HASH) & (a.output_hashes == b.output_hashes)
    return is_same


def _uneven_metrics(a: _SideArrays, b: _SideArrays, deciding_metrics: Sequence[int], is_decided: Flags) -> list[int]:
    most_allowed = int(is_decided.sum()) * EQUIVALENCE_MARGIN
    uneven = []
    for position in deciding_metrics:
        applied_in_one_run = a.not_applicable[position] != b.not_applicable[position]
        if (applied_in_one_run & is_decided).sum() > most_allowed:
            uneven.append(position)
    return uneven


def _conclusion(gaps: _PassGaps, *, has_a_new_errors: bool, has_b_new_errors: bool) -> Conclusion:
    """What the decided pairs show, if that holds however the others turn out.

    A run has new errors if it erred on a case that the other one passed. Such a run never wins.
    """
    measured = gaps.measured.conclusion
    if gaps.at_worst.conclusion is not measured or gaps.at_best.conclusion is not measured:
        return Conclusion.INCONCLUSIVE
    if measured is Conclusion.BETTER and has_b_new_errors:
        return Conclusion.INCONCLUSIVE
    if measured is Conclusion.WORSE and has_a_new_errors:
        return Conclusion.INCONCLUSIVE
    return measured


def _mean(values: Values) -> float:
    return float(values.mean()) if len(values) else 0.0
