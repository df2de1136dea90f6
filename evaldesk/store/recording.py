"""Writing a run's outputs, scores and verdicts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import batched

from sqlalchemy import ColumnElement, Connection, Table, delete, insert, literal, select, update

from evaldesk.domain.outcomes import CaseResult, Generation, Score, ScoreState, Verdict
from evaldesk.store import graded_cases as grade_store
from evaldesk.store.sql import ID_BATCH, insert_rows, to_json
from evaldesk.store.tables import evidence, results, run_cases, runs, scores, tickets

# These are plain tuples because a run makes several for each case.
type OutputRow = tuple[int, int, Generation]
"""A case's id, the repeat and what the app gave."""
type ScoreRow = tuple[int, int, int, Score]
"""A case's id, the `repeat` of the scores table, the metric's position and the score."""
type VerdictRow = tuple[int, CaseResult]
"""A case's id, and how it ended."""


def save_outputs(connection: Connection, run_id: int, rows: Sequence[OutputRow]) -> None:
    # A `Generation` has its values in the order of the table's columns.
    stored = [
        (run_id, case_id, repeat, *values, to_json(fields) if fields else None)
        for case_id, repeat, (*values, fields) in rows
    ]
    insert_rows(connection, results, stored)


def save_scores(connection: Connection, run_id: int, rows: Sequence[ScoreRow]) -> None:
    """Store scores, with the evidence of those that have some."""
    score_rows = []
    evidence_rows = []
    for case_id, repeat, metric, score in rows:
        grader = score.grader.value if score.grader else None
        cause = score.cause.value if score.cause else None
        score_rows.append(
            (run_id, case_id, repeat, metric, score.state.value, score.value, score.reason, score.tally, grader, cause)
        )
        if score.evidence:
            evidence_rows.append((run_id, case_id, repeat, metric, to_json(score.evidence)))
    insert_rows(connection, scores, score_rows)
    insert_rows(connection, evidence, evidence_rows)


def save_verdicts(connection: Connection, run_id: int, rows: Sequence[VerdictRow]) -> None:
    """Store how cases ended, with one statement for all the cases that ended alike."""
    cases_by_result: defaultdict[CaseResult, list[int]] = defaultdict(list)
    for case_id, result in rows:
        cases_by_result[result].append(case_id)
    for result, case_ids in cases_by_result.items():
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
    """Give a run the outputs that another has for its cases."""
    own_cases = select(run_cases.c.case_id).where(run_cases.c.run_id == run_id)
    columns = [literal(run_id) if column is results.c.run_id else column for column in results.c]
    copies = select(*columns).where(results.c.run_id == source_id, results.c.case_id.in_(own_cases))
    connection.execute(insert(results).from_select(list(results.c), copies))


def copy_scores_of_unchanged(connection: Connection, source_id: int, run_id: int, repeats: int) -> None:
    """Give a run another's scores, for the cases that both have in the same revision and that had no error."""
    theirs = run_cases.alias("theirs")
    is_same_case = (theirs.c.case_id == run_cases.c.case_id) & (theirs.c.revision_id == run_cases.c.revision_id)
    unchanged = select(run_cases.c.case_id).join(theirs, is_same_case)
    unchanged = unchanged.where(run_cases.c.run_id == run_id, theirs.c.run_id == source_id, ~theirs.c.has_error)
    for table in (scores, evidence):
        columns = [literal(run_id) if column is table.c.run_id else column for column in table.c]
        # The mean of a case's repeats is worked out again.
        is_of_an_output = table.c.repeat >= (1 if repeats > 1 else 0)
        copies = select(*columns).where(table.c.run_id == source_id, table.c.case_id.in_(unchanged), is_of_an_output)
        connection.execute(insert(table).from_select(list(table.c), copies))


def forget_errors(connection: Connection, run_id: int, repeats: int) -> None:
    """Make the cases that have an error wait again. They keep the outputs and scores that were good."""
    has_error = (run_cases.c.run_id == run_id) & run_cases.c.has_error
    errored_cases = select(run_cases.c.case_id).where(has_error)

    def delete_of_errored_cases(table: Table, condition: ColumnElement[bool]) -> None:
        connection.execute(delete(table).where(table.c.run_id == run_id, table.c.case_id.in_(errored_cases), condition))

    is_mean_of_repeats = (scores.c.repeat == 0) & literal(repeats > 1)
    delete_of_errored_cases(scores, (scores.c.state == ScoreState.ERROR) | is_mean_of_repeats)
    delete_of_errored_cases(results, results.c.error.is_not(None))
    delete_of_errored_cases(evidence, _has_no_row_in(scores, evidence))
    delete_of_errored_cases(tickets, _has_no_row_in(results, tickets))
    _take_back_verdicts(connection, run_id, has_error)
    grade_store.forget_pending(connection, run_id)


def _has_no_row_in(parent: Table, child: Table) -> ColumnElement[bool]:
    """Whether a row of `child` belongs to no row of `parent`, whose key it repeats."""
    has_same_key = (column == child.c[column.name] for column in parent.primary_key)
    return ~select(parent.c.case_id).where(*has_same_key).exists()


def _take_back_verdicts(connection: Connection, run_id: int, is_chosen: ColumnElement[bool]) -> None:
    """Clear the verdicts of the chosen `run_cases`, and take them off the run's counters."""
    columns = [run_cases.c[name] for name in CaseResult._fields]
    rows = connection.execute(select(*columns).where(is_chosen))
    taken_back = counters_for(Counter(CaseResult(Verdict(verdict), *counts) for verdict, *counts in rows))
    if taken_back:
        lowered = {name: runs.c[name] - count for name, count in taken_back.items()}
        connection.execute(update(runs).where(runs.c.id == run_id).values(lowered))
    cleared = dict.fromkeys([*CaseResult._fields, "is_unstable"])
    connection.execute(update(run_cases).where(is_chosen).values(cleared))
