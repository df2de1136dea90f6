"""Evaluating a few cases before a run. Only the judge's replies are kept, in its cache."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

from evaldesk.clients.http.call_session import CallSession
from evaldesk.domain.cases import Case
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import Spend
from evaldesk.domain.outcomes import PendingCase, Repeat, Verdict
from evaldesk.domain.progress import Progress, ignore_progress
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.runner.case_evaluator import CaseEvaluator
from evaldesk.runner.evaluator_pool import EvaluatorPool
from evaldesk.runner.judge_cache import JudgeCache
from evaldesk.runner.write_buffer import WriteBuffer
from evaldesk.secrets.references import protect_spec
from evaldesk.services.datasets.cases import load_cases
from evaldesk.services.datasets.catalog import get_dataset
from evaldesk.services.evaluation.foreground_calls import until_done
from evaldesk.services.evaluation.specs import frozen_spec
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.consent import require_consent
from evaldesk.store import judge_cache


@dataclass(frozen=True)
class TriedCase:
    """One case of a dry run."""

    case: Case
    repeat: Repeat
    verdict: Verdict
    seconds: float


@dataclass(frozen=True)
class DryRun:
    """A few cases, evaluated as a run would, with nothing stored."""

    cases: list[TriedCase]
    scoring_spend: Spend
    notes: list[str]


def try_cases(
    workspace: Workspace, dataset_id: int, spec: EvalSpec, case_ids: Sequence[int], progress: Progress = ignore_progress
) -> DryRun:
    """Evaluate a few of a dataset's cases, and store nothing but the judge's replies."""
    spec = frozen_spec(workspace.vault, get_dataset(workspace, dataset_id), spec)
    return try_contents(workspace, spec, load_cases(workspace, dataset_id, case_ids), dataset_id, progress)


def try_each_run(
    workspace: Workspace, dataset_id: int, spec: EvalSpec, case_ids: Sequence[int], progress: Progress = ignore_progress
) -> list[DryRun]:
    """A dry run of the same cases for each of a spec's variants, or of the spec itself if it has none."""
    run_specs = protect_spec(spec, workspace.vault).run_specs
    return [try_cases(workspace, dataset_id, run_spec, case_ids, progress) for run_spec in run_specs]


def try_contents(
    workspace: Workspace,
    spec: EvalSpec,
    cases: Sequence[Case],
    dataset_id: int | None,
    progress: Progress = ignore_progress,
) -> DryRun:
    """Evaluate any cases. `dataset_id` is where they come from, if from anywhere, so that a purge finds the replies."""
    if spec.is_async:
        raise InvalidInput(tr("An async agent answers only within a run. Start one on a sample of three cases."))
    require_consent(workspace, spec.calling_sections())
    calls = CallSession(workspace.vault, is_patient=False)
    buffer = WriteBuffer()
    cache = JudgeCache(workspace.database, workspace.user, buffer)
    pool = EvaluatorPool(spec.concurrency, scores_apart=True)
    evaluator = CaseEvaluator(spec.model_copy(update={"repeats": 1}), calls, buffer, cache, pool)

    async def attempt(case: Case) -> TriedCase:
        started = time.perf_counter()
        outcome = await evaluator.evaluate(PendingCase(case))
        return TriedCase(case, outcome.repeats[0], outcome.result.verdict, time.perf_counter() - started)

    async def attempt_all() -> list[TriedCase]:
        with closing(pool):
            for case in cases[:1]:
                await evaluator.warm_up(case.content)
            # One at a time, so that a case's time does not include waiting for another's.
            return [await attempt(case) for case in cases]

    tried = until_done(calls, attempt_all, progress)
    with workspace.database.writing() as connection:
        judge_cache.put(connection, workspace.user, buffer.batch.cached, dataset_id)
    return DryRun(tried, calls.scoring_spend, list(calls.notes))
