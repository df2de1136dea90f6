"""A run, as lists and dashboards see it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from evaldesk.domain.cases import Content
from evaldesk.domain.grades import Grade, Label
from evaldesk.domain.jobs import Job, JobStatus
from evaldesk.domain.outcomes import FailureCause, Generation, Repeat, Score, Verdict


class MissingResults(StrEnum):
    """What resuming does about the results that an async agent still owes."""

    WAIT = "wait"
    RESEND = "resend"
    GIVE_UP = "give-up"


class VerdictCounts(NamedTuple):
    """How many of a run's cases, and of their repeats, ended each way."""

    passed: int = 0
    failed: int = 0
    unsure: int = 0
    errored: int = 0
    unscored: int = 0
    passed_repeats: int = 0
    unsure_repeats: int = 0


class GradeTotals(NamedTuple):
    """What people's grades have done to a run."""

    graded: int = 0
    overruled: int = 0
    """Cases that the metrics passed and a person failed, or the other way round."""
    disputed: int = 0
    """Cases on which people disagree."""
    changed_at: float = 0.0
    shifts: VerdictCounts = VerdictCounts()
    """What they have added to each count."""


_NO_GRADES = GradeTotals()


@dataclass(frozen=True)
class Run:
    """An evaluation of a dataset, with its counts so far. They include people's grades."""

    job: Job
    id: int
    uuid: str
    name: str
    creator: str
    dataset_id: int
    dataset_name: str
    source: str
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
    grades: GradeTotals = _NO_GRADES

    @property
    def ungraded(self) -> Run:
        """The run as its metrics alone have it."""
        shifts = self.grades.shifts._asdict()
        counts: dict[str, Any] = {name: getattr(self, name) - shift for name, shift in shifts.items()}
        return replace(self, grades=GradeTotals(), **counts)

    @property
    def status(self) -> JobStatus:
        return self.job.status

    @property
    def message(self) -> str:
        return self.job.message

    @property
    def whole_cost(self) -> float | None:
        """The cost of the outputs. None if that of any is unknown."""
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
        return self.job.is_active

    @property
    def pass_rate(self) -> float:
        """The share of outputs that passed. With unsure cases, it is the low end of a range."""
        return self.passed_repeats / (self.total * self.repeats) if self.total else 0.0

    @property
    def highest_pass_rate(self) -> float:
        """The pass rate if every unsure output turned out right."""
        return (self.passed_repeats + self.unsure_repeats) / (self.total * self.repeats) if self.total else 0.0

    @property
    def has_pass_rate(self) -> bool:
        """Whether there is a rate to show. A run in which nothing was scored did not measure 0%."""
        # Where only people decide, it takes a grade for each case.
        is_judged = bool(self.scored_by) or not self.unscored
        return self.done == self.total and self.decided + self.unsure > 0 and is_judged

    @property
    def seconds_left(self) -> float | None:
        """The time that the run may still take. None while an agent owes results, since those may take any time."""
        return None if self.awaited else self.job.seconds_left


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
    metrics_verdict: Verdict | None = None
    """`verdict` without any grade."""
    grade: Label | None = None
    """What people's grades say together."""
    grade_digest: str | None = None
    """What those grades are stored under. A purge may have changed the texts since."""
    grades: Sequence[Grade] = ()
    """Each person's, the user's first, if they have been loaded."""

    @property
    def can_be_graded(self) -> bool:
        """Whether it has been evaluated, and has an output. It must be loaded in full."""
        return self.verdict is not None and any(repeat.generation.error is None for repeat in self.repeats)

    @property
    def as_scored(self) -> Content:
        """The case, with what the app supplied in place of the dataset's own."""
        return self.generation.supplied_to(self.content) if self.generation else self.content


class GradeFilter(StrEnum):
    GRADED = "graded"
    OVERRULED = "overruled"
    DISPUTED = "disputed"
    FAILED_BY_PEOPLE = "failed_by_people"


@dataclass(frozen=True)
class ResultFilter:
    search: str = ""
    verdict: Verdict | None = None
    without_grades: bool = False
    """`verdict` is that of the metrics alone."""
    graded: GradeFilter | None = None
    failure: tuple[int, float, FailureCause | None] | None = None
    """A metric's position and threshold, and the cause for which it failed a case."""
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
