"""Reading and managing runs."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from evaldesk.analysis.distributions import MetricSummary, summarize
from evaldesk.domain.datasets import Dataset
from evaldesk.domain.errors import Conflict, InvalidInput, NotFound
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import ScoreState
from evaldesk.domain.progress import Progress, ignore_progress, reporting
from evaldesk.domain.runs import ResultFilter, Run, RunCase, RunStatus
from evaldesk.domain.text import checked_name, composed
from evaldesk.formats.export import case_record
from evaldesk.formats.output_file import replacing
from evaldesk.services.access import is_abandoned, live_runs, require_creator
from evaldesk.services.workspace import Workspace
from evaldesk.store import datasets as dataset_store
from evaldesk.store import results as result_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection

SHORT_ID_LENGTH = 8


@dataclass(frozen=True)
class RunReport:
    run: Run
    spec: dict[str, Any]
    metrics: list[MetricSummary]
    commonest_error: tuple[str, int] | None


def list_runs(workspace: Workspace) -> list[Run]:
    """Newest first. A run whose process has died is `interrupted` from this moment."""
    with workspace.database.reading() as connection:
        runs = run_store.every(connection)
    if any(run.is_active and is_abandoned(workspace, run) for run in runs):
        with workspace.database.writing() as connection:
            live_runs(workspace, connection)
            return run_store.every(connection)
    return runs


def overview(workspace: Workspace) -> tuple[list[Dataset], list[Run]]:
    """All that a window needs in order to notice a change, whoever made it."""
    runs = list_runs(workspace)
    with workspace.database.reading() as connection:
        return dataset_store.published(connection), runs


def find_run(workspace: Workspace, reference: str) -> Run:
    """By name (its latest run), by id, or by the id's first eight or more characters."""
    runs = list_runs(workspace)
    named = [run for run in runs if run.name == composed(reference.strip())]
    by_id = [run for run in runs if len(reference) >= SHORT_ID_LENGTH and run.uuid.startswith(reference)]
    if not named and len(by_id) != 1:
        raise NotFound(tr("There is no run “{name}”.", name=reference))
    return (named or by_id)[0]


def existing_run(connection: Connection, run_id: int) -> Run:
    run = run_store.get(connection, run_id)
    if run is None:
        raise NotFound(tr("The run has been deleted."))
    return run


def run_report(workspace: Workspace, run_id: int) -> RunReport:
    with workspace.database.reading() as connection:
        run = existing_run(connection, run_id)
        spec = run_store.detail(connection, run_id, "spec")
        kept = run_store.detail(connection, run_id, "summary")
        metrics = [MetricSummary(**entry) for entry in kept] if kept else summarize_metrics(connection, run_id)
        return RunReport(run, spec, metrics, result_store.commonest_error(connection, run_id) if run.errored else None)


def summarize_metrics(connection: Connection, run_id: int) -> list[MetricSummary]:
    specs = run_store.detail(connection, run_id, "spec")["metrics"]
    values: list[dict[float, int]] = [{} for _ in specs]
    states: Counter[tuple[int, ScoreState]] = Counter()
    for metric, state, value, count in result_store.score_counts(connection, run_id):
        states[metric, state] += count
        if value is not None:
            values[metric][value] = count
    return [
        summarize(
            spec["name"],
            spec["threshold"],
            values[n],
            states[n, ScoreState.ERROR],
            states[n, ScoreState.NOT_APPLICABLE],
        )
        for n, spec in enumerate(specs)
    ]


def last_spec(workspace: Workspace, dataset_id: int) -> dict[str, Any]:
    """The user's latest set-up on this dataset, or failing that on any."""
    with workspace.database.reading() as connection:
        own = [run for run in run_store.every(connection) if run.creator == workspace.user]
        run = next((run for run in own if run.dataset_id == dataset_id), own[0] if own else None)
        return run_store.detail(connection, run.id, "spec") if run else {}


def result_ids(workspace: Workspace, run_id: int, wanted: ResultFilter) -> Sequence[int]:
    with workspace.database.reading() as connection:
        return result_store.matching_ids(connection, run_id, wanted)


def load_results(workspace: Workspace, run_id: int, case_ids: Sequence[int]) -> list[RunCase]:
    with workspace.database.reading() as connection:
        return list(result_store.by_ids(connection, run_id, case_ids))


def request_end(workspace: Workspace, run_id: int, status: RunStatus) -> None:
    """Ask the runner to pause or to cancel. It does so at its next commit."""
    with workspace.database.writing() as connection:
        run_store.change_if_active(connection, run_id, requested_status=status)


def rename_run(workspace: Workspace, run_id: int, name: str) -> None:
    with workspace.database.writing() as connection:
        run = existing_run(connection, run_id)
        require_creator(workspace, run.name, run.creator)
        run_store.change(connection, run_id, name=checked_name(name))


def delete_run(workspace: Workspace, run_id: int) -> None:
    with workspace.database.writing() as connection:
        run = existing_run(connection, run_id)
        require_creator(workspace, run.name, run.creator)
        if run_id in [live.id for live in live_runs(workspace, connection)]:
            raise Conflict(tr("The run “{run}” is still going. Stop it first.", run=run.name))
        run_store.remove(connection, run)


def report_record(report: RunReport) -> dict[str, Any]:
    run = report.run
    figures = ("scored", "passed", "errors", "not_applicable", "mean", "median", "threshold")
    return {
        "id": run.uuid,
        "name": run.name,
        "dataset": run.dataset_name,
        "status": run.status,
        "message": run.message,
        **{count: getattr(run, count) for count in ("total", "passed", "failed", "errored", "unscored")},
        "pending": run.total - run.done,
        "pass_rate": run.pass_rate,
        "created_at": run.created_at.isoformat(),
        "metrics": {metric.name: {key: asdict(metric)[key] for key in figures} for metric in report.metrics},
    }


def export_run(workspace: Workspace, run_id: int, path: Path, progress: Progress = ignore_progress) -> None:
    if path.suffix.lower() != ".json" or path.resolve() == workspace.path:
        raise InvalidInput(tr("The file's name must end in one of: {endings}.", endings=".json"))
    report = run_report(workspace, run_id)
    names = [metric.name for metric in report.metrics]
    encode = json.JSONEncoder(ensure_ascii=False).encode
    with (
        workspace.database.reading() as connection,
        replacing(path) as draft,
        draft.open("w", encoding="utf-8") as file,
    ):
        # Streamed: the head's closing brace gives way to the cases.
        file.write(encode(report_record(report) | {"spec": report.spec})[:-1] + ', "cases": [')
        ids = result_store.matching_ids(connection, run_id, ResultFilter())
        for index, case in enumerate(reporting(result_store.by_ids(connection, run_id, ids), len(ids), progress)):
            file.write((",\n" if index else "\n") + encode(_case_record(case, names)))
        file.write("\n]}\n")


def _case_record(case: RunCase, metric_names: Sequence[str]) -> dict[str, Any]:
    generation = case.generation._asdict() if case.generation else {}
    return {
        "id": case.case_id,
        "case_order": case.case_order,
        "status": case.verdict,
        **case_record(case.content),
        "actual_output": generation.pop("output", None),
        **generation,
        "metrics": {
            metric_names[n]: {"state": s.state, "score": s.value, "reason": s.reason} for n, s in case.scores.items()
        },
    }
