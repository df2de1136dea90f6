"""Ranking several runs: those of an experiment, or any others."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from evaldesk.analysis.advice import advise
from evaldesk.analysis.comparison import NO_CASE, Numbers
from evaldesk.analysis.dropping import DROPPING_LEVEL
from evaldesk.analysis.pairing import GRADING_FIELDS
from evaldesk.analysis.pass_gap import EQUIVALENCE_MARGIN
from evaldesk.analysis.ranking import rank
from evaldesk.analysis.result_matrix import NO_HASH, VERDICTS, ResultMatrix
from evaldesk.analysis.statistics import SIGNIFICANCE
from evaldesk.domain.experiments import Experiment
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.progress import Progress, ignore_progress
from evaldesk.domain.rankings import Advice, AdviceCause, Expense, Leaderboard, Standing
from evaldesk.domain.runs import Run
from evaldesk.metrics.comparability import measures_only_wording, scoring_differences
from evaldesk.presentation.ranking_wording import advice_text, warning_texts
from evaldesk.services.results.comparisons import matched_cases
from evaldesk.services.results.experiments import existing_experiment
from evaldesk.services.results.extreme_rates import is_near_zero
from evaldesk.services.results.metric_names import titled_metric, titled_role_or_metric
from evaldesk.services.results.pairwise import pairwise_of, pairwise_record, result_of
from evaldesk.services.results.reports import RunReport, report_record, run_report
from evaldesk.services.workspace import Workspace
from evaldesk.store import figures, side_by_side
from evaldesk.store.database import Connection

# From this many results in all the runs, ranking them takes longer than starting a process for it.
_LARGE_RANKING = 40_000
# What `verdict_numbers` gives for each case.
_CASE_ID, _REVISION_ID, _VERDICT, _PASSED, _FAILED, _UNSURE = _NUMBERS = range(6)


class Ranking(NamedTuple):
    """A leaderboard, with the cases and the figures behind it."""

    board: Leaderboard
    matrix: ResultMatrix
    reports: list[RunReport]


def is_large(runs: Sequence[Run]) -> bool:
    """Whether the runs are best ranked in a process of their own."""
    return sum(run.total for run in runs) > _LARGE_RANKING


def rank_experiment(workspace: Workspace, experiment_id: int, progress: Progress = ignore_progress) -> Ranking:
    with workspace.database.reading() as connection:
        experiment = existing_experiment(connection, experiment_id)
    return rank_runs(workspace, experiment.run_ids, experiment, progress)


def rank_runs(
    workspace: Workspace,
    run_ids: Sequence[int],
    experiment: Experiment | None = None,
    progress: Progress = ignore_progress,
) -> Ranking:
    """Rank runs on the cases that they have in common. `experiment` is the one whose variants they are."""
    reports = [run_report(workspace, run_id) for run_id in run_ids]
    runs = [report.run for report in reports]
    with workspace.database.reading() as connection:
        matrix = _load_matrix(connection, runs, progress)
        expenses = [_expense(connection, report) for report in reports]
        pairwise = [result_of(connection, each) for each in pairwise_of(connection, experiment)] if experiment else []
    own_runs = [run for run in runs if experiment and run.job.parent_id == experiment.id]
    dropped = [line for line, run in enumerate(runs) if run.status is JobStatus.DROPPED and run in own_runs]
    level = SIGNIFICANCE - DROPPING_LEVEL if experiment and experiment.drops_losers else SIGNIFICANCE
    standings = rank(matrix, level, dropped)
    differences = list(
        dict.fromkeys(chain(*(scoring_differences(reports[0].spec, other.spec) for other in reports[1:])))
    )
    unfair = list(map(titled_role_or_metric, differences)) or list(map(titled_metric, _uneven_metrics(reports)))
    if unfair:
        by_rate = sorted(standings, key=lambda standing: -standing.pass_rate)
        standings = [standing._replace(rank=1, gap=None) for standing in by_rate]

    if any(run.status not in (JobStatus.COMPLETED, JobStatus.DROPPED) for run in runs):
        advice = Advice(AdviceCause.UNFINISHED)
    elif not matrix.case_count:
        advice = Advice(AdviceCause.NO_COMMON_CASES)
    elif unfair:
        advice = Advice(AdviceCause.SCORED_DIFFERENTLY if differences else AdviceCause.SCORED_UNEVENLY)
    elif all(is_near_zero(run) for run in runs):
        advice = Advice(AdviceCause.NEARLY_NOTHING_PASSED)
    else:
        # A dropped variant has lost, however little it costs.
        costs = [None if line in dropped else expense.cost for line, expense in enumerate(expenses)]
        advice = advise(matrix, standings, costs, level)
    board = Leaderboard(
        runs=runs,
        standings=standings,
        expenses=expenses,
        advice=advice,
        cases=matrix.case_count,
        unfair_metrics=unfair,
        measures_only_wording=measures_only_wording(reports[0].spec),
        disagreements=[report.disagreement for report in reports if report.disagreement],
        pairwise=pairwise,
    )
    return Ranking(board, matrix, reports)


def _load_matrix(connection: Connection, runs: Sequence[Run], progress: Progress) -> ResultMatrix:
    """The runs' verdicts on the cases that they all have, in the first one's order."""
    lines: list[Numbers] = []
    for position, run in enumerate(runs):
        progress(position / len(runs))
        rows = side_by_side.verdict_numbers(connection, run.id, VERDICTS)
        numbers = np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, len(_NUMBERS))
        lines.append(_lined_up(connection, runs[0], lines[0], run, numbers) if lines else numbers)
    is_common = np.logical_and.reduce([line[:, _CASE_ID] != NO_CASE for line in lines])
    table = np.stack([line[is_common] for line in lines])
    repeats = np.array([run.repeats for run in runs])[:, None]
    return ResultMatrix(
        case_ids=table[:, :, _CASE_ID].copy(),
        verdict_codes=table[:, :, _VERDICT].astype(np.int8),
        lowest=table[:, :, _PASSED] / repeats,
        unsure=table[:, :, _UNSURE] / repeats,
        highest=1 - table[:, :, _FAILED] / repeats,
        unsure_hashes=np.stack(
            [_unsure_hashes(connection, run, line[:, _CASE_ID]) for run, line in zip(runs, table, strict=True)]
        ),
    )


def _lined_up(connection: Connection, first: Run, of_first: Numbers, run: Run, numbers: Numbers) -> Numbers:
    """A run's numbers, with a row for each of the first run's cases. That of a case which it lacks is all zeros."""
    has_same_revisions = np.array_equal(of_first[:, _REVISION_ID], numbers[:, _REVISION_ID])
    # An app may have supplied a reference of its own, which makes it another case.
    if has_same_revisions and not any(
        figures.supplied_fields(connection, each.id, GRADING_FIELDS) for each in (first, run)
    ):
        return numbers
    row_in_first = {case_id: row for row, case_id in enumerate(of_first[:, _CASE_ID].tolist())}
    own_row = {case_id: row for row, case_id in enumerate(numbers[:, _CASE_ID].tolist())}
    pairs = matched_cases(connection, first.id, run.id)
    lined_up = np.zeros_like(of_first)
    lined_up[[row_in_first[theirs] for theirs, _ in pairs]] = numbers[[own_row[own] for _, own in pairs]]
    return lined_up


def _unsure_hashes(connection: Connection, run: Run, case_ids: Numbers) -> Numbers:
    # With repeats, an unsure case has several outputs.
    if not run.unsure or run.repeats > 1:
        return np.full(len(case_ids), NO_HASH, np.int64)
    hashes = figures.unsure_outputs(connection, run.id)
    return np.array([hashes.get(case_id, NO_HASH) for case_id in case_ids.tolist()], np.int64)


def _expense(connection: Connection, report: RunReport) -> Expense:
    if not report.run.source:
        return Expense(None, None)
    costs = side_by_side.output_costs(connection, report.run.id)
    is_priced = costs.outputs > 0 and costs.priced_outputs == costs.outputs
    return Expense((costs.cost or 0) / costs.outputs if is_priced else None, report.latency_ms.get("median"))


def _uneven_metrics(reports: Sequence[RunReport]) -> list[str]:
    """The deciding metrics that applied to a clearly larger share of the cases in one run than in another.

    A case that no metric scored, such as a blank cell, did not pass for lack of one. The ranking allows for those.
    """
    shares: dict[str, list[float]] = {}
    for report in reports:
        for metric in report.metrics:
            skipped = max(0, metric.not_applicable - report.run.unscored)
            scored_cases = metric.scored + metric.unsure + skipped
            if scored_cases and not metric.informs and report.run.status is JobStatus.COMPLETED:
                shares.setdefault(metric.name, []).append(skipped / scored_cases)
    return [name for name, of_runs in shares.items() if max(of_runs) - min(of_runs) > EQUIVALENCE_MARGIN]


def ranking_record(ranking: Ranking) -> dict[str, Any]:
    """A leaderboard, as `--json` prints it."""
    board = ranking.board
    shipped = board.variant_to_ship
    record = {
        "runs": [report_record(report) for report in ranking.reports],
        "ranking": [_standing_record(board, standing) for standing in board.standings],
        "cases": board.cases,
        "headline": advice_text(board),
        "ship": None if shipped is None else board.runs[shipped].name,
        "warnings": warning_texts(board),
    }
    if board.pairwise:
        record["pairwise"] = [pairwise_record(result) for result in board.pairwise]
    return record


def _standing_record(board: Leaderboard, standing: Standing) -> dict[str, Any]:
    run = board.runs[standing.position]
    expense = board.expenses[standing.position]
    return {
        "name": run.name,
        "rank": standing.rank,
        "pass_rate": standing.pass_rate,
        "highest_pass_rate": standing.highest_pass_rate,
        "interval": standing.interval,
        "cases": standing.cases,
        "id": run.uuid,
        "dropped": run.status is JobStatus.DROPPED,
        "cost_per_output": expense.cost,
        "median_latency_ms": expense.latency_ms,
    }
