"""Reads the cases that a run has yet to evaluate, and writes what it learns about them."""

from collections import Counter

from evaldesk.domain.jobs import Spend
from evaldesk.domain.outcomes import PendingCase
from evaldesk.domain.runs import Run
from evaldesk.runner.batch import Batch
from evaldesk.store import judge_cache, recording
from evaldesk.store import results as result_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection, Database

PAGE_SIZE = 500


class RunRecorder:
    """One start's way through a run. Its methods block."""

    def __init__(self, database: Database, run: Run) -> None:
        self._database = database
        self._run = run
        self._last_order = -1
        self._has_more = True

    def next_cases(self) -> list[PendingCase]:
        """The next page, in order. It is empty when every case has been handed out."""
        if not self._has_more:
            return []
        with self._database.reading() as connection:
            cases = result_store.pending_cases(connection, self._run.id, self._run.repeats, self._last_order, PAGE_SIZE)
        self._has_more = len(cases) == PAGE_SIZE
        if cases:
            self._last_order = cases[-1].case.case_order
        return cases

    def write(self, connection: Connection, batch: Batch, scoring_spend: Spend) -> None:
        run = self._run
        generations = [generation for _, _, generation in batch.outputs]
        # A stored output was no call, so it has no cost to be missing.
        unpriced = sum(generation.is_unpriced for generation in generations) if run.source else 0
        increments = {
            **recording.counters_for(Counter(result for _, result in batch.verdicts)),
            **run_store.scoring_increments(scoring_spend),
            "cost": sum(generation.cost or 0 for generation in generations),
            "unpriced_outputs": unpriced,
        }
        run_store.add_to_counters(connection, run.id, increments)
        recording.save_outputs(connection, run.id, batch.outputs)
        recording.save_scores(connection, run.id, batch.scores)
        recording.save_verdicts(connection, run.id, batch.verdicts)
        judge_cache.put(connection, run.creator, batch.cached, run.dataset_id)
