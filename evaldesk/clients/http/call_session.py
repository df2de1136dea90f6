"""What all the calls of one run, or of one trial in the window, have in common."""

import asyncio
import time
from collections.abc import Mapping
from math import ceil
from typing import TYPE_CHECKING

from evaldesk.clients.http.rate_limiter import RateLimiter
from evaldesk.domain.i18n import tr
from evaldesk.domain.runs import Spending
from evaldesk.domain.spec.sections import CallSettings
from evaldesk.environment import most_open_files
from evaldesk.secrets.references import Secrets
from evaldesk.secrets.vault import Vault

if TYPE_CHECKING:
    from evaldesk.clients.http.auth import Auth
    from evaldesk.clients.http.endpoint import Endpoint
    from evaldesk.clients.http.transport import Transport

_SLEEP_GAP_SECONDS = 3.0
_FILES_IN_RESERVE = 64


class CallSession:
    def __init__(self, vault: Vault, *, is_patient: bool = True, transcript: list[str] | None = None) -> None:
        """Without `is_patient` nothing is retried, since a person is waiting."""
        self.secrets, self.is_patient, self._transcript = Secrets(vault), is_patient, transcript
        self.notes: dict[str, None] = {}
        """Ways in which the calls differed from the spec, each said once."""
        self.spending = Spending()
        self._wires: list[Transport] = []
        self._limiters: dict[str, RateLimiter] = {}
        self._retry = "", 0.0
        self._last_beat: float | None = None
        self._woke_at = self._worked = 0.0
        self.times_an_app = False
        self._turnstile = asyncio.Lock()

    def endpoint(
        self,
        url: str,
        headers: Mapping[str, str],
        settings: CallSettings,
        auth: Auth | None = None,
        *,
        is_private: bool = False,
    ) -> Endpoint:
        """`is_private` keeps the endpoint's exchanges out of the transcript."""
        # Imported here, so that scoring stored outputs loads no HTTP library.
        from evaldesk.clients.http.endpoint import Endpoint
        from evaldesk.clients.http.transport import Transport

        wire = Transport(url, headers, settings.timeout_seconds, self.secrets, None if is_private else self._transcript)
        self._wires.append(wire)
        limiter = self._limiters.setdefault(url, RateLimiter(wire.host))
        limiter.restrict(settings)
        # Each call holds a socket. One share is left for an agent's posts and for sockets that are closing.
        for each in self._limiters.values():
            each.narrow_to(max(1, (most_open_files() - _FILES_IN_RESERVE) // (len(self._limiters) + 1)))
        return Endpoint(self, wire, limiter, settings, auth)

    @property
    def reason_for_waiting(self) -> str:
        reason, until = self._retry
        if (seconds := until - time.monotonic()) > 0:
            return f"{reason} " + tr("Trying again in {seconds} s.", seconds=ceil(seconds))
        return next(filter(None, (limiter.reason_for_waiting for limiter in self._limiters.values())), "")

    def note_scoring_call(self, cost: float | None) -> None:
        calls, known_cost, unpriced = self.spending
        self.spending = Spending(calls + 1, known_cost + (cost or 0), unpriced + (cost is None))

    def note_retry(self, reason: str, seconds: float) -> None:
        self._retry = reason, time.monotonic() + seconds

    async def give_way(self) -> None:
        """Await this before each step of judging. The steps then go one by one, with the app's replies between them.

        A reply that waited behind all of them would read as slower than it was.
        """
        if self.times_an_app:
            async with self._turnstile:
                await asyncio.sleep(0)

    async def watch_for_sleep(self) -> None:
        """A call that the computer slept through failed, or was slow, through no fault of the app."""
        while True:
            self.slept_since(0)
            self._last_beat, self._worked = time.time(), time.process_time()
            await asyncio.sleep(0.5)

    def slept_since(self, moment: float) -> bool:
        if self._last_beat is not None and (now := time.time()) - self._last_beat > _SLEEP_GAP_SECONDS:
            # A process that was working all that time did not sleep.
            if time.process_time() - self._worked < _SLEEP_GAP_SECONDS / 3:
                self._woke_at = now
            self._last_beat, self._worked = now, time.process_time()
        return self._woke_at > moment

    async def close(self) -> None:
        for wire in self._wires:
            await wire.close()
