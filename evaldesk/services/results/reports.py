"""A run in figures and in plain sentences."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

from evaldesk.analysis.calibration import FEWEST_LABELS
from evaldesk.analysis.distributions import MetricSummary, quantiles, summarize
from evaldesk.analysis.slices import Slice, slices, weak_slices, worst_first
from evaldesk.domain.cases import field_label
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.outcomes import ScoreState
from evaldesk.domain.runs import Run
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.metrics.comparability import measures_only_wording, outdated_metrics, scoring_differences
from evaldesk.metrics.registry import metric_of, metric_title
from evaldesk.presentation.wording import pass_rate_text
from evaldesk.services.results.extreme_rates import suspicion_about
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.store import figures
from evaldesk.store import labels as label_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection

# Up to this size, the costlier figures are also kept up while the run goes.
_SMALL_RUN = 5000
_ERRORS_SHOWN = 3
_REVIEWS_CONSULTED = 10


@dataclass(frozen=True)
class RunReport:
    run: Run
    spec: EvalSpec
    metrics: list[MetricSummary]
    slices: list[Slice]
    errors: list[tuple[str, int]]
    latency_ms: dict[str, float]
    input_tokens: int | None
    output_tokens: int | None
    unstable: int
    themes: dict[str, Any] | None
    doubt: str
    """Set if the user's review speaks against the verdicts."""
    suspicion: str | None = None
    """The likely cause of a pass rate near 0 or 100%, as a `Suspicion`."""

    @property
    def headline(self) -> str:
        run = self.run
        if not run.done:
            return tr("No case has been evaluated yet.")
        if run.errored == run.total:
            return tr("Every case ended in an error, so there is no pass rate.")
        if run.done < run.total:
            return tr("{passed:,} of the {done:,} cases evaluated so far passed.", passed=run.passed, done=run.done)
        errors = trn("{n} ended in an error.", "{n} ended in errors.", run.errored) if run.errored else ""
        return " ".join(filter(None, (self._passes, errors, self.unmeasured)))

    @property
    def _passes(self) -> str:
        run, rate = self.run, pass_rate_text(self.run)
        if not run.scored_by:
            return tr("No metric decides, so there is no pass rate.")
        if not run.has_pass_rate:
            return tr("No case was scored.")
        if run.unsure:
            return trn(
                "{rate} passed: {n} case needs a look.", "{rate} passed: {n} cases need a look.", run.unsure, rate=rate
            )
        if run.repeats > 1:
            text = tr(
                "{passed:,} of {count:,} outputs passed ({rate}).",
                passed=run.passed_repeats,
                count=run.total * run.repeats,
                rate=rate,
            )
        else:
            text = trn(
                "{passed:,} of {n} case passed ({rate}).",
                "{passed:,} of {n} cases passed ({rate}).",
                run.total,
                passed=run.passed,
                rate=rate,
            )
        if measures_only_wording(self.spec):
            text += " " + tr("A pass means only that the wording is close to the reference's.")
        return text

    @property
    def unmeasured(self) -> str:
        """Names the metrics that the pass rate says nothing about."""
        unused = (m for m in self.metrics if m.not_applicable and not m.scored and not m.unsure)
        names = ", ".join(metric_title(metric.name) for metric in unused)
        return names and tr("Not measured, for lack of a field: {metrics}.", metrics=names)

    @property
    def outdated(self) -> str:
        """Says so if today's metrics might score the run differently."""
        names = ", ".join(map(metric_title, outdated_metrics(self.spec)))
        return names and tr(
            "An earlier version of {metrics} scored this run. Re-score it to compare it with newer runs.",
            metrics=names,
        )

    @cached_property
    def weak_slices(self) -> list[Slice]:
        run = self.run
        whole = Slice("", "", run.done, run.passed_repeats / run.repeats, run.unsure_repeats / run.repeats)
        weak = weak_slices(self.slices, whole)
        return [entry for entry in self.slices if entry in weak]

    @property
    def themes_credit(self) -> str:
        assert self.themes
        return trn(
            "Written by AI ({model}) from a sample of {n} failed case. It can be wrong.",
            "Written by AI ({model}) from a sample of {n} failed cases. It can be wrong.",
            self.themes["sampled"],
            model=self.themes["model"],
        )


def slice_name(key: str, value: str) -> str:
    return value if key == "tags" else f"{field_label(key)}: {value}"


def run_report(workspace: Workspace, run_id: int) -> RunReport:
    with workspace.database.reading() as connection:
        run = existing_run(connection, run_id)
        spec = run_store.spec_of(connection, run_id)
        kept = run_store.detail(connection, run_id, "summary")
        themes = run_store.detail(connection, run_id, "themes")
        summary = kept or summarize_run(connection, run, in_full=not run.is_active or run.total <= _SMALL_RUN)
    typed = {
        "metrics": [MetricSummary(**entry) for entry in summary["metrics"]],
        "slices": worst_first(Slice(*entry) for entry in summary["slices"]),
        "errors": [tuple(entry) for entry in summary["errors"]],
    }
    return RunReport(run=run, spec=spec, themes=themes, doubt=doubt_about(workspace, run), **summary | typed)


def doubt_about(workspace: Workspace, run: Run) -> str:
    """What a review of this run, or else of another that was scored the same way, holds against its verdicts."""
    with workspace.database.reading() as connection:
        # A live dashboard reloads too often for it.
        labels = 0 if run.is_active else label_store.count(connection, run.dataset_id, workspace.user)
        reviewable = [
            other
            for other in (run_store.every(connection) if labels else ())
            if other.dataset_id == run.dataset_id
            and not other.is_active
            and labels >= min(FEWEST_LABELS, other.decided) > 0
        ]
        specs = {each.id: run_store.spec_of(connection, each.id) for each in [run, *reviewable] if reviewable}
    alike = [other for other in reviewable if not scoring_differences(specs[run.id], specs[other.id])]
    for other in sorted(alike, key=lambda other: other.id != run.id)[:_REVIEWS_CONSULTED]:
        # Only now, since it loads NumPy.
        from evaldesk.services.results.reviews import review_of

        if (review := review_of(workspace, other.id)).trust[0]:
            return review.doubt
    return ""


def summarize_run(connection: Connection, run: Run, *, in_full: bool) -> dict[str, Any]:
    """As JSON, which a run keeps from its end so that its dashboard opens at once."""
    times = figures.latencies(connection, run.id) if in_full else ()
    latency = (
        dict(zip(("median", "p95", "max"), quantiles(Counter(times), (0.5, 0.95, 1)), strict=True)) if times else {}
    )
    groups = figures.groups_of_cases(connection, run.id) if in_full and run.decided + run.unsure else ()
    input_tokens, output_tokens = figures.token_totals(connection, run.id) if in_full else (None, None)
    return {
        "metrics": [asdict(metric) for metric in _metrics(connection, run.id, in_full=in_full)],
        "slices": slices((((case.passed_repeats, case.unsure_repeats), case.groups) for case in groups), run.repeats),
        "suspicion": suspicion_about(connection, run) if in_full else None,
        "errors": figures.common_errors(connection, run.id, _ERRORS_SHOWN) if run.with_errors else [],
        "latency_ms": latency | ({"mean": fmean(times)} if times else {}),
        "input_tokens": input_tokens,
        "output_tokens": output_tokens,
        "unstable": figures.count_unstable(connection, run.id) if run.repeats > 1 else 0,
    }


def report_record(report: RunReport) -> dict[str, Any]:
    run = report.run
    shown = ("scored", "passed", "unsure", "errors", "not_applicable", "mean", "median", "threshold")
    return {
        "id": run.uuid,
        "name": run.name,
        "dataset": run.dataset_name,
        **{
            key: getattr(run, key)
            for key in ("status", "message", "total", "passed", "failed", "unsure", "errored", "unscored")
        },
        "pass_rate": run.pass_rate,
        "highest_pass_rate": run.highest_pass_rate,
        "pending": run.total - run.done,
        "created_at": run.created_at.isoformat(),
        **{key: getattr(run, key) for key in ("repeats", "scoring_calls")},
        "cost": run.whole_cost,
        "scoring_cost": run.whole_scoring_cost,
        **{key: getattr(report, key) for key in ("latency_ms", "input_tokens", "output_tokens", "unstable")},
        "metrics": {
            m.name: {key: getattr(m, key) for key in shown} | {"informational": m.informs} | m.percentiles | m.overall
            for m in report.metrics
        },
    }


def _metrics(connection: Connection, run_id: int, *, in_full: bool) -> list[MetricSummary]:
    specs = run_store.spec_of(connection, run_id).metrics
    values: list[dict[float, int]] = [{} for _ in specs]
    states: list[dict[ScoreState, int]] = [{} for _ in specs]
    for position, state, value, count in figures.score_counts(connection, run_id):
        if value is None:
            states[position][state] = count
        else:
            values[position][value] = count
    summaries = []
    for position, spec in enumerate(specs):
        summary = summarize(spec, values[position], states[position])
        metric = metric_of(spec.kind)
        if in_full and metric and metric.overall and (tallies := figures.tally_counts(connection, run_id, position)):
            summary = replace(summary, overall=metric.overall(tallies))
        summaries.append(summary)
    return summaries
