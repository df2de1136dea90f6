"""Several runs' verdicts side by side, as arrays with a line for each run and a column for each case."""

from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np
from numpy.typing import NDArray

from evaldesk.analysis.comparison import Flags, Numbers
from evaldesk.analysis.score_gaps import SHIFT_DECIMALS, Values
from evaldesk.domain.outcomes import Verdict

VERDICTS: tuple[Verdict | None, ...] = (None, *Verdict)
"""A matrix holds a verdict as its position here. None is that of a case that has not been run."""
NO_HASH = 0


class GridFilter(StrEnum):
    """The cases that are worth a look when several runs are compared."""

    DISAGREE = auto()
    ALL_FAIL = auto()
    ONLY_ONE_FAILS = auto()
    UNSURE = auto()
    ERRORED = auto()


@dataclass(frozen=True)
class ResultMatrix:
    case_ids: Numbers
    """They differ between the lines only for runs on different datasets."""
    verdict_codes: NDArray[np.int8]
    lowest: Values
    """The share of a case's repeats that passed."""
    unsure: Values
    highest: Values
    """The share that did not fail."""
    unsure_hashes: Numbers
    """Of each unsure output. The same output is right in both runs, or wrong in both."""

    @property
    def run_count(self) -> int:
        return len(self.case_ids)

    @property
    def case_count(self) -> int:
        return int(self.case_ids.shape[1])

    def has(self, line: int, *verdicts: Verdict | None) -> Flags:
        """For each case: whether it ended in one of these ways in a run."""
        is_wanted = np.array([verdict in verdicts for verdict in VERDICTS])
        has_one: Flags = is_wanted[self.verdict_codes[line]]
        return has_one

    def ran(self, line: int) -> Flags:
        return ~self.has(line, None)

    def leads(self, line: int, other: int) -> Values:
        """By how much one run is ahead of another on each case that both ran, as their pass rates count it."""
        leads: Values = self.lowest[line] - self.lowest[other]
        return leads[self.ran(line) & self.ran(other)].round(SHIFT_DECIMALS)

    def decided_leads(self, line: int, other: int) -> Values:
        """The same on each case that passed or failed in both."""
        is_decided = self.has(line, Verdict.PASSED, Verdict.FAILED) & self.has(other, Verdict.PASSED, Verdict.FAILED)
        leads: Values = self.lowest[line] - self.lowest[other]
        return leads[is_decided].round(SHIFT_DECIMALS)

    def least_leads(self, line: int, other: int) -> Values:
        """The same on each case that both ran, if all that is unsure or erred goes the other's way."""
        graded = Verdict.PASSED, Verdict.FAILED, Verdict.UNSURE
        # A case that neither run could score tells nothing about either.
        is_counted = self.ran(line) & self.ran(other) & (self.has(line, *graded) | self.has(other, *graded))
        hashes = self.unsure_hashes
        is_same_output = (hashes[line] != NO_HASH) & (hashes[line] == hashes[other])
        leads: Values = np.where(is_same_output, 0.0, self.lowest[line] - self.highest[other])
        return leads[is_counted].round(SHIFT_DECIMALS)

    def matching(self, wanted: GridFilter, line: int | None = None) -> Flags:
        """For each case: whether it passes a filter. `line` is the one run that is to fail, if not just any."""
        passes = self._runs_with(Verdict.PASSED)
        failures = self._runs_with(Verdict.FAILED)
        ran = self.run_count - self._runs_with(None)
        chosen: Flags
        match wanted:
            case GridFilter.DISAGREE:
                chosen = (passes > 0) & (failures > 0)
            case GridFilter.ALL_FAIL:
                chosen = (failures > 1) & (failures == ran - self._runs_with(Verdict.UNSCORED))
            case GridFilter.ONLY_ONE_FAILS:
                chosen = (failures == 1) & (passes > 0) & (passes == ran - 1)
                if line is not None:
                    chosen &= self.has(line, Verdict.FAILED)
            case GridFilter.UNSURE:
                chosen = self._runs_with(Verdict.UNSURE) > 0
            case GridFilter.ERRORED:
                chosen = self._runs_with(Verdict.ERRORED) > 0
        return chosen

    def _runs_with(self, verdict: Verdict | None) -> Numbers:
        """For each case: in how many runs it ended so."""
        counts: Numbers = (self.verdict_codes == VERDICTS.index(verdict)).sum(axis=0)
        return counts
