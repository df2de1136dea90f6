"""Queries on jobs: their status, progress, spend and cap."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, case, delete, func, insert, select, update

from evaldesk.domain.jobs import ACTIVE_STATUSES, Job, JobKind, JobStatus, PauseCause, Spend, SpendingCap
from evaldesk.store.sql import is_visible_dataset, take_ids
from evaldesk.store.tables import datasets, jobs

_COUNTERS = ("fence", "total", "done", "active_seconds", "calls", "cost", "unpriced_calls")
_PARENTS = jobs.alias("parents")
_WITH_PARENTS = (
    select(jobs, _PARENTS.c.uuid.label("parent_uuid"))
    .join_from(jobs, datasets, datasets.c.id == jobs.c.dataset_id)
    .outerjoin(_PARENTS, (_PARENTS.c.id == jobs.c.parent_id) & (_PARENTS.c.creator == jobs.c.creator))
    .order_by(jobs.c.id.desc())
)


class OutsideChanges(NamedTuple):
    """What other processes may change while a job goes."""

    requested_status: JobStatus | None
    cost: float
    """The job's cost so far, which an agent's posts add to."""


def every(connection: Connection) -> list[Job]:
    """The jobs that the user can see, newest first."""
    return _select(connection)


def get(connection: Connection, job_id: int) -> Job | None:
    return next(iter(_select(connection, jobs.c.id == job_id)), None)


def active(connection: Connection) -> list[Job]:
    """The jobs that are stored as pending or running, whether or not their process lives."""
    return _select(connection, jobs.c.status.in_(ACTIVE_STATUSES))


def children(connection: Connection, parent: Job) -> list[Job]:
    """The jobs that this one's process carries out, oldest first."""
    return _select(connection, *_is_child_of(parent))[::-1]


def add(
    connection: Connection,
    kind: JobKind,
    *,
    uuid: str,
    name: str,
    creator: str,
    dataset_id: int,
    parent_id: int | None = None,
) -> int:
    """Add a pending job, and return its id."""
    (job_id,) = take_ids(connection)
    row = {"id": job_id, "uuid": uuid, "kind": kind, "name": name, "creator": creator, "dataset_id": dataset_id}
    row["parent_id"] = parent_id
    connection.execute(insert(jobs).values(**row, status=JobStatus.PENDING, message="", **dict.fromkeys(_COUNTERS, 0)))
    return job_id


def change(connection: Connection, job_id: int, **values: Any) -> None:
    connection.execute(update(jobs).where(jobs.c.id == job_id).values(**values))


def set_cap(connection: Connection, job_id: int, cap: SpendingCap) -> None:
    change(connection, job_id, calls_cap=cap.calls, cost_cap=cap.cost)


def add_spend(connection: Connection, job_id: int, spend: Spend) -> None:
    """Add to a job's spend, and to its parent's, outside the job's loop."""
    parent_id = connection.execute(select(jobs.c.parent_id).where(jobs.c.id == job_id)).scalar()
    for spender_id in filter(None, (job_id, parent_id)):
        change(connection, spender_id, **_sums(increments_for(spend)))


def add_up_children(connection: Connection, parent_id: int) -> None:
    """Give a job the progress of its children. What a dropped one has left is no longer to do."""
    if parent := get(connection, parent_id):
        to_do = case((jobs.c.status == JobStatus.DROPPED, jobs.c.done), else_=jobs.c.total)
        sums = select(func.coalesce(func.sum(to_do), 0), func.coalesce(func.sum(jobs.c.done), 0))
        total, done = connection.execute(sums.where(*_is_child_of(parent))).one()
        change(connection, parent_id, total=total, done=done)


def end_children(connection: Connection, parent: Job, status: JobStatus) -> None:
    """Give the children that have not ended the status that their parent has ended in."""
    unended = update(jobs).where(*_is_child_of(parent), jobs.c.status.in_(ACTIVE_STATUSES))
    connection.execute(unended.values(status=status, message=""))


def _is_child_of(parent: Job) -> tuple[ColumnElement[bool], ...]:
    # A teammate's job is no child, whatever parent it names.
    return jobs.c.parent_id == parent.id, jobs.c.creator == parent.creator


def increments_for(spend: Spend) -> dict[str, float]:
    """What a spend adds to a job's counters, by column."""
    return {"calls": spend.calls, "cost": spend.cost, "unpriced_calls": spend.unpriced_calls}


def claim(connection: Connection, job_id: int) -> int:
    """Mark the job as running, and return the fence that its writes must carry."""
    statement = update(jobs).where(jobs.c.id == job_id).returning(jobs.c.fence)
    fence: int = connection.execute(
        statement.values(
            status=JobStatus.RUNNING, fence=jobs.c.fence + 1, message="", pause_cause=None, failing_item=None
        )
    ).scalar_one()
    return fence


def advance(connection: Connection, job_id: int, fence: int, increments: Mapping[str, float], **values: Any) -> bool:
    """Add to the job's counters, and set other columns. False if another process has taken the job over."""
    statement = update(jobs).where(jobs.c.id == job_id, jobs.c.fence == fence, jobs.c.status == JobStatus.RUNNING)
    return connection.execute(statement.values(**_sums(increments), **values)).rowcount == 1


def outside_changes(connection: Connection, job_id: int) -> OutsideChanges:
    """Read what other processes may have changed."""
    row = connection.execute(select(jobs.c.requested_status, jobs.c.cost).where(jobs.c.id == job_id)).one()
    return OutsideChanges(JobStatus(row.requested_status) if row.requested_status else None, row.cost)


def remove(connection: Connection, job_id: int) -> None:
    connection.execute(delete(jobs).where(jobs.c.id == job_id))


def _sums(increments: Mapping[str, float]) -> dict[str, ColumnElement[Any]]:
    """The values of an UPDATE that adds these amounts to their columns."""
    return {column: jobs.c[column] + amount for column, amount in increments.items()}


def _select(connection: Connection, *conditions: ColumnElement[bool]) -> list[Job]:
    query = _WITH_PARENTS.where(is_visible_dataset(connection), *conditions)
    return [
        Job(
            id=row.id,
            uuid=row.uuid,
            kind=JobKind(row.kind),
            name=row.name,
            creator=row.creator,
            dataset_id=row.dataset_id,
            status=JobStatus(row.status),
            message=row.message,
            pause_cause=PauseCause(row.pause_cause) if row.pause_cause else None,
            failing_item=row.failing_item,
            total=row.total,
            done=row.done,
            active_seconds=row.active_seconds,
            spend=Spend(row.calls, row.cost, row.unpriced_calls),
            cap=SpendingCap(row.calls_cap, row.cost_cap),
            parent_id=row.parent_id if row.parent_uuid else None,
            lock_name=row.parent_uuid or row.uuid,
        )
        for row in connection.execute(query)
    ]
