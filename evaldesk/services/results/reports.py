"""A run in figures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

from evaldesk.analysis.distributions import MetricSummary, quantiles, summarize
from evaldesk.analysis.slices import Slice, slices, weak_slices, worst_first
from evaldesk.domain.failures import FailureGroup
from evaldesk.domain.outcomes import FailureCause, ScoreState, Verdict
from evaldesk.domain.reviews import Disagreement
from evaldesk.domain.run_headlines import RunHeadline
from evaldesk.domain.runs import GradeFilter, ResultFilter, Run
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.domain.titled_names import TitledName
from evaldesk.metrics.comparability import measures_only_wording, outdated_metrics
from evaldesk.metrics.registry import hard_thresholds, metric_of, quality_thresholds
from evaldesk.services.results.extreme_rates import suspicion_about
from evaldesk.services.results.metric_names import titled_metric
from evaldesk.services.results.reviews import disagreement_about
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.store import figures
from evaldesk.store import labels as label_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection
from evaldesk.store.figures import ErrorCount, TokenTotals

# Up to this size, the costlier figures are also kept up while the run goes.
_SMALL_RUN = 5000
_ERRORS_SHOWN = 3


@dataclass(frozen=True)
class RunReport:
    """All that the dashboard and the exports show of a run, apart from its cases."""

    run: Run
    spec: EvalSpec
    metrics: list[MetricSummary]
    slices: list[Slice]
    """The worst first."""
    errors: list[ErrorCount]
    """The commonest few."""
    latency_ms: dict[str, float]
    """The `median`, `p95`, `max` and `mean`. Empty if no call was timed."""
    input_tokens: int | None
    output_tokens: int | None
    unstable: int
    """The cases that passed in some repeats and failed in others."""
    themes: dict[str, Any] | None
    """What a model wrote about the failures."""
    disagreement: Disagreement | None
    """Set if the user's review speaks against the verdicts."""
    suspicion: str | None
    """The likely cause of a pass rate near 0 or 100%, as the value of a `Suspicion`."""
    failures: list[FailureGroup]
    """The largest first."""
    unapplied_labels: int
    """The user's labels in this dataset from Evaldesk 0.1.0, which change no verdict yet."""

    @property
    def headline(self) -> RunHeadline:
        return RunHeadline(self.run, measures_only_wording(self.spec), self.unmeasured_metrics)

    @property
    def verdict_counts(self) -> dict[Verdict, int]:
        run = self.run
        return {
            Verdict.PASSED: run.passed,
            Verdict.FAILED: run.failed,
            Verdict.UNSURE: run.unsure,
            Verdict.ERRORED: run.errored,
            Verdict.UNSCORED: run.unscored,
        }

    @property
    def unmeasured_metrics(self) -> list[TitledName]:
        """The metrics that applied to no case, so that the pass rate says nothing about them."""
        return [
            titled_metric(metric.name)
            for metric in self.metrics
            if metric.not_applicable and not metric.scored and not metric.unsure
        ]

    @property
    def outdated_metrics(self) -> list[TitledName]:
        """The metrics that might score the run differently today."""
        return [titled_metric(name) for name in outdated_metrics(self.spec)]

    @cached_property
    def weak_slices(self) -> list[Slice]:
        """The slices that do worse than the rest by more than chance, the worst first."""
        run = self.run
        whole_run = Slice("", "", run.done, run.passed_repeats / run.repeats, run.unsure_repeats / run.repeats)
        weak = weak_slices(self.slices, whole_run)
        return [entry for entry in self.slices if entry in weak]


def run_report(workspace: Workspace, run_id: int) -> RunReport:
    """A run's figures: those that it stored when it ended, or else those so far."""
    with workspace.database.reading() as connection:
        run = existing_run(connection, run_id)
        spec = run_store.spec_of(connection, run_id)
        summary = run_store.detail(connection, run_id, "summary")
        themes = run_store.detail(connection, run_id, "themes")
        in_full = not run.is_active or run.total <= _SMALL_RUN
        if not summary:
            summary = summarize_run(connection, run, in_full=in_full)
        elif summary.get("graded_at") != run.grades.changed_at:
            summary |= _figures_that_grades_change(connection, run, in_full=in_full)
        unapplied_labels = label_store.count_unapplied(connection, run.dataset_id, workspace.user)
    return RunReport(
        run=run,
        spec=spec,
        metrics=[MetricSummary(**entry) for entry in summary["metrics"]],
        slices=worst_first(Slice(*entry) for entry in summary["slices"]),
        errors=[ErrorCount(*entry) for entry in summary["errors"]],
        latency_ms=summary["latency_ms"],
        input_tokens=summary["input_tokens"],
        output_tokens=summary["output_tokens"],
        unstable=summary["unstable"],
        themes=themes,
        disagreement=disagreement_about(workspace, run),
        # Older summaries lack it.
        suspicion=summary.get("suspicion"),
        failures=[_failure_group(spec, *entry) for entry in summary["failures"]],
        unapplied_labels=unapplied_labels,
    )


def summarize_run(connection: Connection, run: Run, *, in_full: bool) -> dict[str, Any]:
    """Adds a run up as JSON, which it stores when it ends so that its dashboard opens at once.

    Without `in_full`, it leaves out the figures that are too slow to keep up while a large run goes.
    """
    tokens = figures.token_totals(connection, run.id) if in_full else TokenTotals(None, None)
    return {
        "metrics": [asdict(metric) for metric in _metric_summaries(connection, run.id, in_full=in_full)],
        **_figures_that_grades_change(connection, run, in_full=in_full),
        "suspicion": suspicion_about(connection, run) if in_full else None,
        "errors": figures.common_errors(connection, run.id, _ERRORS_SHOWN) if run.with_errors else [],
        "latency_ms": _latency_figures(figures.latencies(connection, run.id)) if in_full else {},
        "input_tokens": tokens.input,
        "output_tokens": tokens.output,
        "unstable": figures.count_unstable(connection, run.id) if run.repeats > 1 else 0,
    }


def _figures_that_grades_change(connection: Connection, run: Run, *, in_full: bool) -> dict[str, Any]:
    return {
        "graded_at": run.grades.changed_at,
        "slices": _slices_of(connection, run) if in_full else [],
        "failures": _failures_of(connection, run) if in_full and run.failed else [],
    }


def _failures_of(connection: Connection, run: Run) -> list[tuple[int | None, str | None, int]]:
    """Each kind of failure, largest first: the metric's position or None for people, the cause, and the cases."""
    spec = run_store.spec_of(connection, run.id)
    groups: list[tuple[int | None, str | None, int]] = []
    for position, threshold in (quality_thresholds(spec) | hard_thresholds(spec)).items():
        by_cause = figures.failure_counts(connection, run.id, position, threshold)
        groups += [(position, cause, cases) for cause, cases in by_cause.items()]
    if by_people := figures.count_failed_by_people(connection, run.id):
        groups.append((None, None, by_people))
    return sorted(groups, key=lambda group: -group[2])


def _failure_group(spec: EvalSpec, position: int | None, cause: str | None, cases: int) -> FailureGroup:
    if position is None:
        return FailureGroup(None, None, cases, ResultFilter(graded=GradeFilter.FAILED_BY_PEOPLE))
    metric = spec.metrics[position]
    known_cause = FailureCause(cause) if cause else None
    wanted = ResultFilter(verdict=Verdict.FAILED, failure=(position, metric.threshold or 0, known_cause))
    return FailureGroup(titled_metric(metric.label), known_cause, cases, wanted)


def _metric_summaries(connection: Connection, run_id: int, *, in_full: bool) -> list[MetricSummary]:
    specs = run_store.spec_of(connection, run_id).metrics
    counts_by_value: list[dict[float, int]] = [{} for _ in specs]
    counts_by_state: list[dict[ScoreState, int]] = [{} for _ in specs]
    for position, state, value, count in figures.score_counts(connection, run_id):
        if value is None:
            counts_by_state[position][state] = count
        else:
            counts_by_value[position][value] = count
    summaries = []
    for position, spec in enumerate(specs):
        summary = summarize(spec, counts_by_value[position], counts_by_state[position])
        metric = metric_of(spec.kind)
        if in_full and metric and metric.overall:
            tallies = figures.tally_counts(connection, run_id, position)
            if tallies:
                summary = replace(summary, overall=metric.overall(tallies))
        summaries.append(summary)
    return summaries


def _slices_of(connection: Connection, run: Run) -> list[Slice]:
    if not run.decided and not run.unsure:
        return []
    cases = figures.groups_of_cases(connection, run.id)
    return slices((((case.passed_repeats, case.unsure_repeats), case.groups) for case in cases), run.repeats)


def _latency_figures(latencies: Sequence[float]) -> dict[str, float]:
    if not latencies:
        return {}
    median, p95, highest = quantiles(Counter(latencies), (0.5, 0.95, 1))
    return {"median": median, "p95": p95, "max": highest, "mean": fmean(latencies)}


def report_record(report: RunReport) -> dict[str, Any]:
    """A run's figures, as `--json` prints them."""
    run = report.run
    return {
        "id": run.uuid,
        "name": run.name,
        "dataset": run.dataset_name,
        "status": run.status,
        "message": run.message,
        "total": run.total,
        "passed": run.passed,
        "failed": run.failed,
        "unsure": run.unsure,
        "graded": run.grades.graded,
        "errored": run.errored,
        "unscored": run.unscored,
        "pass_rate": run.pass_rate,
        "highest_pass_rate": run.highest_pass_rate,
        "pending": run.total - run.done,
        "created_at": run.created_at.isoformat(),
        "repeats": run.repeats,
        "scoring_calls": run.scoring_calls,
        "cost": run.whole_cost,
        "scoring_cost": run.whole_scoring_cost,
        "latency_ms": report.latency_ms,
        "input_tokens": report.input_tokens,
        "output_tokens": report.output_tokens,
        "unstable": report.unstable,
        "metrics": {metric.name: _metric_record(metric) for metric in report.metrics},
    }


def _metric_record(metric: MetricSummary) -> dict[str, Any]:
    return {
        "scored": metric.scored,
        "passed": metric.passed,
        "unsure": metric.unsure,
        "errors": metric.errors,
        "not_applicable": metric.not_applicable,
        "mean": metric.mean,
        "median": metric.median,
        "threshold": metric.threshold,
        "informational": metric.informs,
        **metric.percentiles,
        **metric.overall,
    }
