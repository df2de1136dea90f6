"""Paces the calls to one endpoint: as the user set, and slower while the endpoint says that they are too many."""

import asyncio
import heapq
from math import ceil, inf
from time import monotonic

from evaldesk.clients.http.failures import Successes
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.sections import CallSettings

_CALM_SECONDS = 3.0


class RateLimiter:
    def __init__(self, host: str) -> None:
        self._host = host
        self._most = self._width = inf
        self._gap = self._next_start = self._held_until = self._last_change = 0.0
        self._in_flight = 0
        self._waiting: list[tuple[int, asyncio.Future[None]]] = []
        self._timer: asyncio.TimerHandle | None = None
        self.successes = Successes()
        self.lone_refusals, self.seconds_held = 0, 0.0
        """Since the last success: the 429s to a call that had no other beside it, and the time waited."""

    def restrict(self, settings: CallSettings) -> None:
        self._most = self._width = min(self._most, settings.concurrency or inf)
        self._gap = max(self._gap, 60 / (settings.requests_per_minute or inf))

    def narrow_to(self, most: int) -> None:
        self._most = min(self._most, most)
        self._width = min(self._width, most)

    @property
    def is_single_file(self) -> bool:
        return self._width == 1

    @property
    def reason_for_waiting(self) -> str:
        if (seconds := self._held_until - monotonic()) > 0:
            return tr(
                "{host} is limiting the rate. Trying again in {seconds} s.", host=self._host, seconds=ceil(seconds)
            )
        if self._waiting and self._width < self._most:
            return tr(
                "Slowed to {count} at once, which is what {host} keeps up with.",
                count=int(self._width),
                host=self._host,
            )
        if self._waiting and self._gap:
            return tr("Keeping to {count:g} requests a minute.", count=round(60 / self._gap, 3))
        return ""

    async def enter(self, turn: int) -> None:
        """The lowest turn goes first, so a call that is retried cannot be overtaken for ever."""
        if not self._waiting and self._in_flight < self._width and self._opens_in() <= 0:
            self._start()
            return
        admitted = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (turn, admitted))
        self._admit()
        try:
            await admitted
        except asyncio.CancelledError:
            if not admitted.cancelled():
                self.leave()
            raise

    def leave(self) -> None:
        self._in_flight -= 1
        if self._waiting:
            self._admit()

    def note_success(self) -> None:
        self.successes.count += 1
        self.lone_refusals, self.seconds_held = 0, 0.0
        if self._waiting and self._width < self._most and monotonic() - self._last_change > _CALM_SECONDS:
            self._width, self._last_change = min(self._most, self._width * 3 // 2 + 1), monotonic()

    def note_rate_limit(self, seconds: float, *, was_alone: bool) -> None:
        """Called before `leave`. The other calls in flight are those that the endpoint has accepted."""
        now = monotonic()
        self.lone_refusals += was_alone
        self.seconds_held += max(0.0, now + seconds - max(self._held_until, now))
        self._held_until = max(self._held_until, now + seconds)
        self._width, self._last_change = max(1, min(self._width, self._in_flight - 1)), self._held_until

    def note_overload(self) -> None:
        self._width, self._last_change = max(1, min(self._width, self._in_flight // 2)), monotonic()

    def _opens_in(self) -> float:
        return max(self._held_until, self._next_start) - monotonic()

    def _start(self) -> None:
        self._in_flight += 1
        if self._gap:
            self._next_start = monotonic() + self._gap

    def _admit(self) -> None:
        while self._waiting and self._in_flight < self._width:
            if (seconds := self._opens_in()) > 0:
                if self._timer:
                    self._timer.cancel()
                self._timer = asyncio.get_running_loop().call_later(seconds + 0.001, self._admit)
                return
            _, admitted = heapq.heappop(self._waiting)
            if not admitted.cancelled():
                self._start()
                admitted.set_result(None)
