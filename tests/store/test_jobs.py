"""A job's row: its fence, and what becomes of it when its run or its dataset is copied, handed over or deleted."""

from contextlib import closing
from dataclasses import replace

import pytest
from sqlalchemy import select

from evaldesk.domain.datasets import Scope
from evaldesk.domain.jobs import JobStatus, PauseCause, Spend, SpendingCap
from evaldesk.services.datasets.catalog import trash_dataset
from evaldesk.services.datasets.erasure import erase_dataset
from evaldesk.services.datasets.transfer import copy_dataset
from evaldesk.services.results.runs import delete_run, list_runs
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.administration import hand_over
from evaldesk.services.workspace.jobs import list_jobs
from evaldesk.store import jobs as job_store
from evaldesk.store.tables import jobs
from tests.support.building import as_user, dataset_with, evaluate


def capped_job(workspace, dataset_id):
    """The job of a run that its spending cap has paused."""
    job_id = evaluate(workspace, dataset_id).run.id
    with workspace.database.writing() as connection:
        job_store.set_cap(connection, job_id, SpendingCap(calls=7, cost=2.5))
        job_store.add_spend(connection, job_id, Spend(calls=7, cost=1.25, unpriced_calls=2))
        job_store.change(connection, job_id, status=JobStatus.PAUSED, pause_cause=PauseCause.CAP_REACHED)
        return job_store.get(connection, job_id)


def shared_dataset(workspace, name="Set"):
    return dataset_with(workspace, [("q", "a", "a")], name, scope=Scope.WORKSPACE)


def stored_job_ids(workspace):
    """All of them, since row security does not bind the administrator."""
    with as_user(workspace, "admin") as admin, admin.database.reading() as connection:
        return connection.execute(select(jobs.c.id).order_by(jobs.c.id)).scalars().all()


@pytest.mark.database("file")
def test_only_the_latest_claim_of_a_job_can_advance_it(workspace):
    job = capped_job(workspace, shared_dataset(workspace))
    with workspace.database.writing() as connection:
        old_fence = job_store.claim(connection, job.id)
        new_fence = job_store.claim(connection, job.id)
        assert not job_store.advance(connection, job.id, old_fence, {"calls": 100})
        assert job_store.advance(connection, job.id, new_fence, {"calls": 1})
        assert job_store.get(connection, job.id).spend.calls == 8


def test_deleting_a_run_deletes_its_job_and_no_other(workspace):
    dataset_id = shared_dataset(workspace)
    deleted = evaluate(workspace, dataset_id).run
    kept = evaluate(workspace, dataset_id).run
    delete_run(workspace, deleted.id)
    assert stored_job_ids(workspace) == [kept.id]


def test_erasing_a_dataset_deletes_everyones_jobs_on_it_and_no_other(workspace):
    erased = shared_dataset(workspace)
    evaluate(workspace, erased)
    with as_user(workspace) as teammate:
        evaluate(teammate, erased)
        kept = evaluate(teammate, shared_dataset(teammate, "Other")).run
    trash_dataset(workspace, erased)
    erase_dataset(workspace, erased)
    assert stored_job_ids(workspace) == [kept.id]


@pytest.mark.database("server")
def test_a_leavers_job_is_handed_over_with_its_spend_and_cap(workspace):
    with as_user(workspace) as leaver:
        job = capped_job(leaver, dataset_with(leaver, [("q", "a", "a")]))
    with as_user(workspace, "admin") as admin:
        hand_over(admin, "someone-else", "analyst")
    (run,) = list_runs(workspace)
    assert run.creator == "analyst"
    assert run.job == replace(job, creator="analyst")


def test_a_copied_run_gets_a_job_with_the_same_status_spend_and_cap(workspace, tmp_path):
    with closing(Workspace(tmp_path / "laptop.evaldesk", user="traveller")) as laptop:
        # So that the ids differ between the two workspaces.
        dataset_with(laptop, [("q",)], "Other")
        job = capped_job(laptop, shared_dataset(laptop))
        for _ in range(2):
            copy_dataset(laptop, job.dataset_id, workspace.database.address)
    (run,) = list_runs(workspace)
    assert run.id != job.id
    assert list_jobs(workspace) == [replace(job, id=run.id, dataset_id=run.dataset_id, creator=run.creator)]
    assert run.creator == ("analyst" if workspace.is_shared else "traveller")
