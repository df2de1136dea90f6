"""The patterns and problems that code can find in a run. Each has a filter, `cases`, for the cases that show it."""

from dataclasses import dataclass
from enum import StrEnum

from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.runs import ResultFilter
from evaldesk.domain.titled_names import TitledName


class Suspicion(StrEnum):
    """The likely cause of a pass rate near 0 or 100%. Where several fit, the first one counts."""

    EMPTY = "empty"
    DECLINES = "declines"
    SAME_OUTPUT = "same_output"
    RAW_JSON = "raw_json"
    OTHER_LANGUAGE = "other_language"
    ECHOES_QUESTION = "echoes_question"
    LONGER = "longer"
    COPIES_REFERENCE = "copies_reference"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class NearlyAllPassed:
    cause: Suspicion

    cases = ResultFilter()


@dataclass(frozen=True)
class NearlyNonePassed:
    cause: Suspicion
    strictest_metric: TitledName

    cases = ResultFilter()


@dataclass(frozen=True)
class UnsureCases:
    count: int
    could_judge_settle: bool
    """Whether a judge, which the run did not have, could decide them."""

    cases = ResultFilter(verdict=Verdict.UNSURE)


@dataclass(frozen=True)
class WeakestMetric:
    """Of several metrics that decide, the one that fails the most cases."""

    metric: TitledName
    position: int
    threshold: float
    failed: int
    scored: int

    @property
    def cases(self) -> ResultFilter:
        return ResultFilter(score_range=(self.position, 0, self.threshold))


@dataclass(frozen=True)
class WeakSlice:
    """A tag, or a value of a custom column, whose cases pass less often than the rest."""

    key: str
    value: str
    passed: int
    total: int

    @property
    def cases(self) -> ResultFilter:
        return ResultFilter(group=(self.key, self.value))


@dataclass(frozen=True)
class CommonError:
    message: str
    """The beginning that the errors share."""
    count: int

    @property
    def cases(self) -> ResultFilter:
        return ResultFilter(error=self.message)


@dataclass(frozen=True)
class UnscoredCases:
    """Cases to which no metric applied."""

    count: int

    cases = ResultFilter(verdict=Verdict.UNSCORED)


@dataclass(frozen=True)
class UnstableCases:
    """Cases that passed in some repeats and failed in others."""

    count: int

    cases = ResultFilter(unstable=True)


type ExtremeRate = NearlyAllPassed | NearlyNonePassed
type Observation = ExtremeRate | UnsureCases | WeakestMetric | WeakSlice | CommonError | UnscoredCases | UnstableCases
