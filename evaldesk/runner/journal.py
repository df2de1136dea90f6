"""A runner's reads and writes. Each write carries the token that it got when it claimed the run."""

import time
from collections import Counter
from collections.abc import Sequence

from evaldesk.domain.cases import Case
from evaldesk.domain.errors import Conflict
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import CaseResult
from evaldesk.domain.runs import Run, RunStatus
from evaldesk.store import results as result_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection, Database


class Journal:
    def __init__(self, database: Database, run_id: int) -> None:
        self._database = database
        self._run_id = run_id
        with database.writing() as connection:
            self._fence = run_store.claim(connection, run_id)
        self._last_write = time.monotonic()

    def waiting_cases(self, after_order: int, limit: int) -> list[Case]:
        with self._database.reading() as connection:
            return result_store.waiting_cases(connection, self._run_id, after_order, limit)

    def commit(self, finished: Sequence[CaseResult]) -> RunStatus | None:
        """Save results, and return the status that the user has asked the run to end in, if any."""
        with self._database.writing() if finished else self._database.reading() as connection:
            if finished:
                self._advance(connection, Counter(result.verdict.value for result in finished))
                result_store.save(connection, self._run_id, finished)
            requested = run_store.detail(connection, self._run_id, "requested_status")
        return RunStatus(requested) if requested else None

    def end(self, status: RunStatus, message: str, summary: object) -> None:
        with self._database.writing() as connection:
            self._advance(connection, Counter(), status=status, message=message, summary=summary, requested_status=None)

    def run(self) -> Run:
        with self._database.reading() as connection:
            run = run_store.get(connection, self._run_id)
        assert run, "a run is not deleted while its lock is held"
        return run

    def _advance(self, connection: Connection, verdicts: Counter[str], **values: object) -> None:
        moment = time.monotonic()
        increments = {**verdicts, "active_seconds": moment - self._last_write}
        if not run_store.advance(connection, self._run_id, self._fence, increments, **values):
            raise Conflict(tr("Another process has taken this run over."))
        self._last_write = moment
