"""Reading a run's cases, outputs and scores."""

import json
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, and_, func, select

from evaldesk.domain.cases import CUSTOM_PREFIX, Case
from evaldesk.domain.outcomes import Generation, Grader, PendingCase, Repeat, Score, ScoreState, Verdict
from evaldesk.domain.runs import ResultFilter, RunCase
from evaldesk.store import revisions as revision_store
from evaldesk.store.sql import ID_BATCH, holds_text, inside_json
from evaldesk.store.tables import cases, evidence, results, revisions, run_cases, scores

WITH_CONTENT = run_cases.join(revisions, revisions.c.id == run_cases.c.revision_id)
OWN_RESULT = and_(results.c.run_id == run_cases.c.run_id, results.c.case_id == run_cases.c.case_id)
_FIRST_RESULT = and_(OWN_RESULT, results.c.repeat == 0)
_GENERATION = [results.c[name] for name in Generation._fields]


def _generation(row: Sequence[Any]) -> Generation:
    return Generation(*row)._replace(fields=json.loads(row[-1])) if row[-1] else Generation(*row)


def pending_cases(connection: Connection, run_id: int, repeats: int, after_order: int, limit: int) -> list[PendingCase]:
    chosen = run_cases.c.case_order > after_order, run_cases.c.verdict.is_(None)
    return _jobs(
        connection, run_id, repeats, _cases_of(run_id).where(*chosen).order_by(run_cases.c.case_order).limit(limit)
    )


def pending_cases_by_ids(
    connection: Connection, run_id: int, repeats: int, case_ids: Sequence[int]
) -> list[PendingCase]:
    return _jobs(connection, run_id, repeats, _cases_of(run_id).where(run_cases.c.case_id.in_(case_ids)))


def _cases_of(run_id: int) -> Select[*tuple[Any, ...]]:
    columns = run_cases.c.case_id, run_cases.c.case_order, run_cases.c.revision_id, *revision_store.CONTENT_COLUMNS
    return select(*columns).select_from(WITH_CONTENT).where(run_cases.c.run_id == run_id)


def _jobs(connection: Connection, run_id: int, repeats: int, query: Select[*tuple[Any, ...]]) -> list[PendingCase]:
    found = [Case(row[0], row[1], row[2], revision_store.from_row(row[3:])) for row in connection.execute(query).all()]
    saved = saved_repeats(connection, run_id, repeats, [case.id for case in found])
    return [PendingCase(case, saved.get(case.id, {})) for case in found]


def saved_repeats(
    connection: Connection, run_id: int, repeats: int, case_ids: Sequence[int], *, with_evidence: bool = False
) -> dict[int, dict[int, Repeat]]:
    query = select(results.c.case_id, results.c.repeat, *_GENERATION).where(
        results.c.run_id == run_id, results.c.case_id.in_(case_ids)
    )
    if not (rows := connection.execute(query).all()):
        return {}
    scored = _scores(connection, run_id, case_ids, with_evidence=with_evidence)
    found: dict[int, dict[int, Repeat]] = {}
    for case_id, repeat, *generation in rows:
        found.setdefault(case_id, {})[repeat] = Repeat(
            _generation(generation), scored.get((case_id, repeat + (repeats > 1)), {})
        )
    return found


def _scores(
    connection: Connection,
    run_id: int,
    case_ids: Sequence[int],
    *conditions: ColumnElement[bool],
    with_evidence: bool = False,
) -> dict[tuple[int, int], dict[int, Score]]:
    found: dict[tuple[int, int], dict[int, Score]] = {}
    query = select(scores).where(scores.c.run_id == run_id, scores.c.case_id.in_(case_ids), *conditions)
    for _, case_id, repeat, metric, state, value, reason, tally, grader in connection.execute(query).all():
        found.setdefault((case_id, repeat), {})[metric] = Score(
            ScoreState(state), value, reason, tally, grader and Grader(grader)
        )
    if with_evidence:
        query = select(evidence).where(evidence.c.run_id == run_id, evidence.c.case_id.in_(case_ids))
        for _, case_id, repeat, metric, body in connection.execute(query):
            found[case_id, repeat][metric] = found[case_id, repeat][metric]._replace(evidence=json.loads(body))
    return found


def matching_ids(connection: Connection, run_id: int, wanted: ResultFilter) -> Sequence[int]:
    is_custom = wanted.group is not None and wanted.group[0] != "tags"
    needs_content = wanted.search or wanted.group or wanted.sort_by == "input"
    query = select(run_cases.c.case_id).select_from(WITH_CONTENT if needs_content else run_cases)
    query = query.where(run_cases.c.run_id == run_id, *_conditions(run_id, wanted))
    if wanted.sort_by is not None:
        key = _sort_key(wanted.sort_by)
        query = query.order_by((key.desc() if wanted.descending else key.asc()).nulls_last())
    is_reversed = wanted.descending and wanted.sort_by is None
    query = query.order_by(run_cases.c.case_order.desc() if is_reversed else run_cases.c.case_order)
    found: Iterable[int]
    if wanted.group and is_custom:
        column, value = wanted.group[0].removeprefix(CUSTOM_PREFIX), wanted.group[1]
        rows = connection.execute(query.add_columns(revisions.c.custom_names, revisions.c.custom_values))
        found = (row[0] for row in rows if (column, value) in zip(json.loads(row[1]), json.loads(row[2]), strict=True))
    else:
        found = connection.execute(query).scalars().all()
    return array("q", found if wanted.case_ids is None else filter(set(wanted.case_ids).__contains__, found))


def _conditions(run_id: int, wanted: ResultFilter) -> Iterator[ColumnElement[bool]]:
    if wanted.verdict:
        yield run_cases.c.verdict == wanted.verdict
    if wanted.pending:
        yield run_cases.c.verdict.is_(None)
    if wanted.unstable:
        yield run_cases.c.is_unstable.is_(True)
    if wanted.error:
        of_app = select(results.c.case_id).where(
            results.c.run_id == run_id, results.c.error.startswith(wanted.error, autoescape=True)
        )
        of_metric = select(scores.c.case_id).where(
            scores.c.run_id == run_id, scores.c.reason.startswith(wanted.error, autoescape=True)
        )
        yield run_cases.c.case_id.in_(of_app) | run_cases.c.case_id.in_(of_metric)
    if wanted.search:
        in_result = select(results.c.case_id).where(
            OWN_RESULT, holds_text(wanted.search, [results.c.output, results.c.error])
        )
        yield revision_store.matches(wanted.search) | in_result.exists()
    if wanted.group:
        column = revisions.c.tags if wanted.group[0] == "tags" else revisions.c.custom_values
        yield func.replace(column, f'"{inside_json(wanted.group[1])}"', "") != column
    if wanted.unsure_metric is not None:
        is_unsure = scores.c.metric == wanted.unsure_metric, scores.c.state == ScoreState.UNSURE
        unsure = select(scores.c.case_id).where(scores.c.run_id == run_id, scores.c.repeat == 0, *is_unsure)
        yield run_cases.c.case_id.in_(unsure)
    if wanted.score_range:
        metric, low, high = wanted.score_range
        in_range = (
            scores.c.run_id == run_id,
            scores.c.repeat == 0,
            scores.c.metric == metric,
            scores.c.value >= low,
            scores.c.value < high,
        )
        yield run_cases.c.case_id.in_(select(scores.c.case_id).where(*in_range))


def _sort_key(sort_by: str | int) -> ColumnElement[Any]:
    if isinstance(sort_by, int):
        own = scores.c.run_id == run_cases.c.run_id, scores.c.case_id == run_cases.c.case_id
        return select(scores.c.value).where(*own, scores.c.repeat == 0, scores.c.metric == sort_by).scalar_subquery()
    if sort_by == "verdict":
        return run_cases.c.verdict
    if sort_by == "input":
        return func.lower(func.substr(revisions.c.input, 1, 200))
    key = results.c.latency_ms if sort_by == "latency_ms" else func.lower(func.substr(results.c.output, 1, 200))
    return select(key).where(_FIRST_RESULT).scalar_subquery()


def by_ids(connection: Connection, run_id: int, case_ids: Iterable[int], *, repeats: int = 0) -> Iterator[RunCase]:
    """In the order given. With the run's number of `repeats`, each case is loaded in full."""
    edited = func.coalesce(cases.c.revision_id != run_cases.c.revision_id, False)
    query = (
        select(run_cases.c.case_id, run_cases.c.case_order, run_cases.c.verdict, edited, run_cases.c.is_unstable)
        .add_columns(results.c.repeat, *_GENERATION, *revision_store.CONTENT_COLUMNS)
        .select_from(WITH_CONTENT.outerjoin(results, _FIRST_RESULT).outerjoin(cases, cases.c.id == run_cases.c.case_id))
        .where(run_cases.c.run_id == run_id)
    )
    content_start = 6 + len(_GENERATION)
    for batch in batched(case_ids, ID_BATCH // 4):
        scored = _scores(connection, run_id, batch, scores.c.repeat == 0)
        saved = saved_repeats(connection, run_id, repeats, batch, with_evidence=True) if repeats else {}
        found = {
            row[0]: RunCase(
                case_id=row[0],
                case_order=row[1],
                content=revision_store.from_row(row[content_start:]),
                verdict=row[2] and Verdict(row[2]),
                generation=None if row[5] is None else _generation(row[6:content_start]),
                scores=scored.get((row[0], 0), {}),
                edited_since=bool(row[3]),
                is_unstable=bool(row[4]),
                repeats=[repeat for _, repeat in sorted(saved.get(row[0], {}).items())],
            )
            for row in connection.execute(query.where(run_cases.c.case_id.in_(batch))).all()
        }
        yield from (found[case_id] for case_id in batch if case_id in found)
