"""Bringing in a test run that DeepEval saved, with its cases as a new dataset."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import trn
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.outcomes import CaseResult, Verdict
from evaldesk.domain.progress import Progress, ignore_progress
from evaldesk.domain.spec.eval_spec import EvalSpec, parse_spec
from evaldesk.domain.text.normalization import checked_name, one_line, storable
from evaldesk.formats.deepeval_run import DeepEvalRun, read_deepeval_run
from evaldesk.formats.reading import read_file
from evaldesk.metrics.comparability import IMPORTED_KIND, scoring_key
from evaldesk.services.datasets.applied_grades import take_up_grades
from evaldesk.services.datasets.catalog import DatasetDetails, numbered_name, publish
from evaldesk.services.datasets.staging_area import staged_dataset
from evaldesk.services.results.reports import summarize_run
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.store import cases as case_store
from evaldesk.store import jobs as job_store
from evaldesk.store import recording
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection

_LONGEST_NAME_FROM_FILE = 150


def import_run(
    workspace: Workspace, path: Path, lower_was_better: bool | None = None, progress: Progress = ignore_progress
) -> int:
    """Imports a saved DeepEval run as a completed run, and returns its id.

    `lower_was_better` gives the direction of bias, toxicity and the like, for a file that does not show it.
    """
    data = read_file(path)
    try:
        saved = read_deepeval_run(data, lower_was_better)
    except InvalidInput as error:
        raise type(error)(f"{path.name}: {error}") from None
    name = checked_name(saved.name or _name_from(path))
    progress(0.5)
    with staged_dataset(workspace) as dataset_id, workspace.database.writing() as connection:
        case_ids = case_store.append(connection, dataset_id, [case.content for case in saved.cases])
        dataset_name = numbered_name(workspace, connection, saved.dataset or name)
        dataset = publish(workspace, connection, dataset_id, DatasetDetails(dataset_name))
        spec = _spec_of(saved, name, dataset.name)
        results = [CaseResult.of([case.verdict], has_error=case.verdict is Verdict.ERRORED) for case in saved.cases]
        run_id = run_store.add(
            connection,
            dataset_id,
            spec,
            uuid=uuid4().hex,
            creator=workspace.user,
            scoring_key=scoring_key(spec),
            source="DeepEval",
            cost=sum(case.generation.cost or 0 for case in saved.cases),
            scoring_cost=saved.scoring_cost,
            **recording.counters_for(Counter(results)),
        )
        run_store.take_cases(connection, run_id, dataset_id)
        # Without the defaults, which say nothing about how DeepEval ran.
        run_store.change(connection, run_id, spec=spec.model_dump(exclude_unset=True))
        _mark_completed(connection, run_id, saved)
        _save_outputs_and_scores(connection, run_id, case_ids, saved)
        recording.save_verdicts(connection, run_id, list(zip(case_ids, results, strict=True)))
        summary = summarize_run(connection, existing_run(connection, run_id), in_full=True)
        run_store.change(connection, run_id, summary=summary)
        take_up_grades(connection, existing_run(connection, run_id), workspace.user)
    return run_id


def _name_from(path: Path) -> str:
    # DeepEval's own files begin with a dot.
    return one_line(storable(path.stem.lstrip(".") or path.name), _LONGEST_NAME_FROM_FILE)


def _spec_of(saved: DeepEvalRun, name: str, dataset_name: str) -> EvalSpec:
    metrics = [
        {"kind": IMPORTED_KIND, "name": metric, "threshold": threshold}
        for metric, threshold in saved.thresholds.items()
    ]
    return parse_spec({"name": name, "dataset": dataset_name, "metrics": metrics}, is_stored=True)


def _mark_completed(connection: Connection, run_id: int, saved: DeepEvalRun) -> None:
    message = ""
    if skipped := saved.skipped_conversations:
        message = trn("{n} multi-turn case was left out.", "{n} multi-turn cases were left out.", skipped)
    run_store.show_progress_on_job(connection, run_id)
    job_store.change(connection, run_id, status=JobStatus.COMPLETED, message=message, active_seconds=saved.seconds)


def _save_outputs_and_scores(connection: Connection, run_id: int, case_ids: Sequence[int], saved: DeepEvalRun) -> None:
    only_repeat = 0
    outputs = []
    scores = []
    for case_id, case in zip(case_ids, saved.cases, strict=True):
        outputs.append((case_id, only_repeat, case.generation))
        scores += [(case_id, only_repeat, position, score) for position, score in enumerate(case.scores)]
    recording.save_outputs(connection, run_id, outputs)
    recording.save_scores(connection, run_id, scores)
