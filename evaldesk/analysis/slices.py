"""Pass rates by tag and by custom column."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from evaldesk.analysis.statistics import benjamini_hochberg, mcnemar_p

Group = tuple[str, str]
"""A field's key and one of its values."""
# A column with more values, or longer ones, holds text or ids and not categories.
_MOST_VALUES = 100
_MOST_TAGS = 1000
_LONGEST_VALUE = 100


class Slice(NamedTuple):
    key: str
    value: str
    cases: int
    passed: int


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


def _tally(cases: Iterable[tuple[int, Sequence[Group]]]) -> dict[Group, list[int]]:
    """For each group, how many of its cases are of each kind from 0 to 3."""
    by_key: dict[str, dict[str, list[int]]] = {}
    dropped: set[str] = set()
    for kind, groups in cases:
        for key, value in groups:
            if key in dropped:
                continue
            values = by_key.setdefault(key, {})
            values.setdefault(value, [0, 0, 0, 0])[kind] += 1
            if len(values) > (_MOST_TAGS if key == "tags" else _MOST_VALUES) or (
                len(value) > _LONGEST_VALUE and key != "tags"
            ):
                dropped.add(key)
    kept = {
        key: values
        for key, values in by_key.items()
        if key not in dropped and (key == "tags" or max(map(sum, values.values())) > 1)
    }
    return {(key, value): counts for key, values in kept.items() for value, counts in values.items()}


def slices(cases: Iterable[tuple[bool, Sequence[Group]]]) -> list[Slice]:
    """From whether each case passed, and its groups. Worst first."""
    found = [Slice(*group, sum(counts), counts[1]) for group, counts in _tally(cases).items()]
    return sorted(found, key=lambda entry: (entry.passed / entry.cases, -entry.cases, entry.key, entry.value))


def slice_shifts(moves: Mapping[int, int], groups: Iterable[tuple[int, Sequence[Group]]]) -> list[SliceShift]:
    """`moves` gives each decided case 1 if it passed in A, plus 2 if it passed in B. B's worst first."""
    tallies = _tally((moves[case_id], own) for case_id, own in groups if case_id in moves)
    adjusted = benjamini_hochberg([mcnemar_p(only_b, only_a) for _, only_a, only_b, _ in tallies.values()])
    found = [
        SliceShift(*group, sum(counts), counts[1] + counts[3], counts[2] + counts[3], p_value)
        for (group, counts), p_value in zip(tallies.items(), adjusted, strict=True)
    ]
    return sorted(found, key=lambda entry: (entry.gap, -entry.cases, entry.key, entry.value))
