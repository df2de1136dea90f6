"""What a metric is."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from evaldesk.domain.cases import Content
from evaldesk.domain.outcomes import Generation, Score
from evaldesk.domain.spec.model_roles import JUDGE
from evaldesk.domain.spec.sections import Section
from evaldesk.metrics.reading.outputs import plain_text

if TYPE_CHECKING:
    from evaldesk.metrics.models import Models

OUTPUT = "actual_output"
REFERENCE = "expected_output"


class Settings(Section):
    """A metric's own options. Each field's title labels its control in the window."""

    def further_needs(self) -> tuple[str, ...]:
        return ()


class Attempt(NamedTuple):
    """One output, as a metric gets it."""

    output: str
    """Without the model's reasoning."""
    case: Content
    """With the fields that the app supplied in place of the dataset's."""
    generation: Generation
    """As it came."""
    strict: bool = False
    is_timed: bool = False
    """The output came from a call, and not from the dataset."""

    @property
    def plain_output(self) -> str:
        return plain_text(self.output)

    @property
    def plain_reference(self) -> str:
        return plain_text(self.case.expected_output)


@dataclass(frozen=True, kw_only=True)
class Metric[S: Settings]:
    """One kind of metric: what it needs, its defaults, and how its scores are to be read."""

    kind: str
    title: str
    summary: str
    needs: tuple[str, ...]
    """Case fields without which the metric is not applicable. `OUTPUT` stands for the app's output."""
    threshold: float
    settings: type[S]
    version: int = 1
    """Rises whenever the metric may score some output differently. Runs of different versions do not compare."""
    informs: bool = False
    """Unless the user says otherwise, it passes or fails no case."""
    is_hard_check: bool = False
    """It checks a limit or a rule, and not how good the answer is. So no person's grade overrules it."""
    measures_wording: bool = False
    """It says how alike two texts are written, and nothing about which is right."""
    scores_empty: bool = False
    """It is also given what the app left empty, which otherwise scores 0 unseen."""
    overall: Callable[[Mapping[str, int]], dict[str, Any]] | None = None
    """Figures for a whole run, from how often each tally occurred."""


@dataclass(frozen=True, kw_only=True)
class PlainMetric[S: Settings](Metric[S]):
    """A metric that scores by rules."""

    score: Callable[[Attempt, S], Score]
    """It is called for each right answer in turn, and the best score counts."""
    takes_all_references: bool = False
    """It is called once, and reads the other right answers itself."""
    is_instant: bool = False
    """On a short text it takes microseconds, so it cannot delay the timing of other calls."""
    appeal: Callable[[Attempt, S, Models], Awaitable[Score]] | None = None
    """Asks the judge, if the run has one, about a score that is tentative."""


@dataclass(frozen=True, kw_only=True)
class ModelMetric[S: Settings](Metric[S]):
    """A metric that cannot score without a model."""

    assess: Callable[[Attempt, S, Models], Awaitable[Score]]
    uses: str = JUDGE
    """The role of the model that it calls."""
