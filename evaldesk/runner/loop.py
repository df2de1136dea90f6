"""The run loop: a fixed number of workers, and a commit of what they finished every 100 ms."""

import asyncio
import sys
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from evaldesk.clients.failures import CallFailed
from evaldesk.domain.cases import Case
from evaldesk.domain.outcomes import CaseResult
from evaldesk.domain.runs import RunStatus
from evaldesk.domain.text import storable
from evaldesk.runner.evaluation import Evaluator
from evaldesk.runner.journal import Journal

T = TypeVar("T")

_COMMIT_SECONDS = 0.1
_PAGE = 500
_MOST_UNSAVED = 2000


class RunLoop:
    def __init__(
        self, journal: Journal, evaluator: Evaluator, concurrency: int, on_saved: Callable[[int], None]
    ) -> None:
        self._journal = journal
        self._evaluator = evaluator
        self._concurrency = concurrency
        self._on_saved = on_saved
        self._waiting: deque[Case] = deque()
        self._last_order: int | None = -1
        self._refilling = asyncio.Lock()
        self._unsaved: list[CaseResult] = []
        self._saving = asyncio.Lock()
        self._requested: RunStatus | None = None

    def pause(self) -> None:
        """Safe to call from a signal handler."""
        self._requested = RunStatus.PAUSED

    async def run(self) -> tuple[RunStatus, str]:
        """Returns the status to end in, with the reason if the run had to pause."""
        workers = [asyncio.create_task(self._work()) for _ in range(self._concurrency)]
        all_done = asyncio.gather(*workers)
        try:
            while not all_done.done() and not self._requested:
                await asyncio.wait([all_done], timeout=_COMMIT_SECONDS)
                await self._save()
            stopped_early = not all_done.done()
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(all_done, *workers, return_exceptions=True)
            await self._evaluator.close()
            await self._save()
        if stopped_early and self._requested:
            return self._requested, ""
        try:
            all_done.result()
        except CallFailed as failure:
            return RunStatus.PAUSED, storable(str(failure))
        return RunStatus.COMPLETED, ""

    async def _work(self) -> None:
        while self._waiting or await self._refill():
            result = await self._evaluator.evaluate(self._waiting.popleft())
            self._unsaved.append(result)
            if len(self._unsaved) >= _MOST_UNSAVED:
                # Shielded, because a commit that has begun must be waited for, not abandoned.
                await asyncio.shield(self._save())

    async def _refill(self) -> bool:
        async with self._refilling:
            if not self._waiting and self._last_order is not None:
                page = await asyncio.to_thread(self._journal.waiting_cases, self._last_order, _PAGE)
                self._last_order = page[-1].case_order if len(page) == _PAGE else None
                self._waiting.extend(page)
            return bool(self._waiting)

    async def _save(self) -> None:
        async with self._saving:
            finished, self._unsaved = self._unsaved, []
            self._requested = await asyncio.to_thread(self._journal.commit, finished) or self._requested
            self._on_saved(len(finished))


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    if sys.platform == "win32":
        return asyncio.run(work)
    import uvloop

    return uvloop.run(work)
