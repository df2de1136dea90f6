"""Writing a run's outputs, scores and verdicts."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import batched

from sqlalchemy import Connection, delete, insert, literal, select, update

from evaldesk.domain.outcomes import Generation, Score, ScoreState, Verdict
from evaldesk.store.sql import ID_BATCH, insert_rows, to_json
from evaldesk.store.tables import evidence, results, run_cases, scores, tickets

OutputRow = tuple[int, int, Generation]
"""A case's id, the repeat and what the app gave."""
ScoreRow = tuple[int, int, int, Score]
"""A case's id, the `repeat` of the scores table, the metric's position and the score."""
VerdictRow = tuple[int, Verdict, bool | None]
"""A case's id, its verdict and whether it is unstable."""


def save_outputs(connection: Connection, run_id: int, rows: Sequence[OutputRow]) -> None:
    insert_rows(
        connection,
        results,
        [
            (run_id, case_id, repeat, *given[:-1], to_json(given.fields) if given.fields else None)
            for case_id, repeat, given in rows
        ],
    )


def save_scores(connection: Connection, run_id: int, rows: Sequence[ScoreRow]) -> None:
    insert_rows(connection, scores, [(run_id, *row[:3], row[3].state.value, *row[3][1:4]) for row in rows])
    insert_rows(connection, evidence, [(run_id, *row[:3], to_json(row[3].evidence)) for row in rows if row[3].evidence])


def save_verdicts(connection: Connection, run_id: int, rows: Sequence[VerdictRow]) -> None:
    alike: defaultdict[tuple[Verdict, bool | None], list[int]] = defaultdict(list)
    for case_id, verdict, is_unstable in rows:
        alike[verdict, is_unstable].append(case_id)
    for (verdict, is_unstable), case_ids in alike.items():
        for batch in batched(case_ids, ID_BATCH):
            chosen = update(run_cases).where(run_cases.c.run_id == run_id, run_cases.c.case_id.in_(batch))
            connection.execute(chosen.values(verdict=verdict.value, is_unstable=is_unstable))


def copy_outputs(connection: Connection, source_id: int, run_id: int) -> None:
    """Of the cases that the run `run_id` has."""
    own = select(run_cases.c.case_id).where(run_cases.c.run_id == run_id)
    copied = select(literal(run_id), *list(results.c)[1:]).where(
        results.c.run_id == source_id, results.c.case_id.in_(own)
    )
    connection.execute(insert(results).from_select(list(results.c), copied))


def forget_errors(connection: Connection, run_id: int, repeats: int) -> None:
    """Make the errored cases wait again. They keep the outputs and scores that were good."""
    errored = select(run_cases.c.case_id).where(run_cases.c.run_id == run_id, run_cases.c.verdict == Verdict.ERRORED)
    is_mean = (scores.c.repeat == 0) & literal(repeats > 1)
    connection.execute(
        delete(scores).where(
            scores.c.run_id == run_id, scores.c.case_id.in_(errored), (scores.c.state == ScoreState.ERROR) | is_mean
        )
    )
    connection.execute(
        delete(results).where(results.c.run_id == run_id, results.c.case_id.in_(errored), results.c.error.is_not(None))
    )
    for table, kept, keys in ((evidence, scores, ("repeat", "metric")), (tickets, results, ("repeat",))):
        still_there = select(kept.c.case_id).where(
            *(kept.c[key] == table.c[key] for key in ("run_id", "case_id", *keys))
        )
        connection.execute(
            delete(table).where(table.c.run_id == run_id, table.c.case_id.in_(errored), ~still_there.exists())
        )
    connection.execute(
        update(run_cases)
        .where(run_cases.c.run_id == run_id, run_cases.c.verdict == Verdict.ERRORED)
        .values(verdict=None)
    )
