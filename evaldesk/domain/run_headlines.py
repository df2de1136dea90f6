"""What a run found, in the terms that its first sentence needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from evaldesk.domain.runs import Run
from evaldesk.domain.titled_names import TitledName


class PassRateState(StrEnum):
    """Whether a run has a pass rate, and if not, why."""

    NOT_STARTED = auto()
    ALL_ERRORED = auto()
    UNFINISHED = auto()
    NO_DECIDING_METRIC = auto()
    NOTHING_SCORED = auto()
    RANGE = auto()
    """Unsure cases leave the rate between two values."""
    EXACT = auto()


@dataclass(frozen=True)
class RunHeadline:
    """A run, with the two things that limit what its pass rate means."""

    run: Run
    measures_only_wording: bool = False
    """Whether a pass says only that an output is written like its reference."""
    unmeasured_metrics: Sequence[TitledName] = ()
    """Those that applied to no case."""

    @property
    def state(self) -> PassRateState:
        run = self.run
        if not run.done:
            return PassRateState.NOT_STARTED
        if run.errored == run.total:
            return PassRateState.ALL_ERRORED
        if run.done < run.total:
            return PassRateState.UNFINISHED
        if not run.scored_by and not run.has_pass_rate:
            return PassRateState.NO_DECIDING_METRIC
        if not run.has_pass_rate:
            return PassRateState.NOTHING_SCORED
        return PassRateState.RANGE if run.unsure else PassRateState.EXACT
