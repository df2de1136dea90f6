"""A|B: what changed between two runs, and whether the change is more than chance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldesk.analysis.pairing import Pairing
from evaldesk.analysis.score_gaps import SIGNIFICANCE, ScoreGap, Values, score_gaps
from evaldesk.analysis.statistics import Interval, cases_needed, mcnemar_p, paired_interval
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Verdict

SCORE_TOLERANCE = 0.05
EQUIVALENCE_MARGIN = 0.05
NO_CASE = 0


class Change(StrEnum):
    """In the order in which a reviewer wants to see them."""

    REGRESSED = "regressed"
    IMPROVED = "improved"
    MIXED = "mixed"
    ERRORED = "errored"
    UNSCORED = "unscored"
    EDITED = "edited"
    ONLY_A = "only_a"
    ONLY_B = "only_b"
    UNCHANGED = "unchanged"

    @property
    def label(self) -> str:
        return tr(_CHANGE_LABELS[self])

    @property
    def toned(self) -> tuple[str, str]:
        """The label with its sign, and its tone."""
        sign, tone = {"regressed": ("▼ ", "bad"), "improved": ("▲ ", "good"), "errored": ("", "warning")}.get(
            self, ("", "muted")
        )
        return sign + self.label, tone


_CHANGE_LABELS = {
    Change.REGRESSED: later("Regressed"),
    Change.IMPROVED: later("Improved"),
    Change.MIXED: later("Mixed"),
    Change.ERRORED: later("Errored"),
    Change.UNSCORED: later("Unscored"),
    Change.EDITED: later("Edited"),
    Change.ONLY_A: later("Only in A"),
    Change.ONLY_B: later("Only in B"),
    Change.UNCHANGED: later("Unchanged"),
}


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


class Side(NamedTuple):
    verdicts: Mapping[int, str | None]
    scores: Sequence[Mapping[int, float]]
    """For each metric that both runs have, the score by case."""


Numbers = NDArray[np.int64]
_RANK = {change: rank for rank, change in enumerate(Change)}
_UNDECIDED, PASSED, FAILED, _ERRORED = range(4)
_CODES: dict[str | None, int] = {
    Verdict.PASSED.value: PASSED,
    Verdict.FAILED.value: FAILED,
    Verdict.ERRORED.value: _ERRORED,
}


@dataclass(frozen=True)
class Comparison:
    """The arrays have a row per pair of cases, in the order of `Change`, and within it the largest move first."""

    case_ids: tuple[Numbers, Numbers]
    verdicts: tuple[Numbers, Numbers]
    changes: Numbers
    scores: list[tuple[Values, Values]]
    """By shared metric. NaN where there is no score, or the pair stays out of the statistics."""
    score_gaps: list[ScoreGap | None]
    matched: int
    decided: int
    """Matched, and passed or failed in both runs."""
    pass_to_fail: int
    fail_to_pass: int
    lost_passes: int
    """Passed in A and, for whatever reason, not in B."""
    p_value: float
    conclusion: Conclusion
    conclusion_if_complete: Conclusion
    """From the decided pairs alone."""
    may_be_worse: bool
    """If the cases that B did not decide count against it, or it erred where A passed."""
    shares_metrics: bool
    scored_unevenly: list[int]
    """The shared metrics that applied in one run and not in the other, to more cases than the margin."""

    @property
    def gap(self) -> float:
        return (self.fail_to_pass - self.pass_to_fail) / self.decided if self.decided else 0.0

    @property
    def pass_rates(self) -> list[float]:
        """Of A and B, on the decided pairs."""
        return [int((side[self.is_decided()] == PASSED).sum()) / max(self.decided, 1) for side in self.verdicts]

    @property
    def interval(self) -> Interval:
        return paired_interval(self.fail_to_pass, self.pass_to_fail, self.decided)

    @property
    def cases_needed(self) -> int:
        """To show a gap of the present size or, if there is none, that the runs are equivalent."""
        flips = (self.fail_to_pass + self.pass_to_fail + 1) / (self.decided + 1)
        return max(cases_needed(flips - self.gap**2, self.gap or EQUIVALENCE_MARGIN), self.decided + 1, 8)

    def rows(self, change: Change) -> Numbers:
        return np.flatnonzero(self.changes == _RANK[change])

    def count(self, change: Change) -> int:
        return len(self.rows(change))

    def pair(self, row: int) -> tuple[Change, int, int]:
        return list(Change)[self.changes[row]], int(self.case_ids[0][row]), int(self.case_ids[1][row])

    def is_decided(self) -> NDArray[np.bool_]:
        return np.isin(
            self.changes, [_RANK[c] for c in (Change.REGRESSED, Change.IMPROVED, Change.MIXED, Change.UNCHANGED)]
        )


def compare(pairing: Pairing, a: Side, b: Side, *, shares_metrics: bool = True) -> Comparison:
    apart = {
        Change.EDITED: pairing.edited,
        Change.ONLY_A: [(case_id, NO_CASE) for case_id in pairing.only_a],
        Change.ONLY_B: [(NO_CASE, case_id) for case_id in pairing.only_b],
    }
    pairs, matched = [*pairing.matched, *(pair for found in apart.values() for pair in found)], len(pairing.matched)
    ids = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    before, after = (
        np.array([_CODES.get(side.verdicts.get(case_id), _UNDECIDED) for case_id in own], np.int64)
        for side, own in zip((a, b), ids, strict=True)
    )
    is_matched = np.arange(len(pairs)) < matched
    had, has = np.isin(before, (PASSED, FAILED)), np.isin(after, (PASSED, FAILED))
    is_decided = is_matched & had & has
    scores = [
        (_values(in_a, ids[0], is_decided), _values(in_b, ids[1], is_decided))
        for in_a, in_b in zip(a.scores, b.scores, strict=True)
    ]
    # Rounding keeps 0.75 - 0.70 from counting as more than 0.05.
    shifts = np.nan_to_num(np.round([np.zeros(len(pairs)), *(in_b - in_a for in_a, in_b in scores)], 9))
    changes = _classify(before, after, is_decided, shifts)
    changes[matched:] = [_RANK[change] for change, found in apart.items() for _ in found]
    order = np.lexsort(
        (-np.abs(shifts).max(axis=0) * (changes != _RANK[Change.UNCHANGED]), (before == after) & is_decided, changes)
    )

    def count(chosen: NDArray[np.bool_]) -> int:
        return int((chosen & is_matched).sum())

    regressed, improved = count((before == PASSED) & (after == FAILED)), count((before == FAILED) & (after == PASSED))
    could_regress = count((had != has) & ((before == PASSED) | (after == FAILED)))
    could_improve = count((had != has) & ((before == FAILED) | (after == PASSED)))
    decided = count(is_decided)
    # A conclusion stands only if it survives counting the undecided cases against it, either way.
    as_is = _conclude(improved, regressed, decided)
    at_worst = _conclude(improved, regressed + could_regress, decided + could_regress)
    at_best = _conclude(improved + could_improve, regressed, decided + could_improve)
    unevenly = [
        position
        for position, (in_a, in_b) in enumerate(scores)
        if count(np.isnan(in_a) != np.isnan(in_b)) > decided * EQUIVALENCE_MARGIN
    ]
    b_broke, a_broke = (
        count((one == PASSED) & (other == _ERRORED)) for one, other in ((before, after), (after, before))
    )
    winner_broke = {Conclusion.BETTER: b_broke, Conclusion.WORSE: a_broke}.get(as_is)
    stands = as_is is at_worst is at_best and not winner_broke and not unevenly and shares_metrics
    return Comparison(
        case_ids=(np.array(ids[0], np.int64)[order], np.array(ids[1], np.int64)[order]),
        verdicts=(before[order], after[order]),
        changes=changes[order],
        scores=[(in_a[order], in_b[order]) for in_a, in_b in scores],
        score_gaps=score_gaps(scores),
        matched=matched,
        decided=decided,
        pass_to_fail=regressed,
        fail_to_pass=improved,
        lost_passes=count((before == PASSED) & (after != PASSED)),
        conclusion=as_is if stands else Conclusion.INCONCLUSIVE,
        conclusion_if_complete=as_is,
        may_be_worse=Conclusion.WORSE in (as_is, at_worst) or b_broke > 0 or (could_regress > 0 and not decided),
        shares_metrics=shares_metrics,
        scored_unevenly=unevenly,
        p_value=mcnemar_p(improved, regressed),
    )


def _values(by_case: Mapping[int, float], case_ids: Sequence[int], kept: NDArray[np.bool_]) -> Values:
    return np.where(kept, np.array([by_case.get(case_id, nan) for case_id in case_ids], np.float64), nan)


def _classify(before: Numbers, after: Numbers, is_decided: NDArray[np.bool_], shifts: Values) -> Numbers:
    fell, rose = shifts.min(axis=0) < -SCORE_TOLERANCE, shifts.max(axis=0) > SCORE_TOLERANCE
    rules = (
        ((before == _ERRORED) | (after == _ERRORED), Change.ERRORED),
        (~is_decided, Change.UNSCORED),
        ((before == PASSED) & (after == FAILED), Change.REGRESSED),
        (before != after, Change.IMPROVED),
        (fell & rose, Change.MIXED),
        (fell, Change.REGRESSED),
        (rose, Change.IMPROVED),
    )
    return np.select([holds for holds, _ in rules], [_RANK[change] for _, change in rules], _RANK[Change.UNCHANGED])


def _conclude(improved: int, regressed: int, pairs: int) -> Conclusion:
    low, high = paired_interval(improved, regressed, pairs)
    if (low > 0 or high < 0) and mcnemar_p(improved, regressed) < SIGNIFICANCE:
        return Conclusion.BETTER if low > 0 else Conclusion.WORSE
    if low >= -EQUIVALENCE_MARGIN and high <= EQUIVALENCE_MARGIN:
        return Conclusion.EQUIVALENT
    return Conclusion.INCONCLUSIVE
