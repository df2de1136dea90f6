"""Which jobs are going, and asking one to end. A job is alive for as long as its process holds its lock."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from uuid import uuid4

from evaldesk.domain.errors import Conflict, NotFound
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import Job, JobStatus
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import is_abandoned, live_jobs, readable_dataset, require_creator
from evaldesk.store import jobs as job_store
from evaldesk.store.database import Connection

# A window that is checking on a job holds its lock for an instant.
_LOCK_SECONDS = 1.0


def list_jobs(workspace: Workspace) -> list[Job]:
    """Every job, newest first. One whose process has died is `interrupted` from this moment."""
    with workspace.database.reading() as connection:
        jobs = job_store.every(connection)
    if not any(job.is_active and is_abandoned(workspace, job) for job in jobs):
        return jobs
    with workspace.database.writing() as connection:
        live_ids = {job.id for job in live_jobs(workspace, connection)}
        # On a server, only its creator or its dataset's can store that a job was interrupted.
        return [
            replace(job, status=JobStatus.INTERRUPTED) if job.is_active and job.id not in live_ids else job
            for job in job_store.every(connection)
        ]


def existing_job(connection: Connection, job_id: int) -> Job:
    job = job_store.get(connection, job_id)
    if job is None:
        raise NotFound(tr("The run has been deleted."))
    return job


def get_job(workspace: Workspace, job_id: int) -> Job:
    with workspace.database.reading() as connection:
        return existing_job(connection, job_id)


def request_end(workspace: Workspace, job_id: int, status: JobStatus) -> None:
    """Ask a job to pause or to cancel. It does so at its next commit. A variant ends with its whole experiment."""
    with workspace.database.writing() as connection:
        job = existing_job(connection, job_id)
        # In a team, a dataset's creator may end teammates' jobs on it.
        dataset = readable_dataset(connection, job.dataset_id, or_trashed=True)
        if workspace.is_shared and dataset.creator != workspace.user:
            require_creator(workspace, job.name, job.creator)
        if job.is_active:
            job_store.change(connection, job.parent_id or job_id, requested_status=status)


@contextmanager
def new_job_lock(workspace: Workspace) -> Iterator[str]:
    """Hold the lock of a job that is about to be added, and give its UUID.

    The lock comes first, so that nobody sees the job without it and takes it for interrupted.
    """
    uuid = uuid4().hex
    with workspace.database.locks.try_lock(uuid, seconds=-1):
        yield uuid


@contextmanager
def resumed_job_lock(workspace: Workspace, job: Job) -> Iterator[None]:
    """Hold the lock of a job that the user wants to go on with."""
    # Its settings say where to send environment variables, so it is not run on another user's word.
    require_creator(workspace, job.name, job.creator)
    with workspace.database.locks.try_lock(job.lock_name, _LOCK_SECONDS) as is_held:
        if not is_held:
            raise Conflict(tr("The run “{run}” is already going.", run=job.name))
        yield
