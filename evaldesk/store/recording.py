"""Writing a run's outputs, scores and verdicts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import batched

from sqlalchemy import Connection, delete, insert, literal, select, update

from evaldesk.domain.outcomes import CaseResult, Generation, Score, ScoreState, Verdict
from evaldesk.store.sql import ID_BATCH, insert_rows, to_json
from evaldesk.store.tables import evidence, results, run_cases, runs, scores, tickets

OutputRow = tuple[int, int, Generation]
"""A case's id, the repeat and what the app gave."""
ScoreRow = tuple[int, int, int, Score]
"""A case's id, the `repeat` of the scores table, the metric's position and the score."""
VerdictRow = tuple[int, CaseResult]
"""A case's id, and how it ended."""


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
    figures, explained = [], []
    for case_id, repeat, metric, score in rows:
        grader = score.grader and score.grader.value
        figures.append(
            (run_id, case_id, repeat, metric, score.state.value, score.value, score.reason, score.tally, grader)
        )
        if score.evidence:
            explained.append((run_id, case_id, repeat, metric, to_json(score.evidence)))
    insert_rows(connection, scores, figures)
    insert_rows(connection, evidence, explained)


def save_verdicts(connection: Connection, run_id: int, rows: Sequence[VerdictRow]) -> None:
    alike: defaultdict[CaseResult, list[int]] = defaultdict(list)
    for case_id, result in rows:
        alike[result].append(case_id)
    for result, case_ids in alike.items():
        is_unstable = result.passed_repeats > 0 and result.failed_repeats > 0
        for batch in batched(case_ids, ID_BATCH):
            chosen = update(run_cases).where(run_cases.c.run_id == run_id, run_cases.c.case_id.in_(batch))
            connection.execute(chosen.values(**result._asdict(), is_unstable=is_unstable))


def counters_for(results: Counter[CaseResult]) -> Counter[str]:
    """What these results add to a run's counters, by column."""
    counters: Counter[str] = Counter()
    for result, cases in results.items():
        counters[result.verdict.value] += cases
        counters["passed_repeats"] += result.passed_repeats * cases
        counters["unsure_repeats"] += result.unsure_repeats * cases
        counters["with_errors"] += result.has_error * cases
    return counters


def copy_outputs(connection: Connection, source_id: int, run_id: int) -> None:
    """Of the cases that the run `run_id` has."""
    own = select(run_cases.c.case_id).where(run_cases.c.run_id == run_id)
    copied = select(literal(run_id), *list(results.c)[1:]).where(
        results.c.run_id == source_id, results.c.case_id.in_(own)
    )
    connection.execute(insert(results).from_select(list(results.c), copied))


def forget_errors(connection: Connection, run_id: int, repeats: int) -> None:
    """Make the cases that have an error wait again. They keep the outputs and scores that were good."""
    has_error = run_cases.c.run_id == run_id, run_cases.c.has_error
    errored = select(run_cases.c.case_id).where(*has_error)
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
    columns = [run_cases.c[name] for name in CaseResult._fields]
    rows = connection.execute(select(*columns).where(*has_error))
    taken_back = counters_for(Counter(CaseResult(Verdict(verdict), *counts) for verdict, *counts in rows))
    if taken_back:
        lowered = {name: runs.c[name] - count for name, count in taken_back.items()}
        connection.execute(update(runs).where(runs.c.id == run_id).values(lowered))
    connection.execute(update(run_cases).where(*has_error).values(dict.fromkeys([*CaseResult._fields, "is_unstable"])))
