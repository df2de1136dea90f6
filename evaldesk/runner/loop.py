"""The run loop: workers evaluate cases, and what they have learnt is committed every 100 ms."""

import asyncio
import sys
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, cast

from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.http.failures import CallFailed, FailureScope
from evaldesk.domain.cases import Content
from evaldesk.domain.i18n import trn
from evaldesk.domain.outcomes import Generation, PendingCase, cleaned
from evaldesk.domain.runs import RunStatus, Spending
from evaldesk.domain.text.normalization import storable
from evaldesk.presentation.wording import moment_text
from evaldesk.runner.batch import Batch
from evaldesk.runner.case_evaluator import CaseEvaluator, gather_or_cancel
from evaldesk.runner.circuit_breaker import CircuitBreaker
from evaldesk.runner.run_recorder import RunRecorder
from evaldesk.runner.workers import work_through
from evaldesk.runner.write_buffer import WriteBuffer
from evaldesk.store.tickets import Awaited, Ticket

if TYPE_CHECKING:
    from evaldesk.clients.connections.source import ConnectionSource

_COMMIT_SECONDS = 0.1
_MOST_UNSAVED = 2000


class RunLoop:
    def __init__(
        self,
        journal: RunRecorder,
        evaluator: CaseEvaluator,
        calls: CallSession,
        ledger: WriteBuffer,
        concurrency: int,
        on_saved: Callable[[int, str], None],
    ) -> None:
        """`on_saved` gets the number of cases that were finished, and why the run is waiting if it is."""
        self._journal, self._evaluator, self._calls, self._ledger = journal, evaluator, calls, ledger
        self._concurrency, self._on_saved = concurrency, on_saved
        self._doubts, self._dispatch_doubts = (CircuitBreaker(ledger, is_resumed=journal.is_resumed) for _ in range(2))
        self._requested: RunStatus | None = None
        self._failed_save: Exception | None = None
        self._untaken, self._awaited = journal.run.total - journal.run.done, Awaited(0, None, 0, None)
        self._last_breath, self._saving = time.monotonic(), asyncio.Lock()
        # One thread, so that the journal's writes keep their order.
        self._thread = ThreadPoolExecutor(1)

    def pause(self) -> None:
        """Safe to call from a signal handler."""
        self._requested = RunStatus.PAUSED

    async def run(self) -> tuple[RunStatus, str]:
        """Returns the status to end in, with the reason if the run had to pause."""
        work = asyncio.create_task(self._await_agent() if self._journal.awaits_agent else self._evaluate_in_order())
        watch = asyncio.create_task(self._calls.watch_for_sleep())
        try:
            due = time.monotonic()
            while not work.done() and not self._requested:
                due = max(due + _COMMIT_SECONDS, time.monotonic())
                await asyncio.wait([work], timeout=due - time.monotonic())
                await self._save()
            stopped_early = not work.done()
        finally:
            work.cancel()
            watch.cancel()
            await asyncio.gather(work, watch, return_exceptions=True)
            self._evaluator.close()
            await self._calls.close()
            with self._thread:
                await self._save()
        if stopped_early and self._requested:
            return self._requested, ""
        try:
            work.result()
        except CallFailed as failure:
            return RunStatus.PAUSED, storable(str(failure))
        return RunStatus.COMPLETED, " ".join(self._calls.notes)

    async def _evaluate_in_order(self) -> None:
        await work_through(lambda: self._in_thread(self._journal.next_cases), self._evaluate, self._concurrency)
        self._doubts.settle()

    async def _await_agent(self) -> None:
        async def dispatch_all() -> None:
            await work_through(
                lambda: self._in_thread(self._journal.next_dispatches), self._dispatch, self._concurrency
            )
            self._dispatch_doubts.settle()

        await gather_or_cancel([dispatch_all(), work_through(self._arrivals, self._evaluate, self._concurrency)])
        self._doubts.settle()

    async def _evaluate(self, job: PendingCase) -> None:
        outcome = await self._evaluator.evaluate(job)
        self._doubts.record(outcome.ending, outcome.failure)
        if len(self._ledger.batch.verdicts) >= _MOST_UNSAVED:
            # Shielded, because a commit that has begun must be waited for, not abandoned.
            await asyncio.shield(self._save())
        elif time.monotonic() - self._last_breath > _COMMIT_SECONDS / 4:
            # Scoring stored outputs never waits, and would keep commits and Stop from getting a turn.
            self._last_breath = time.monotonic()
            await asyncio.sleep(0)

    async def _dispatch(self, request: tuple[Ticket, Content]) -> None:
        ticket, content = request

        def mark_sent(is_sent: bool) -> None:
            self._ledger.batch.sent[ticket.token] = time.time() if is_sent else None

        try:
            await cast("ConnectionSource", self._evaluator.source).dispatch(content, ticket.token, mark_sent)
        except CallFailed as failure:
            if failure.reach is FailureScope.ALL:
                raise
            refused = cleaned(Generation(None, error=str(failure)), self._calls.secrets.redact)
            self._dispatch_doubts.record(Batch(undelivered=[(ticket, refused)]), failure)
        else:
            self._dispatch_doubts.record(Batch(), None)

    async def _arrivals(self) -> list[PendingCase]:
        while self._untaken:
            jobs, self._awaited = await self._in_thread(self._journal.take_arrivals)
            if jobs:
                self._untaken -= len(jobs)
                return jobs
            await asyncio.sleep(_COMMIT_SECONDS)
        return []

    async def _save(self) -> None:
        async with self._saving:
            # A later batch may hold the scores of outputs that were lost with the failed one.
            if self._failed_save:
                raise self._failed_save
            batch, calls = self._ledger.take(), self._calls
            spent, calls.spending = calls.spending._asdict(), Spending()
            reason = storable(f"{_awaiting_text(self._awaited)} {calls.reason_for_waiting}".strip())
            try:
                self._requested = await self._in_thread(self._journal.commit, batch, spent, reason) or self._requested
            except Exception as failure:
                self._failed_save = failure
                raise
            self._on_saved(len(batch.verdicts), reason)

    async def _in_thread[T](self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, function, *arguments)


def _awaiting_text(awaited: Awaited) -> str:
    if awaited.refused:
        return trn(
            "The agent's post for {n} result was refused: {reason}",
            "The agent's posts for {n} results were refused: {reason}",
            awaited.refused,
            reason=awaited.refusal,
        )
    if not awaited.deadline:
        return ""
    return trn(
        "Waiting for the agent to post {n} result, until {time} at the latest.",
        "Waiting for the agent to post {n} results, until {time} at the latest.",
        awaited.results,
        time=moment_text(datetime.fromtimestamp(awaited.deadline, UTC)),
    )


def run_event_loop[T](work: Coroutine[Any, Any, T]) -> T:
    if sys.platform == "win32":
        return asyncio.run(work)
    import uvloop

    return uvloop.run(work)
