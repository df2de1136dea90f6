"""Tells one bad case from a dead endpoint, by holding a doubtful failure back until that endpoint works again."""

from evaldesk.clients.http.failures import CallFailed, FailureScope
from evaldesk.domain.i18n import tr
from evaldesk.runner.batch import Batch
from evaldesk.runner.write_buffer import WriteBuffer

_STREAK = 10


class CircuitBreaker:
    def __init__(self, ledger: WriteBuffer, *, is_resumed: bool) -> None:
        self._ledger = ledger
        self._held: list[tuple[Batch, CallFailed]] = []
        # If the cases themselves are at fault, pausing on them again would never get past them.
        self._accepts_a_streak = is_resumed

    def record(self, batch: Batch, failure: CallFailed | None) -> None:
        """Raises `CallFailed` to pause the run. The held cases are then tried again on resuming."""
        if failure and failure.reach > FailureScope.THIS_CASE:
            self._held.append((batch, failure))
        else:
            self._ledger.batch.absorb(batch)
        # A case that made no call, or called only another endpoint, shows nothing about the one that failed.
        for held in [held for held in self._held if held[1].has_endpoint_worked_since]:
            self._held.remove(held)
            self._ledger.batch.absorb(held[0])
        if len(self._held) < _STREAK:
            return
        if not self._accepts_a_streak:
            self._held.clear()
            raise CallFailed(
                tr("{count} cases in a row failed. {reason}", count=_STREAK, reason=failure), FailureScope.ALL
            )
        self._accepts_a_streak = False
        self._release()

    def settle(self) -> None:
        """When no further call can tell."""
        failures = [failure for _, failure in self._held]
        is_all_refused = all(
            each.reach is FailureScope.LIKELY_ALL and not each.has_endpoint_worked for each in failures
        )
        if failures and is_all_refused and not self._accepts_a_streak:
            raise failures[0]
        self._release()

    def _release(self) -> None:
        while self._held:
            self._ledger.batch.absorb(self._held.pop()[0])
