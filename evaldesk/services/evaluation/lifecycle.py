"""Starting, resuming, retrying and re-scoring runs in this process."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

from evaldesk.domain.datasets import Dataset
from evaldesk.domain.errors import EvaldeskError, InvalidInput, NotFound
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import JobStatus, SpendingCap
from evaldesk.domain.outcomes import Generation
from evaldesk.domain.runs import MissingResults
from evaldesk.domain.spec.eval_spec import EvalSpec, SourceSpec
from evaldesk.domain.spec.sections import CallSettings
from evaldesk.domain.text.normalization import checked_name, storable
from evaldesk.formats.reading import IMPORT_SUFFIXES
from evaldesk.metrics.auto import explanation
from evaldesk.metrics.comparability import MIXED_VERSION, is_imported, outdated_metrics, role_used_by, scoring_key
from evaldesk.metrics.registry import scorer_for
from evaldesk.presentation.preparation_wording import corrections_text
from evaldesk.secrets.references import protect_spec
from evaldesk.services.datasets.catalog import find_dataset
from evaldesk.services.datasets.file_import import dataset_for_file
from evaldesk.services.evaluation.auto_collection import auto_choices, with_auto_metrics
from evaldesk.services.evaluation.corrections import find_corrections
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.run_session import RunSession
from evaldesk.services.evaluation.specs import (
    address_hashes,
    chosen_case_ids,
    describe_source,
    frozen_spec,
    require_keepable_cap,
    require_outputs,
    spec_from_file,
    spec_to_run,
)
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import readable_dataset
from evaldesk.services.workspace.jobs import new_job_lock, resumed_job_lock
from evaldesk.store import figures, recording
from evaldesk.store import jobs as job_store
from evaldesk.store import runs as run_store
from evaldesk.store import tickets as ticket_store
from evaldesk.store.database import Connection


def run_eval_file(workspace: Workspace, path: Path, observer: Observer, *, use_cache: bool = True) -> int:
    """Run an eval file, first importing its dataset if that is a file which is new or has changed."""
    spec = protect_spec(spec_from_file(workspace, path), workspace.vault)
    # Mistakes in the eval file come out before its dataset is imported.
    RunSession(workspace, spec)
    checked_name(spec.name)
    dataset = _dataset_named_by(workspace, spec, path.parent, observer)
    return start_run(workspace, dataset.id, spec.model_copy(update={"cache": spec.cache and use_cache}), observer, path)


def start_run(
    workspace: Workspace, dataset_id: int, spec: EvalSpec, observer: Observer, eval_path: Path | None = None
) -> int:
    """Evaluate a dataset. Returns the run's id when it has ended, in whatever status."""

    def take_cases(connection: Connection, run_id: int, dataset: Dataset) -> None:
        if not dataset.total_cases:
            raise InvalidInput(tr("The dataset “{name}” has no cases.", name=dataset.name))
        require_outputs(dataset, spec)
        run_store.take_cases(
            connection, run_id, dataset_id, chosen_case_ids(connection, dataset_id, spec.cases) if spec.cases else None
        )

    return _start(
        workspace, dataset_id, spec, observer, take_cases, storable(str(eval_path.resolve())) if eval_path else None
    )


def rescore_run(workspace: Workspace, source_id: int, scoring: EvalSpec, observer: Observer) -> int:
    """A new run that scores another's outputs, with the name, metrics and judge of `scoring`.

    References that have been corrected since are used.
    """
    with workspace.database.reading() as connection:
        source = existing_run(connection, source_id)
        eval_path = run_store.detail(connection, source_id, "eval_path")
    kept = spec_to_run(workspace, source_id)
    spec = scoring.with_source_of(kept).model_copy(update={"cases": kept.cases})

    def take_cases(connection: Connection, run_id: int, dataset: Dataset) -> None:
        corrections = find_corrections(connection, source_id)
        run_store.take_finished_cases_of(connection, run_id, source_id, corrections.revisions)
        if text := corrections_text(corrections.references, corrections.reworded):
            observer.told(text)
        recording.copy_outputs(connection, source_id, run_id)
        run_store.change(connection, run_id, source=source.source)

    return _start(workspace, source.dataset_id, spec, observer, take_cases, eval_path, generates=False)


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
                if retry_errors:
                    recording.forget_errors(connection, run_id, run.repeats)
                    run_store.show_progress_on_job(connection, run_id)
                    job_store.change(connection, run_id, status=JobStatus.PENDING)
                job_store.set_cap(connection, run_id, cap)
                _settle_missing(connection, run_id, missing)
                _note_mixed_scoring(connection, run_id, addresses)
            session.run(run_id, observer)
    return run_id


def cap_on_resuming(workspace: Workspace, run_id: int) -> SpendingCap:
    """The run's spending cap, raised as far as its eval file's has been since the run began."""
    with workspace.database.reading() as connection:
        cap = existing_run(connection, run_id).job.cap
        frozen = run_store.spec_of(connection, run_id)
        eval_path = run_store.detail(connection, run_id, "eval_path")
    if not eval_path or not frozen.spending_cap:
        return cap
    try:
        in_file = spec_from_file(workspace, Path(eval_path), dataset=frozen.dataset)
    except EvaldeskError:
        return cap
    # A re-scored run keeps the eval file of its outputs, whose cap is another run's.
    if in_file.name != frozen.name:
        return cap
    return SpendingCap(
        calls=_edited_limit(cap.calls, frozen.cap.calls, in_file.cap.calls),
        cost=_edited_limit(cap.cost, frozen.cap.cost, in_file.cap.cost),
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


def _note_mixed_scoring(connection: Connection, run_id: int, addresses: Mapping[str, str]) -> None:
    """The verdicts so far stay. If the rest get a newer metric or another server, the run compares with no other."""
    spec = run_store.spec_of(connection, run_id)
    outdated = outdated_metrics(spec)
    moved_roles = [role for role, address in spec.addresses.items() if address != addresses.get(role)]
    changed = [
        position
        for position, metric in enumerate(spec.metrics)
        if metric.label in outdated or role_used_by(metric, spec) in moved_roles
    ]
    if not changed:
        return
    with_scores = {position for position, *_ in figures.score_counts(connection, run_id)}
    metrics = list(spec.metrics)
    for position in changed:
        version = MIXED_VERSION if position in with_scores else scorer_for(metrics[position]).metric.version
        metrics[position] = metrics[position].model_copy(update={"version": version})
    spec = spec.model_copy(update={"metrics": metrics, "addresses": dict(addresses)})
    run_store.set_spec(connection, run_id, spec, scoring_key(spec))


def _settle_missing(connection: Connection, run_id: int, missing: MissingResults) -> None:
    if missing is MissingResults.RESEND:
        ticket_store.forget_awaited(connection, run_id)
    elif missing is MissingResults.GIVE_UP:
        given_up = Generation(None, error=tr("The wait for the agent's result was ended early."))
        for ticket in ticket_store.expire_awaited(connection, run_id, time.time()):
            ticket_store.answer(connection, ticket, given_up)


def sections_to_resume(workspace: Workspace, run_id: int, retry_errors: bool) -> list[CallSettings]:
    """What resuming the run would call."""
    with workspace.database.reading() as connection:
        generates = run_store.lacks_outputs(connection, existing_run(connection, run_id), errors_too=retry_errors)
    return spec_to_run(workspace, run_id).calling_sections(with_source=generates)


def _start(
    workspace: Workspace,
    dataset_id: int,
    spec: EvalSpec,
    observer: Observer,
    take_cases: Callable[[Connection, int, Dataset], None],
    eval_path: str | None,
    *,
    generates: bool = True,
) -> int:
    """Freeze the spec, add the run with the cases that `take_cases` gives it, and evaluate them."""
    if spec.auto and not spec.auto.references:
        choice = auto_choices(workspace, dataset_id).kept
        spec = with_auto_metrics(spec, choice)
        names = ", ".join(metric.label for metric in spec.metrics)
        reason = explanation(choice, has_judge=spec.judge is not None)
        observer.told(tr("Auto chose {metrics}. {reason}", metrics=names, reason=reason))
    with workspace.database.reading() as connection:
        spec = frozen_spec(workspace.vault, readable_dataset(connection, dataset_id), spec)
    spec = spec.model_copy(update={"addresses": address_hashes(workspace.vault, spec)})
    session = RunSession(workspace, spec, generates=generates)
    with new_job_lock(workspace) as uuid, session.receiving(observer):
        with workspace.database.writing() as connection:
            run_id = run_store.add(
                connection,
                dataset_id,
                spec,
                uuid=uuid,
                creator=workspace.user,
                scoring_key=scoring_key(spec),
                source=describe_source(spec),
                eval_path=eval_path,
            )
            take_cases(connection, run_id, readable_dataset(connection, dataset_id))
            if not existing_run(connection, run_id).total:
                raise InvalidInput(tr("No case matches, so there is nothing to evaluate."))
            run_store.show_progress_on_job(connection, run_id)
        session.run(run_id, observer)
    return run_id


def _dataset_named_by(workspace: Workspace, spec: EvalSpec, folder: Path, observer: Observer) -> Dataset:
    """The workspace's dataset of that name, or the file's. A file in a format of datasets comes first."""
    path = folder / spec.dataset
    if path.suffix.lower() not in IMPORT_SUFFIXES or not path.is_file():
        try:
            return find_dataset(workspace, spec.dataset)
        except NotFound:
            if not path.is_file():
                raise NotFound(
                    tr("There is no dataset “{name}”, and no file “{path}”.", name=spec.dataset, path=path)
                ) from None
    found = dataset_for_file(workspace, path, spec.columns)
    if isinstance(found, Dataset):
        return found
    observer.imported(found)
    return found.dataset
