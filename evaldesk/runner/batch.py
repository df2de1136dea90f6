"""What a runner has learnt and not yet committed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from evaldesk.domain.outcomes import Generation
from evaldesk.domain.pairwise import JudgedPair
from evaldesk.store.recording import OutputRow, ScoreRow, VerdictRow
from evaldesk.store.tickets import Ticket


@dataclass(slots=True)
class Batch:
    """The rows for one commit."""

    outputs: list[OutputRow] = field(default_factory=list)
    scores: list[ScoreRow] = field(default_factory=list)
    verdicts: list[VerdictRow] = field(default_factory=list)
    cached: dict[str, tuple[Mapping[str, Any], bool]] = field(default_factory=dict)
    """By key: a judge's reply, and whether it outlasts a clearing of the cache."""
    sent: dict[str, float | None] = field(default_factory=dict)
    """By ticket: when it was sent to an agent, or None if the agent refused it."""
    undelivered: list[tuple[Ticket, Generation]] = field(default_factory=list)
    judged_pairs: list[JudgedPair] = field(default_factory=list)

    def __bool__(self) -> bool:
        of_a_run = self.outputs or self.scores or self.verdicts or self.sent or self.undelivered
        return bool(of_a_run or self.judged_pairs or self.cached)

    def absorb(self, other: Batch) -> None:
        """Add the rows of a case that was held back."""
        self.outputs += other.outputs
        self.scores += other.scores
        self.verdicts += other.verdicts
        self.undelivered += other.undelivered
        self.judged_pairs += other.judged_pairs
