"""A job: long work that has a process of its own, and can be paused and resumed. A run is one kind."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from evaldesk.domain.i18n import later


class JobKind(StrEnum):
    RUN = "run"
    EXPERIMENT = "experiment"
    PAIRWISE = "pairwise"


KIND_TITLES = {
    JobKind.RUN: later("Evaluation"),
    JobKind.EXPERIMENT: later("Experiment"),
    JobKind.PAIRWISE: later("Pairwise judging"),
}


class JobStatus(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    PAUSED = "paused"
    INTERRUPTED = "interrupted"
    """Its process died."""
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"
    DROPPED = "dropped"
    """Its experiment ended it early, as a clear loser."""


ACTIVE_STATUSES = (JobStatus.PENDING, JobStatus.RUNNING)


class PauseCause(StrEnum):
    """Why a job paused although nobody asked it to."""

    CAP_REACHED = "cap_reached"
    COST_UNKNOWN = "cost_unknown"
    """It has a cap on money, and a call came without a cost."""
    CALLS_FAIL = "calls_fail"


class JobEnding(NamedTuple):
    """How one start of a job ended."""

    status: JobStatus
    message: str = ""
    pause_cause: PauseCause | None = None
    failing_item: str | None = None
    """The UUID of the saved model or connection whose calls fail."""


class SpendingCap(NamedTuple):
    """The most that a job may spend. None sets no limit."""

    calls: int | None = None
    cost: float | None = None

    def are_calls_spent_by(self, spend: Spend) -> bool:
        return self.calls is not None and spend.calls >= self.calls

    def is_reached_by(self, spend: Spend) -> bool:
        is_money_spent = self.cost is not None and spend.cost >= self.cost
        return self.are_calls_spent_by(spend) or is_money_spent


@dataclass(slots=True)
class Spend:
    """What calls have used up."""

    calls: int = 0
    cost: float = 0.0
    """Of the calls whose cost is known."""
    unpriced_calls: int = 0

    def __bool__(self) -> bool:
        return bool(self.calls or self.cost or self.unpriced_calls)

    def add_cost(self, cost: float | None) -> None:
        if cost is None:
            self.unpriced_calls += 1
        else:
            self.cost += cost

    @property
    def whole_cost(self) -> float | None:
        """The cost, or None if that of any call is unknown."""
        return None if self.unpriced_calls else self.cost


@dataclass(frozen=True)
class Job:
    id: int
    """What the job makes, such as a run, has the same id and UUID."""
    uuid: str
    kind: JobKind
    name: str
    creator: str
    dataset_id: int
    status: JobStatus
    message: str
    """Why the job is waiting, has paused or has failed, or how its calls differed from its spec."""
    pause_cause: PauseCause | None
    failing_item: str | None
    total: int
    done: int
    active_seconds: float
    spend: Spend
    cap: SpendingCap
    parent_id: int | None
    """The experiment whose process carries it out, under that one's cap."""
    lock_name: str
    """Its UUID, or its parent's."""

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE_STATUSES

    @property
    def is_held_by_cap(self) -> bool:
        """Whether it paused for its cap, and goes on only under another."""
        is_paused = self.status is JobStatus.PAUSED
        return is_paused and self.pause_cause in (PauseCause.CAP_REACHED, PauseCause.COST_UNKNOWN)

    @property
    def seconds_left(self) -> float | None:
        if not self.is_active or not self.done:
            return None
        return self.active_seconds / self.done * (self.total - self.done)

    def title_for(self, user: str) -> str:
        """The name, with whose job it is unless it is the user's."""
        return self.name if self.creator == user else f"{self.name} ({self.creator})"
