"""Reading and managing experiments."""

from collections.abc import Sequence
from uuid import uuid4

from evaldesk.domain.errors import Conflict, InvalidInput, NotFound
from evaldesk.domain.experiments import Experiment
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import JobKind, JobStatus
from evaldesk.domain.runs import Run
from evaldesk.domain.spec.variant_mixes import require_few_enough
from evaldesk.domain.text.normalization import checked_name, one_line
from evaldesk.services.results.runs import existing_run, find_among
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import live_jobs, require_creator
from evaldesk.services.workspace.jobs import list_jobs
from evaldesk.services.workspace.secret_fingerprints import forget_fingerprints
from evaldesk.store import experiments as experiment_store
from evaldesk.store import jobs as job_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection


def list_experiments(workspace: Workspace) -> list[Experiment]:
    """Every experiment, newest first."""
    jobs = list_jobs(workspace)
    with workspace.database.reading() as connection:
        return experiment_store.made_by(connection, jobs)


def existing_experiment(connection: Connection, experiment_id: int) -> Experiment:
    job = job_store.get(connection, experiment_id)
    for experiment in experiment_store.made_by(connection, [job] if job else []):
        return experiment
    raise NotFound(tr("The experiment has been deleted."))


def get_experiment(workspace: Workspace, experiment_id: int) -> Experiment:
    with workspace.database.reading() as connection:
        return existing_experiment(connection, experiment_id)


def find_experiment(workspace: Workspace, reference: str) -> Experiment:
    """Find an experiment, as `find_run` finds a run."""
    experiments = {experiment.id: experiment for experiment in list_experiments(workspace)}
    try:
        return experiments[find_among(workspace, [each.job for each in experiments.values()], reference).id]
    except NotFound:
        raise NotFound(tr("There is no experiment “{name}”.", name=reference)) from None


def runs_of(connection: Connection, experiment: Experiment) -> list[Run]:
    return [existing_run(connection, run_id) for run_id in experiment.run_ids]


def rank_together(workspace: Workspace, run_ids: Sequence[int]) -> int:
    """Make an experiment of runs that exist, and return its id. If the user has one of just these, it is that."""
    if len(set(run_ids)) < 2:
        raise InvalidInput(tr("An experiment needs two variants or more."))
    require_few_enough(len(run_ids))
    with workspace.database.writing() as connection:
        for experiment in experiment_store.made_by(connection, job_store.every(connection)):
            if set(experiment.run_ids) == set(run_ids) and experiment.job.creator == workspace.user:
                return experiment.id
        first, *_ = runs = [existing_run(connection, run_id) for run_id in sorted(set(run_ids))]
        name = tr("{count} runs on {dataset}", count=len(runs), dataset=one_line(first.dataset_name, 100))
        experiment_id = job_store.add(
            connection,
            JobKind.EXPERIMENT,
            uuid=uuid4().hex,
            name=name,
            creator=workspace.user,
            dataset_id=first.dataset_id,
        )
        job_store.change(connection, experiment_id, status=JobStatus.COMPLETED)
        for run in runs:
            experiment_store.add_variant(connection, experiment_id, run.id)
    return experiment_id


def rename_experiment(workspace: Workspace, experiment_id: int, name: str) -> None:
    with workspace.database.writing() as connection:
        job = existing_experiment(connection, experiment_id).job
        require_creator(workspace, job.name, job.creator)
        job_store.change(connection, experiment_id, name=checked_name(name))


def delete_experiment(workspace: Workspace, experiment_id: int) -> None:
    """Delete an experiment with the runs that it began. Those that it only ranks stay."""
    with workspace.database.writing() as connection:
        experiment = existing_experiment(connection, experiment_id)
        job = experiment.job
        require_creator(workspace, job.name, job.creator)
        if job.id in [live.id for live in live_jobs(workspace, connection)]:
            raise Conflict(tr("The run “{run}” is still going. Stop it first.", run=job.name))
        own_runs = [run for run in runs_of(connection, experiment) if run.job.parent_id == job.id]
        for run in own_runs:
            run_store.remove(connection, run)
        for remaining in (*job_store.children(connection, job), job):
            job_store.remove(connection, remaining.id)
    for run in own_runs:
        forget_fingerprints(run.uuid)
