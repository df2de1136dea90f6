"""One start of an experiment: which of its child jobs go, and the one process that they share."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from evaldesk.clients.http.call_session import CallSession
from evaldesk.domain.experiments import Experiment
from evaldesk.domain.jobs import JobStatus, SpendingCap
from evaldesk.domain.pairwise import PairwiseJudging, Preference
from evaldesk.domain.runs import MissingResults, Run
from evaldesk.domain.spec.eval_spec import EvalSpec, parse_spec
from evaldesk.domain.spec.sections import CallSettings
from evaldesk.runner.child_job import ChildJob
from evaldesk.runner.evaluator_pool import EvaluatorPool
from evaldesk.runner.experiment_work import ExperimentWork
from evaldesk.runner.job_recorder import JobRecorder
from evaldesk.runner.judge_cache import JudgeCache
from evaldesk.runner.lockstep import Lockstep
from evaldesk.runner.variant_pages import Contender, VariantPages
from evaldesk.runner.write_buffer import WriteBuffer
from evaldesk.services.evaluation.job_session import Observer, carry_out
from evaldesk.services.evaluation.pairwise_judging import pairwise_work
from evaldesk.services.evaluation.run_records import reopen
from evaldesk.services.evaluation.run_session import RunSession, Shared, keep_figures
from evaldesk.services.evaluation.specs import address_hashes, read_secrets_again, require_keepable_cap
from evaldesk.services.results.experiments import existing_experiment
from evaldesk.services.results.pairwise import pairwise_of, setup_of
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.store import experiments as experiment_store
from evaldesk.store import jobs as job_store
from evaldesk.store import pairwise as pairwise_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection


@dataclass(frozen=True)
class Wishes:
    """What the user asks of a start, beyond doing what is left."""

    retry_errors: bool = False
    run_id: int | None = None
    """The variant that it is about. Only that one's errors are retried, and it is finished if it was dropped."""
    missing: MissingResults = MissingResults.WAIT

    def retries(self, run: Run) -> bool:
        return self.retry_errors and run.with_errors > 0 and self.run_id in (None, run.id)

    def takes_up(self, run: Run) -> bool:
        if run.status is JobStatus.DROPPED:
            return run.id == self.run_id
        return run.status is not JobStatus.COMPLETED or self.retries(run)


class _Variant(NamedTuple):
    run: Run
    spec: EvalSpec
    generates: bool


class ExperimentSession:
    """Making one finds what is left to do, and sends nothing."""

    def __init__(self, workspace: Workspace, experiment_id: int, wishes: Wishes) -> None:
        self._workspace = workspace
        self._wishes = wishes
        with workspace.database.reading() as connection:
            self._experiment = experiment = existing_experiment(connection, experiment_id)
            runs = [existing_run(connection, run_id) for run_id in experiment.run_ids]
            own_runs = [run for run in runs if run.job.parent_id == experiment.id]
            self._contenders = [_contender(connection, experiment, run) for run in own_runs]
            self._variants = [self._variant(connection, run) for run in own_runs if wishes.takes_up(run)]
            judgings = [each for each in pairwise_of(connection, experiment) if self._takes_up(connection, each)]
            self._judgings = [(each, setup_of(connection, each)) for each in judgings]
            paths = [run_store.detail(connection, run.id, "eval_path") for run in runs if run.creator == workspace.user]
            paths += [pairwise_store.detail(connection, each.job.id, "eval_path") for each in judgings]
        for path in dict.fromkeys(filter(None, paths)):
            read_secrets_again(workspace, Path(path))

    @property
    def has_work(self) -> bool:
        return bool(self._variants or self._judgings) or self._experiment.job.status is not JobStatus.COMPLETED

    @property
    def calling_sections(self) -> list[CallSettings]:
        of_runs = (variant.spec.calling_sections(with_source=variant.generates) for variant in self._variants)
        return [section for sections in of_runs for section in sections] + [setup.judge for _, setup in self._judgings]

    @property
    def run_ids(self) -> list[int]:
        """Of the variants that it takes up."""
        return [variant.run.id for variant in self._variants]

    def run(self, observer: Observer, cap: SpendingCap, new_ids: Collection[int] = ()) -> None:
        """Do the work, while the caller holds the experiment's lock. `new_ids` are of the jobs that it just added."""
        workspace = self._workspace
        for variant in self._variants:
            require_keepable_cap(variant.spec, cap)
        cache_buffer = WriteBuffer()
        shared = self._shared(cache_buffer)
        sessions = {
            run.id: RunSession(workspace, spec, generates=generates, is_stored=run.id not in new_ids, shared=shared)
            for run, spec, generates in self._variants
        }
        pairwise = []
        for judging, setup in self._judgings:
            calls = shared.calls.for_child()
            judge_work = pairwise_work(workspace, judging, setup, calls, is_stored=judging.job.id not in new_ids)
            pairwise.append(ChildJob(workspace.database, judging.job.id, judge_work, calls))
        with ExitStack() as stack:
            stack.enter_context(closing(shared.pool))
            for session in sessions.values():
                stack.enter_context(session.receiving(observer))
            self._reopen(cap)
            children = [
                ChildJob(workspace.database, run_id, session.begin(run_id), session.calls)
                for run_id, session in sessions.items()
            ]
            agents = [child for child in children if sessions[child.job_id].agent]
            pages = VariantPages(workspace.database, self._contenders)
            lockstep = Lockstep(pages, [child for child in children if child not in agents], shared.pool.concurrency)
            work = ExperimentWork(self._experiment.job, lockstep, agents, pairwise, cache_buffer)
            keep_all_figures = partial(_keep_figures_of, self.run_ids)
            ending = carry_out(workspace, self._experiment.id, work, shared.calls, observer, keep_all_figures)
        for run_id, session in sessions.items() if ending else ():
            session.finish(run_id, observer)

    def _variant(self, connection: Connection, run: Run) -> _Variant:
        spec = parse_spec(run_store.spec_of(connection, run.id).model_dump(exclude_none=True))
        return _Variant(run, spec, run_store.lacks_outputs(connection, run, errors_too=self._wishes.retries(run)))

    def _takes_up(self, connection: Connection, judging: PairwiseJudging) -> bool:
        if judging.job.status is not JobStatus.COMPLETED or {judging.a_id, judging.b_id} & set(self.run_ids):
            return True
        has_errors = pairwise_store.counts(connection, judging.job.id).count(Preference.ERROR) > 0
        return has_errors and self._wishes.retry_errors

    def _shared(self, cache_buffer: WriteBuffer) -> Shared:
        workspace = self._workspace
        concurrency = min((variant.spec.concurrency for variant in self._variants), default=1)
        times_calls = any(variant.spec.source and variant.generates for variant in self._variants)
        pool = EvaluatorPool(concurrency, scores_apart=times_calls)
        return Shared(CallSession(workspace.vault), pool, JudgeCache(workspace.database, workspace.user, cache_buffer))

    def _reopen(self, cap: SpendingCap) -> None:
        wishes = self._wishes
        experiment_id = self._experiment.id
        addresses = [address_hashes(self._workspace.vault, variant.spec) for variant in self._variants]
        with self._workspace.database.writing() as connection:
            for (run, _, _), of_run in zip(self._variants, addresses, strict=True):
                missing = wishes.missing if wishes.run_id in (None, run.id) else MissingResults.WAIT
                reopen(connection, run, of_run, missing, retry_errors=wishes.retries(run))
                job_store.change(connection, run.id, status=JobStatus.PENDING, message="")
                if run.status is JobStatus.DROPPED:
                    experiment_store.keep_to_the_end(connection, experiment_id, run.id)
            for judging, _ in self._judgings:
                if wishes.retry_errors:
                    pairwise_store.forget_errors(connection, judging.job.id)
                job_store.change(connection, judging.job.id, status=JobStatus.PENDING, message="")
            job_store.set_cap(connection, experiment_id, cap)
            job_store.add_up_children(connection, experiment_id)


def _contender(connection: Connection, experiment: Experiment, run: Run) -> Contender:
    metrics = run_store.spec_of(connection, run.id).metrics
    deciding = frozenset(position for position, metric in enumerate(metrics) if not metric.informational)
    # One that was dropped goes on only because the user wants it finished.
    may_drop = run.id in experiment.droppable_ids and run.status is not JobStatus.DROPPED
    return Contender(run, may_drop, deciding)


def _keep_figures_of(run_ids: Sequence[int], recorder: JobRecorder) -> None:
    for run_id in run_ids:
        keep_figures(run_id, recorder)
