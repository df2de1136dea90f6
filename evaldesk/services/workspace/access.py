"""Who may read or change a dataset, and when."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evaldesk.domain.datasets import Dataset
from evaldesk.domain.errors import Conflict, Forbidden, InvalidInput, NotFound
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import Job, JobStatus
from evaldesk.services.workspace import Workspace
from evaldesk.store import datasets as dataset_store
from evaldesk.store import jobs as job_store
from evaldesk.store.database import Connection


def readable_dataset(connection: Connection, dataset_id: int, *, or_trashed: bool = False) -> Dataset:
    """Load a dataset, or raise `NotFound`.

    On a server, another's personal dataset does not exist. Whoever holds a file can read all of it.
    """
    dataset = dataset_store.get(connection, dataset_id)
    if dataset is None or (dataset.deleted_at and not or_trashed):
        raise NotFound(tr("The dataset does not exist, or is in the trash."))
    return dataset


def why_not_editable(workspace: Workspace, name: str, creator: str) -> str:
    """Why the user may not change what `creator` made. Empty if they may."""
    if creator == workspace.user:
        return ""
    return tr("Only {creator}, who created “{name}”, can change it.", creator=creator, name=name)


def require_creator(workspace: Workspace, name: str, creator: str) -> None:
    if reason := why_not_editable(workspace, name, creator):
        raise Forbidden(reason)


def require_no_active_job(workspace: Workspace, connection: Connection, dataset_id: int) -> None:
    """Raise `Conflict` if a job is using the dataset. It needs a write transaction."""
    for job in live_jobs(workspace, connection):
        if job.dataset_id == dataset_id:
            raise Conflict(
                tr(
                    "The run “{run}” is using “{dataset}”. Wait for it to end, or stop it.",
                    run=job.title_for(workspace.user),
                    dataset=readable_dataset(connection, dataset_id, or_trashed=True).name,
                )
            )


@contextmanager
def changing_cases(workspace: Workspace, dataset_id: int) -> Iterator[tuple[Connection, Dataset]]:
    """A write transaction in which the user is known to be allowed to change the dataset's cases."""
    with workspace.database.writing() as connection:
        dataset = readable_dataset(connection, dataset_id)
        require_creator(workspace, dataset.name, dataset.creator)
        require_no_active_job(workspace, connection, dataset_id)
        yield connection, dataset


def live_jobs(workspace: Workspace, connection: Connection) -> list[Job]:
    """The active jobs whose process lives. The others become `interrupted`, so this needs a write transaction."""
    live = []
    for job in job_store.active(connection):
        if is_abandoned(workspace, job):
            job_store.change(connection, job.id, status=JobStatus.INTERRUPTED, requested_status=None)
        else:
            live.append(job)
    return live


def is_abandoned(workspace: Workspace, job: Job) -> bool:
    """Whether no process holds the job's lock."""
    with workspace.database.locks.try_lock(job.lock_name) as was_free:
        return was_free


def require_not_workspace(workspace: Workspace, path: Path) -> None:
    """Refuse a path to write to if it is the workspace's own file."""
    # By identity, since Windows and macOS ignore the case of a name.
    if not workspace.is_shared and path.exists() and path.samefile(workspace.database.location):
        raise InvalidInput(tr("That file is the workspace itself."))
