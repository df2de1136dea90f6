"""Finds the patterns and problems in a run that need no model to find."""

from evaldesk.analysis.distributions import MetricSummary
from evaldesk.domain.observations import (
    CommonError,
    ExtremeRate,
    NearlyAllPassed,
    NearlyNonePassed,
    Observation,
    Suspicion,
    UnscoredCases,
    UnstableCases,
    UnsureCases,
    WeakestMetric,
    WeakSlice,
)
from evaldesk.metrics.registry import metric_of
from evaldesk.services.results.extreme_rates import is_near_all, is_near_zero
from evaldesk.services.results.metric_names import titled_metric
from evaldesk.services.results.reports import RunReport

_SLICES_SHOWN = 2
_WHOLE_TEXT_KINDS = ("exact_match", "label_match")


def observations(report: RunReport) -> list[Observation]:
    """What stands out in a run, the most pressing first."""
    run = report.run
    found: list[Observation] = []
    if rate := extreme_rate(report):
        found.append(rate)
    if run.unsure:
        found.append(UnsureCases(run.unsure, _could_judge_settle(report)))
    if weakest := _weakest_metric(report):
        found.append(weakest)
    for entry in report.weak_slices[:_SLICES_SHOWN]:
        found.append(WeakSlice(entry.key, entry.value, passed=round(entry.passed), total=entry.cases))
    found += [CommonError(error.message, error.cases) for error in report.errors]
    if run.unscored and run.scored_by:
        found.append(UnscoredCases(run.unscored))
    if report.unstable:
        found.append(UnstableCases(report.unstable))
    return found


def extreme_rate(report: RunReport) -> ExtremeRate | None:
    """A pass rate near 0 or 100%, with its likely cause. None for an ordinary one."""
    cause = Suspicion(report.suspicion or Suspicion.UNKNOWN)
    if is_near_all(report.run):
        return NearlyAllPassed(cause)
    if not is_near_zero(report.run):
        return None
    strictest = _strictest_metric(report)
    if cause is Suspicion.LONGER and not _compares_whole_text(strictest):
        cause = Suspicion.UNKNOWN
    return NearlyNonePassed(cause, titled_metric(strictest.name))


def _strictest_metric(report: RunReport) -> MetricSummary:
    deciding = [metric for metric in report.metrics if not metric.informs]
    scored = [metric for metric in deciding if metric.scored]
    # A case that failed in one repeat and erred in another has no mean score, so no metric may have any.
    return min(scored, key=lambda metric: metric.passed / metric.scored, default=deciding[0])


def _compares_whole_text(metric: MetricSummary) -> bool:
    """Whether the metric counts further words against an output that holds the right answer."""
    definition = metric_of(metric.kind)
    return metric.kind in _WHOLE_TEXT_KINDS or (definition is not None and definition.measures_wording)


def _could_judge_settle(report: RunReport) -> bool:
    is_answer_match_unsure = any(metric.unsure and metric.kind == "answer_match" for metric in report.metrics)
    return is_answer_match_unsure and not report.spec.judge


def _weakest_metric(report: RunReport) -> WeakestMetric | None:
    deciding = {position: metric for position, metric in enumerate(report.metrics) if not metric.informs}
    if len(deciding) < 2:
        return None
    position = max(deciding, key=lambda position: deciding[position].failed)
    weakest = deciding[position]
    if not weakest.failed:
        return None
    return WeakestMetric(titled_metric(weakest.name), position, weakest.threshold, weakest.failed, weakest.scored)
