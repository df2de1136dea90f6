"""Copies a dataset's jobs from one database to another, with what makes experiments and pairwise judging of them."""

from collections.abc import Mapping

from sqlalchemy import Connection, insert, select

from evaldesk.domain.jobs import ACTIVE_STATUSES, JobKind
from evaldesk.store import experiments as experiment_store
from evaldesk.store import jobs as job_store
from evaldesk.store.sql import insert_rows, take_ids
from evaldesk.store.tables import jobs, judged_pairs, pairwise, variants

_ROWS_AT_ONCE = 2000


def ended_jobs(connection: Connection, dataset_id: int) -> set[int]:
    """The ids of a dataset's jobs that are not going, and whose experiment is not either."""
    query = select(jobs.c.id, jobs.c.parent_id, jobs.c.status).where(jobs.c.dataset_id == dataset_id)
    rows = connection.execute(query).all()
    going = {row.id for row in rows if row.status in ACTIVE_STATUSES}
    return {row.id for row in rows if row.id not in going and row.parent_id not in going}


class JobTransfer:
    """A job is known by its UUID. Each copy is the work of `creator`."""

    def __init__(self, source: Connection, source_id: int, target: Connection, target_id: int, creator: str) -> None:
        """`source_id` and `target_id` are the dataset's id in each database."""
        self._source = source
        self._source_id = source_id
        self._target = target
        self._target_id = target_id
        self._creator = creator

    def write_job(self, job_id: int) -> int:
        """Copy a job's own row, after its experiment's, unless the target has it. Returns its id there."""
        if copy_id := self._copy_of(job_id):
            return copy_id
        row = dict(self._source.execute(select(jobs).where(jobs.c.id == job_id)).mappings().one())
        parent_id = self.write_job(row["parent_id"]) if row["parent_id"] else None
        (copy_id,) = take_ids(self._target)
        identity = {"id": copy_id, "dataset_id": self._target_id, "creator": self._creator, "parent_id": parent_id}
        self._target.execute(insert(jobs).values(row | identity))
        return copy_id

    def write_experiments(self, case_ids: Mapping[int, int]) -> None:
        """`case_ids` has the target's id of each case, by the source's."""
        ended = ended_jobs(self._source, self._source_id)
        source_jobs = [job for job in reversed(job_store.every(self._source)) if job.id in ended]
        for job in source_jobs:
            if job.kind is JobKind.PAIRWISE and not self._copy_of(job.id):
                self._write_pairwise(job.id, case_ids)
        for job in source_jobs:
            if job.kind is JobKind.EXPERIMENT:
                self._write_variants(job.id)

    def _write_variants(self, experiment_id: int) -> None:
        query = select(variants).where(variants.c.experiment_id == experiment_id).order_by(variants.c.position)
        # A run on another dataset has no copy.
        copies = {
            run_id: row.may_drop for row in self._source.execute(query).all() if (run_id := self._copy_of(row.run_id))
        }
        if not copies:
            return
        copy = job_store.get(self._target, self.write_job(experiment_id))
        if not copy or copy.creator != self._creator or copy.is_active:
            return
        known = set(
            self._target.execute(select(variants.c.run_id).where(variants.c.experiment_id == copy.id)).scalars()
        )
        for run_id, may_drop in copies.items():
            if run_id not in known:
                experiment_store.add_variant(self._target, copy.id, run_id, may_drop=may_drop)
        job_store.add_up_children(self._target, copy.id)

    def _write_pairwise(self, job_id: int, case_ids: Mapping[int, int]) -> None:
        row = self._source.execute(select(pairwise).where(pairwise.c.id == job_id)).one_or_none()
        if not row or not (a_id := self._copy_of(row.a_id)) or not (b_id := self._copy_of(row.b_id)):
            return
        copy_id = self.write_job(job_id)
        owner = {"creator": self._creator, "dataset_id": self._target_id}
        self._target.execute(insert(pairwise).values(id=copy_id, a_id=a_id, b_id=b_id, setup=row.setup, **owner))
        judged = self._source.execute(select(judged_pairs).where(judged_pairs.c.pairwise_id == job_id))
        for rows in judged.partitions(_ROWS_AT_ONCE):
            copies = [
                (copy_id, case_ids[case_in_b], case_ids[case_in_a], *owner.values(), *votes)
                for _, case_in_b, case_in_a, _, _, *votes in rows
            ]
            insert_rows(self._target, judged_pairs, copies)

    def _copy_of(self, job_id: int) -> int | None:
        """The id of a job in the target's dataset, if it is there."""
        uuid = self._source.execute(select(jobs.c.uuid).where(jobs.c.id == job_id)).scalar()
        query = select(jobs.c.id).where(jobs.c.uuid == uuid, jobs.c.dataset_id == self._target_id)
        return self._target.execute(query).scalar()
