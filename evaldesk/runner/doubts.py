"""Tells one bad case from a dead endpoint, by holding a doubtful failure back until another call succeeds."""

from evaldesk.clients.failures import CallFailed, Reach
from evaldesk.domain.i18n import tr
from evaldesk.runner.batch import Batch
from evaldesk.runner.ledger import Ledger

_STREAK = 10


class Doubts:
    def __init__(self, ledger: Ledger, *, is_resumed: bool) -> None:
        self._ledger = ledger
        self._held: list[tuple[Batch, CallFailed]] = []
        # If the cases themselves are at fault, pausing on them again would never get past them.
        self._accepts_a_streak = is_resumed
        self._has_succeeded = False

    def record(self, batch: Batch, failure: CallFailed | None) -> None:
        """Raises `CallFailed` to pause the run. The held cases are then tried again on resuming."""
        if failure and failure.reach > Reach.THIS_CASE:
            self._held.append((batch, failure))
            if len(self._held) < _STREAK:
                return
            if not self._accepts_a_streak:
                self._held.clear()
                raise CallFailed(
                    tr("{count} cases in a row failed. {reason}", count=_STREAK, reason=failure), Reach.ALL
                )
            self._accepts_a_streak = False
        else:
            self._has_succeeded = True
            self._ledger.batch.absorb(batch)
        self._release()

    def settle(self) -> None:
        """When no further call can tell."""
        is_all_refused = self._held and all(failure.reach is Reach.LIKELY_ALL for _, failure in self._held)
        if is_all_refused and not self._has_succeeded and not self._accepts_a_streak:
            raise self._held[0][1]
        self._release()

    def _release(self) -> None:
        while self._held:
            self._ledger.batch.absorb(self._held.pop()[0])
