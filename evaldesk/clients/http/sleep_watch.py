"""Notices when the computer has slept, since a call that it slept through is no fault of the app's."""

import asyncio
import time

_BEAT_SECONDS = 0.5
_SLEEP_GAP_SECONDS = 3.0


class SleepWatch:
    """Takes a long gap between two of its beats for sleep."""

    def __init__(self) -> None:
        self._last_beat: float | None = None
        self._cpu_at_last_beat = 0.0
        self._woke_at = 0.0

    async def keep_watch(self) -> None:
        """Beat until cancelled."""
        while True:
            self._check_gap()
            self._beat()
            await asyncio.sleep(_BEAT_SECONDS)

    def slept_since(self, moment: float) -> bool:
        self._check_gap()
        return self._woke_at > moment

    def _check_gap(self) -> None:
        if self._last_beat is not None and time.time() - self._last_beat > _SLEEP_GAP_SECONDS:
            # A process that was working all that time did not sleep.
            if time.process_time() - self._cpu_at_last_beat < _SLEEP_GAP_SECONDS / 3:
                self._woke_at = time.time()
            self._beat()

    def _beat(self) -> None:
        self._last_beat = time.time()
        self._cpu_at_last_beat = time.process_time()
