"""Pass rates by tag and by custom column."""

from collections.abc import Iterable, Mapping, Sequence
from heapq import nlargest
from typing import NamedTuple

from evaldesk.analysis.statistics import (
    SIGNIFICANCE,
    benjamini_hochberg,
    fisher_p_low,
    holm,
    mcnemar_p,
    paired_interval,
    wilson_interval,
)

Group = tuple[str, str]
"""A field's key and one of its values."""
# A column with more values, or longer ones, holds text or ids and not categories.
_MOST_VALUES = 100
_LONGEST_VALUE = 100
_MOST_TAGS = 1000
_SMALLEST_TESTED = 5


class Slice(NamedTuple):
    key: str
    value: str
    cases: int
    passed: float
    """With repeats, a case counts by the share of them that passed."""
    unsure: float = 0


class SliceShift(NamedTuple):
    key: str
    value: str
    cases: int
    passed_in_a: int
    passed_in_b: int
    p_value: float
    """With the Benjamini-Hochberg correction."""

    @property
    def gap(self) -> float:
        return (self.passed_in_b - self.passed_in_a) / self.cases


def slices(cases: Iterable[tuple[tuple[int, int], Sequence[Group]]], repeats: int) -> list[Slice]:
    """From each case's passed and unsure repeats, and its groups."""
    found = []
    for group, outcomes in _outcomes_by_group(cases).items():
        passed, unsure = (sum(counts) / repeats for counts in zip(*outcomes, strict=True))
        found.append(Slice(*group, len(outcomes), passed, unsure))
    return found


def weak_slices(found: Sequence[Slice], whole: Slice) -> set[Slice]:
    """Those that pass less often than the rest of the run, by more than chance among so many slices.

    Unsure cases say nothing either way, and are left out.
    """
    all_cases, all_passes = round(whole.cases - whole.unsure), round(whole.passed)
    tested = [entry for entry in found if _SMALLEST_TESTED <= round(entry.cases - entry.unsure) < all_cases]
    logprobs = [
        fisher_p_low(round(entry.passed), cases, all_passes, all_cases)
        if entry.passed * all_cases < all_passes * (cases := round(entry.cases - entry.unsure))
        else 1.0
        for entry in tested
    ]
    return {entry for entry, chance in zip(tested, holm(logprobs), strict=True) if chance < SIGNIFICANCE}


def worst_first(found: Iterable[Slice]) -> list[Slice]:
    """By the highest rate that each could plausibly have, so that one failed case does not lead the list."""

    def order(entry: Slice) -> tuple[bool, float, str, str]:
        highest = wilson_interval(entry.passed + entry.unsure, entry.cases)[1]
        return entry.cases < _SMALLEST_TESTED, highest, entry.key, entry.value

    return sorted(found, key=order)


def slice_shifts(
    passes: Mapping[int, tuple[bool, bool]], groups: Iterable[tuple[int, Sequence[Group]]]
) -> list[SliceShift]:
    """`passes` says of each decided case whether it passed in A, and in B. B's worst first."""
    by_group = _outcomes_by_group((passes[case_id], own) for case_id, own in groups if case_id in passes)
    flips = {group: (pairs.count((False, True)), pairs.count((True, False))) for group, pairs in by_group.items()}
    adjusted = benjamini_hochberg([mcnemar_p(improved, regressed) for improved, regressed in flips.values()])
    found = []
    for (group, pairs), p_value in zip(by_group.items(), adjusted, strict=True):
        in_a, in_b = map(sum, zip(*pairs, strict=True))
        found.append(SliceShift(*group, len(pairs), in_a, in_b, p_value))

    def order(entry: SliceShift) -> tuple[bool, float, str, str]:
        highest = paired_interval(*flips[entry.key, entry.value], entry.cases)[1]
        return entry.cases < _SMALLEST_TESTED, highest, entry.key, entry.value

    return sorted(found, key=order)


def _outcomes_by_group[T](cases: Iterable[tuple[T, Sequence[Group]]]) -> dict[Group, list[T]]:
    by_key: dict[str, dict[str, list[T]]] = {}
    no_categories: set[str] = set()
    for outcome, groups in cases:
        for key, value in groups:
            if key in no_categories:
                continue
            values = by_key.setdefault(key, {})
            values.setdefault(value, []).append(outcome)
            if key != "tags" and (len(values) > _MOST_VALUES or len(value) > _LONGEST_VALUE):
                no_categories.add(key)
    found: dict[Group, list[T]] = {}
    for key, values in by_key.items():
        if key == "tags" or (key not in no_categories and max(map(len, values.values())) > 1):
            largest = nlargest(_MOST_TAGS, values.items(), key=lambda entry: len(entry[1]))
            found |= {(key, value): outcomes for value, outcomes in largest}
    return found
