"""A|B: what changed between two runs, and whether the change is more than chance."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldesk.analysis.pairing import Pairing
from evaldesk.analysis.pass_gap import EQUIVALENCE_MARGIN, Conclusion, PassGap, pass_gap
from evaldesk.analysis.score_gaps import ScoreGap, Values, score_gaps
from evaldesk.analysis.statistics import Interval
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Verdict

SCORE_TOLERANCE = 0.05
NO_CASE = 0


class Change(StrEnum):
    """In the order in which a reviewer wants to see them."""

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

    @property
    def label(self) -> str:
        return tr(_CHANGE_LABELS[self])

    @property
    def toned(self) -> tuple[str, str]:
        """The label with its sign, and its tone."""
        sign, tone = _CHANGE_LOOKS.get(self, ("", "muted"))
        return sign + self.label, tone


_CHANGE_LOOKS = {
    Change.REGRESSED: ("▼ ", "bad"),
    Change.IMPROVED: ("▲ ", "good"),
    Change.UNSURE: ("", "accent"),
    Change.ERRORED: ("", "warning"),
}
_CHANGE_LABELS = {
    Change.REGRESSED: later("Regressed"),
    Change.IMPROVED: later("Improved"),
    Change.MIXED: later("Mixed"),
    Change.UNSURE: later("Unsure"),
    Change.ERRORED: later("Errored"),
    Change.UNSCORED: later("Unscored"),
    Change.EDITED: later("Edited"),
    Change.ONLY_A: later("Only in A"),
    Change.ONLY_B: later("Only in B"),
    Change.UNCHANGED: later("Unchanged"),
}


class Standing(NamedTuple):
    """How one case ended in one run."""

    verdict: str | None
    lowest: float
    """The share of its repeats that passed."""
    highest: float
    """The share that did not fail."""


class MetricScores(NamedTuple):
    by_case: Mapping[int, float]
    decides: bool = True
    not_applicable: Collection[int] = ()


class Side(NamedTuple):
    standings: Mapping[int, Standing]
    metrics: Sequence[MetricScores]
    """Those that both runs have."""
    unsure_outputs: Mapping[int, int] = {}
    """By unsure case: a hash of its output. The same output is right in both runs, or wrong in both."""


Numbers = NDArray[np.int64]
Flags = NDArray[np.bool_]
_RANK = {change: rank for rank, change in enumerate(Change)}
_DECIDED_RANKS = [_RANK[change] for change in (Change.REGRESSED, Change.IMPROVED, Change.MIXED, Change.UNCHANGED)]
_NO_VERDICT, PASSED, FAILED, _ERRORED, _UNSURE = range(5)
_CODES: dict[str | None, int] = {
    Verdict.PASSED.value: PASSED,
    Verdict.FAILED.value: FAILED,
    Verdict.ERRORED.value: _ERRORED,
    Verdict.UNSURE.value: _UNSURE,
}
_ABSENT = Standing(None, 0.0, 1.0)


@dataclass(frozen=True)
class Comparison:
    """The arrays have a row per pair of cases, in the order of `Change`, and within it the largest move first."""

    case_ids: tuple[Numbers, Numbers]
    verdicts: tuple[Numbers, Numbers]
    changes: Numbers
    scores: list[tuple[Values, Values]]
    """By shared metric. NaN where there is no score, or the pair is not matched."""
    score_gaps: list[ScoreGap | None]
    matched: int
    decided: int
    """Matched, and passed or failed in both runs."""
    pass_rates: tuple[float, float]
    """Of A and B, on the decided pairs."""
    pass_to_fail: int
    fail_to_pass: int
    lost_passes: int
    """Passed in A and, for whatever reason, not in B."""
    measured: PassGap
    """On the decided pairs alone."""
    possible_gaps: Interval
    """If the cases that are unsure, erred or have no result all turned out against B, or all for it."""
    conclusion: Conclusion
    may_be_worse: bool
    """If the cases that are not decided count against B, or it erred where A passed."""
    scored_unevenly: list[int]
    """The deciding metrics that applied in one run and not in the other, to more cases than the margin."""

    def rows(self, change: Change) -> Numbers:
        return np.flatnonzero(self.changes == _RANK[change])

    def count(self, change: Change) -> int:
        return len(self.rows(change))

    def pair(self, row: int) -> tuple[Change, int, int]:
        return list(Change)[self.changes[row]], int(self.case_ids[0][row]), int(self.case_ids[1][row])

    def is_decided(self) -> Flags:
        return np.isin(self.changes, _DECIDED_RANKS)


class _Column:
    """One run's half of each pair, as arrays."""

    def __init__(self, side: Side, case_ids: Sequence[int], is_matched: Flags) -> None:
        self.ids = np.array(case_ids, np.int64)
        standings = [side.standings.get(case_id, _ABSENT) for case_id in case_ids]
        self.verdicts = np.array([_CODES.get(each.verdict, _NO_VERDICT) for each in standings], np.int64)
        self.lowest = np.array([each.lowest for each in standings], np.float64)
        self.highest = np.array([each.highest for each in standings], np.float64)
        self.passed, self.failed = self.verdicts == PASSED, self.verdicts == FAILED
        self.erred, self.is_unsure = self.verdicts == _ERRORED, self.verdicts == _UNSURE
        self.is_decided = self.passed | self.failed
        self.outputs = np.array([side.unsure_outputs.get(case_id, 0) for case_id in case_ids], np.int64)
        self.scores = [
            np.where(is_matched, np.array([metric.by_case.get(case_id, nan) for case_id in case_ids], np.float64), nan)
            for metric in side.metrics
        ]
        self.not_applicable = [np.isin(self.ids, list(metric.not_applicable)) for metric in side.metrics]


def compare(pairing: Pairing, side_a: Side, side_b: Side, *, are_scored_alike: bool = True) -> Comparison:
    apart = {
        Change.EDITED: pairing.edited,
        Change.ONLY_A: [(case_id, NO_CASE) for case_id in pairing.only_a],
        Change.ONLY_B: [(NO_CASE, case_id) for case_id in pairing.only_b],
    }
    pairs = [*pairing.matched, *(pair for found in apart.values() for pair in found)]
    is_matched = np.arange(len(pairs)) < len(pairing.matched)
    a = _Column(side_a, [in_a for in_a, _ in pairs], is_matched)
    b = _Column(side_b, [in_b for _, in_b in pairs], is_matched)
    is_decided = is_matched & a.is_decided & b.is_decided
    deciding = [position for position, metric in enumerate(side_b.metrics) if metric.decides]

    def count(chosen: Flags) -> int:
        return int((chosen & is_matched).sum())

    # Rounding keeps 0.75 - 0.70 from counting as more than 0.05.
    moves = np.nan_to_num(np.round([b.lowest - a.lowest, *(b.scores[n] - a.scores[n] for n in deciding)], 9))
    changes = _classify(a, b, moves)
    changes[~is_matched] = [_RANK[change] for change, found in apart.items() for _ in found]
    largest_move = np.where(changes == _RANK[Change.UNCHANGED], 0, np.abs(moves).max(axis=0))
    order = np.lexsort((-largest_move, (a.verdicts == b.verdicts) & is_decided, changes))

    decided = count(is_decided)
    measured = pass_gap(moves[0][is_decided])
    at_worst, at_best = _extremes(a, b, is_matched)
    unevenly = [
        position
        for position in deciding
        if count(is_decided & (a.not_applicable[position] != b.not_applicable[position])) > decided * EQUIVALENCE_MARGIN
    ]
    b_broke, a_broke = count(a.passed & b.erred), count(b.passed & a.erred)
    winner_broke = {Conclusion.BETTER: b_broke, Conclusion.WORSE: a_broke}.get(measured.conclusion)
    # A conclusion stands only if it survives counting the undecided cases against it, either way.
    survives = measured.conclusion is at_worst.conclusion is at_best.conclusion
    stands = survives and are_scored_alike and not winner_broke and not unevenly
    scores = list(zip(a.scores, b.scores, strict=True))
    return Comparison(
        case_ids=(a.ids[order], b.ids[order]),
        verdicts=(a.verdicts[order], b.verdicts[order]),
        changes=changes[order],
        scores=[(in_a[order], in_b[order]) for in_a, in_b in scores],
        score_gaps=score_gaps(scores),
        matched=len(pairing.matched),
        decided=decided,
        pass_rates=(_mean(a.lowest[is_decided]), _mean(b.lowest[is_decided])),
        pass_to_fail=count(a.passed & b.failed),
        fail_to_pass=count(a.failed & b.passed),
        lost_passes=count(a.passed & ~b.passed),
        measured=measured,
        possible_gaps=(at_worst.gap, at_best.gap),
        conclusion=measured.conclusion if stands else Conclusion.INCONCLUSIVE,
        may_be_worse=Conclusion.WORSE in (measured.conclusion, at_worst.conclusion) or b_broke > 0,
        scored_unevenly=unevenly,
    )


def _extremes(a: _Column, b: _Column, is_matched: Flags) -> tuple[PassGap, PassGap]:
    """The gap if all that is undecided went against B, and if it went for B."""
    # A case that neither run could score tells nothing about either.
    counts = is_matched & (a.is_decided | b.is_decided | a.is_unsure | b.is_unsure)
    is_same_output = (a.outputs != 0) & (a.outputs == b.outputs)
    at_worst, at_best = (
        pass_gap(np.where(is_same_output, 0.0, np.round(shifts, 9))[counts])
        for shifts in (b.lowest - a.highest, b.highest - a.lowest)
    )
    return at_worst, at_best


def _mean(values: Values) -> float:
    return float(values.mean()) if len(values) else 0.0


def _classify(a: _Column, b: _Column, moves: Values) -> Numbers:
    fell, rose = moves.min(axis=0) < -SCORE_TOLERANCE, moves.max(axis=0) > SCORE_TOLERANCE
    rules = (
        (a.erred | b.erred, Change.ERRORED),
        (a.is_unsure | b.is_unsure, Change.UNSURE),
        (~(a.is_decided & b.is_decided), Change.UNSCORED),
        (a.passed & b.failed, Change.REGRESSED),
        (a.failed & b.passed, Change.IMPROVED),
        (fell & rose, Change.MIXED),
        (fell, Change.REGRESSED),
        (rose, Change.IMPROVED),
    )
    return np.select([holds for holds, _ in rules], [_RANK[change] for _, change in rules], _RANK[Change.UNCHANGED])
