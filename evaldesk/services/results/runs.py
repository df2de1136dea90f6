"""Reading and managing runs."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from evaldesk.domain.datasets import Dataset
from evaldesk.domain.errors import Conflict, NotFound
from evaldesk.domain.experiments import Experiment
from evaldesk.domain.i18n import tr
from evaldesk.domain.items import Item
from evaldesk.domain.jobs import Job, JobEnding, JobStatus
from evaldesk.domain.pairwise import PairwiseJudging
from evaldesk.domain.runs import ResultFilter, Run, RunCase
from evaldesk.domain.text.normalization import MAX_NAME_LENGTH, checked_name, composed
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import live_jobs, require_creator
from evaldesk.services.workspace.jobs import existing_job, list_jobs
from evaldesk.services.workspace.secret_fingerprints import forget_fingerprints
from evaldesk.store import datasets as dataset_store
from evaldesk.store import experiments as experiment_store
from evaldesk.store import figures
from evaldesk.store import items as item_store
from evaldesk.store import jobs as job_store
from evaldesk.store import pairwise as pairwise_store
from evaldesk.store import results as result_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection

if TYPE_CHECKING:
    from evaldesk.domain.spec.eval_spec import EvalSpec

SHORT_ID_LENGTH = 8


class Overview(NamedTuple):
    """All that a window needs in order to notice a change, whoever made it."""

    datasets: list[Dataset]
    jobs: list[Job]
    runs: list[Run]
    experiments: list[Experiment]
    pairwise: list[PairwiseJudging]
    items: list[Item]


def list_runs(workspace: Workspace) -> list[Run]:
    """Every run, newest first. One whose process has died is `interrupted` from this moment."""
    return _with_deaths_noted(workspace, list_jobs(workspace))


def overview(workspace: Workspace) -> Overview:
    jobs = list_jobs(workspace)
    runs = _with_deaths_noted(workspace, jobs)
    with workspace.database.reading() as connection:
        return Overview(
            datasets=dataset_store.published(connection),
            jobs=jobs,
            runs=runs,
            experiments=experiment_store.made_by(connection, jobs),
            pairwise=pairwise_store.made_by(connection, jobs),
            items=item_store.every(connection),
        )


def _with_deaths_noted(workspace: Workspace, jobs: Sequence[Job]) -> list[Run]:
    """The runs. A teammate's may still be stored as going, although `jobs` has it as interrupted."""
    interrupted = {job.id: job for job in jobs if job.status is JobStatus.INTERRUPTED}
    with workspace.database.reading() as connection:
        runs = run_store.every(connection)
    return [replace(run, job=interrupted[run.id]) if run.id in interrupted else run for run in runs]


def find_run(workspace: Workspace, reference: str) -> Run:
    """Find a run by its name, its id, or the id's first eight or more characters. Of several with one name, it is the
    user's own latest, or else a teammate's.
    """
    runs = {run.id: run for run in list_runs(workspace)}
    return runs[find_among(workspace, [run.job for run in runs.values()], reference).id]


def find_job(workspace: Workspace, reference: str) -> Job:
    """Find a run, an experiment or a job of pairwise judging, as `find_run` finds a run."""
    return find_among(workspace, list_jobs(workspace), reference)


def find_among(workspace: Workspace, jobs: Sequence[Job], reference: str) -> Job:
    named = [job for job in jobs if job.name == composed(reference.strip())]
    by_id = [job for job in jobs if len(reference) >= SHORT_ID_LENGTH and job.uuid.startswith(reference)]
    if not named and len(by_id) != 1:
        raise NotFound(tr("There is no run “{name}”.", name=reference))
    named = [job for job in named if job.creator == workspace.user] or named
    if len({job.creator for job in named}) > 1:
        latest = {job.creator: job.uuid[:SHORT_ID_LENGTH] for job in reversed(named)}
        choices = ", ".join(f"{short_id} ({creator})" for creator, short_id in latest.items())
        raise Conflict(tr("Several people have a run “{name}”. Give its id: {ids}.", name=reference, ids=choices))
    return (named or by_id)[0]


def existing_run(connection: Connection, run_id: int) -> Run:
    run = run_store.get(connection, run_id)
    if run is None:
        raise NotFound(tr("The run has been deleted."))
    return run


def result_ids(workspace: Workspace, run_id: int, wanted: ResultFilter) -> Sequence[int]:
    with workspace.database.reading() as connection:
        return result_store.matching_ids(connection, run_id, wanted)


def stored_spec(workspace: Workspace, run_id: int) -> EvalSpec:
    with workspace.database.reading() as connection:
        return run_store.spec_of(connection, existing_run(connection, run_id).id)


def load_results(workspace: Workspace, run_id: int, case_ids: Sequence[int]) -> list[RunCase]:
    with workspace.database.reading() as connection:
        return list(result_store.by_ids(connection, run_id, case_ids))


def load_in_full(workspace: Workspace, run_id: int, case_id: int) -> RunCase | None:
    """Load one case with every repeat, and the judge's evidence."""
    with workspace.database.reading() as connection:
        return next(
            result_store.by_ids(connection, run_id, [case_id], repeats=existing_run(connection, run_id).repeats), None
        )


def rename_run(workspace: Workspace, run_id: int, name: str) -> None:
    with workspace.database.writing() as connection:
        run = existing_run(connection, run_id)
        require_creator(workspace, run.name, run.creator)
        run_store.rename(connection, run_id, checked_name(name))


def rescored_name(source: Run | Job) -> str:
    return tr("{name}, re-scored", name=source.name[: MAX_NAME_LENGTH - 20])


def delete_run(workspace: Workspace, run_id: int) -> None:
    with workspace.database.writing() as connection:
        run = existing_run(connection, run_id)
        require_creator(workspace, run.name, run.creator)
        # A job that judges its outputs, or an experiment that ranks it, may be reading it.
        live = live_jobs(workspace, connection)
        readers = [each.job for each in experiment_store.made_by(connection, live) if run_id in each.run_ids]
        readers += [each.job for each in pairwise_store.made_by(connection, live) if run_id in (each.a_id, each.b_id)]
        for job in (*readers, *(job for job in live if job.id == run_id)):
            raise Conflict(tr("The run “{run}” is still going. Stop it first.", run=job.name))
        run_store.remove(connection, run)
        if parent_id := run.job.parent_id:
            _note_deleted_variant(connection, parent_id)
    forget_fingerprints(run.uuid)


def _note_deleted_variant(connection: Connection, experiment_id: int) -> None:
    """An experiment goes with its last variant, and has ended once none of its jobs has work left."""
    job = existing_job(connection, experiment_id)
    if not experiment_store.made_by(connection, [job]):
        job_store.remove(connection, experiment_id)
        return
    job_store.add_up_children(connection, experiment_id)
    if all(child.status in (JobStatus.COMPLETED, JobStatus.DROPPED) for child in job_store.children(connection, job)):
        job_store.change(connection, experiment_id, **JobEnding(JobStatus.COMPLETED)._asdict())


def cases_in_confusion_cell(
    workspace: Workspace, run_id: int, metric: int, expected: str, found: str | None, labels: Collection[str]
) -> list[int]:
    """The cases in one cell of a confusion matrix. None stands for an output that is no label."""
    with workspace.database.reading() as connection:
        tallied = [
            (case_id, json.loads(tally)) for case_id, tally in figures.cases_by_tally(connection, run_id, metric)
        ]
    return [
        case_id
        for case_id, pair in tallied
        if pair[0] == expected and (pair[1] if pair[1] in labels else None) == found
    ]


def cases_with_wrong_field(workspace: Workspace, run_id: int, metric: int, field: str) -> list[int]:
    """The cases in which a metric that compares JSON found this field wrong."""
    with workspace.database.reading() as connection:
        tallied = figures.cases_by_tally(connection, run_id, metric)
    return [case_id for case_id, tally in tallied if field in json.loads(tally)]
