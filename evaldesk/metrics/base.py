"""What a metric is."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from evaldesk.domain.cases import Content
from evaldesk.domain.outcomes import Score
from evaldesk.domain.sections import Section

if TYPE_CHECKING:
    from evaldesk.metrics.models import Models

OUTPUT, REFERENCE = "actual_output", "expected_output"


class Settings(Section):
    """A metric's own options. Each field's title labels its control in the window."""

    def further_needs(self) -> tuple[str, ...]:
        return ()


class Attempt(NamedTuple):
    output: str
    case: Content
    """With the fields that the app supplied in place of the dataset's."""
    latency_ms: float | None = None
    strict: bool = False


@dataclass(frozen=True, kw_only=True)
class Metric[S: Settings]:
    kind: str
    title: str
    summary: str
    needs: tuple[str, ...]
    """Case fields without which the metric is not applicable. `OUTPUT` stands for the app's output."""
    threshold: float
    settings: type[S]
    scores_empty: bool = False
    """It is also given what the app left empty, which otherwise scores 0 unseen."""
    overall: Callable[[Mapping[str, int]], dict[str, Any]] | None = None
    """Figures for a whole run, from how often each tally occurred."""


@dataclass(frozen=True, kw_only=True)
class PlainMetric[S: Settings](Metric[S]):
    score: Callable[[Attempt, S], Score]


@dataclass(frozen=True, kw_only=True)
class ModelMetric[S: Settings](Metric[S]):
    assess: Callable[[Attempt, S, Models], Awaitable[Score]]
    uses: Literal["judge", "embeddings"] = "judge"
