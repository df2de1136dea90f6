"""Queries on runs as a whole."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, insert, literal, select, update

from evaldesk.domain.runs import ACTIVE_STATUSES, Run, RunStatus
from evaldesk.store.sql import take_ids
from evaldesk.store.tables import cases, datasets, now, revisions, run_cases, runs

_COLUMNS = [datasets.c.name if field.name == "dataset_name" else runs.c[field.name] for field in fields(Run)]
_STATUS = [field.name for field in fields(Run)].index("status")


def _select(connection: Connection, *conditions: ColumnElement[bool]) -> list[Run]:
    rows = connection.execute(select(*_COLUMNS).join_from(runs, datasets).where(*conditions).order_by(runs.c.id.desc()))
    return [Run(*(RunStatus(value) if n == _STATUS else value for n, value in enumerate(row))) for row in rows]  # type: ignore[arg-type]


def every(connection: Connection) -> list[Run]:
    """Newest first."""
    return _select(connection)


def get(connection: Connection, run_id: int) -> Run | None:
    return next(iter(_select(connection, runs.c.id == run_id)), None)


def active(connection: Connection) -> list[Run]:
    return _select(connection, runs.c.status.in_(ACTIVE_STATUSES))


def detail(connection: Connection, run_id: int, column: str) -> Any:
    """One of the columns that `Run` leaves out: `spec`, `summary`, `eval_path`, `requested_status`."""
    return connection.execute(select(runs.c[column]).where(runs.c.id == run_id)).scalar_one()


def add(connection: Connection, dataset_id: int, **values: Any) -> int:
    """A pending run over the dataset's current revisions."""
    (run_id,) = take_ids(connection)
    zeros = dict.fromkeys(("total", "passed", "failed", "errored", "unscored", "active_seconds", "fence"), 0)
    connection.execute(
        insert(runs).values(
            id=run_id,
            dataset_id=dataset_id,
            status=RunStatus.PENDING,
            message="",
            created_at=now(),
            **zeros,
            **values,
        )
    )
    snapshot = select(literal(run_id), cases.c.id, cases.c.case_order, cases.c.revision_id)
    statement = insert(run_cases).from_select(
        ["run_id", "case_id", "case_order", "revision_id"], snapshot.where(cases.c.dataset_id == dataset_id)
    )
    change(
        connection,
        run_id,
        total=connection.execute(statement.execution_options(preserve_rowcount=True)).rowcount,
    )
    return run_id


def change(connection: Connection, run_id: int, **values: Any) -> None:
    connection.execute(update(runs).where(runs.c.id == run_id).values(**values))


def change_if_active(connection: Connection, run_id: int, **values: Any) -> bool:
    statement = update(runs).where(runs.c.id == run_id, runs.c.status.in_(ACTIVE_STATUSES)).values(**values)
    return connection.execute(statement).rowcount == 1


def claim(connection: Connection, run_id: int) -> int:
    """Mark the run as running, and return the token that its writes must carry."""
    statement = update(runs).where(runs.c.id == run_id).returning(runs.c.fence)
    values = {"status": RunStatus.RUNNING, "fence": runs.c.fence + 1, "message": "", "summary": None}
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
