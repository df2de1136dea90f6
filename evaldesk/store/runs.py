"""Queries on runs as a whole."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from itertools import batched
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, bindparam, delete, func, insert, literal, select, update

from evaldesk.domain.runs import ACTIVE_STATUSES, Run, RunStatus, Spending
from evaldesk.store.sql import ID_BATCH, is_in_reach, take_ids
from evaldesk.store.tables import cases, datasets, now, results, revisions, run_cases, runs, tickets
from evaldesk.store.tickets import HAS_ARRIVED, IS_AWAITED

_DERIVED = {
    "dataset_name": datasets.c.name,
    "has_themes": runs.c.themes.is_not(None),
    "awaited": select(func.count()).where(tickets.c.run_id == runs.c.id, IS_AWAITED).scalar_subquery(),
    "refused": select(func.count(tickets.c.refusal)).where(tickets.c.run_id == runs.c.id, IS_AWAITED).scalar_subquery(),
    "arrived": select(func.count()).where(run_cases.c.run_id == runs.c.id, HAS_ARRIVED).scalar_subquery(),
}
_COLUMNS = [_DERIVED[field.name] if field.name in _DERIVED else runs.c[field.name] for field in fields(Run)]
_STATUS = [field.name for field in fields(Run)].index("status")


class EditedCase(NamedTuple):
    case_id: int
    revision_in_run: int
    current_revision: int


def _select(connection: Connection, *conditions: ColumnElement[bool]) -> list[Run]:
    rows = connection.execute(
        select(*_COLUMNS)
        .join_from(runs, datasets)
        .where(is_in_reach(connection), *conditions)
        .order_by(runs.c.id.desc())
    )
    return [Run(*(RunStatus(value) if n == _STATUS else value for n, value in enumerate(row))) for row in rows]  # type: ignore[arg-type]


def every(connection: Connection) -> list[Run]:
    """Newest first."""
    return _select(connection)


def get(connection: Connection, run_id: int) -> Run | None:
    return next(iter(_select(connection, runs.c.id == run_id)), None)


def active(connection: Connection) -> list[Run]:
    return _select(connection, runs.c.status.in_(ACTIVE_STATUSES))


def detail(connection: Connection, run_id: int, column: str) -> Any:
    """One of the columns that `Run` leaves out: `spec`, `summary`, `themes`, `eval_path`, `requested_status`."""
    return connection.execute(select(runs.c[column]).where(runs.c.id == run_id)).scalar_one()


def specs_on(connection: Connection, dataset_id: int) -> Iterable[dict[str, Any]]:
    """Of the runs on a dataset, newest first."""
    query = select(runs.c.spec).where(runs.c.dataset_id == dataset_id).order_by(runs.c.id.desc())
    return connection.execute(query).scalars().all()


def add(connection: Connection, dataset_id: int, **values: Any) -> int:
    """A pending run with no cases yet."""
    (run_id,) = take_ids(connection)
    counters = (
        "total",
        "passed",
        "failed",
        "unsure",
        "passed_repeats",
        "unsure_repeats",
        "with_errors",
        "errored",
        "unscored",
        "active_seconds",
        "cost",
        "scoring_cost",
        "scoring_calls",
        "unpriced_outputs",
        "unpriced_scoring_calls",
        "fence",
    )
    defaults = {"status": RunStatus.PENDING, "message": "", "created_at": now(), **dict.fromkeys(counters, 0)}
    connection.execute(insert(runs).values(id=run_id, dataset_id=dataset_id, **defaults | values))
    return run_id


def take_cases(connection: Connection, run_id: int, dataset_id: int, case_ids: Sequence[int] | None = None) -> None:
    """The current revisions of these cases, or of all."""
    current = select(literal(run_id), cases.c.id, cases.c.case_order, cases.c.revision_id)
    if case_ids is None:
        _take(connection, run_id, current.where(cases.c.dataset_id == dataset_id))
    for batch in batched(case_ids or (), ID_BATCH):
        _take(connection, run_id, current.where(cases.c.id.in_(batch)))


def take_finished_cases_of(connection: Connection, run_id: int, source_id: int, newer: Mapping[int, int]) -> None:
    """As the other run saw them, but for the `newer` revisions, by case id."""
    theirs = select(literal(run_id), run_cases.c.case_id, run_cases.c.case_order, run_cases.c.revision_id)
    _take(connection, run_id, theirs.where(run_cases.c.run_id == source_id, run_cases.c.verdict.is_not(None)))
    if newer:
        one_case = update(run_cases).where(run_cases.c.run_id == run_id, run_cases.c.case_id == bindparam("case"))
        connection.execute(
            one_case.values(revision_id=bindparam("revision")),
            [{"case": case_id, "revision": revision_id} for case_id, revision_id in newer.items()],
        )


def edited_cases(connection: Connection, run_id: int) -> list[EditedCase]:
    """The run's finished cases that have been edited since."""
    query = (
        select(run_cases.c.case_id, run_cases.c.revision_id, cases.c.revision_id)
        .join_from(run_cases, cases, cases.c.id == run_cases.c.case_id)
        .where(run_cases.c.run_id == run_id, run_cases.c.verdict.is_not(None))
        .where(cases.c.revision_id != run_cases.c.revision_id)
    )
    return [EditedCase(*row) for row in connection.execute(query)]


def _take(connection: Connection, run_id: int, snapshot: Select[*tuple[Any, ...]]) -> None:
    statement = insert(run_cases).from_select(["run_id", "case_id", "case_order", "revision_id"], snapshot)
    change(
        connection,
        run_id,
        total=runs.c.total + connection.execute(statement.execution_options(preserve_rowcount=True)).rowcount,
    )


def lacks_outputs(connection: Connection, run: Run, *, errors_too: bool) -> bool:
    counted = results.c.run_id == run.id, *([results.c.error.is_(None)] if errors_too else [])
    saved = connection.execute(select(func.count()).where(*counted)).scalar_one()
    return saved < run.total * run.repeats


def change(connection: Connection, run_id: int, **values: Any) -> None:
    connection.execute(update(runs).where(runs.c.id == run_id).values(**values))


def add_spending(connection: Connection, run_id: int, spending: Spending) -> None:
    change(connection, run_id, **{name: runs.c[name] + amount for name, amount in spending._asdict().items()})


def claim(connection: Connection, run_id: int) -> int:
    """Mark the run as running, and return the token that its writes must carry."""
    statement = update(runs).where(runs.c.id == run_id).returning(runs.c.fence)
    values = {"status": RunStatus.RUNNING, "fence": runs.c.fence + 1, "message": "", "summary": None, "themes": None}
    fence: int = connection.execute(statement.values(**values)).scalar_one()
    return fence


def advance(connection: Connection, run_id: int, fence: int, increments: Mapping[str, float], **values: Any) -> bool:
    """Add to the run's counters. False if another runner has taken the run over."""
    statement = update(runs).where(runs.c.id == run_id, runs.c.fence == fence, runs.c.status == RunStatus.RUNNING)
    sums = {column: runs.c[column] + amount for column, amount in increments.items()}
    return connection.execute(statement.values(**sums, **values)).rowcount == 1


def remove(connection: Connection, run: Run) -> None:
    """Also removes the revisions of deleted cases that only this run kept."""
    own = select(run_cases.c.revision_id).where(run_cases.c.run_id == run.id)
    others = select(runs.c.id).where(runs.c.dataset_id == run.dataset_id, runs.c.id != run.id)
    used_elsewhere = select(run_cases.c.case_id).where(
        run_cases.c.run_id.in_(others),
        run_cases.c.case_id == revisions.c.case_id,
        run_cases.c.revision_id == revisions.c.id,
    )
    has_case = select(cases.c.id).where(cases.c.id == revisions.c.case_id)
    connection.execute(delete(revisions).where(revisions.c.id.in_(own), ~has_case.exists(), ~used_elsewhere.exists()))
    connection.execute(delete(runs).where(runs.c.id == run.id))
