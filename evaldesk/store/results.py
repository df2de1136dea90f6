"""Queries on a run's cases, outputs and scores."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, and_, bindparam, func, select, update

from evaldesk.domain.cases import Case
from evaldesk.domain.outcomes import CaseResult, Generation, Score, ScoreState, Verdict
from evaldesk.domain.progress import batches
from evaldesk.domain.runs import ResultFilter, RunCase
from evaldesk.store import revisions as revision_store
from evaldesk.store.sql import ID_BATCH, holds_text, insert_rows
from evaldesk.store.tables import cases, results, revisions, run_cases, scores

_WITH_CONTENT = run_cases.join(revisions, revisions.c.id == run_cases.c.revision_id)
_OWN_RESULT = and_(results.c.run_id == run_cases.c.run_id, results.c.case_id == run_cases.c.case_id)
_GENERATION = [results.c[name] for name in Generation._fields]
_SET_VERDICT = (
    update(run_cases)
    .where(run_cases.c.run_id == bindparam("run"), run_cases.c.case_id == bindparam("case"))
    .values(verdict=bindparam("new_verdict"))
)


class Outline(NamedTuple):
    case_id: int
    revision_id: int
    verdict: str | None


def waiting_cases(connection: Connection, run_id: int, after_order: int, limit: int) -> list[Case]:
    query = (
        select(
            run_cases.c.case_id,
            run_cases.c.case_order,
            run_cases.c.revision_id,
            *revision_store.CONTENT_COLUMNS,
        )
        .select_from(_WITH_CONTENT)
        .where(run_cases.c.run_id == run_id, run_cases.c.case_order > after_order, run_cases.c.verdict.is_(None))
        .order_by(run_cases.c.case_order)
        .limit(limit)
    )
    return [Case(row[0], row[1], row[2], revision_store.from_row(row[3:])) for row in connection.execute(query)]


def save(connection: Connection, run_id: int, finished: Sequence[CaseResult]) -> None:
    if not finished:
        return
    insert_rows(connection, results, [(run_id, result.case_id, 0, *result.generation) for result in finished])
    insert_rows(
        connection,
        scores,
        [(run_id, result.case_id, 0, n, *score) for result in finished for n, score in enumerate(result.scores)],
    )
    connection.execute(
        _SET_VERDICT,
        [{"run": run_id, "case": result.case_id, "new_verdict": result.verdict} for result in finished],
    )


def matching_ids(connection: Connection, run_id: int, wanted: ResultFilter) -> Sequence[int]:
    query = select(run_cases.c.case_id).where(run_cases.c.run_id == run_id).order_by(run_cases.c.case_order)
    if wanted.verdict:
        query = query.where(run_cases.c.verdict == wanted.verdict)
    if wanted.search:
        in_result = select(results.c.case_id).where(
            _OWN_RESULT, holds_text(wanted.search, [results.c.output, results.c.error])
        )
        query = query.select_from(_WITH_CONTENT).where(revision_store.matches(wanted.search) | in_result.exists())
    if wanted.score_range:
        metric, low, high = wanted.score_range
        in_range = (
            scores.c.run_id == run_id,
            scores.c.metric == metric,
            scores.c.value >= low,
            scores.c.value < high,
        )
        query = query.where(run_cases.c.case_id.in_(select(scores.c.case_id).where(*in_range)))
    return array("q", connection.execute(query).scalars().all())


def by_ids(connection: Connection, run_id: int, case_ids: Iterable[int]) -> Iterator[RunCase]:
    """In the order given."""
    for batch in batches(case_ids, ID_BATCH // 4):
        scored: dict[int, dict[int, Score]] = {}
        score_query = select(scores.c.case_id, scores.c.metric, scores.c.state, scores.c.value, scores.c.reason)
        for case_id, metric, state, value, reason in connection.execute(
            score_query.where(scores.c.run_id == run_id, scores.c.case_id.in_(batch))
        ):
            scored.setdefault(case_id, {})[metric] = Score(ScoreState(state), value, reason)
        edited = func.coalesce(cases.c.revision_id != run_cases.c.revision_id, False)
        query = (
            select(run_cases.c.case_id, run_cases.c.case_order, run_cases.c.verdict, edited)
            .add_columns(*_GENERATION, *revision_store.CONTENT_COLUMNS)
            .select_from(
                _WITH_CONTENT.outerjoin(results, _OWN_RESULT).outerjoin(cases, cases.c.id == run_cases.c.case_id)
            )
            .where(run_cases.c.run_id == run_id, run_cases.c.case_id.in_(batch))
        )
        content_start = 4 + len(_GENERATION)
        found = {
            row[0]: RunCase(
                case_id=row[0],
                case_order=row[1],
                content=revision_store.from_row(row[content_start:]),
                verdict=row[2] and Verdict(row[2]),
                generation=row[2] and Generation(*row[4:content_start]),
                scores=scored.get(row[0], {}),
                edited_since=bool(row[3]),
            )
            for row in connection.execute(query)
        }
        yield from (found[case_id] for case_id in batch if case_id in found)


def score_counts(connection: Connection, run_id: int) -> list[tuple[int, ScoreState, float | None, int]]:
    """How often each metric ended in each state with each value."""
    groups = (scores.c.metric, scores.c.state, scores.c.value)
    rows = connection.execute(select(*groups, func.count()).where(scores.c.run_id == run_id).group_by(*groups))
    return [(metric, ScoreState(state), value, count) for metric, state, value, count in rows]


def commonest_error(connection: Connection, run_id: int) -> tuple[str, int] | None:
    query = (
        select(results.c.error, func.count())
        .where(results.c.run_id == run_id, results.c.error.is_not(None))
        .group_by(results.c.error)
        .order_by(func.count().desc())
    )
    row = connection.execute(query.limit(1)).first()
    return (row[0], row[1]) if row else None


def outlines(connection: Connection, run_id: int) -> list[Outline]:
    query = select(run_cases.c.case_id, run_cases.c.revision_id, run_cases.c.verdict)
    rows = connection.execute(query.where(run_cases.c.run_id == run_id).order_by(run_cases.c.case_order)).all()
    return list(map(Outline._make, rows))


def values_of_metric(connection: Connection, run_id: int, metric: int) -> dict[int, float]:
    query = select(scores.c.case_id, scores.c.value).where(
        scores.c.run_id == run_id, scores.c.metric == metric, scores.c.value.is_not(None)
    )
    return dict(connection.execute(query).all())
