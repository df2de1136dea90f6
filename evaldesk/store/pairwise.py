"""Queries on pairwise judging: its jobs, and what the judge said of each pair."""

from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select

from evaldesk.domain.jobs import Job, JobKind
from evaldesk.domain.pairwise import JudgedPair, PairwiseCounts, PairwiseJudging, Preference, Vote
from evaldesk.domain.runs import Run
from evaldesk.store import jobs as job_store
from evaldesk.store.sql import insert_rows
from evaldesk.store.tables import judged_pairs, pairwise, run_cases


def made_by(connection: Connection, jobs: Sequence[Job]) -> list[PairwiseJudging]:
    """The pairwise judging among these jobs, in their order."""
    jobs = [job for job in jobs if job.kind is JobKind.PAIRWISE]
    if not jobs:
        return []
    rows = {row.id: row for row in connection.execute(select(pairwise.c.id, pairwise.c.a_id, pairwise.c.b_id))}
    return [PairwiseJudging(job, rows[job.id].a_id, rows[job.id].b_id) for job in jobs if job.id in rows]


def add(
    connection: Connection,
    a: Run,
    b: Run,
    setup: Mapping[str, Any],
    *,
    uuid: str,
    creator: str,
    eval_path: str | None,
    parent_id: int | None = None,
) -> int:
    """Add a pending job that compares B's outputs with A's, and return its id."""
    owner: dict[str, Any] = {"creator": creator, "dataset_id": b.dataset_id}
    name = f"{a.name} | {b.name}"
    job_id = job_store.add(connection, JobKind.PAIRWISE, uuid=uuid, name=name, parent_id=parent_id, **owner)
    job_store.change(connection, job_id, total=min(a.total, b.total))
    row = {"id": job_id, "a_id": a.id, "b_id": b.id, "setup": setup, "eval_path": eval_path}
    connection.execute(insert(pairwise).values(row | owner))
    return job_id


def detail(connection: Connection, job_id: int, column: str) -> Any:
    """Its `setup` or its `eval_path`."""
    return connection.execute(select(pairwise.c[column]).where(pairwise.c.id == job_id)).scalar_one()


def save(connection: Connection, job: Job, pairs: Sequence[JudgedPair]) -> None:
    rows = [
        (
            job.id,
            pair.case_in_b,
            pair.case_in_a,
            job.creator,
            job.dataset_id,
            pair.preference.value,
            pair.longer_won,
            *_stored(pair.a_first),
            *_stored(pair.b_first),
        )
        for pair in pairs
    ]
    insert_rows(connection, judged_pairs, rows)


def _stored(vote: Vote) -> tuple[str | None, str]:
    return vote.pick.value if vote.pick else None, vote.reason


def forget_errors(connection: Connection, job_id: int) -> None:
    has_error = judged_pairs.c.preference == Preference.ERROR
    connection.execute(delete(judged_pairs).where(judged_pairs.c.pairwise_id == job_id, has_error))
    job_store.change(connection, job_id, done=sum(counts(connection, job_id).by_preference.values()))


def counts(connection: Connection, job_id: int) -> PairwiseCounts:
    ending = judged_pairs.c.preference, judged_pairs.c.longer_won
    query = select(*ending, func.count()).where(judged_pairs.c.pairwise_id == job_id).group_by(*ending)
    by_preference: Counter[Preference] = Counter()
    by_length: Counter[bool | None] = Counter()
    for preference, longer_won, count in connection.execute(query):
        by_preference[Preference(preference)] += count
        by_length[longer_won] += count
    return PairwiseCounts(by_preference, longer_wins=by_length[True], shorter_wins=by_length[False])


def case_ids(connection: Connection, judging: PairwiseJudging, preference: Preference | None = None) -> Sequence[int]:
    """The ids in run B of the judged cases, in order: all of them, or those that ended in one way."""
    in_b = (run_cases.c.run_id == judging.b_id) & (run_cases.c.case_id == judged_pairs.c.case_in_b)
    query = select(judged_pairs.c.case_in_b).join(run_cases, in_b).where(judged_pairs.c.pairwise_id == judging.job.id)
    if preference:
        query = query.where(judged_pairs.c.preference == preference)
    return array("q", connection.execute(query.order_by(run_cases.c.case_order)).scalars().all())


def by_ids(connection: Connection, job_id: int, cases_in_b: Sequence[int]) -> dict[int, JudgedPair]:
    """The judged pairs, by their case's id in run B."""
    query = select(judged_pairs).where(judged_pairs.c.pairwise_id == job_id, judged_pairs.c.case_in_b.in_(cases_in_b))
    return {
        row.case_in_b: JudgedPair(
            row.case_in_a,
            row.case_in_b,
            Preference(row.preference),
            _vote(row.pick_a_first, row.reason_a_first),
            _vote(row.pick_b_first, row.reason_b_first),
            row.longer_won,
        )
        for row in connection.execute(query)
    }


def _vote(pick: str | None, reason: str) -> Vote:
    return Vote(Preference(pick) if pick else None, reason)


def remove_jobs_on(connection: Connection, run_id: int) -> None:
    """Delete the jobs that judged a run's outputs. Row security may spare a teammate's, whose pairs go with the run."""
    query = select(pairwise.c.id).where((pairwise.c.a_id == run_id) | (pairwise.c.b_id == run_id))
    for job_id in connection.execute(query).scalars().all():
        job_store.remove(connection, job_id)
