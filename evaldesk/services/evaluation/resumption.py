"""Going on with a job of any kind. A child job goes on within its experiment."""

from evaldesk.domain.jobs import Job, JobKind, SpendingCap
from evaldesk.domain.runs import MissingResults
from evaldesk.domain.spec.sections import CallSettings
from evaldesk.services.evaluation.experiment_session import ExperimentSession, Wishes
from evaldesk.services.evaluation.experiments import resume_experiment
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import resume_run
from evaldesk.services.evaluation.pairwise_judging import resume_pairwise
from evaldesk.services.evaluation.spec_changes import changes_since_start
from evaldesk.services.evaluation.specs import spec_to_run
from evaldesk.services.results.pairwise import existing_judging, setup_of
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.jobs import get_job
from evaldesk.store import runs as run_store


def resume_job(
    workspace: Workspace,
    job_id: int,
    observer: Observer,
    *,
    retry_errors: bool = False,
    missing: MissingResults = MissingResults.WAIT,
    cap: SpendingCap | None = None,
) -> int:
    """Do what is left of a job. `cap` replaces its own. A variant that was dropped is finished."""
    job = get_job(workspace, job_id)
    if experiment_id := _experiment_of(job):
        resume_experiment(workspace, experiment_id, Wishes(retry_errors, _variant_meant(job), missing), observer, cap)
    elif job.kind is JobKind.PAIRWISE:
        resume_pairwise(workspace, job_id, observer, retry_errors=retry_errors, cap=cap)
    else:
        resume_run(workspace, job_id, observer, retry_errors=retry_errors, missing=missing, cap=cap)
    return job_id


def sections_to_resume(workspace: Workspace, job_id: int, retry_errors: bool) -> list[CallSettings]:
    """What resuming the job would call."""
    job = get_job(workspace, job_id)
    if experiment_id := _experiment_of(job):
        return ExperimentSession(workspace, experiment_id, Wishes(retry_errors, _variant_meant(job))).calling_sections
    with workspace.database.reading() as connection:
        if job.kind is JobKind.PAIRWISE:
            return [setup_of(connection, existing_judging(connection, job_id)).judge]
        generates = run_store.lacks_outputs(connection, existing_run(connection, job_id), errors_too=retry_errors)
    return spec_to_run(workspace, job_id).calling_sections(with_source=generates)


def edits_since_start(workspace: Workspace, job_id: int) -> list[str]:
    """The settings that have been edited since the job's runs froze them. Resuming does not pick them up."""
    job = get_job(workspace, job_id)
    if job.kind is JobKind.EXPERIMENT:
        run_ids = ExperimentSession(workspace, job_id, Wishes(retry_errors=True)).run_ids
    else:
        run_ids = [job_id] if job.kind is JobKind.RUN else []
    return list(dict.fromkeys(key for run_id in run_ids for key in changes_since_start(workspace, run_id)))


def _experiment_of(job: Job) -> int | None:
    return job.id if job.kind is JobKind.EXPERIMENT else job.parent_id


def _variant_meant(job: Job) -> int | None:
    return job.id if job.kind is JobKind.RUN else None
