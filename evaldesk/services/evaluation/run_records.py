"""Adding a run, and opening one again, in the same way whether it goes alone or as an experiment's variant."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.outcomes import Generation
from evaldesk.domain.runs import MissingResults, Run
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.domain.text.normalization import storable
from evaldesk.metrics.auto import explanation
from evaldesk.metrics.comparability import MIXED_VERSION, outdated_metrics, role_used_by, scoring_key
from evaldesk.metrics.registry import scorer_for
from evaldesk.presentation.preparation_wording import corrections_text
from evaldesk.services.datasets.applied_grades import carry_over_purged
from evaldesk.services.evaluation.auto_collection import auto_choices, with_auto_metrics
from evaldesk.services.evaluation.corrections import find_corrections
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.specs import (
    address_hashes,
    chosen_case_ids,
    describe_source,
    frozen_spec,
    require_outputs,
)
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import readable_dataset
from evaldesk.store import figures, recording
from evaldesk.store import jobs as job_store
from evaldesk.store import runs as run_store
from evaldesk.store import tickets as ticket_store
from evaldesk.store.database import Connection


def with_chosen_metrics(workspace: Workspace, dataset_id: int, spec: EvalSpec, observer: Observer) -> EvalSpec:
    """The spec with the metrics that `auto` chooses for the dataset, if it still leaves them to that."""
    if not spec.auto or spec.auto.references:
        return spec
    choice = auto_choices(workspace, dataset_id).kept
    spec = with_auto_metrics(spec, choice)
    names = ", ".join(metric.label for metric in spec.metrics)
    reason = explanation(choice, has_judge=spec.judge is not None)
    observer.told(tr("Auto chose {metrics}. {reason}", metrics=names, reason=reason))
    return spec


def freeze(workspace: Workspace, dataset_id: int, spec: EvalSpec) -> EvalSpec:
    with workspace.database.reading() as connection:
        spec = frozen_spec(workspace.vault, readable_dataset(connection, dataset_id), spec)
    return spec.model_copy(update={"addresses": address_hashes(workspace.vault, spec)})


class NewRun(NamedTuple):
    """A run that is about to be added."""

    dataset_id: int
    spec: EvalSpec
    """Frozen."""
    take_cases: Callable[[Connection, int], None]
    """Gives the run with this id its cases."""
    eval_path: str | None


def add_run(connection: Connection, new: NewRun, *, uuid: str, creator: str, parent_id: int | None = None) -> int:
    readable_dataset(connection, new.dataset_id)
    run_id = run_store.add(
        connection,
        new.dataset_id,
        new.spec,
        uuid=uuid,
        creator=creator,
        scoring_key=scoring_key(new.spec),
        parent_id=parent_id,
        source=describe_source(new.spec),
        eval_path=new.eval_path,
    )
    new.take_cases(connection, run_id)
    if not existing_run(connection, run_id).total:
        raise InvalidInput(tr("No case matches, so there is nothing to evaluate."))
    run_store.show_progress_on_job(connection, run_id)
    return run_id


def stored_path(eval_path: Path | None) -> str | None:
    return storable(str(eval_path.resolve())) if eval_path else None


def take_chosen_cases(dataset_id: int, spec: EvalSpec, connection: Connection, run_id: int) -> None:
    """Give a run the cases of a dataset that its spec chooses."""
    dataset = readable_dataset(connection, dataset_id)
    if not dataset.total_cases:
        raise InvalidInput(tr("The dataset “{name}” has no cases.", name=dataset.name))
    require_outputs(dataset, spec)
    case_ids = chosen_case_ids(connection, dataset_id, spec.cases) if spec.cases else None
    run_store.take_cases(connection, run_id, dataset_id, case_ids)


def take_outputs_of(source: Run, observer: Observer, connection: Connection, run_id: int) -> None:
    """Give a run another's finished cases and their outputs, with the references that have been corrected since."""
    corrections = find_corrections(connection, source.id)
    run_store.take_finished_cases_of(connection, run_id, source.id, corrections.revisions)
    if text := corrections_text(corrections.references, corrections.reworded):
        observer.told(text)
    recording.copy_outputs(connection, source.id, run_id)
    carry_over_purged(connection, source, run_id)
    run_store.change(connection, run_id, source=source.source)
    if _scores_the_same(run_store.spec_of(connection, source.id), run_store.spec_of(connection, run_id)):
        recording.copy_scores_of_unchanged(connection, source.id, run_id, source.repeats)


def _scores_the_same(earlier: EvalSpec, new: EvalSpec) -> bool:
    """Whether a case that has not changed can keep its scores. Without the cache, the user wants them afresh."""
    has_same_models = earlier.models == new.models and earlier.addresses == new.addresses
    return new.cache and earlier.metrics == new.metrics and has_same_models and earlier.language == new.language


def reopen(
    connection: Connection, run: Run, addresses: Mapping[str, str], missing: MissingResults, *, retry_errors: bool
) -> None:
    """Make a run ready to go on. `addresses` are where its scoring models are today."""
    if retry_errors:
        recording.forget_errors(connection, run.id, run.repeats)
        run_store.show_progress_on_job(connection, run.id)
        job_store.change(connection, run.id, status=JobStatus.PENDING)
    _settle_missing(connection, run.id, missing)
    _note_mixed_scoring(connection, run.id, addresses)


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
