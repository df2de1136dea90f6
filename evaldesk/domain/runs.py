"""A run, as lists and dashboards see it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from evaldesk.domain.cases import Content
from evaldesk.domain.outcomes import Generation, Repeat, Score, Verdict


class RunStatus(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    PAUSED = "paused"
    INTERRUPTED = "interrupted"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


class MissingResults(StrEnum):
    """What resuming does about the results that an async agent still owes."""

    WAIT = "wait"
    RESEND = "resend"
    GIVE_UP = "give-up"


ACTIVE_STATUSES = (RunStatus.PENDING, RunStatus.RUNNING)


class Spending(NamedTuple):
    """What scoring has spent. Each figure is named as the run's own is."""

    scoring_calls: int = 0
    scoring_cost: float = 0.0
    unpriced_scoring_calls: int = 0


@dataclass(frozen=True)
class Run:
    id: int
    uuid: str
    name: str
    creator: str
    dataset_id: int
    dataset_name: str
    source: str
    status: RunStatus
    message: str
    """Why the run is waiting, has paused or has failed, or how its calls differed from its spec."""
    total: int
    passed: int
    failed: int
    unsure: int
    errored: int
    unscored: int
    passed_repeats: int
    unsure_repeats: int
    with_errors: int
    """Cases that a retry would take up. One may have failed or passed all the same."""
    scoring_key: str
    """The same for runs that were scored alike."""
    scored_by: list[str]
    """The names of the metrics that decide."""
    active_seconds: float
    repeats: int
    cost: float
    scoring_cost: float
    """Both are of the calls whose cost is known."""
    scoring_calls: int
    unpriced_outputs: int
    unpriced_scoring_calls: int
    created_at: datetime
    has_themes: bool
    awaited: int
    """Results that an async agent owes."""
    refused: int
    """Those of them whose post was turned away."""
    arrived: int
    """Cases with a posted result that has not been scored."""

    def title_for(self, user: str) -> str:
        """Says whose it is, unless it is the user's."""
        return self.name if self.creator == user else f"{self.name} ({self.creator})"

    @property
    def whole_cost(self) -> float | None:
        """Of the outputs. None if that of any is unknown."""
        return None if self.unpriced_outputs else self.cost

    @property
    def whole_scoring_cost(self) -> float | None:
        return None if self.unpriced_scoring_calls else self.scoring_cost

    @property
    def decided(self) -> int:
        return self.passed + self.failed

    @property
    def done(self) -> int:
        return self.decided + self.unsure + self.errored + self.unscored

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE_STATUSES

    @property
    def pass_rate(self) -> float:
        """Each repeat counts. With unsure cases, it is the low end of a range."""
        return self.passed_repeats / (self.total * self.repeats) if self.total else 0.0

    @property
    def highest_pass_rate(self) -> float:
        """If every unsure output turned out right."""
        return (self.passed_repeats + self.unsure_repeats) / (self.total * self.repeats) if self.total else 0.0

    @property
    def has_pass_rate(self) -> bool:
        """A run in which nothing was scored did not measure 0%."""
        return self.done == self.total and self.decided + self.unsure > 0

    @property
    def seconds_left(self) -> float | None:
        if not self.is_active or not self.done or self.awaited:
            return None
        return self.active_seconds / self.done * (self.total - self.done)


class RunCase(NamedTuple):
    """A case as the run saw it. `verdict` and `generation` are None until it has been evaluated."""

    case_id: int
    case_order: int
    content: Content
    verdict: Verdict | None
    generation: Generation | None
    scores: dict[int, Score]
    """By the metric's position in the run's spec."""
    edited_since: bool
    is_unstable: bool
    repeats: Sequence[Repeat] = ()
    """Each repeat with its evidence. Only a case that was loaded in full has them."""

    @property
    def as_scored(self) -> Content:
        """With what the app supplied in place of the dataset's own."""
        return self.generation.supplied_to(self.content) if self.generation else self.content


@dataclass(frozen=True)
class ResultFilter:
    search: str = ""
    verdict: Verdict | None = None
    score_range: tuple[int, float, float] | None = None
    """A metric's position, with the lowest score to include and the first to leave out."""
    unsure_metric: int | None = None
    """The position of a metric that could not tell."""
    pending: bool = False
    unstable: bool = False
    error: str | None = None
    group: tuple[str, str] | None = None
    """The key of the tags or of a custom column, and a value."""
    case_ids: Sequence[int] | None = None
    sort_by: str | int | None = None
    """`verdict`, `input`, `output`, `latency_ms`, or a metric's position."""
    descending: bool = False
