"""A|B: what changed between two runs, and whether the change is more than chance."""

from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from evaldesk.analysis.pairing import Pairing
from evaldesk.analysis.statistics import Interval, mcnemar_p, paired_interval
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Verdict

SCORE_TOLERANCE = 0.05
EQUIVALENCE_MARGIN = 0.05
SIGNIFICANCE = 0.05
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


class Side(NamedTuple):
    verdicts: Mapping[int, str | None]
    scores: Sequence[Mapping[int, float]]
    """For each metric that both runs have, the score by case."""


class Pairs(NamedTuple):
    a: Sequence[int]
    b: Sequence[int]


@dataclass(frozen=True)
class Comparison:
    pairs: dict[Change, Pairs]
    matched: int
    pass_to_fail: int
    fail_to_pass: int
    lost_passes: int
    """Passed in A and, for whatever reason, not in B."""
    gap: float
    interval: Interval
    p_value: float
    conclusion: Conclusion

    def count(self, change: Change) -> int:
        return len(self.pairs[change].a)


_PASSED, _FAILED, _ERRORED = Verdict.PASSED.value, Verdict.FAILED.value, Verdict.ERRORED.value
_DECIDED = (_PASSED, _FAILED)


def compare(pairing: Pairing, a: Side, b: Side) -> Comparison:
    grouped: dict[Change, list[tuple[int, int]]] = {change: [] for change in Change}
    grouped[Change.EDITED] = pairing.edited
    grouped[Change.ONLY_A] = [(case_id, NO_CASE) for case_id in pairing.only_a]
    grouped[Change.ONLY_B] = [(NO_CASE, case_id) for case_id in pairing.only_b]
    metrics = list(zip(a.scores, b.scores, strict=True))
    moves: Counter[tuple[str | None, str | None]] = Counter()
    for a_id, b_id in pairing.matched:
        before, after = move = a.verdicts[a_id], b.verdicts[b_id]
        moves[move] += 1
        shifts = [in_b[b_id] - in_a[a_id] for in_a, in_b in metrics if a_id in in_a and b_id in in_b]
        grouped[_classify(before, after, shifts)].append((a_id, b_id))

    regressed, improved = moves[_PASSED, _FAILED], moves[_FAILED, _PASSED]
    decided = sum(moves[before, after] for before in _DECIDED for after in _DECIDED)
    undecided = [(move, count) for move, count in moves.items() if (move[0] in _DECIDED) != (move[1] in _DECIDED)]
    could_regress = sum(count for (before, after), count in undecided if before == _PASSED or after == _FAILED)
    could_improve = sum(count for (before, after), count in undecided if before == _FAILED or after == _PASSED)
    # A conclusion stands only if it survives counting the undecided cases against it, either way.
    conclusions = {
        _conclude(improved, regressed, decided),
        _conclude(improved, regressed + could_regress, decided + could_regress),
        _conclude(improved + could_improve, regressed, decided + could_improve),
    }
    return Comparison(
        pairs={
            change: Pairs(*(array("q", (pair[n] for pair in found)) for n in (0, 1)))
            for change, found in grouped.items()
        },
        matched=len(pairing.matched),
        pass_to_fail=regressed,
        fail_to_pass=improved,
        lost_passes=sum(count for (before, after), count in moves.items() if before == _PASSED != after),
        gap=(improved - regressed) / decided if decided else 0.0,
        interval=paired_interval(improved, regressed, decided),
        p_value=mcnemar_p(improved, regressed),
        conclusion=conclusions.pop() if len(conclusions) == 1 else Conclusion.INCONCLUSIVE,
    )


def _classify(before: str | None, after: str | None, shifts: Sequence[float]) -> Change:
    if _ERRORED in (before, after):
        return Change.ERRORED
    if before not in _DECIDED or after not in _DECIDED:
        return Change.UNSCORED
    if before != after:
        return Change.REGRESSED if before == _PASSED else Change.IMPROVED
    # Rounding keeps 0.75 - 0.70 from counting as more than 0.05.
    fell = round(min(shifts, default=0), 9) < -SCORE_TOLERANCE
    rose = round(max(shifts, default=0), 9) > SCORE_TOLERANCE
    if fell == rose:
        return Change.MIXED if fell else Change.UNCHANGED
    return Change.REGRESSED if fell else Change.IMPROVED


def _conclude(improved: int, regressed: int, pairs: int) -> Conclusion:
    low, high = paired_interval(improved, regressed, pairs)
    if (low > 0 or high < 0) and mcnemar_p(improved, regressed) < SIGNIFICANCE:
        return Conclusion.BETTER if low > 0 else Conclusion.WORSE
    if low >= -EQUIVALENCE_MARGIN and high <= EQUIVALENCE_MARGIN:
        return Conclusion.EQUIVALENT
    return Conclusion.INCONCLUSIVE
