"""A run in figures and in plain sentences."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple

from evaldesk.analysis.calibration import FEWEST_LABELS
from evaldesk.analysis.distributions import MetricSummary, quantiles, summarize
from evaldesk.analysis.setups import scoring_differences
from evaldesk.analysis.slices import Slice, slices
from evaldesk.analysis.statistics import wilson_interval
from evaldesk.domain.cases import field_label
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.outcomes import ScoreState, Verdict
from evaldesk.domain.runs import ResultFilter, Run
from evaldesk.metrics.registry import metric_of, metric_title
from evaldesk.services.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.store import figures
from evaldesk.store import labels as label_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection

# Up to this size, the costlier figures are also kept up while the run goes.
_SMALL_RUN = 5000
_ERRORS_SHOWN = 3
_SLICES_SHOWN = 2
_REVIEWS_CONSULTED = 10
_SMALLEST_WEAK_SLICE = 5


class Observation(NamedTuple):
    text: str
    tone: str
    cases: ResultFilter


@dataclass(frozen=True)
class RunReport:
    run: Run
    spec: dict[str, Any]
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

    @property
    def headline(self) -> str:
        run = self.run
        if not run.done:
            return tr("No case has been evaluated yet.")
        if run.errored == run.total:
            return tr("Every case ended in an error, so there is no pass rate.")
        if run.done < run.total:
            return tr("{passed:,} of the {done:,} cases evaluated so far passed.", passed=run.passed, done=run.done)
        passes = trn(
            "{passed:,} of {n} case passed ({rate:.1%}).",
            "{passed:,} of {n} cases passed ({rate:.1%}).",
            run.total,
            passed=run.passed,
            rate=run.pass_rate,
        )
        errors = trn("{n} ended in an error.", "{n} ended in errors.", run.errored) if run.errored else ""
        return " ".join(
            filter(None, (passes if run.has_pass_rate else tr("No case was scored."), errors, self.unmeasured))
        )

    @property
    def unmeasured(self) -> str:
        """Names the metrics that the pass rate says nothing about."""
        names = ", ".join(metric_title(m.name) for m in self.metrics if m.not_applicable and not m.scored)
        return names and tr("Not measured, for lack of a field: {metrics}.", metrics=names)

    @property
    def themes_credit(self) -> str:
        assert self.themes
        return trn(
            "Written by AI ({model}) from a sample of {n} failed case. It can be wrong.",
            "Written by AI ({model}) from a sample of {n} failed cases. It can be wrong.",
            self.themes["sampled"],
            model=self.themes["model"],
        )

    def is_weak(self, entry: Slice) -> bool:
        """A small slice is often low by chance, so its whole interval must lie below the run's rate."""
        highest = wilson_interval(entry.passed, entry.cases)[1]
        return entry.cases >= _SMALLEST_WEAK_SLICE and highest < self.run.passed / self.run.done

    @property
    def observations(self) -> list[Observation]:
        """Patterns and problems that need no model to find."""
        run, found = self.run, []
        position, weakest = max(enumerate(self.metrics), key=lambda entry: entry[1].scored - entry[1].passed)
        if (short := weakest.scored - weakest.passed) and len(self.metrics) > 1:
            text = tr(
                "The weakest metric is {metric}: {short:,} of {scored:,} fall below {threshold:g}.",
                metric=metric_title(weakest.name),
                short=short,
                scored=weakest.scored,
                threshold=weakest.threshold,
            )
            found.append(Observation(text, "bad", ResultFilter(score_range=(position, 0, weakest.threshold))))
        weak = [entry for entry in self.slices if self.is_weak(entry)]
        for entry in weak[:_SLICES_SHOWN]:
            text = tr(
                "“{slice}” does worse than the rest: {passed:,} of {cases:,} passed.",
                slice=slice_name(entry.key, entry.value),
                passed=entry.passed,
                cases=entry.cases,
            )
            found.append(Observation(text, "bad", ResultFilter(group=(entry.key, entry.value))))
        for message, count in self.errors:
            text = trn("{n} case erred with: {error}", "{n} cases erred with: {error}", count, error=message)
            text += "" if message.endswith((".", "…", "}")) else " …"
            found.append(Observation(text, "warning", ResultFilter(verdict=Verdict.ERRORED, error=message)))
        if run.unscored:
            text = trn(
                "No metric applied to {n} case, so it does not count as passed.",
                "No metric applied to {n} cases, so they do not count as passed.",
                run.unscored,
            )
            found.append(Observation(text, "muted", ResultFilter(verdict=Verdict.UNSCORED)))
        if self.unstable:
            text = trn(
                "{n} case passed in some repeats and failed in others.",
                "{n} cases passed in some repeats and failed in others.",
                self.unstable,
            )
            found.append(Observation(text, "warning", ResultFilter(unstable=True)))
        return found


def slice_name(key: str, value: str) -> str:
    return value if key == "tags" else f"{field_label(key)}: {value}"


def run_report(workspace: Workspace, run_id: int) -> RunReport:
    with workspace.database.reading() as connection:
        run = existing_run(connection, run_id)
        spec, kept, themes = (run_store.detail(connection, run_id, column) for column in ("spec", "summary", "themes"))
        summary = kept or summarize_run(connection, run, in_full=not run.is_active or run.total <= _SMALL_RUN)
    typed = {
        "metrics": [MetricSummary(**entry) for entry in summary["metrics"]],
        "slices": [Slice(*entry) for entry in summary["slices"]],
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
        specs = {each.id: run_store.detail(connection, each.id, "spec") for each in [run, *reviewable] if reviewable}
    alike = [
        other
        for other in reviewable
        if not scoring_differences(specs[run.id], specs[other.id], {"judge", "embeddings"})
    ]
    for other in sorted(alike, key=lambda other: other.id != run.id)[:_REVIEWS_CONSULTED]:
        # Only now, since it loads NumPy.
        from evaldesk.services.reviewing import review_of

        if (review := review_of(workspace, other.id)).trust[0]:
            return review.doubt
    return ""


def summarize_run(connection: Connection, run: Run, *, in_full: bool) -> dict[str, Any]:
    """As JSON, which a run keeps from its end so that its dashboard opens at once."""
    times = figures.latencies(connection, run.id) if in_full else ()
    latency = (
        dict(zip(("median", "p95", "max"), quantiles(Counter(times), (0.5, 0.95, 1)), strict=True)) if times else {}
    )
    groups = figures.groups_of_cases(connection, run.id) if in_full and run.decided else ()
    input_tokens, output_tokens = figures.token_totals(connection, run.id) if in_full else (None, None)
    return {
        "metrics": [asdict(metric) for metric in _metrics(connection, run.id, in_full=in_full)],
        "slices": slices((verdict == Verdict.PASSED, own) for _, verdict, own in groups if verdict),
        "errors": figures.common_errors(connection, run.id, _ERRORS_SHOWN) if run.errored else [],
        "latency_ms": latency | ({"mean": fmean(times)} if times else {}),
        "input_tokens": input_tokens,
        "output_tokens": output_tokens,
        "unstable": figures.count_unstable(connection, run.id) if run.repeats > 1 else 0,
    }


def report_record(report: RunReport) -> dict[str, Any]:
    run = report.run
    shown = ("scored", "passed", "errors", "not_applicable", "mean", "median", "threshold")
    return {
        "id": run.uuid,
        "name": run.name,
        "dataset": run.dataset_name,
        **{
            key: getattr(run, key)
            for key in ("status", "message", "total", "passed", "failed", "errored", "unscored", "pass_rate")
        },
        "pending": run.total - run.done,
        "created_at": run.created_at.isoformat(),
        **{key: getattr(run, key) for key in ("repeats", "cost", "scoring_cost", "scoring_calls")},
        **{key: getattr(report, key) for key in ("latency_ms", "input_tokens", "output_tokens", "unstable")},
        "metrics": {
            m.name: {key: getattr(m, key) for key in shown} | m.percentiles | m.overall for m in report.metrics
        },
    }


def _metrics(connection: Connection, run_id: int, *, in_full: bool) -> list[MetricSummary]:
    specs = run_store.detail(connection, run_id, "spec")["metrics"]
    values: list[dict[float, int]] = [{} for _ in specs]
    states: Counter[tuple[int, ScoreState]] = Counter()
    for position, state, value, count in figures.score_counts(connection, run_id):
        if value is None:
            states[position, state] += count
        else:
            values[position][value] = count
    summaries = []
    for position, spec in enumerate(specs):
        summary = summarize(
            spec, values[position], states[position, ScoreState.ERROR], states[position, ScoreState.NOT_APPLICABLE]
        )
        metric = metric_of(spec["kind"])
        if in_full and metric and metric.overall and (tallies := figures.tally_counts(connection, run_id, position)):
            summary = replace(summary, overall=metric.overall(tallies))
        summaries.append(summary)
    return summaries
