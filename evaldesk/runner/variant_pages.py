"""Reads an experiment's cases in their planned order, with how far each variant has got with them."""

import random
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import batched
from typing import NamedTuple

from evaldesk.analysis.dropping import CaseShare
from evaldesk.domain.cases import Case
from evaldesk.domain.outcomes import PendingCase
from evaldesk.domain.runs import Run
from evaldesk.runner.run_recorder import PAGE_SIZE
from evaldesk.store import results as result_store
from evaldesk.store import revisions as revision_store
from evaldesk.store import side_by_side
from evaldesk.store.database import Connection, Database

# The order is the same at each start, so that a resumed experiment goes on as it was planned.
_SEED = 0


class Contender(NamedTuple):
    """One of the runs that an experiment has begun."""

    run: Run
    may_drop: bool
    deciding_metrics: frozenset[int]
    """Their positions in the run's spec."""

    def share_of(self, passed: int, failed: int, unsure: int, skipped_metrics: Collection[int]) -> CaseShare:
        """How it did on a case, from the numbers of repeats that ended each way."""
        return CaseShare(
            lowest=passed / self.run.repeats,
            highest=1 - failed / self.run.repeats,
            is_graded=passed + failed + unsure > 0,
            skipped_metrics=self.deciding_metrics.intersection(skipped_metrics),
        )


class PlannedCase(NamedTuple):
    """One case. Variants are known by their position among the contenders."""

    pending: dict[int, PendingCase]
    """For the variants that are to evaluate it."""
    shares: list[CaseShare | None]
    """For those that have."""


class VariantPages:
    """One start's way through an experiment. Its methods block."""

    def __init__(self, database: Database, contenders: Sequence[Contender]) -> None:
        self.contenders = contenders
        self._database = database

    def next_page(self, going: Collection[int], *, with_shares: bool) -> list[PlannedCase]:
        """The next cases, for the variants that are `going`. Empty when every case has been handed out."""
        case_ids = next(self._pages, ())
        page = {case_id: PlannedCase({}, [None] * len(self.contenders)) for case_id in case_ids}
        cases: dict[int, Case] = {}
        with self._database.reading() as connection:
            for position in range(len(self.contenders)):
                if position in going:
                    self._add_pending(connection, position, page, cases)
                if with_shares:
                    self._add_shares(connection, position, page)
        return list(page.values())

    @cached_property
    def _pages(self) -> Iterator[tuple[int, ...]]:
        with self._database.reading() as connection:
            case_ids = side_by_side.cases_in_order(connection, [contender.run.id for contender in self.contenders])
        # Datasets are often sorted by kind, and a variant must not be dropped for being weak at the first kind.
        if any(contender.may_drop for contender in self.contenders):
            random.Random(_SEED).shuffle(case_ids)
        return batched(case_ids, PAGE_SIZE)

    def _add_pending(
        self, connection: Connection, position: int, page: dict[int, PlannedCase], cases: dict[int, Case]
    ) -> None:
        """`cases` holds the page's cases by revision id, so that variants share what has been read."""
        run = self.contenders[position].run
        states = side_by_side.case_states(connection, run.id, list(page))
        pending = {case_id: state for case_id, state in states.items() if not state.verdict}
        unread = {state.revision_id: case_id for case_id, state in pending.items() if state.revision_id not in cases}
        for revision_id, content in revision_store.contents(connection, unread).items():
            case_id = unread[revision_id]
            cases[revision_id] = Case(case_id, pending[case_id].case_order, revision_id, content)
        saved = result_store.saved_repeats(connection, run.id, run.repeats, list(pending))
        for case_id, state in pending.items():
            page[case_id].pending[position] = PendingCase(cases[state.revision_id], saved.get(case_id, {}))

    def _add_shares(self, connection: Connection, position: int, page: dict[int, PlannedCase]) -> None:
        contender = self.contenders[position]
        skipped = side_by_side.metrics_not_applicable(connection, contender.run.id, list(page))
        for case_id, state in side_by_side.case_states(connection, contender.run.id, list(page)).items():
            if state.verdict:
                repeats = state.passed_repeats, state.failed_repeats, state.unsure_repeats
                page[case_id].shares[position] = contender.share_of(*repeats, skipped.get(case_id, ()))
