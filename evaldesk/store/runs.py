"""Queries on runs as a whole."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from itertools import batched
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, bindparam, delete, func, insert, literal, select, update

from evaldesk.domain.jobs import Job, JobKind, Spend
from evaldesk.domain.runs import GradeTotals, Run
from evaldesk.domain.text.privacy import PURGED
from evaldesk.store import graded_cases as grade_store
from evaldesk.store import jobs as job_store
from evaldesk.store import pairwise as pairwise_store
from evaldesk.store.sql import ID_BATCH
from evaldesk.store.tables import cases, datasets, now, results, revisions, run_cases, runs, tickets
from evaldesk.store.tickets import HAS_ARRIVED, IS_AWAITED

if TYPE_CHECKING:
    from evaldesk.domain.spec.eval_spec import EvalSpec

# The fields of a `Run` that are no column of its table.
_DERIVED = {
    "dataset_name": datasets.c.name,
    "has_themes": runs.c.themes.is_not(None),
    "awaited": select(func.count()).where(tickets.c.run_id == runs.c.id, IS_AWAITED).scalar_subquery(),
    "refused": select(func.count(tickets.c.refusal)).where(tickets.c.run_id == runs.c.id, IS_AWAITED).scalar_subquery(),
    "arrived": select(func.count()).where(run_cases.c.run_id == runs.c.id, HAS_ARRIVED).scalar_subquery(),
}
_COLUMNS = [
    _DERIVED[field.name].label(field.name) if field.name in _DERIVED else runs.c[field.name]
    for field in fields(Run)
    if field.name not in ("job", "grades")
]
_COUNTERS = (
    "total",
    "passed",
    "failed",
    "unsure",
    "errored",
    "unscored",
    "passed_repeats",
    "unsure_repeats",
    "with_errors",
    "cost",
    "scoring_cost",
    "scoring_calls",
    "unpriced_outputs",
    "unpriced_scoring_calls",
)


class EditedCase(NamedTuple):
    """A case that has been edited since a run took it."""

    case_id: int
    revision_in_run: int
    current_revision: int


def every(connection: Connection) -> list[Run]:
    """The runs that the user can see, newest first."""
    return _runs_of(connection, job_store.every(connection))


def get(connection: Connection, run_id: int) -> Run | None:
    job = job_store.get(connection, run_id)
    if job is None:
        return None
    return next(iter(_runs_of(connection, [job], runs.c.id == run_id)), None)


def _runs_of(connection: Connection, jobs: Sequence[Job], *conditions: ColumnElement[bool]) -> list[Run]:
    """The runs that these jobs make, in their order."""
    query = select(*_COLUMNS).join_from(runs, datasets).where(*conditions)
    rows = {row["id"]: row for row in connection.execute(query).mappings()}
    grades = grade_store.totals(connection, *conditions)
    return [_with_grades(Run(job=job, **rows[job.id]), grades.get(job.id)) for job in jobs if job.id in rows]


def _with_grades(run: Run, grades: GradeTotals | None) -> Run:
    if not grades:
        return run
    counts: dict[str, Any] = {name: getattr(run, name) + shift for name, shift in grades.shifts._asdict().items()}
    return replace(run, grades=grades, **counts)


def detail(connection: Connection, run_id: int, column: str) -> Any:
    """One of the columns that `Run` leaves out: `summary`, `themes` or `eval_path`."""
    return connection.execute(select(runs.c[column]).where(runs.c.id == run_id)).scalar_one()


def spec_of(connection: Connection, run_id: int) -> EvalSpec:
    """The spec that the run froze."""
    return _parsed(detail(connection, run_id, "spec"))


def specs_on(connection: Connection, dataset_id: int) -> Iterator[EvalSpec]:
    """The specs of the runs on a dataset, newest first."""
    query = select(runs.c.spec).where(runs.c.dataset_id == dataset_id).order_by(runs.c.id.desc())
    return map(_parsed, connection.execute(query).scalars().all())


def _parsed(stored: Mapping[str, Any]) -> EvalSpec:
    # Only now, since listing runs should not wait for the spec to load.
    from evaldesk.domain.spec.eval_spec import parse_spec

    return parse_spec(stored, is_stored=True)


def add(
    connection: Connection,
    dataset_id: int,
    spec: EvalSpec,
    *,
    uuid: str,
    creator: str,
    scoring_key: str,
    parent_id: int | None = None,
    **values: Any,
) -> int:
    """Add a run with no cases yet, and its pending job. `values` are for its other columns."""
    identity: dict[str, Any] = {"uuid": uuid, "name": spec.name, "creator": creator, "dataset_id": dataset_id}
    run_id = job_store.add(connection, JobKind.RUN, parent_id=parent_id, **identity)
    # A variant goes under its experiment's cap.
    if not parent_id:
        job_store.set_cap(connection, run_id, spec.cap)
    row = {"id": run_id, "repeats": spec.repeats, "created_at": now(), **dict.fromkeys(_COUNTERS, 0)}
    connection.execute(insert(runs).values(row | identity | _spec_columns(spec, scoring_key) | values))
    return run_id


def set_spec(connection: Connection, run_id: int, spec: EvalSpec, scoring_key: str) -> None:
    change(connection, run_id, **_spec_columns(spec, scoring_key))


def _spec_columns(spec: EvalSpec, scoring_key: str) -> dict[str, Any]:
    """The spec, and what a list of runs needs of it."""
    return {
        "spec": spec.model_dump(exclude_none=True),
        "scoring_key": scoring_key,
        "scored_by": [metric.label for metric in spec.deciding_metrics],
    }


def rename(connection: Connection, run_id: int, name: str) -> None:
    change(connection, run_id, name=name)
    job_store.change(connection, run_id, name=name)


def take_cases(connection: Connection, run_id: int, dataset_id: int, case_ids: Sequence[int] | None = None) -> None:
    """Give a run the current revisions of these cases, or with None of all the dataset's."""
    current = select(literal(run_id), cases.c.id, cases.c.case_order, cases.c.revision_id)
    if case_ids is None:
        _take(connection, run_id, current.where(cases.c.dataset_id == dataset_id))
        return
    for batch in batched(case_ids, ID_BATCH):
        _take(connection, run_id, current.where(cases.c.id.in_(batch)))


def take_finished_cases_of(connection: Connection, run_id: int, source_id: int, newer: Mapping[int, int]) -> None:
    """Give a run another's finished cases, as that one saw them. `newer` has revisions to use instead, by case id."""
    theirs = select(literal(run_id), run_cases.c.case_id, run_cases.c.case_order, run_cases.c.revision_id)
    _take(connection, run_id, theirs.where(run_cases.c.run_id == source_id, run_cases.c.verdict.is_not(None)))
    if newer:
        one_case = update(run_cases).where(run_cases.c.run_id == run_id, run_cases.c.case_id == bindparam("case"))
        connection.execute(
            one_case.values(revision_id=bindparam("revision")),
            [{"case": case_id, "revision": revision_id} for case_id, revision_id in newer.items()],
        )


def take_cases_of(connection: Connection, run_id: int, source_id: int, *, as_of_today: bool) -> None:
    """Give a run another's cases but the purged ones: as that one saw them, or with the edits made since."""
    revision = func.coalesce(cases.c.revision_id, run_cases.c.revision_id) if as_of_today else run_cases.c.revision_id
    theirs = select(literal(run_id), run_cases.c.case_id, run_cases.c.case_order, revision)
    theirs = theirs.select_from(run_cases.outerjoin(cases, cases.c.id == run_cases.c.case_id))
    is_purged = select(revisions.c.id).where(revisions.c.id == revision, revisions.c.input == PURGED).exists()
    _take(connection, run_id, theirs.where(run_cases.c.run_id == source_id, ~is_purged))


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
    """Add the selected cases to a run and to its total."""
    statement = insert(run_cases).from_select(["run_id", "case_id", "case_order", "revision_id"], snapshot)
    taken = connection.execute(statement.execution_options(preserve_rowcount=True)).rowcount
    add_to_counters(connection, run_id, {"total": taken})


def lacks_outputs(connection: Connection, run: Run, *, errors_too: bool) -> bool:
    """Whether a case or a repeat has no output yet. With `errors_too`, an error does not count as an output."""
    query = select(func.count()).where(results.c.run_id == run.id)
    if errors_too:
        query = query.where(results.c.error.is_(None))
    saved = connection.execute(query).scalar_one()
    return saved < run.total * run.repeats


def change(connection: Connection, run_id: int, **values: Any) -> None:
    connection.execute(update(runs).where(runs.c.id == run_id).values(**values))


def add_to_counters(connection: Connection, run_id: int, increments: Mapping[str, float]) -> None:
    change(connection, run_id, **{column: runs.c[column] + amount for column, amount in increments.items()})


def scoring_increments(spend: Spend) -> dict[str, float]:
    """What the calls of judges and other scoring models add to a run's counters, by column."""
    return {"scoring_calls": spend.calls, "scoring_cost": spend.cost, "unpriced_scoring_calls": spend.unpriced_calls}


def show_progress_on_job(connection: Connection, run_id: int) -> None:
    """Give the run's job the run's own numbers of cases, after those have changed outside the job's loop."""
    if run := get(connection, run_id):
        job_store.change(connection, run_id, total=run.total, done=run.done)


def remove(connection: Connection, run: Run) -> None:
    """Delete a run and its job, and the revisions of deleted cases that only this run kept."""
    own = select(run_cases.c.revision_id).where(run_cases.c.run_id == run.id)
    others = select(runs.c.id).where(runs.c.dataset_id == run.dataset_id, runs.c.id != run.id)
    used_elsewhere = select(run_cases.c.case_id).where(
        run_cases.c.run_id.in_(others),
        run_cases.c.case_id == revisions.c.case_id,
        run_cases.c.revision_id == revisions.c.id,
    )
    has_case = select(cases.c.id).where(cases.c.id == revisions.c.case_id)
    connection.execute(delete(revisions).where(revisions.c.id.in_(own), ~has_case.exists(), ~used_elsewhere.exists()))
    pairwise_store.remove_jobs_on(connection, run.id)
    connection.execute(delete(runs).where(runs.c.id == run.id))
    job_store.remove(connection, run.id)
