"""The loop on its own, with work that is no run."""

import asyncio

import pytest

from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.http.failures import CallFailed, FailureScope
from evaldesk.domain.errors import Conflict
from evaldesk.domain.jobs import JobKind, JobStatus, PauseCause, Spend
from evaldesk.runner.job_loop import Work
from evaldesk.runner.job_recorder import JobRecorder, Unsaved
from evaldesk.services.evaluation.job_session import Observer, carry_out
from evaldesk.services.workspace.jobs import list_jobs, new_job_lock, request_end
from evaldesk.store import jobs as job_store
from tests.support.building import dataset_with

pytestmark = pytest.mark.both


class Counting(Work):
    """Finishes three steps, and then does what the test says."""

    def __init__(self, then):
        self.then, self.unsaved, self.written = then, 0, []

    async def do(self, loop, recorder):
        self.unsaved += 3
        await self.then()

    def take_unsaved(self):
        steps, self.unsaved = self.unsaved, 0
        return Unsaved(steps, lambda connection: self.written.append(steps)) if steps else None


@pytest.fixture
def job_id(workspace):
    identity = {"name": "count", "creator": workspace.user, "dataset_id": dataset_with(workspace, [])}
    with new_job_lock(workspace) as uuid:
        with workspace.database.writing() as connection:
            added = job_store.add(connection, JobKind.RUN, uuid=uuid, **identity)
        yield added


def after(workspace, job_id, then):
    work = Counting(then)
    carry_out(workspace, job_id, work, CallSession(workspace.vault), Observer())
    (job,) = list_jobs(workspace)
    return job, work


def test_work_that_ends_is_saved_and_completes_the_job(workspace, job_id):
    job, work = after(workspace, job_id, lambda: asyncio.sleep(0))
    assert (job.status, job.done, work.written) == (JobStatus.COMPLETED, 3, [3])


@pytest.mark.parametrize("status", [JobStatus.PAUSED, JobStatus.CANCELLED])
def test_a_job_ends_as_it_is_asked_to_and_keeps_its_progress(workspace, job_id, status):
    async def wait_to_be_ended():
        await asyncio.to_thread(request_end, workspace, job_id, status)
        await asyncio.Event().wait()

    job, _ = after(workspace, job_id, wait_to_be_ended)
    assert (job.status, job.done, job.pause_cause) == (status, 3, None)


def test_a_failure_of_every_call_pauses_the_job_with_its_cause(workspace, job_id):
    async def fail():
        raise CallFailed("The key is wrong.", FailureScope.ALL)

    job, _ = after(workspace, job_id, fail)
    assert (job.status, job.pause_cause, job.message) == (JobStatus.PAUSED, PauseCause.CALLS_FAIL, "The key is wrong.")


def test_a_bug_in_the_work_fails_the_job(workspace, job_id):
    with pytest.raises(ZeroDivisionError):
        after(workspace, job_id, lambda: 1 / 0)
    assert list_jobs(workspace)[0].status is JobStatus.FAILED


def test_a_process_that_has_been_replaced_cannot_write(workspace, job_id):
    replaced, written = JobRecorder(workspace.database, job_id), []
    JobRecorder(workspace.database, job_id)
    with pytest.raises(Conflict, match="taken this run over"):
        replaced.commit(Unsaved(1, written.append), Spend(), "")
    assert (written, list_jobs(workspace)[0].done) == ([], 0)
