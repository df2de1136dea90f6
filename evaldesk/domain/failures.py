"""A run's failed cases, grouped by what went wrong."""

from typing import NamedTuple

from evaldesk.domain.outcomes import FailureCause
from evaldesk.domain.runs import ResultFilter
from evaldesk.domain.titled_names import TitledName


class FailureGroup(NamedTuple):
    """The cases that one metric failed for one cause. A case that failed in several ways is in several groups."""

    metric: TitledName | None
    """None for the cases that people failed."""
    cause: FailureCause | None
    size: int
    cases: ResultFilter
