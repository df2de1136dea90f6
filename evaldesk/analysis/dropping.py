"""Tells, while an experiment goes, which variants have clearly lost.

An ordinary test, repeated after each case, would sooner or later condemn a variant by chance. This one is a betting
score (Waudby-Smith and Ramdas), which may be looked at as often as one likes: a gambler stakes a share of their
wealth, case after case, on one variant beating another. If it is no better, their wealth ever reaches 1/alpha with a
probability of at most alpha. The cases must come in a random order that was fixed beforehand.
"""

from collections.abc import Collection, Sequence
from math import log
from typing import NamedTuple

import numpy as np

from evaldesk.analysis.statistics import SIGNIFICANCE

DROPPING_LEVEL = SIGNIFICANCE / 2
"""The other half is left for the ranking at the end."""
# The gap is not known, so the wealth is split among gamblers who stake these shares.
_STAKES = np.array([0.05, 0.1, 0.2, 0.35, 0.5, 0.7])


class CaseShare(NamedTuple):
    """How one variant did on one case."""

    lowest: float
    """The share of its repeats that passed."""
    highest: float
    """The share that did not fail."""
    is_graded: bool = True
    """False if it ended in an error, or nothing scored it."""
    skipped_metrics: frozenset[int] = frozenset()
    """The deciding metrics that did not apply. Variants that differ in these were not scored alike."""


class Drop(NamedTuple):
    """A variant that has lost to a rival. Both are known by their position."""

    variant: int
    rival: int
    cases: int
    """On which the two were compared."""
    passed: float
    passed_by_rival: float


class LoserWatch:
    """Follows every pair of variants through the cases."""

    def __init__(self, variant_count: int, droppable: Collection[int]) -> None:
        self.droppable = set(droppable)
        self._dropped: set[int] = set()
        # Each of the k(k - 1) ordered pairs gets an equal part of the level.
        pairs = max(1, variant_count * (variant_count - 1))
        self._log_of_enough = log(pairs / DROPPING_LEVEL * len(_STAKES))
        # In each of these, the first index is a rival, and the second is the variant that it is bet to beat.
        self._log_wealth = np.zeros((variant_count, variant_count, len(_STAKES)))
        self._cases = np.zeros((variant_count, variant_count), np.int64)
        self._passed_by_rival = np.zeros((variant_count, variant_count))

    def observe(self, shares: Sequence[CaseShare | None]) -> list[Drop]:
        """Take the next case of the planned order, with None for a variant that did not run it."""
        ran = [position for position, share in enumerate(shares) if share and position not in self._dropped]
        known = [share or CaseShare(0, 1) for share in shares]
        is_compared = np.zeros_like(self._cases, np.bool_)
        for scoring in {known[position].skipped_metrics for position in ran}:
            alike = [position for position in ran if known[position].skipped_metrics == scoring]
            is_compared[np.ix_(alike, alike)] = True
        lowest = np.array([share.lowest for share in known])[:, None]
        highest = np.array([share.highest for share in known])[None, :]
        is_graded = np.array([share.is_graded for share in known])
        # A case that neither could score tells nothing. Any other doubt counts for the variant, and against its rival.
        leads = np.where(is_compared & (is_graded[:, None] | is_graded[None, :]), lowest - highest, 0)
        self._log_wealth += np.log1p(leads[:, :, None] * _STAKES)
        self._cases += is_compared
        self._passed_by_rival += lowest * is_compared
        return self._new_drops()

    def _new_drops(self) -> list[Drop]:
        log_wealth = np.asarray(np.logaddexp.reduce(self._log_wealth, axis=2))
        drops = []
        for variant in sorted(self.droppable):
            rival = int(log_wealth[:, variant].argmax())
            if log_wealth[rival, variant] >= self._log_of_enough:
                passes = float(self._passed_by_rival[variant, rival]), float(self._passed_by_rival[rival, variant])
                drops.append(Drop(variant, rival, int(self._cases[rival, variant]), *passes))
                self.droppable.remove(variant)
                self._dropped.add(variant)
        return drops
