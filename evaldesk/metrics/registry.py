"""Finds the metrics, and turns a spec's entries into scorers."""

import importlib
import pkgutil
from collections.abc import Sequence
from functools import cache
from typing import Any

from pydantic import ValidationError

import evaldesk.metrics.scorers
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.eval_spec import MetricSpec, ScoringSpec
from evaldesk.domain.spec.sections import explain
from evaldesk.metrics.base import Metric
from evaldesk.metrics.scorer import Scorer


@cache
def metric_kinds() -> list[str]:
    """A metric's file is named after its kind, so a run loads only the metrics that it uses."""
    return [module.name for module in pkgutil.iter_modules(evaldesk.metrics.scorers.__path__)]


def metric_of(kind: str) -> Metric[Any] | None:
    """The metric of a kind, or None if this version has none, as for an imported one."""
    if kind not in metric_kinds():
        return None
    metric: Metric[Any] = importlib.import_module(f"{evaldesk.metrics.scorers.__name__}.{kind}").METRIC
    return metric


def metric_title(name: str) -> str:
    """A metric that has no name of its own goes by its kind."""
    return tr(metric.title) if (metric := metric_of(name)) else name


def all_metrics() -> dict[str, Metric[Any]]:
    return {kind: metric for kind in metric_kinds() if (metric := metric_of(kind))}


def scorer_for(spec: MetricSpec, *, by_title: bool = False) -> Scorer:
    """Check a metric's entry, and fill in its defaults. `by_title` words a mistake as the form would."""
    if not (metric := metric_of(spec.kind)):
        raise InvalidInput(
            tr("Unknown metric kind “{kind}”. Known kinds: {known}.", kind=spec.kind, known=", ".join(metric_kinds()))
        )
    try:
        settings = metric.settings.model_validate(spec.options)
    except ValidationError as error:
        problem = explain(error, metric.settings, list(MetricSpec.model_fields), by_title=by_title)
        name = spec.name or (tr(metric.title) if by_title else spec.kind)
        raise InvalidInput(tr("Metric “{name}”: {problem}", name=name, problem=problem)) from None
    threshold = metric.threshold if spec.threshold is None else spec.threshold
    if spec.strict:
        threshold = 1.0
    informs = metric.informs if spec.informational is None else spec.informational
    return Scorer(spec.label, threshold, spec.strict, informs, metric, settings)


def deciding_thresholds(scorers: Sequence[Scorer]) -> dict[int, float]:
    """The thresholds of the metrics that pass or fail a case, by position."""
    return {position: scorer.threshold for position, scorer in enumerate(scorers) if not scorer.informs}


def hard_thresholds(scoring: ScoringSpec) -> dict[int, float]:
    """The thresholds of a frozen spec's hard checks that decide, by position."""
    return {position: threshold for position, threshold in _thresholds(scoring).items() if _is_hard(scoring, position)}


def quality_thresholds(scoring: ScoringSpec) -> dict[int, float]:
    """The thresholds of its other deciding metrics, which a person's grade outranks."""
    return {position: value for position, value in _thresholds(scoring).items() if not _is_hard(scoring, position)}


def _thresholds(scoring: ScoringSpec) -> dict[int, float]:
    return {position: each.threshold or 0 for position, each in enumerate(scoring.metrics) if not each.informational}


def _is_hard(scoring: ScoringSpec, position: int) -> bool:
    metric = metric_of(scoring.metrics[position].kind)
    return metric is not None and metric.is_hard_check
