"""The loop of every job: its work goes on, what that produces is committed every 100 ms, and it pauses when told to."""

import asyncio
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from evaldesk.clients.http.budget import CapStop
from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.http.failures import CallFailed
from evaldesk.domain.jobs import JobEnding, JobStatus, PauseCause
from evaldesk.domain.text.normalization import storable
from evaldesk.runner.job_recorder import JobRecorder, Unsaved

COMMIT_SECONDS = 0.1
_LONGEST_FINISHING_SECONDS = 60


class Work(ABC):
    """What one kind of job does. The loop sees to everything else."""

    @abstractmethod
    async def do(self, loop: JobLoop, recorder: JobRecorder) -> None:
        """Do all that is not saved yet. It may be cancelled at any await. `CallFailed` pauses the job."""

    @abstractmethod
    def take_unsaved(self) -> Unsaved | None:
        """Hand over what has been produced since this was last called."""

    @property
    def reason_for_waiting(self) -> str:
        return ""


class JobLoop:
    """One start of a job."""

    def __init__(
        self, recorder: JobRecorder, work: Work, calls: CallSession, on_saved: Callable[[int, str], None]
    ) -> None:
        """`on_saved` gets the number of cases that a commit finished, and why the job is waiting if it is."""
        self._recorder = recorder
        self._work = work
        self._calls = calls
        self._on_saved = on_saved
        self._requested_status: JobStatus | None = None
        self._is_hurried = False
        self._failed_commit: Exception | None = None
        self._committing = asyncio.Lock()
        self._last_yield = time.monotonic()
        # One thread, so that the job's writes keep their order.
        self._thread = ThreadPoolExecutor(1)
        calls.budget.start_from(recorder.job.cap, recorder.job.spend)

    def pause(self) -> None:
        """Pause at the next commit, and if asked again, wait for no call. It is safe to call from a signal handler."""
        self._is_hurried = self._requested_status is not None
        self._requested_status = JobStatus.PAUSED

    async def run(self) -> JobEnding:
        work = asyncio.create_task(self._work.do(self, self._recorder))
        watch = asyncio.create_task(self._calls.state.sleep_watch.keep_watch())
        try:
            due = time.monotonic()
            while not work.done() and not self._requested_status:
                due = max(due + COMMIT_SECONDS, time.monotonic())
                await asyncio.wait([work], timeout=due - time.monotonic())
                await self._commit()
            was_cut_short = not work.done()
            if was_cut_short and self._requested_status is JobStatus.PAUSED and self._calls.budget.cap.cost is not None:
                await self._finish_calls(work)
        finally:
            work.cancel()
            watch.cancel()
            await asyncio.gather(work, watch, return_exceptions=True)
            await self._calls.close()
            with self._thread:
                await self._commit()
        if was_cut_short and self._requested_status:
            return JobEnding(self._requested_status)
        try:
            work.result()
        except CapStop as stop:
            return JobEnding(JobStatus.PAUSED, str(stop), stop.cause)
        except CallFailed as failure:
            return ending_after(failure, self._calls)
        return JobEnding(JobStatus.COMPLETED, " ".join(self._calls.notes))

    async def commit_now(self) -> None:
        # Shielded, because a commit that has begun must be waited for, not abandoned.
        await asyncio.shield(self._commit())

    async def yield_if_due(self) -> None:
        """Give commits and Stop their turn, in work that never waits, such as scoring stored outputs."""
        if time.monotonic() - self._last_yield > COMMIT_SECONDS / 4:
            self._last_yield = time.monotonic()
            await asyncio.sleep(0)

    async def in_thread[T](self, function: Callable[..., T], *arguments: Any) -> T:
        """Call something that uses the database, in order with the commits."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, function, *arguments)

    async def _finish_calls(self, work: asyncio.Task[None]) -> None:
        """Wait for the calls under way. A dropped call is paid for, but its cost would never count toward the cap."""
        budget = self._calls.budget
        budget.close()
        deadline = time.monotonic() + _LONGEST_FINISHING_SECONDS
        while budget.has_calls_under_way and not self._is_hurried and time.monotonic() < deadline:
            await asyncio.wait([work], timeout=COMMIT_SECONDS)
            await self._commit()

    async def _commit(self) -> None:
        async with self._committing:
            # A later commit could hold the scores of outputs that were lost with the failed one.
            if self._failed_commit:
                raise self._failed_commit
            unsaved = self._work.take_unsaved()
            reason = storable(f"{self._work.reason_for_waiting} {self._calls.reason_for_waiting}".strip())
            try:
                changes = await self.in_thread(
                    self._recorder.commit, unsaved, self._calls.budget.take_unsaved(), reason
                )
            except Exception as failure:
                self._failed_commit = failure
                raise
            self._requested_status = changes.requested_status or self._requested_status
            self._calls.budget.note_saved_cost(changes.cost)
            self._on_saved(unsaved.done if unsaved else 0, reason)


def ending_after(failure: CallFailed, calls: CallSession) -> JobEnding:
    """How a job ends whose calls fail."""
    return JobEnding(JobStatus.PAUSED, storable(str(failure)), PauseCause.CALLS_FAIL, calls.state.failing_item)


def run_event_loop[T](work: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, on the fastest loop that the system has."""
    if sys.platform == "win32":
        return asyncio.run(work)
    import uvloop

    return uvloop.run(work)
