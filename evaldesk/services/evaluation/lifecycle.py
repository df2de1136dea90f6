"""Starting, resuming, retrying and re-scoring runs in this process."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from uuid import uuid4

from evaldesk.domain.datasets import Dataset
from evaldesk.domain.errors import Conflict, InvalidInput, NotFound
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Generation
from evaldesk.domain.runs import MissingResults, RunStatus
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.domain.spec.sections import CallSettings
from evaldesk.domain.text.normalization import checked_name, storable
from evaldesk.formats.reading import SUFFIXES
from evaldesk.metrics.auto import explanation
from evaldesk.metrics.comparability import MIXED, is_imported, model_used_by, outdated_metrics, scoring_columns
from evaldesk.metrics.registry import metric_of
from evaldesk.secrets.references import protect_spec
from evaldesk.services.datasets.catalog import find_dataset
from evaldesk.services.datasets.file_import import dataset_for_file
from evaldesk.services.evaluation.auto_collection import auto_choices, with_auto_metrics
from evaldesk.services.evaluation.corrections import find_corrections
from evaldesk.services.evaluation.result_receiver import frozen_run_spec
from evaldesk.services.evaluation.run_session import Observer, RunSession
from evaldesk.services.evaluation.specs import (
    address_hashes,
    chosen_case_ids,
    describe_source,
    frozen_spec,
    require_outputs,
    spec_from_file,
)
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import readable_dataset, require_creator
from evaldesk.store import figures, recording
from evaldesk.store import runs as run_store
from evaldesk.store import tickets as ticket_store
from evaldesk.store.database import Connection

# A window that is checking on a run holds its lock for an instant.
_LOCK_SECONDS = 1.0


def run_eval_file(workspace: Workspace, path: Path, observer: Observer, *, use_cache: bool = True) -> int:
    spec = protect_spec(spec_from_file(workspace, path), workspace.vault)
    # Mistakes in the eval file come out before its dataset is imported.
    RunSession(workspace, spec)
    checked_name(spec.name)
    dataset = _dataset_named_by(workspace, spec, path.parent, observer)
    return start_run(workspace, dataset.id, spec.model_copy(update={"cache": spec.cache and use_cache}), observer, path)


def start_run(
    workspace: Workspace, dataset_id: int, spec: EvalSpec, observer: Observer, eval_path: Path | None = None
) -> int:
    """Returns the run's id when it has ended, in whatever status."""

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
        source, eval_path = existing_run(connection, source_id), run_store.detail(connection, source_id, "eval_path")
    kept = frozen_run_spec(workspace, source_id)
    spec = scoring.model_copy(
        update={name: getattr(kept, name) for name in ("connection", "prompt", "repeats", "cases")}
    )

    def take_cases(connection: Connection, run_id: int, dataset: Dataset) -> None:
        corrections = find_corrections(connection, source_id)
        run_store.take_finished_cases_of(connection, run_id, source_id, corrections.revisions)
        if corrections.summary:
            observer.told(corrections.summary)
        recording.copy_outputs(connection, source_id, run_id)
        run_store.change(connection, run_id, source=source.source)

    return _start(workspace, source.dataset_id, spec, observer, take_cases, eval_path, generates=False)


def scoring_of_run(workspace: Workspace, run_id: int, name: str) -> EvalSpec:
    """A run's metrics and models, for `rescore_run` to score with under this name."""
    with workspace.database.reading() as connection:
        run, stored = existing_run(connection, run_id), run_store.detail(connection, run_id, "spec")
    if is_imported(stored):
        raise InvalidInput(tr("“{run}” was scored by DeepEval, whose metrics Evaldesk cannot run.", run=run.name))
    spec = frozen_run_spec(workspace, run_id)
    return spec.model_copy(update={"name": name, "connection": None, "prompt": None, "repeats": 1, "cache": True})


def resume_run(
    workspace: Workspace,
    run_id: int,
    observer: Observer,
    *,
    retry_errors: bool = False,
    missing: MissingResults = MissingResults.WAIT,
) -> None:
    """Evaluate the cases that have no result yet, as they stood when the run began."""
    with workspace.database.reading() as connection:
        run = existing_run(connection, run_id)
    # Its spec says where to send environment variables, so it is not run on another user's word.
    require_creator(workspace, run.name, run.creator)
    spec = frozen_run_spec(workspace, run_id)
    with workspace.database.locks.trying(run.uuid, _LOCK_SECONDS) as is_held:
        if not is_held:
            raise Conflict(tr("The run “{run}” is already going.", run=run.name))
        with workspace.database.reading() as connection:
            run = existing_run(connection, run_id)
            generates = run_store.lacks_outputs(connection, run, errors_too=retry_errors)
        retry_errors = retry_errors and run.with_errors > 0
        if run.status is RunStatus.COMPLETED and not retry_errors:
            return
        execution = RunSession(workspace, spec, generates=generates, is_stored=True)
        addresses = address_hashes(workspace.vault, spec)
        with execution.receiving(observer):
            if retry_errors:
                with workspace.database.writing() as connection:
                    recording.forget_errors(connection, run_id, run.repeats)
                    run_store.change(connection, run_id, status=RunStatus.PENDING, summary=None)
            with workspace.database.writing() as connection:
                _settle_missing(connection, run_id, missing)
                _note_mixed_scoring(connection, run_id, addresses)
            execution.run(run_id, observer)


def _note_mixed_scoring(connection: Connection, run_id: int, addresses: Mapping[str, str]) -> None:
    """The verdicts so far stay. If the rest get a newer metric or another server, the run compares with no other."""
    spec = run_store.detail(connection, run_id, "spec")
    outdated, recorded = outdated_metrics(spec), spec.get("addresses", {})
    moved = [use for use in recorded if recorded[use] != addresses.get(use)]
    changed = [m for m in spec["metrics"] if m["name"] in outdated or model_used_by(m, spec) in moved]
    if not changed:
        return
    has_scores = {position for position, *_ in figures.score_counts(connection, run_id)}
    for position, metric in enumerate(spec["metrics"]):
        if metric in changed and (definition := metric_of(metric["kind"])):
            metric["version"] = MIXED if position in has_scores else definition.version
    spec["addresses"] = dict(addresses)
    run_store.change(connection, run_id, spec=spec, **scoring_columns(spec))


def _settle_missing(connection: Connection, run_id: int, missing: MissingResults) -> None:
    if missing is MissingResults.RESEND:
        ticket_store.forget_awaited(connection, run_id)
    elif missing is MissingResults.GIVE_UP:
        given_up = Generation(None, error=tr("The wait for the agent's result was ended early."))
        for ticket in ticket_store.expire_awaited(connection, run_id, time.time()):
            ticket_store.answer(connection, ticket, given_up)


def sections_to_resume(workspace: Workspace, run_id: int, retry_errors: bool) -> list[CallSettings]:
    with workspace.database.reading() as connection:
        generates = run_store.lacks_outputs(connection, existing_run(connection, run_id), errors_too=retry_errors)
    return frozen_run_spec(workspace, run_id).calling_sections(with_source=generates)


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
    if spec.auto and not spec.auto.references:
        choice = auto_choices(workspace, dataset_id).kept
        spec = with_auto_metrics(spec, choice)
        names = ", ".join(metric.label for metric in spec.metrics)
        reason = explanation(choice, has_judge=spec.judge is not None)
        observer.told(tr("Auto chose {metrics}. {reason}", metrics=names, reason=reason))
    with workspace.database.reading() as connection:
        spec = frozen_spec(workspace.vault, readable_dataset(connection, dataset_id), spec)
    execution, uuid = RunSession(workspace, spec, generates=generates), uuid4().hex
    stored = spec.model_dump(exclude_none=True) | {"addresses": address_hashes(workspace.vault, spec)}
    # The lock comes first, so that nobody sees the run without it and takes it for interrupted.
    with workspace.database.locks.trying(uuid, seconds=-1), execution.receiving(observer):
        with workspace.database.writing() as connection:
            details = {
                "name": spec.name,
                "source": describe_source(spec),
                "repeats": spec.repeats,
                "eval_path": eval_path,
            }
            run_id = run_store.add(
                connection,
                dataset_id,
                uuid=uuid,
                creator=workspace.user,
                spec=stored,
                **scoring_columns(stored),
                **details,
            )
            take_cases(connection, run_id, readable_dataset(connection, dataset_id))
            if not existing_run(connection, run_id).total:
                raise InvalidInput(tr("No case matches, so there is nothing to evaluate."))
        execution.run(run_id, observer)
    return run_id


def _dataset_named_by(workspace: Workspace, spec: EvalSpec, folder: Path, observer: Observer) -> Dataset:
    path = folder / spec.dataset
    if path.suffix.lower() not in SUFFIXES or not path.is_file():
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
