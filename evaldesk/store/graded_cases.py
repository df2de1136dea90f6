"""How runs' cases end under people's grades. These rows lie over `run_cases`, which no grade changes."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from itertools import batched
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, delete, func, insert, select

from evaldesk.domain.grades import Label
from evaldesk.domain.outcomes import CaseResult, Verdict
from evaldesk.domain.runs import GradeFilter, GradeTotals, VerdictCounts
from evaldesk.store.sql import ID_BATCH, insert_rows
from evaldesk.store.tables import grade_totals, graded_cases, labels, revisions, run_cases, runs

OWN_GRADE = and_(graded_cases.c.run_id == run_cases.c.run_id, graded_cases.c.case_id == run_cases.c.case_id)
"""Outer-joins a run's case to its row here. The next four then give how it ended, with any grade."""
VERDICT = func.coalesce(graded_cases.c.verdict, run_cases.c.verdict)
PASSED_REPEATS = func.coalesce(graded_cases.c.passed_repeats, run_cases.c.passed_repeats)
FAILED_REPEATS = func.coalesce(graded_cases.c.failed_repeats, run_cases.c.failed_repeats)
UNSURE_REPEATS = func.coalesce(graded_cases.c.unsure_repeats, run_cases.c.unsure_repeats)

_DECIDED = (Verdict.PASSED, Verdict.FAILED)
GRADE_FILTERS: dict[GradeFilter, ColumnElement[bool]] = {
    GradeFilter.GRADED: graded_cases.c.label.is_not(None),
    GradeFilter.OVERRULED: and_(
        graded_cases.c.verdict.in_(_DECIDED),
        run_cases.c.verdict.in_(_DECIDED),
        graded_cases.c.verdict != run_cases.c.verdict,
    ),
    GradeFilter.DISPUTED: graded_cases.c.label == Label.UNSURE,
    GradeFilter.FAILED_BY_PEOPLE: graded_cases.c.label == Label.FAIL,
}


class GradedCase(NamedTuple):
    digest: str
    label: Label
    result: CaseResult


def put(connection: Connection, run_id: int, cases: Mapping[int, GradedCase | None]) -> None:
    """Set how these cases of a run end, by their ids. None leaves one to the metrics. Then call `add_up`."""
    for batch in batched(cases, ID_BATCH):
        connection.execute(
            delete(graded_cases).where(graded_cases.c.run_id == run_id, graded_cases.c.case_id.in_(batch))
        )
    rows = []
    for case_id, case in cases.items():
        if case:
            result = case.result
            repeats = result.passed_repeats, result.failed_repeats, result.unsure_repeats
            rows.append((run_id, case_id, case.digest, case.label.value, result.verdict.value, *repeats))
    insert_rows(connection, graded_cases, rows)


def copy_of_unchanged(connection: Connection, source_id: int, run_id: int, case_ids: Collection[int]) -> None:
    """Give a run another's grades of these cases, where both have the same revision."""
    of_new_run = run_cases.alias("of_new_run")
    is_unchanged = and_(
        of_new_run.c.run_id == run_id,
        of_new_run.c.case_id == run_cases.c.case_id,
        of_new_run.c.revision_id == run_cases.c.revision_id,
    )
    columns = [of_new_run.c.run_id if column.name == "run_id" else column for column in graded_cases.c]
    chosen = select(*columns).select_from(graded_cases.join(run_cases, OWN_GRADE).join(of_new_run, is_unchanged))
    chosen = chosen.where(graded_cases.c.run_id == source_id, graded_cases.c.case_id.in_(case_ids))
    connection.execute(insert(graded_cases).from_select(list(graded_cases.c), chosen))


def forget_pending(connection: Connection, run_id: int) -> None:
    """Take the grades off the cases that are to be evaluated again."""
    pending = select(run_cases.c.case_id).where(run_cases.c.run_id == run_id, run_cases.c.verdict.is_(None))
    connection.execute(delete(graded_cases).where(graded_cases.c.run_id == run_id, graded_cases.c.case_id.in_(pending)))
    add_up(connection, run_id)


def add_up(connection: Connection, run_id: int) -> None:
    """Bring a run's totals in line with its graded cases."""
    kind = graded_cases.c.label, graded_cases.c.verdict, run_cases.c.verdict
    sums = (func.sum(graded_cases.c[name] - run_cases.c[name]) for name in ("passed_repeats", "unsure_repeats"))
    query = select(*kind, func.count(), *sums).join_from(graded_cases, run_cases, OWN_GRADE)
    totals: Counter[str] = Counter()
    rows = connection.execute(
        query.where(graded_cases.c.run_id == run_id, run_cases.c.verdict.is_not(None)).group_by(*kind)
    )
    for label, verdict, metrics_verdict, count, passed_repeats, unsure_repeats in rows:
        totals["graded"] += count
        totals["overruled"] += count if {verdict, metrics_verdict} == set(_DECIDED) else 0
        totals["disputed"] += count if label == Label.UNSURE else 0
        totals[verdict] += count
        totals[metrics_verdict] -= count
        totals["passed_repeats"] += passed_repeats
        totals["unsure_repeats"] += unsure_repeats
    connection.execute(delete(grade_totals).where(grade_totals.c.run_id == run_id))
    if totals["graded"]:
        counts = {name: totals[name] for name in ("graded", "overruled", "disputed", *VerdictCounts._fields)}
        connection.execute(insert(grade_totals).values(run_id=run_id, changed_at=time.time(), **counts))


def totals(connection: Connection, *conditions: ColumnElement[bool]) -> dict[int, GradeTotals]:
    """By run, for those that have a graded case and meet the conditions."""
    return {
        row["run_id"]: GradeTotals(
            row["graded"],
            row["overruled"],
            row["disputed"],
            row["changed_at"],
            VerdictCounts(*(row[name] for name in VerdictCounts._fields)),
        )
        for row in connection.execute(select(grade_totals).join(runs).where(*conditions)).mappings()
    }


def cases_asking(connection: Connection, questions: Collection[str]) -> dict[int, list[int]]:
    """By run: the evaluated cases that have, or once had, one of these questions."""
    found: defaultdict[int, set[int]] = defaultdict(set)
    for batch in batched(questions, ID_BATCH):
        asking = select(revisions.c.case_id).where(revisions.c.input.in_(batch))
        query = select(run_cases.c.run_id, run_cases.c.case_id).where(
            run_cases.c.run_id.in_(select(runs.c.id)), run_cases.c.case_id.in_(asking), run_cases.c.verdict.is_not(None)
        )
        for run_id, case_id in connection.execute(query):
            found[run_id].add(case_id)
    return {run_id: list(case_ids) for run_id, case_ids in found.items()}


def cases_that_may_have_grades(connection: Connection, run_id: int, dataset_id: int, user: str) -> list[int]:
    """A run's evaluated cases that someone has graded in its dataset, or whose question the user has graded."""
    graded = select(labels.c.case_id).where(
        labels.c.is_applied, (labels.c.dataset_id == dataset_id) | (labels.c.creator == user)
    )
    if connection.execute(graded.limit(1)).first() is None:
        return []
    of_graded = revisions.alias("of_graded")
    questions = select(of_graded.c.input).where(of_graded.c.case_id.in_(graded))
    query = select(run_cases.c.case_id).join(revisions, revisions.c.id == run_cases.c.revision_id)
    query = query.where(
        run_cases.c.run_id == run_id, run_cases.c.verdict.is_not(None), revisions.c.input.in_(questions)
    )
    return list(connection.execute(query).scalars())
