"""Starting an experiment, adding to one, and going on with one, in this process."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from uuid import uuid4

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.experiments import Experiment
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import JobKind, JobStatus, SpendingCap
from evaldesk.domain.runs import Run
from evaldesk.domain.spec.eval_spec import EvalSpec, OutputSource, PairwiseSetup, VariantSpec
from evaldesk.domain.spec.variant_mixes import require_few_enough
from evaldesk.domain.text.normalization import checked_name, composed
from evaldesk.services.evaluation.caps import cap_on_resuming
from evaldesk.services.evaluation.experiment_session import ExperimentSession, Wishes
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import rescoring_of, scoring_of_run
from evaldesk.services.evaluation.pairwise_judging import add_pairwise, check_setup, setup_from
from evaldesk.services.evaluation.run_records import (
    NewRun,
    add_run,
    freeze,
    stored_path,
    take_chosen_cases,
    with_chosen_metrics,
)
from evaldesk.services.evaluation.run_session import RunSession
from evaldesk.services.evaluation.specs import require_outputs, spec_to_run
from evaldesk.services.results.experiments import existing_experiment, get_experiment, runs_of
from evaldesk.services.results.pairwise import pairwise_of, setup_of
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import readable_dataset
from evaldesk.services.workspace.consent import require_consent
from evaldesk.services.workspace.jobs import new_job_lock, resumed_job_lock
from evaldesk.store import experiments as experiment_store
from evaldesk.store import jobs as job_store
from evaldesk.store import pairwise as pairwise_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection


def start_experiment(
    workspace: Workspace, dataset_id: int, spec: EvalSpec, observer: Observer, eval_path: Path | None = None
) -> int:
    """Evaluate a dataset with each of a spec's variants. Returns the experiment's id when it has ended."""
    require_variants(spec)
    spec = with_chosen_metrics(workspace, dataset_id, spec, observer)
    frozen = [freeze(workspace, dataset_id, run_spec) for run_spec in spec.run_specs]
    path = stored_path(eval_path)
    new_runs = [NewRun(dataset_id, each, partial(take_chosen_cases, dataset_id, each), path) for each in frozen]
    return _start(workspace, spec, new_runs, observer, generates=True)


def require_variants(spec: EvalSpec) -> None:
    names = [variant.name for variant in spec.variants or ()]
    if len(names) < 2:
        raise InvalidInput(tr("An experiment needs two variants or more."))
    if spec.pairwise and spec.pairwise.baseline and composed(spec.pairwise.baseline) not in names:
        raise InvalidInput(tr("There is no variant “{name}” to be the baseline.", name=spec.pairwise.baseline))


def rescore_experiment(workspace: Workspace, source_id: int, scoring: EvalSpec, observer: Observer) -> int:
    """A new experiment that scores another's outputs, with the name, metrics and judge of `scoring`.

    A dropped variant is left out, since it lacks outputs.
    """
    with workspace.database.reading() as connection:
        experiment = existing_experiment(connection, source_id)
        runs = [run for run in runs_of(connection, experiment) if run.status is not JobStatus.DROPPED]
    if len(runs) < 2:
        raise InvalidInput(tr("An experiment needs two variants or more. Finish a dropped one first."))
    if any(run.status is not JobStatus.COMPLETED for run in runs):
        raise InvalidInput(tr("Not every variant has finished. Resume the experiment first."))
    scoring = with_chosen_metrics(workspace, experiment.job.dataset_id, scoring, observer)
    new_runs = [
        rescoring_of(workspace, run.id, scoring.model_copy(update={"name": run.name}), observer) for run in runs
    ]
    return _start(
        workspace,
        scoring.model_copy(update={"pairwise": None, "drop_losers": None}),
        new_runs,
        observer,
        generates=False,
    )


def variants_of(workspace: Workspace, experiment_id: int) -> list[VariantSpec]:
    """The name and the source of each of an experiment's runs."""
    variants = []
    with workspace.database.reading() as connection:
        for run in runs_of(connection, existing_experiment(connection, experiment_id)):
            spec = run_store.spec_of(connection, run.id)
            source = {key: getattr(spec, key) for key in OutputSource.model_fields}
            variants.append(VariantSpec.model_construct(name=run.name, **source))
    return variants


def spec_for_new_variants(workspace: Workspace, experiment_id: int) -> EvalSpec:
    """The cases and the scoring that a variant gets if it is added."""
    with workspace.database.reading() as connection:
        runs = runs_of(connection, existing_experiment(connection, experiment_id))
    pattern = _pattern_among(runs)
    kept = spec_to_run(workspace, pattern.id)
    as_it_ran = {"cache": kept.cache, "repeats": max(run.repeats for run in runs)}
    return scoring_of_run(workspace, pattern.id, pattern.name).model_copy(update=as_it_ran)


def add_variants(
    workspace: Workspace,
    experiment_id: int,
    variants: Sequence[VariantSpec],
    observer: Observer,
    *,
    cap: SpendingCap | None = None,
    eval_path: Path | None = None,
) -> int:
    """Evaluate further variants on an experiment's cases, scored alike. Nothing that it has is called again."""
    with resumed_job_lock(workspace, get_experiment(workspace, experiment_id).job):
        with workspace.database.reading() as connection:
            experiment = existing_experiment(connection, experiment_id)
            pattern = _pattern_among(runs_of(connection, experiment))
        require_few_enough(len(experiment.run_ids) + len(variants))
        scoring = spec_for_new_variants(workspace, experiment_id)
        # It is the stored run's judge, whoever added the variant.
        require_consent(workspace, scoring.calling_sections(), is_stored=True)
        new_runs = []
        for variant in variants:
            spec = freeze(workspace, pattern.dataset_id, scoring.run_of(variant))
            RunSession(workspace, spec)
            take_cases = partial(_take_cases_of, pattern, spec)
            new_runs.append(NewRun(pattern.dataset_id, spec, take_cases, stored_path(eval_path)))
        with workspace.database.writing() as connection:
            run_ids = _add_runs(workspace, connection, experiment.id, new_runs, may_drop=experiment.drops_losers)
            _judge_like_the_others(workspace, connection, experiment, run_ids)
            job_store.change(connection, experiment.id, status=JobStatus.PENDING)
        session = ExperimentSession(workspace, experiment_id, Wishes())
        session.run(observer, experiment.job.cap if cap is None else cap, run_ids)
    return experiment_id


def judge_variants_in_pairs(
    workspace: Workspace,
    experiment_id: int,
    baseline_id: int,
    setup: PairwiseSetup,
    observer: Observer,
    *,
    cap: SpendingCap | None = None,
) -> int:
    """Have a judge compare each variant with the baseline, in place of any earlier judging of the experiment."""
    with resumed_job_lock(workspace, get_experiment(workspace, experiment_id).job):
        check_setup(workspace, setup)
        with workspace.database.writing() as connection:
            experiment = existing_experiment(connection, experiment_id)
            for earlier in pairwise_of(connection, experiment):
                job_store.remove(connection, earlier.job.id)
            job_ids = _add_judging(workspace, connection, experiment_id, baseline_id, experiment.run_ids, setup, None)
            job_store.change(connection, experiment_id, status=JobStatus.PENDING)
        session = ExperimentSession(workspace, experiment_id, Wishes())
        session.run(observer, experiment.job.cap if cap is None else cap, job_ids)
    return experiment_id


def resume_experiment(
    workspace: Workspace, experiment_id: int, wishes: Wishes, observer: Observer, cap: SpendingCap | None
) -> None:
    """Do what is left of an experiment. `cap` replaces its own."""
    with resumed_job_lock(workspace, get_experiment(workspace, experiment_id).job):
        session = ExperimentSession(workspace, experiment_id, wishes)
        if session.has_work:
            session.run(observer, cap_on_resuming(workspace, experiment_id) if cap is None else cap)


def _start(
    workspace: Workspace, spec: EvalSpec, new_runs: Sequence[NewRun], observer: Observer, *, generates: bool
) -> int:
    """`spec` gives the experiment its name and its settings."""
    name = checked_name(spec.name)
    sessions = [RunSession(workspace, new.spec, generates=generates) for new in new_runs]
    for session in sessions:
        # An agent that could not post its results is refused before anything is stored.
        with session.receiving(Observer()):
            pass
    setup = setup_from(spec) if spec.pairwise else None
    if setup:
        check_setup(workspace, setup)
    first = new_runs[0]
    with new_job_lock(workspace) as uuid:
        with workspace.database.writing() as connection:
            experiment_id = job_store.add(
                connection,
                JobKind.EXPERIMENT,
                uuid=uuid,
                name=name,
                creator=workspace.user,
                dataset_id=first.dataset_id,
            )
            job_ids = _add_runs(workspace, connection, experiment_id, new_runs, may_drop=bool(spec.drop_losers))
            if setup and spec.pairwise:
                names = [new.spec.name for new in new_runs]
                baseline_id = job_ids[names.index(composed(spec.pairwise.baseline or names[0]))]
                job_ids += _add_judging(
                    workspace, connection, experiment_id, baseline_id, job_ids, setup, first.eval_path
                )
        ExperimentSession(workspace, experiment_id, Wishes()).run(observer, spec.cap, job_ids)
    return experiment_id


def _add_runs(
    workspace: Workspace, connection: Connection, experiment_id: int, new_runs: Sequence[NewRun], *, may_drop: bool
) -> list[int]:
    run_ids = []
    for new in new_runs:
        run_id = add_run(connection, new, uuid=uuid4().hex, creator=workspace.user, parent_id=experiment_id)
        experiment_store.add_variant(connection, experiment_id, run_id, may_drop=may_drop)
        run_ids.append(run_id)
    return run_ids


def _add_judging(
    workspace: Workspace,
    connection: Connection,
    experiment_id: int,
    baseline_id: int,
    run_ids: Sequence[int],
    setup: PairwiseSetup,
    eval_path: str | None,
) -> list[int]:
    """Add a child job for each of these runs but the baseline, and return their ids."""
    # The others are judged on the cases that the baseline has run.
    experiment_store.keep_to_the_end(connection, experiment_id, baseline_id)
    return [
        add_pairwise(workspace, connection, (baseline_id, run_id), setup, uuid4().hex, eval_path, experiment_id)
        for run_id in run_ids
        if run_id != baseline_id
    ]


def _judge_like_the_others(
    workspace: Workspace, connection: Connection, experiment: Experiment, run_ids: Sequence[int]
) -> None:
    if judging := next(iter(pairwise_of(connection, experiment)), None):
        eval_path = pairwise_store.detail(connection, judging.job.id, "eval_path")
        setup = setup_of(connection, judging)
        _add_judging(workspace, connection, experiment.id, judging.a_id, run_ids, setup, eval_path)


def _pattern_among(runs: Sequence[Run]) -> Run:
    """The run whose cases and scoring a new variant takes: the first of those with the most cases."""
    return max(runs, key=lambda run: run.total)


def _take_cases_of(pattern: Run, spec: EvalSpec, connection: Connection, run_id: int) -> None:
    require_outputs(readable_dataset(connection, pattern.dataset_id), spec)
    # A column of outputs may have been filled in after the others ran.
    run_store.take_cases_of(connection, run_id, pattern.id, as_of_today=spec.source is None)
