"""The judge's summary of a run's failures."""

import random
from typing import Any

from evaldesk.clients.http.call_session import CallSession
from evaldesk.domain.errors import Cancelled, EvaldeskError, InvalidInput
from evaldesk.domain.i18n import language_name, tr
from evaldesk.domain.jobs import SpendingCap
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.progress import Progress, ignore_progress
from evaldesk.domain.runs import ResultFilter
from evaldesk.domain.spec.model_spec import ModelSpec
from evaldesk.metrics.judge.judge import Judge
from evaldesk.metrics.judge_tasks.themes import SAMPLE_SIZE, ask_for_themes
from evaldesk.runner.judge_cache import JudgeCache
from evaldesk.runner.write_buffer import WriteBuffer
from evaldesk.services.evaluation.foreground_calls import until_done
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import require_creator
from evaldesk.services.workspace.consent import require_consent
from evaldesk.store import jobs as job_store
from evaldesk.store import judge_cache
from evaldesk.store import results as result_store
from evaldesk.store import runs as run_store


def summarize_failures(
    workspace: Workspace,
    run_id: int,
    model: ModelSpec,
    progress: Progress = ignore_progress,
    *,
    cap: SpendingCap | None = None,
) -> None:
    """Have a model name the themes of a run's failures. If that fails, the reason is stored in their place."""
    with workspace.database.reading() as connection:
        run = existing_run(connection, run_id)
        spec = run_store.spec_of(connection, run_id)
        require_creator(workspace, run.name, run.creator)
        failed = list(result_store.matching_ids(connection, run_id, ResultFilter(verdict=Verdict.FAILED)))
        # Seeded, so that asking again finds the reply in the cache.
        sample = random.Random(0).sample(failed, min(SAMPLE_SIZE, len(failed)))
        cases = list(result_store.by_ids(connection, run_id, sorted(sample)))
    if not cases:
        raise InvalidInput(tr("No case failed, so there is nothing to sum up."))
    require_consent(workspace, [model])
    calls = CallSession(workspace.vault, is_patient=False)
    calls.budget.start_from(cap or SpendingCap(), run.job.spend)
    buffer = WriteBuffer()
    cache = JudgeCache(workspace.database, workspace.user, buffer)
    stored: dict[str, Any] = {"model": model.model, "sampled": len(cases), "themes": []}
    try:
        judge = Judge(model, calls, cache, spec.language or language_name(), reads_cache=spec.cache)
        # No score falls short of 0, so a metric that only informs is never why a case failed.
        thresholds = [0 if metric.informational else metric.threshold or 0 for metric in spec.metrics]
        request = ask_for_themes(cases, thresholds)
        reply = until_done(calls, lambda: judge.ask(request), progress)
        stored |= {"themes": reply.value or [], "problem": reply.problem}
    except Cancelled:
        raise
    except EvaldeskError as error:
        stored["problem"] = str(error)
    with workspace.database.writing() as connection:
        # A purge or a retry may have changed the cases while the judge was writing.
        if list(result_store.by_ids(connection, run_id, [case.case_id for case in cases])) == cases:
            judge_cache.put(connection, workspace.user, buffer.batch.cached, run.dataset_id)
            run_store.change(connection, run_id, themes=stored)
        run_store.add_to_counters(connection, run_id, run_store.scoring_increments(calls.scoring_spend))
        job_store.add_spend(connection, run_id, calls.budget.take_unsaved())
