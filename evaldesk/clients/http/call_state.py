"""What every endpoint of a call session reads and updates."""

from dataclasses import dataclass, field

from evaldesk.clients.http.budget import Budget
from evaldesk.clients.http.sleep_watch import SleepWatch


@dataclass
class CallState:
    is_patient: bool
    """If not, nothing is retried, since a person is waiting."""
    budget: Budget = field(default_factory=Budget)
    sleep_watch: SleepWatch = field(default_factory=SleepWatch)
    times_an_app: bool = False
    retry_reason: str = ""
    retry_at: float = 0.0
    """Of the latest call that waits to be tried again, on the monotonic clock."""
    failing_item: str | None = None
    """The UUID of the saved model or connection whose call failed last."""
