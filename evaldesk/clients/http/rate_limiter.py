"""Paces the calls to one endpoint: as the user set, and slower while the endpoint says that they are too many."""

import asyncio
import heapq
from math import ceil, inf
from time import monotonic

from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.sections import CallSettings

# A lowered concurrency stays this long before it is raised again.
_SECONDS_BETWEEN_RAISES = 3.0
# A timer may fire a little early, and would then have to be set again.
_TIMER_MARGIN_SECONDS = 0.001


class RateLimiter:
    """Decides when each call to one endpoint may start. A call awaits `enter`, and calls `leave` when it is over.

    The concurrency adapts: it falls after a 429 or a timeout, and climbs back to the user's limit while calls succeed.
    """

    def __init__(self, host: str) -> None:
        self._host = host
        self._max_concurrency = inf
        self._concurrency = inf
        self._concurrency_changed_at = 0.0
        self._seconds_between_starts = 0.0
        self._next_start_at = 0.0
        self._held_until = 0.0
        """After a 429, no call starts before this time."""
        self._in_flight = 0
        self._waiting: list[tuple[int, asyncio.Future[None]]] = []
        """A heap of the waiting calls: each one's turn, and the future that lets it start."""
        self._timer: asyncio.TimerHandle | None = None
        self.lone_rate_limits = 0
        """The 429s since the last success that came though calls were already going one at a time."""
        self.seconds_held = 0.0
        """How long 429s have held all calls back since the last success."""

    def restrict(self, settings: CallSettings) -> None:
        """Apply the user's limits. Where several sections share the endpoint, the strictest hold."""
        if settings.concurrency:
            self._max_concurrency = min(self._max_concurrency, settings.concurrency)
        self._concurrency = self._max_concurrency
        if settings.requests_per_minute:
            self._seconds_between_starts = max(self._seconds_between_starts, 60 / settings.requests_per_minute)

    def cap_concurrency(self, most: int) -> None:
        """Allow at most this many calls at once from now on."""
        self._max_concurrency = min(self._max_concurrency, most)
        self._concurrency = min(self._concurrency, most)

    @property
    def is_one_at_a_time(self) -> bool:
        """Whether calls go one at a time."""
        return self._concurrency == 1

    @property
    def reason_for_waiting(self) -> str:
        """A sentence for the user on why calls are held back. Empty if there is nothing to explain."""
        seconds = self._held_until - monotonic()
        if seconds > 0:
            return tr(
                "{host} is limiting the rate. Trying again in {seconds} s.", host=self._host, seconds=ceil(seconds)
            )
        if self._waiting and self._concurrency < self._max_concurrency:
            return tr(
                "Slowed to {count} at once, which is what {host} keeps up with.",
                count=int(self._concurrency),
                host=self._host,
            )
        if self._waiting and self._seconds_between_starts:
            return tr("Keeping to {count:g} requests a minute.", count=round(60 / self._seconds_between_starts, 3))
        return ""

    async def enter(self, turn: int) -> None:
        """Wait until a call may start. The lowest turn goes first, so a retry cannot be overtaken for ever."""
        if not self._waiting and self._in_flight < self._concurrency and self._seconds_until_open() <= 0:
            self._count_start()
            return
        admitted = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (turn, admitted))
        self._admit_waiting()
        try:
            await admitted
        except asyncio.CancelledError:
            # A call that was cancelled just after it was admitted holds a slot.
            if not admitted.cancelled():
                self.leave()
            raise

    def leave(self) -> None:
        """Give a finished call's slot to the next one."""
        self._in_flight -= 1
        if self._waiting:
            self._admit_waiting()

    def note_success(self) -> None:
        """After a success, raise a lowered concurrency by half if it has held for a while."""
        self.lone_rate_limits = 0
        self.seconds_held = 0.0
        if self._waiting and self._concurrency < self._max_concurrency:
            now = monotonic()
            if now - self._concurrency_changed_at > _SECONDS_BETWEEN_RAISES:
                self._concurrency = min(self._max_concurrency, self._concurrency * 3 // 2 + 1)
                self._concurrency_changed_at = now

    def note_rate_limit(self, seconds: float, *, was_alone: bool) -> None:
        """After a 429, hold all calls back for `seconds` and lower the concurrency. Call this before `leave`."""
        now = monotonic()
        if was_alone:
            self.lone_rate_limits += 1
        # Holds that overlap count once.
        hold_begins = max(self._held_until, now)
        self.seconds_held += max(0.0, now + seconds - hold_begins)
        self._held_until = max(self._held_until, now + seconds)
        # The other calls in flight are those that the endpoint has accepted.
        self._lower_concurrency(self._in_flight - 1, as_of=self._held_until)

    def note_overload(self) -> None:
        """After a timeout, allow half as many calls as are in flight."""
        self._lower_concurrency(self._in_flight // 2, as_of=monotonic())

    def _lower_concurrency(self, concurrency: int, as_of: float) -> None:
        self._concurrency = max(1, min(self._concurrency, concurrency))
        self._concurrency_changed_at = as_of

    def _seconds_until_open(self) -> float:
        return max(self._held_until, self._next_start_at) - monotonic()

    def _count_start(self) -> None:
        self._in_flight += 1
        if self._seconds_between_starts:
            self._next_start_at = monotonic() + self._seconds_between_starts

    def _admit_waiting(self) -> None:
        """Start as many waiting calls as the limits allow, and set a timer if it is too early for the next."""
        while self._waiting and self._in_flight < self._concurrency:
            seconds = self._seconds_until_open()
            if seconds > 0:
                if self._timer:
                    self._timer.cancel()
                loop = asyncio.get_running_loop()
                self._timer = loop.call_later(seconds + _TIMER_MARGIN_SECONDS, self._admit_waiting)
                return
            _turn, admitted = heapq.heappop(self._waiting)
            if not admitted.cancelled():
                self._count_start()
                admitted.set_result(None)
