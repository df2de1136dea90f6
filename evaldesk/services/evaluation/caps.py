"""The spending cap under which a job goes on."""

from pathlib import Path

from evaldesk.domain.errors import EvaldeskError
from evaldesk.domain.jobs import JobKind, SpendingCap
from evaldesk.services.evaluation.specs import (
    spec_from_file,
)
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.jobs import existing_job
from evaldesk.store import jobs as job_store
from evaldesk.store import runs as run_store


def cap_on_resuming(workspace: Workspace, job_id: int) -> SpendingCap:
    """The spending cap of a job, or of its experiment, raised as far as its eval file's has been since it began."""
    with workspace.database.reading() as connection:
        job = existing_job(connection, job_id)
        job = existing_job(connection, job.parent_id) if job.parent_id else job
        run_jobs = [each for each in (job, *job_store.children(connection, job)) if each.kind is JobKind.RUN]
        if not run_jobs:
            return job.cap
        frozen = run_store.spec_of(connection, run_jobs[0].id)
        eval_path = run_store.detail(connection, run_jobs[0].id, "eval_path")
    if not eval_path or not frozen.spending_cap:
        return job.cap
    try:
        in_file = spec_from_file(workspace, Path(eval_path), dataset=frozen.dataset)
    except EvaldeskError:
        return job.cap
    # What was re-scored keeps the eval file of its outputs, whose cap is another job's.
    if in_file.name != (frozen.name if job.kind is JobKind.RUN else job.name):
        return job.cap
    return SpendingCap(
        calls=_edited_limit(job.cap.calls, frozen.cap.calls, in_file.cap.calls),
        cost=_edited_limit(job.cap.cost, frozen.cap.cost, in_file.cap.cost),
    )


def _edited_limit[Limit: (int, float)](
    today: Limit | None, frozen: Limit | None, in_file: Limit | None
) -> Limit | None:
    """The file's limit if it has been edited, unless the job's own has been raised higher."""
    if in_file == frozen:
        return today
    if in_file is None or today is None:
        return in_file
    return max(today, in_file)
