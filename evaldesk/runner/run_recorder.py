"""A runner's reads and writes. Each write carries the token that it got when it claimed the run."""

import time
from collections import Counter
from collections.abc import Mapping

from evaldesk.domain.cases import Content
from evaldesk.domain.errors import Conflict
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Generation, PendingCase
from evaldesk.domain.runs import Run, RunStatus
from evaldesk.presentation.wording import duration_text
from evaldesk.runner.batch import Batch
from evaldesk.store import judge_cache, recording
from evaldesk.store import results as result_store
from evaldesk.store import runs as run_store
from evaldesk.store import tickets as ticket_store
from evaldesk.store.database import Connection, Database
from evaldesk.store.tickets import Awaited, Ticket

PAGE = 500
# A longer pause between two looks at the run means that the computer slept.
_LONGEST_STEP_SECONDS = 5.0


class RunRecorder:
    def __init__(self, database: Database, run_id: int, window_seconds: float | None = None) -> None:
        """`window_seconds` is how long an async agent may take."""
        self._database, self._run_id, self._window_seconds = database, run_id, window_seconds or 0.0
        with database.writing() as connection:
            self._fence = run_store.claim(connection, run_id)
            if window_seconds:
                ticket_store.recount_arrivals(connection, run_id)
            run = run_store.get(connection, run_id)
        assert run, "a run is not deleted while its lock is held"
        self.run: Run = run
        """As it stood when it was claimed."""
        self.is_resumed, self.awaits_agent = self._fence > 1, bool(window_seconds)
        self._last_look, self._unsaved_seconds, self._message = time.monotonic(), 0.0, ""
        self._last_order: int | None = -1

    def next_cases(self) -> list[PendingCase]:
        """In order. Empty when every case has been handed out."""
        if self._last_order is None:
            return []
        with self._database.reading() as connection:
            jobs = result_store.pending_cases(connection, self._run_id, self.run.repeats, self._last_order, PAGE)
        self._last_order = jobs[-1].case.case_order if len(jobs) == PAGE else None
        return jobs

    def next_dispatches(self) -> list[tuple[Ticket, Content]]:
        """The tickets are committed before anything is sent, so a result cannot arrive for an unknown id."""
        while jobs := self.next_cases():
            wanted = [
                (job.case.id, number) for job in jobs for number in range(self.run.repeats) if number not in job.saved
            ]
            with self._database.writing() as connection:
                self._advance(connection)
                issued = {(t.case_id, t.repeat): t for t in ticket_store.issue(connection, self._run_id, wanted)}
            contents = {job.case.id: job.case.content for job in jobs}
            if unsent := [(issued[key], contents[key[0]]) for key in wanted if key in issued]:
                return unsent
        return []

    def take_arrivals(self) -> tuple[list[PendingCase], Awaited]:
        """The cases whose results are all in or overdue, and what is still awaited."""
        with self._database.reading() as connection:
            overdue = ticket_store.expired(connection, self._run_id, time.time(), PAGE)
            awaited = ticket_store.awaited(connection, self._run_id)
            if not overdue and not ticket_store.complete_cases(connection, self._run_id, self.run.repeats, 1):
                return [], awaited
        with self._database.writing() as connection:
            self._advance(connection)
            for ticket in overdue:
                ticket_store.answer(connection, ticket, Generation(None, error=self._why_missing(ticket)))
            case_ids = ticket_store.complete_cases(connection, self._run_id, self.run.repeats, PAGE)
            ticket_store.take_up(connection, self._run_id, case_ids)
            return result_store.pending_cases_by_ids(connection, self._run_id, self.run.repeats, case_ids), awaited

    def commit(self, batch: Batch, spent: Mapping[str, float], message: str) -> RunStatus | None:
        """Save a batch, and return the status that the user has asked the run to end in, if any."""
        moment = time.monotonic()
        self._unsaved_seconds += min(moment - self._last_look, _LONGEST_STEP_SECONDS)
        self._last_look = moment
        has_news = (
            batch or any(spent.values()) or message != self._message or self._unsaved_seconds > _LONGEST_STEP_SECONDS
        )
        with self._database.writing() if has_news else self._database.reading() as connection:
            if has_news:
                self._save(connection, batch, spent, message)
            requested = run_store.detail(connection, self._run_id, "requested_status")
        return RunStatus(requested) if requested else None

    def end(self, status: RunStatus, message: str, summary: object) -> None:
        with self._database.writing() as connection:
            seconds = {"active_seconds": self._unsaved_seconds}
            self._advance(connection, seconds, status=status, message=message, summary=summary, requested_status=None)

    def _why_missing(self, ticket: Ticket) -> str:
        if ticket.refusal:
            return tr("The agent's post was refused: {reason}", reason=ticket.refusal)
        return tr("The agent posted no result within {time}.", time=duration_text(self._window_seconds))

    def _save(self, connection: Connection, batch: Batch, spent: Mapping[str, float], message: str) -> None:
        increments = {
            **recording.counters_for(Counter(result for _, result in batch.verdicts)),
            **spent,
            "cost": sum(generation.cost or 0 for _, _, generation in batch.outputs),
            "unpriced_outputs": sum(bool(self.run.source) and output.is_unpriced for _, _, output in batch.outputs),
            "active_seconds": self._unsaved_seconds,
        }
        self._advance(connection, increments, message=message)
        self._unsaved_seconds, self._message = 0.0, message
        recording.save_outputs(connection, self._run_id, batch.outputs)
        recording.save_scores(connection, self._run_id, batch.scores)
        recording.save_verdicts(connection, self._run_id, batch.verdicts)
        judge_cache.put(connection, self.run.creator, batch.cached, self.run.dataset_id)
        ticket_store.mark_sent(connection, batch.sent, self._window_seconds)
        for ticket, generation in batch.undelivered:
            ticket_store.answer(connection, ticket, generation)

    def _advance(self, connection: Connection, increments: Mapping[str, float] | None = None, **values: object) -> None:
        if not run_store.advance(connection, self._run_id, self._fence, increments or {"active_seconds": 0}, **values):
            raise Conflict(tr("Another process has taken this run over."))
