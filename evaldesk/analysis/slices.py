"""Pass rates by tag and by custom column. The cases that share one such value are a slice."""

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

type Group = tuple[str, str]
"""A field's key and one of its values."""

# A column with more values, or longer ones, holds text or ids and not categories.
_MOST_VALUES = 100
_LONGEST_VALUE = 100
_MOST_TAGS = 1000
# A smaller slice is never called weak, and is listed last.
_SMALLEST_TESTED = 5


class Slice(NamedTuple):
    """How the cases of one slice did in one run. A run's stored summary holds these fields, in this order."""

    key: str
    value: str
    cases: int
    passed: float
    """With repeats, a case counts by the share of them that passed."""
    unsure: float = 0

    @property
    def sure_cases(self) -> int:
        return round(self.cases - self.unsure)


class SliceShift(NamedTuple):
    """How the decided cases of one slice did in run A and in run B."""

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
    """Adds a run up by slice. Each case is given as its numbers of passed and of unsure repeats, and its groups."""
    found = []
    for (key, value), outcomes in _outcomes_by_group(cases).items():
        passed_repeats, unsure_repeats = zip(*outcomes, strict=True)
        found.append(Slice(key, value, len(outcomes), sum(passed_repeats) / repeats, sum(unsure_repeats) / repeats))
    return found


def weak_slices(found: Sequence[Slice], whole_run: Slice) -> set[Slice]:
    """The slices that pass less often than the rest of the run, by more than chance among so many slices.

    Unsure cases say nothing either way, and are left out.
    """
    tested = [entry for entry in found if _SMALLEST_TESTED <= entry.sure_cases < whole_run.sure_cases]
    p_values = holm([_p_value_of_weakness(entry, whole_run) for entry in tested])
    return {entry for entry, p_value in zip(tested, p_values, strict=True) if p_value < SIGNIFICANCE}


def _p_value_of_weakness(entry: Slice, whole_run: Slice) -> float:
    all_passes = round(whole_run.passed)
    is_below_average = entry.passed * whole_run.sure_cases < all_passes * entry.sure_cases
    if not is_below_average:
        return 1.0
    return fisher_p_low(round(entry.passed), entry.sure_cases, all_passes, whole_run.sure_cases)


def worst_first(found: Iterable[Slice]) -> list[Slice]:
    """Sorts slices by the highest rate that each could plausibly have, so that one failed case does not lead."""

    def order(entry: Slice) -> tuple[bool, float, str, str]:
        highest_rate = wilson_interval(entry.passed + entry.unsure, entry.cases).high
        return entry.cases < _SMALLEST_TESTED, highest_rate, entry.key, entry.value

    return sorted(found, key=order)


def slice_shifts(
    passes: Mapping[int, tuple[bool, bool]], groups_by_case: Iterable[tuple[int, Sequence[Group]]]
) -> list[SliceShift]:
    """Compares two runs by slice, B's worst first. `passes` says of each decided case if it passed in A, and in B."""
    by_group = _outcomes_by_group((passes[case_id], groups) for case_id, groups in groups_by_case if case_id in passes)
    improved = {group: pairs.count((False, True)) for group, pairs in by_group.items()}
    regressed = {group: pairs.count((True, False)) for group, pairs in by_group.items()}
    p_values = benjamini_hochberg([mcnemar_p(improved[group], regressed[group]) for group in by_group])
    found = []
    for ((key, value), pairs), p_value in zip(by_group.items(), p_values, strict=True):
        in_a, in_b = zip(*pairs, strict=True)
        found.append(SliceShift(key, value, len(pairs), sum(in_a), sum(in_b), p_value))

    def order(entry: SliceShift) -> tuple[bool, float, str, str]:
        group = entry.key, entry.value
        highest_gap = paired_interval(improved[group], regressed[group], entry.cases).high
        return entry.cases < _SMALLEST_TESTED, highest_gap, entry.key, entry.value

    return sorted(found, key=order)


def _outcomes_by_group[T](cases: Iterable[tuple[T, Sequence[Group]]]) -> dict[Group, list[T]]:
    """Sorts the cases' outcomes into groups, leaving out the columns that do not hold categories."""
    by_key: dict[str, dict[str, list[T]]] = {}
    text_columns: set[str] = set()
    for outcome, groups in cases:
        for key, value in groups:
            if key in text_columns:
                continue
            by_value = by_key.setdefault(key, {})
            by_value.setdefault(value, []).append(outcome)
            if key != "tags" and (len(by_value) > _MOST_VALUES or len(value) > _LONGEST_VALUE):
                text_columns.add(key)

    by_group: dict[Group, list[T]] = {}
    for key, by_value in by_key.items():
        is_every_value_unique = all(len(outcomes) == 1 for outcomes in by_value.values())
        if key != "tags" and (key in text_columns or is_every_value_unique):
            continue
        sizes = {value: len(outcomes) for value, outcomes in by_value.items()}
        for value in nlargest(_MOST_TAGS, sizes, key=sizes.__getitem__):
            by_group[key, value] = by_value[value]
    return by_group
