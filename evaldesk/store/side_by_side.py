"""Reading several runs' results for the same cases."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, case, func, select

from evaldesk.domain.outcomes import ScoreState
from evaldesk.store.graded_cases import FAILED_REPEATS, OWN_GRADE, PASSED_REPEATS, UNSURE_REPEATS, VERDICT
from evaldesk.store.results import CASE_SCORE, OWN_RESULT
from evaldesk.store.sql import holds_text
from evaldesk.store.tables import graded_cases, results, run_cases, scores

_REPEAT_COUNTS = [func.coalesce(run_cases.c[f"{verdict}_repeats"], 0) for verdict in ("passed", "failed", "unsure")]


class CaseState(NamedTuple):
    """How far one run has got with a case. It has no verdict while it is pending."""

    case_order: int
    revision_id: int
    verdict: str | None
    passed_repeats: int
    failed_repeats: int
    unsure_repeats: int


class FirstOutput(NamedTuple):
    """What a run got for a case, in its first repeat."""

    output: str | None
    error: str | None


class OutputCosts(NamedTuple):
    outputs: int
    priced_outputs: int
    cost: float | None


def cases_in_order(connection: Connection, run_ids: Collection[int]) -> list[int]:
    """The ids of the cases that any of these runs has."""
    query = select(run_cases.c.case_id).where(run_cases.c.run_id.in_(run_ids)).group_by(run_cases.c.case_id)
    return list(connection.execute(query.order_by(func.min(run_cases.c.case_order), run_cases.c.case_id)).scalars())


def case_states(connection: Connection, run_id: int, case_ids: Sequence[int]) -> dict[int, CaseState]:
    query = select(
        run_cases.c.case_id, run_cases.c.case_order, run_cases.c.revision_id, run_cases.c.verdict, *_REPEAT_COUNTS
    )
    rows = connection.execute(query.where(run_cases.c.run_id == run_id, run_cases.c.case_id.in_(case_ids))).all()
    return {case_id: CaseState(*state) for case_id, *state in rows}


def metrics_not_applicable(connection: Connection, run_id: int, case_ids: Sequence[int]) -> dict[int, set[int]]:
    """By case: the positions of the metrics that did not apply to it."""
    query = select(scores.c.case_id, scores.c.metric).where(
        scores.c.run_id == run_id,
        scores.c.case_id.in_(case_ids),
        CASE_SCORE,
        scores.c.state == ScoreState.NOT_APPLICABLE,
    )
    found: defaultdict[int, set[int]] = defaultdict(set)
    for case_id, metric in connection.execute(query):
        found[case_id].add(metric)
    return found


def verdict_numbers(
    connection: Connection, run_id: int, verdicts: Sequence[str | None]
) -> Sequence[Row[*tuple[Any, ...]]]:
    """Each case of a run, in order, as whole numbers that an array can hold.

    They are its id, its revision's, its verdict's position in `verdicts`, and its passed, failed and unsure repeats.
    """
    codes = {verdict: code for code, verdict in enumerate(verdicts) if verdict}
    verdict_code = case(codes, value=VERDICT, else_=verdicts.index(None))
    repeats = (func.coalesce(count, 0) for count in (PASSED_REPEATS, FAILED_REPEATS, UNSURE_REPEATS))
    query = select(run_cases.c.case_id, run_cases.c.revision_id, verdict_code, *repeats)
    query = query.outerjoin_from(run_cases, graded_cases, OWN_GRADE)
    return connection.execute(query.where(run_cases.c.run_id == run_id).order_by(run_cases.c.case_order)).all()


def first_outputs(
    connection: Connection, run_id: int, case_ids: Sequence[int], most_characters: int | None = None
) -> dict[int, FirstOutput]:
    """By case, for those that have been given an output or an error."""
    texts = [results.c.output, results.c.error]
    shown = [func.substr(text, 1, most_characters) for text in texts] if most_characters else texts
    query = select(results.c.case_id, *shown)
    query = query.where(results.c.run_id == run_id, results.c.case_id.in_(case_ids), results.c.repeat == 0)
    return {case_id: FirstOutput(output, error) for case_id, output, error in connection.execute(query).all()}


def cases_with_output_holding(connection: Connection, run_id: int, text: str) -> Sequence[int]:
    holds = holds_text(text, [results.c.output, results.c.error])
    return connection.execute(select(results.c.case_id).where(results.c.run_id == run_id, holds)).scalars().all()


def finished_cases(connection: Connection, run_id: int) -> set[int]:
    query = select(run_cases.c.case_id).join_from(run_cases, results, OWN_RESULT)
    query = query.where(run_cases.c.run_id == run_id, run_cases.c.verdict.is_not(None), results.c.repeat == 0)
    return set(connection.execute(query).scalars())


def output_costs(connection: Connection, run_id: int) -> OutputCosts:
    """What a run's good outputs cost when they were made, also if it has only re-scored them."""
    query = select(func.count(), func.count(results.c.cost), func.sum(results.c.cost))
    return OutputCosts(*connection.execute(query.where(results.c.run_id == run_id, results.c.error.is_(None))).one())
