"""The work of a run against an agent: cases are sent out, and scored as their results arrive in the database."""

import asyncio
import time
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from evaldesk.clients.connections.source import ConnectionSource
from evaldesk.clients.http.budget import CapStop, Purpose
from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.http.failures import CallFailed, FailureScope
from evaldesk.domain.cases import Content
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.jobs import Spend
from evaldesk.domain.outcomes import Generation, PendingCase, cleaned
from evaldesk.domain.runs import Run
from evaldesk.presentation.wording import duration_text, moment_text
from evaldesk.runner.batch import Batch
from evaldesk.runner.case_evaluator import CaseEvaluator
from evaldesk.runner.circuit_breaker import CircuitBreaker
from evaldesk.runner.job_loop import COMMIT_SECONDS, JobLoop
from evaldesk.runner.job_recorder import JobRecorder
from evaldesk.runner.run_recorder import PAGE_SIZE
from evaldesk.runner.run_work import RunWork
from evaldesk.runner.workers import gather_or_cancel, work_through
from evaldesk.runner.write_buffer import WriteBuffer
from evaldesk.store import results as result_store
from evaldesk.store import tickets as ticket_store
from evaldesk.store.database import Connection, Database
from evaldesk.store.tickets import Awaited, Ticket


class _Request(NamedTuple):
    ticket: Ticket
    content: Content


class AgentWork(RunWork):
    """Sends and scores side by side. The receiver, which may be in another process, saves the results."""

    def __init__(
        self,
        database: Database,
        run: Run,
        evaluator: CaseEvaluator,
        calls: CallSession,
        buffer: WriteBuffer,
        window_seconds: float,
    ) -> None:
        """`window_seconds` is how long the agent may take for a result."""
        super().__init__(database, run, evaluator, calls, buffer)
        self._window_seconds = window_seconds
        self._cases_to_arrive = run.total - run.done
        self._awaited = Awaited(results=0, deadline=None, refused=0, refusal=None)
        self._cap_stop: CapStop | None = None

    async def evaluate_all(self, loop: JobLoop, job: JobRecorder, breaker: CircuitBreaker) -> None:
        await loop.in_thread(self._recount_arrivals, job)
        evaluate = partial(self.evaluate, loop, breaker)
        scoring = work_through(partial(self._arrivals, loop, job), evaluate, self.evaluator.concurrency)
        await gather_or_cancel([self._send_all(loop, job), scoring])
        if self._cap_stop:
            raise self._cap_stop

    @property
    def reason_for_waiting(self) -> str:
        awaited = self._awaited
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

    def write(self, connection: Connection, batch: Batch, scoring_spend: Spend) -> None:
        super().write(connection, batch, scoring_spend)
        ticket_store.mark_sent(connection, batch.sent, self._window_seconds)
        for ticket, generation in batch.undelivered:
            ticket_store.answer(connection, ticket, generation)

    async def _send_all(self, loop: JobLoop, job: JobRecorder) -> None:
        breaker = CircuitBreaker(self.buffer, is_resumed=job.is_resumed)
        next_page = partial(loop.in_thread, self._next_requests, job)
        try:
            await work_through(next_page, partial(self._send, breaker), self.evaluator.concurrency)
        except CapStop as stop:
            # What was sent is paid for, so the run pauses only once those results are in.
            await loop.commit_now()
            self._cap_stop = stop
        else:
            breaker.settle()

    async def _send(self, breaker: CircuitBreaker, request: _Request) -> None:
        def mark_sent(is_sent: bool) -> None:
            self.buffer.batch.sent[request.ticket.token] = time.time() if is_sent else None

        agent = self.evaluator.source
        assert isinstance(agent, ConnectionSource)
        try:
            await agent.dispatch(request.content, request.ticket.token, mark_sent)
        except CallFailed as failure:
            if failure.scope is FailureScope.ALL:
                raise
            refused = cleaned(Generation(None, error=str(failure)), self.calls.secrets.redact)
            breaker.record(Batch(undelivered=[(request.ticket, refused)]), failure)
        else:
            # The cost comes with the result.
            self.calls.account.note_cost(Purpose.OUTPUT, 0)
            breaker.record(Batch(), None)

    async def _arrivals(self, loop: JobLoop, job: JobRecorder) -> list[PendingCase]:
        """Wait for the next cases to score. Empty when no more will come."""
        while self._cases_to_arrive:
            has_stopped_sending = self._cap_stop is not None
            cases = await loop.in_thread(self._take_arrivals, job)
            if cases:
                self._cases_to_arrive -= len(cases)
                return cases
            if has_stopped_sending and not self._awaited.results:
                break
            await asyncio.sleep(COMMIT_SECONDS)
        return []

    def _recount_arrivals(self, job: JobRecorder) -> None:
        with job.writing() as connection:
            ticket_store.recount_arrivals(connection, self.run.id)

    def _next_requests(self, job: JobRecorder) -> list[_Request]:
        """The tickets are committed before anything is sent, so a result cannot arrive for an unknown id."""
        while cases := self.recorder.next_cases():
            contents = {pending.case.id: pending.case.content for pending in cases}
            wanted = [
                (pending.case.id, repeat)
                for pending in cases
                for repeat in range(self.run.repeats)
                if repeat not in pending.saved
            ]
            with job.writing() as connection:
                tickets = ticket_store.issue(connection, self.run.id, wanted)
            unsent = {(ticket.case_id, ticket.repeat): ticket for ticket in tickets}
            if requests := [_Request(unsent[key], contents[unsent[key].case_id]) for key in wanted if key in unsent]:
                return requests
        return []

    def _take_arrivals(self, job: JobRecorder) -> list[PendingCase]:
        """The cases whose results are all in, or overdue."""
        run = self.run
        with job.database.reading() as connection:
            overdue = ticket_store.expired(connection, run.id, time.time(), PAGE_SIZE)
            self._awaited = ticket_store.awaited(connection, run.id)
            if not overdue and not ticket_store.complete_cases(connection, run.id, run.repeats, 1):
                return []
        with job.writing() as connection:
            for ticket in overdue:
                ticket_store.answer(connection, ticket, Generation(None, error=self._why_missing(ticket)))
            case_ids = ticket_store.complete_cases(connection, run.id, run.repeats, PAGE_SIZE)
            ticket_store.take_up(connection, run.id, case_ids)
            return result_store.pending_cases_by_ids(connection, run.id, run.repeats, case_ids)

    def _why_missing(self, ticket: Ticket) -> str:
        if ticket.refusal:
            return tr("The agent's post was refused: {reason}", reason=ticket.refusal)
        return tr("The agent posted no result within {time}.", time=duration_text(self._window_seconds))
