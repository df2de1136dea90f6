"""Queries on experiments and their variants."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, func, insert, select, update

from evaldesk.domain.experiments import Experiment
from evaldesk.domain.jobs import Job, JobKind
from evaldesk.store.tables import variants


def made_by(connection: Connection, jobs: Sequence[Job]) -> list[Experiment]:
    """The experiments among these jobs, in their order. One whose runs have all been deleted is left out."""
    jobs = [job for job in jobs if job.kind is JobKind.EXPERIMENT]
    if not jobs:
        return []
    run_ids: defaultdict[int, list[int]] = defaultdict(list)
    droppable_ids: defaultdict[int, set[int]] = defaultdict(set)
    for row in connection.execute(select(variants).order_by(variants.c.position)):
        run_ids[row.experiment_id].append(row.run_id)
        if row.may_drop:
            droppable_ids[row.experiment_id].add(row.run_id)
    return [
        Experiment(job, tuple(run_ids[job.id]), frozenset(droppable_ids[job.id])) for job in jobs if run_ids[job.id]
    ]


def add_variant(connection: Connection, experiment_id: int, run_id: int, *, may_drop: bool = False) -> None:
    last = select(func.coalesce(func.max(variants.c.position), 0)).where(variants.c.experiment_id == experiment_id)
    position = connection.execute(last).scalar_one() + 1
    row = {"experiment_id": experiment_id, "run_id": run_id, "position": position, "may_drop": may_drop}
    connection.execute(insert(variants).values(row))


def keep_to_the_end(connection: Connection, experiment_id: int, run_id: int) -> None:
    """Spare a variant from being dropped."""
    chosen = update(variants).where(variants.c.experiment_id == experiment_id, variants.c.run_id == run_id)
    connection.execute(chosen.values(may_drop=False))
