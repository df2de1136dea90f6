"""The work of a run: a fixed number of workers take its cases through the source and the metrics."""

from functools import partial

from evaldesk.clients.http.call_session import CallSession
from evaldesk.domain.jobs import Spend
from evaldesk.domain.outcomes import PendingCase
from evaldesk.domain.runs import Run
from evaldesk.runner.batch import Batch
from evaldesk.runner.case_evaluator import CaseEvaluator
from evaldesk.runner.circuit_breaker import CircuitBreaker
from evaldesk.runner.job_loop import JobLoop, Work
from evaldesk.runner.job_recorder import JobRecorder, Unsaved
from evaldesk.runner.run_recorder import RunRecorder
from evaldesk.runner.workers import work_through
from evaldesk.runner.write_buffer import WriteBuffer
from evaldesk.store.database import Connection, Database

# Bounds the memory of a run that scores faster than it commits.
_MOST_UNSAVED_CASES = 2000


class RunWork(Work):
    """Evaluates the run's pending cases in order."""

    def __init__(
        self, database: Database, run: Run, evaluator: CaseEvaluator, calls: CallSession, buffer: WriteBuffer
    ) -> None:
        self.run = run
        self.recorder = RunRecorder(database, run)
        self.evaluator = evaluator
        self.calls = calls
        self.buffer = buffer

    async def do(self, loop: JobLoop, recorder: JobRecorder) -> None:
        breaker = CircuitBreaker(self.buffer, is_resumed=recorder.is_resumed)
        await self.evaluate_all(loop, recorder, breaker)
        breaker.settle()

    async def evaluate_all(self, loop: JobLoop, job: JobRecorder, breaker: CircuitBreaker) -> None:
        next_page = partial(loop.in_thread, self.recorder.next_cases)
        await work_through(next_page, partial(self.evaluate, loop, breaker), self.evaluator.concurrency)

    async def evaluate(self, loop: JobLoop, breaker: CircuitBreaker, case: PendingCase) -> None:
        outcome = await self.evaluator.evaluate(case)
        breaker.record(outcome.ending, outcome.failure)
        await self.let_commits_keep_up(loop)

    async def let_commits_keep_up(self, loop: JobLoop) -> None:
        if len(self.buffer.batch.verdicts) >= _MOST_UNSAVED_CASES:
            await loop.commit_now()
        else:
            await loop.yield_if_due()

    def take_unsaved(self) -> Unsaved | None:
        batch = self.buffer.take()
        scoring_spend = self.calls.take_scoring_spend()
        if not batch and not scoring_spend:
            return None
        return Unsaved(len(batch.verdicts), lambda connection: self.write(connection, batch, scoring_spend))

    def write(self, connection: Connection, batch: Batch, scoring_spend: Spend) -> None:
        self.recorder.write(connection, batch, scoring_spend)
