"""Starting, resuming, retrying and re-scoring single runs in this process."""

from functools import partial
from pathlib import Path

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import JobStatus, SpendingCap
from evaldesk.domain.runs import MissingResults
from evaldesk.domain.spec.eval_spec import EvalSpec, SourceSpec
from evaldesk.metrics.comparability import is_imported
from evaldesk.services.evaluation.caps import cap_on_resuming
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.run_records import (
    NewRun,
    add_run,
    freeze,
    reopen,
    stored_path,
    take_chosen_cases,
    take_outputs_of,
    with_chosen_metrics,
)
from evaldesk.services.evaluation.run_session import RunSession
from evaldesk.services.evaluation.specs import (
    address_hashes,
    require_keepable_cap,
    spec_to_run,
)
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.jobs import new_job_lock, resumed_job_lock
from evaldesk.store import jobs as job_store
from evaldesk.store import runs as run_store


def start_run(
    workspace: Workspace, dataset_id: int, spec: EvalSpec, observer: Observer, eval_path: Path | None = None
) -> int:
    """Evaluate a dataset. Returns the run's id when it has ended, in whatever status."""
    spec = freeze(workspace, dataset_id, with_chosen_metrics(workspace, dataset_id, spec, observer))
    new = NewRun(dataset_id, spec, partial(take_chosen_cases, dataset_id, spec), stored_path(eval_path))
    return _start(workspace, new, observer, generates=True)


def rescore_run(workspace: Workspace, source_id: int, scoring: EvalSpec, observer: Observer) -> int:
    """A new run that scores another's outputs, with the name, metrics and judge of `scoring`.

    References that have been corrected since are used.
    """
    return _start(workspace, rescoring_of(workspace, source_id, scoring, observer), observer, generates=False)


def rescoring_of(workspace: Workspace, source_id: int, scoring: EvalSpec, observer: Observer) -> NewRun:
    with workspace.database.reading() as connection:
        source = existing_run(connection, source_id)
        eval_path = run_store.detail(connection, source_id, "eval_path")
    kept = spec_to_run(workspace, source_id)
    spec = scoring.with_source_of(kept).model_copy(update={"cases": kept.cases})
    spec = freeze(workspace, source.dataset_id, with_chosen_metrics(workspace, source.dataset_id, spec, observer))
    return NewRun(source.dataset_id, spec, partial(take_outputs_of, source, observer), eval_path)


def scoring_of_run(workspace: Workspace, run_id: int, name: str) -> EvalSpec:
    """A run's metrics and models, for `rescore_run` to score with under this name."""
    with workspace.database.reading() as connection:
        run = existing_run(connection, run_id)
        if is_imported(run_store.spec_of(connection, run_id)):
            raise InvalidInput(tr("“{run}” was scored by DeepEval, whose metrics Evaldesk cannot run.", run=run.name))
    spec = spec_to_run(workspace, run_id)
    return spec.with_source_of(SourceSpec()).model_copy(update={"name": name, "cache": True})


def resume_run(
    workspace: Workspace,
    run_id: int,
    observer: Observer,
    *,
    retry_errors: bool = False,
    missing: MissingResults = MissingResults.WAIT,
    cap: SpendingCap | None = None,
) -> int:
    """Evaluate the cases that have no result yet, as they stood when the run began. `cap` replaces the run's own."""
    with workspace.database.reading() as connection:
        job = existing_run(connection, run_id).job
    assert not job.parent_id, "a variant goes on within its experiment"
    with resumed_job_lock(workspace, job):
        with workspace.database.reading() as connection:
            run = existing_run(connection, run_id)
            generates = run_store.lacks_outputs(connection, run, errors_too=retry_errors)
        retry_errors = retry_errors and run.with_errors > 0
        if run.status is JobStatus.COMPLETED and not retry_errors:
            return run_id
        spec = spec_to_run(workspace, run_id)
        session = RunSession(workspace, spec, generates=generates, is_stored=True)
        addresses = address_hashes(workspace.vault, spec)
        cap = cap_on_resuming(workspace, run_id) if cap is None else cap
        require_keepable_cap(spec, cap)
        with session.receiving(observer):
            with workspace.database.writing() as connection:
                job_store.set_cap(connection, run_id, cap)
                reopen(connection, run, addresses, missing, retry_errors=retry_errors)
            session.run(run_id, observer)
    return run_id


def _start(workspace: Workspace, new: NewRun, observer: Observer, *, generates: bool) -> int:
    session = RunSession(workspace, new.spec, generates=generates)
    with new_job_lock(workspace) as uuid, session.receiving(observer):
        with workspace.database.writing() as connection:
            run_id = add_run(connection, new, uuid=uuid, creator=workspace.user)
        session.run(run_id, observer)
    return run_id
