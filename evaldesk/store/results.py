"""Reading a run's cases, outputs and scores."""

import json
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, and_, func, select

from evaldesk.domain.cases import CUSTOM_PREFIX, Case
from evaldesk.domain.grades import Label
from evaldesk.domain.outcomes import FailureCause, Generation, Grader, PendingCase, Repeat, Score, ScoreState, Verdict
from evaldesk.domain.runs import ResultFilter, RunCase
from evaldesk.store import revisions as revision_store
from evaldesk.store.graded_cases import GRADE_FILTERS, OWN_GRADE, VERDICT
from evaldesk.store.sql import ID_BATCH, holds_text, inside_json
from evaldesk.store.tables import cases, evidence, graded_cases, results, revisions, run_cases, runs, scores

# The repeat under which a case's own score is stored. With repeats that is their mean, and theirs count from 1.
_REPEAT_OF_CASE_SCORE = 0
# Whole cases are large, so fewer are read at once.
_CASES_PER_BATCH = ID_BATCH // 4
# Texts are sorted by this many of their first characters.
_SORTED_LENGTH = 200

WITH_CONTENT = run_cases.join(revisions, revisions.c.id == run_cases.c.revision_id)
"""A run's cases, each with the revision that the run saw."""
OWN_RESULT = and_(results.c.run_id == run_cases.c.run_id, results.c.case_id == run_cases.c.case_id)
"""Joins a run's case to its outputs."""
CASE_SCORE = scores.c.repeat == _REPEAT_OF_CASE_SCORE
"""Picks the score of a case as a whole, and not those of its repeats."""
IS_OUTPUTS_SCORE = ~CASE_SCORE | select(runs.c.repeats == 1).where(runs.c.id == scores.c.run_id).scalar_subquery()
"""Picks the scores of single outputs, and not the means of repeats."""
_FIRST_RESULT = and_(OWN_RESULT, results.c.repeat == 0)
_GENERATION_COLUMNS = [results.c[name] for name in Generation._fields]

type _Query = Select[*tuple[Any, ...]]
type _ScoresByRepeat = dict[tuple[int, int], dict[int, Score]]
"""By a case's id and the repeat that they are stored under, and then by the metric's position."""


def pending_cases(connection: Connection, run_id: int, repeats: int, after_order: int, limit: int) -> list[PendingCase]:
    """The next cases that have no verdict, with what has been saved for them."""
    query = _cases_of(run_id).where(run_cases.c.case_order > after_order, run_cases.c.verdict.is_(None))
    return _with_saved_repeats(connection, run_id, repeats, query.order_by(run_cases.c.case_order).limit(limit))


def pending_cases_by_ids(
    connection: Connection, run_id: int, repeats: int, case_ids: Sequence[int]
) -> list[PendingCase]:
    """The given cases, with what has been saved for them."""
    return _with_saved_repeats(connection, run_id, repeats, _cases_of(run_id).where(run_cases.c.case_id.in_(case_ids)))


def _cases_of(run_id: int) -> _Query:
    columns = run_cases.c.case_id, run_cases.c.case_order, run_cases.c.revision_id, *revision_store.CONTENT_COLUMNS
    return select(*columns).select_from(WITH_CONTENT).where(run_cases.c.run_id == run_id)


def _with_saved_repeats(connection: Connection, run_id: int, repeats: int, query: _Query) -> list[PendingCase]:
    found = [
        Case(case_id, case_order, revision_id, revision_store.from_row(content))
        for case_id, case_order, revision_id, *content in connection.execute(query).all()
    ]
    saved = saved_repeats(connection, run_id, repeats, [case.id for case in found])
    return [PendingCase(case, saved.get(case.id, {})) for case in found]


def saved_repeats(
    connection: Connection, run_id: int, repeats: int, case_ids: Sequence[int], *, with_evidence: bool = False
) -> dict[int, dict[int, Repeat]]:
    """By case and then by repeat: each saved output with its scores."""
    query = select(results.c.case_id, results.c.repeat, *_GENERATION_COLUMNS).where(
        results.c.run_id == run_id, results.c.case_id.in_(case_ids)
    )
    rows = connection.execute(query).all()
    if not rows:
        return {}
    scored = _scores(connection, run_id, case_ids)
    if with_evidence:
        _add_evidence(connection, run_id, case_ids, scored)
    found: dict[int, dict[int, Repeat]] = {}
    for case_id, repeat, *generation in rows:
        stored_under = repeat + 1 if repeats > 1 else repeat
        own_scores = scored.get((case_id, stored_under), {})
        found.setdefault(case_id, {})[repeat] = Repeat(_generation(generation), own_scores)
    return found


def _generation(values: Sequence[Any]) -> Generation:
    generation = Generation(*values)
    stored_fields: Any = generation.fields
    return generation._replace(fields=json.loads(stored_fields)) if stored_fields else generation


def _scores(
    connection: Connection, run_id: int, case_ids: Sequence[int], *conditions: ColumnElement[bool]
) -> _ScoresByRepeat:
    found: _ScoresByRepeat = {}
    query = select(scores).where(scores.c.run_id == run_id, scores.c.case_id.in_(case_ids), *conditions)
    for _, case_id, repeat, metric, state, value, reason, tally, grader, cause in connection.execute(query).all():
        score = Score(
            ScoreState(state),
            value,
            reason,
            tally,
            Grader(grader) if grader else None,
            FailureCause(cause) if cause else None,
        )
        found.setdefault((case_id, repeat), {})[metric] = score
    return found


def _add_evidence(connection: Connection, run_id: int, case_ids: Sequence[int], scored: _ScoresByRepeat) -> None:
    query = select(evidence).where(evidence.c.run_id == run_id, evidence.c.case_id.in_(case_ids))
    for _, case_id, repeat, metric, body in connection.execute(query):
        by_metric = scored[case_id, repeat]
        by_metric[metric] = by_metric[metric]._replace(evidence=json.loads(body))


def matching_ids(connection: Connection, run_id: int, wanted: ResultFilter) -> Sequence[int]:
    """The ids of a run's cases that pass a filter, in its order."""
    needs_content = wanted.search or wanted.group or wanted.sort_by == "input"
    query = (
        select(run_cases.c.case_id)
        .select_from((WITH_CONTENT if needs_content else run_cases).outerjoin(graded_cases, OWN_GRADE))
        .where(run_cases.c.run_id == run_id, *_conditions(run_id, wanted))
        .order_by(*_ordering(wanted))
    )
    found: Iterable[int]
    match wanted.group:
        case (key, value) if key != "tags":
            found = _with_custom_value(connection, query, key.removeprefix(CUSTOM_PREFIX), value)
        case _:
            found = connection.execute(query).scalars().all()
    if wanted.case_ids is not None:
        found = filter(set(wanted.case_ids).__contains__, found)
    # An array of 64-bit integers takes far less memory than a list.
    return array("q", found)


def _with_custom_value(connection: Connection, query: _Query, column: str, value: str) -> Iterator[int]:
    """Narrows a query's cases to those with the value in this column. SQL can tell only that some column has it."""
    rows = connection.execute(query.add_columns(revisions.c.custom_names, revisions.c.custom_values))
    for case_id, names, values in rows:
        if (column, value) in zip(json.loads(names), json.loads(values), strict=True):
            yield case_id


def _conditions(run_id: int, wanted: ResultFilter) -> Iterator[ColumnElement[bool]]:
    if wanted.verdict:
        yield (run_cases.c.verdict if wanted.without_grades else VERDICT) == wanted.verdict
    if wanted.graded:
        yield GRADE_FILTERS[wanted.graded]
    if wanted.failure:
        metric, threshold, cause = wanted.failure
        has_cause = scores.c.cause == cause if cause else scores.c.cause.is_(None)
        yield _has_score(run_id, scores.c.metric == metric, scores.c.value < threshold, has_cause, IS_OUTPUTS_SCORE)
    if wanted.pending:
        yield run_cases.c.verdict.is_(None)
    if wanted.unstable:
        yield run_cases.c.is_unstable.is_(True)
    if wanted.error:
        of_app = select(results.c.case_id).where(
            results.c.run_id == run_id, results.c.error.startswith(wanted.error, autoescape=True)
        )
        of_metric = _has_score(run_id, scores.c.reason.startswith(wanted.error, autoescape=True))
        yield run_cases.c.case_id.in_(of_app) | of_metric
    if wanted.search:
        in_result = select(results.c.case_id).where(
            OWN_RESULT, holds_text(wanted.search, [results.c.output, results.c.error])
        )
        yield revision_store.matches(wanted.search) | in_result.exists()
    if wanted.group:
        key, value = wanted.group
        json_list = revisions.c.tags if key == "tags" else revisions.c.custom_values
        # A test of containment that heeds case on both databases, which LIKE does not.
        yield func.replace(json_list, f'"{inside_json(value)}"', "") != json_list
    if wanted.unsure_metric is not None:
        yield _has_score(
            run_id, CASE_SCORE, scores.c.metric == wanted.unsure_metric, scores.c.state == ScoreState.UNSURE
        )
    if wanted.score_range:
        metric, low, high = wanted.score_range
        yield _has_score(run_id, CASE_SCORE, scores.c.metric == metric, scores.c.value >= low, scores.c.value < high)


def _has_score(run_id: int, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    return run_cases.c.case_id.in_(select(scores.c.case_id).where(scores.c.run_id == run_id, *conditions))


def _ordering(wanted: ResultFilter) -> list[ColumnElement[Any]]:
    if wanted.sort_by is None:
        return [run_cases.c.case_order.desc() if wanted.descending else run_cases.c.case_order]
    key = _sort_key(wanted.sort_by)
    directed = key.desc() if wanted.descending else key.asc()
    return [directed.nulls_last(), run_cases.c.case_order]


def _sort_key(sort_by: str | int) -> ColumnElement[Any]:
    match sort_by:
        case int(metric):
            own_score = scores.c.run_id == run_cases.c.run_id, scores.c.case_id == run_cases.c.case_id
            return select(scores.c.value).where(*own_score, CASE_SCORE, scores.c.metric == metric).scalar_subquery()
        case "verdict":
            return VERDICT
        case "input":
            return _sortable_text(revisions.c.input)
        case "latency_ms":
            return select(results.c.latency_ms).where(_FIRST_RESULT).scalar_subquery()
        case _:
            return select(_sortable_text(results.c.output)).where(_FIRST_RESULT).scalar_subquery()


def _sortable_text(column: ColumnElement[str]) -> ColumnElement[str]:
    return func.lower(func.substr(column, 1, _SORTED_LENGTH))


def by_ids(connection: Connection, run_id: int, case_ids: Iterable[int], *, repeats: int = 0) -> Iterator[RunCase]:
    """A run's cases, in the order given. With the run's number of `repeats`, each is loaded in full."""
    is_edited = func.coalesce(cases.c.revision_id != run_cases.c.revision_id, False)
    case_columns = run_cases.c.case_id, run_cases.c.case_order, VERDICT, is_edited, run_cases.c.is_unstable
    grade_columns = run_cases.c.verdict, graded_cases.c.label, graded_cases.c.digest
    leading_columns = *case_columns, results.c.repeat, *grade_columns
    query = (
        select(*leading_columns, *_GENERATION_COLUMNS, *revision_store.CONTENT_COLUMNS)
        .select_from(WITH_CONTENT.outerjoin(results, _FIRST_RESULT).outerjoin(cases, cases.c.id == run_cases.c.case_id))
        .outerjoin(graded_cases, OWN_GRADE)
        .where(run_cases.c.run_id == run_id)
    )
    generation_start = len(leading_columns)
    content_start = generation_start + len(_GENERATION_COLUMNS)
    for batch in batched(case_ids, _CASES_PER_BATCH):
        scored = _scores(connection, run_id, batch, CASE_SCORE)
        saved = saved_repeats(connection, run_id, repeats, batch, with_evidence=True) if repeats else {}
        rows = connection.execute(query.where(run_cases.c.case_id.in_(batch))).all()
        found = {}
        for row in rows:
            case_id, case_order, verdict, edited_since, is_unstable, first_repeat, *of_grade = row[:generation_start]
            metrics_verdict, grade, grade_digest = of_grade
            has_output = first_repeat is not None
            found[case_id] = RunCase(
                case_id=case_id,
                case_order=case_order,
                content=revision_store.from_row(row[content_start:]),
                verdict=Verdict(verdict) if verdict else None,
                generation=_generation(row[generation_start:content_start]) if has_output else None,
                scores=scored.get((case_id, _REPEAT_OF_CASE_SCORE), {}),
                edited_since=bool(edited_since),
                is_unstable=bool(is_unstable),
                repeats=[repeat for _, repeat in sorted(saved.get(case_id, {}).items())],
                metrics_verdict=Verdict(metrics_verdict) if metrics_verdict else None,
                grade=Label(grade) if grade else None,
                grade_digest=grade_digest,
            )
        yield from (found[case_id] for case_id in batch if case_id in found)
