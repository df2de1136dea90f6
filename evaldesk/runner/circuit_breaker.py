"""Tells one bad case from a dead endpoint, by holding a case's error back until that endpoint works again."""

from typing import NamedTuple

from evaldesk.clients.http.failures import CallFailed, FailureScope
from evaldesk.domain.i18n import tr
from evaldesk.runner.batch import Batch
from evaldesk.runner.write_buffer import WriteBuffer

_FAILURES_TO_TRIP = 10


class _HeldCase(NamedTuple):
    batch: Batch
    failure: CallFailed


class CircuitBreaker:
    """Pauses a run whose calls all fail, by raising `CallFailed`. The held cases are tried again on resuming."""

    def __init__(self, buffer: WriteBuffer, *, is_resumed: bool) -> None:
        self._buffer = buffer
        self._held: list[_HeldCase] = []
        # If the cases themselves are at fault, pausing on them again would never get past them.
        self._lets_a_streak_pass = is_resumed

    def record(self, batch: Batch, failure: CallFailed | None) -> None:
        """Pass on how a case ended, or hold it back if its failure may be the endpoint's."""
        if failure and failure.scope > FailureScope.THIS_CASE:
            self._held.append(_HeldCase(batch, failure))
        else:
            self._buffer.batch.absorb(batch)
        # A case that made no call, or called only another endpoint, shows nothing about the one that failed.
        for held in [held for held in self._held if held.failure.has_endpoint_worked_since]:
            self._held.remove(held)
            self._buffer.batch.absorb(held.batch)
        if len(self._held) < _FAILURES_TO_TRIP:
            return
        if not self._lets_a_streak_pass:
            self._held.clear()
            message = tr("{count} cases in a row failed. {reason}", count=_FAILURES_TO_TRIP, reason=failure)
            raise CallFailed(message, FailureScope.ALL)
        self._lets_a_streak_pass = False
        self._release()

    def settle(self) -> None:
        """Decide about the held cases, once no further call can tell."""
        failures = [held.failure for held in self._held]
        were_all_refused = all(
            failure.scope is FailureScope.LIKELY_ALL and not failure.has_endpoint_worked for failure in failures
        )
        if failures and were_all_refused and not self._lets_a_streak_pass:
            raise failures[0]
        self._release()

    def _release(self) -> None:
        while self._held:
            self._buffer.batch.absorb(self._held.pop().batch)
