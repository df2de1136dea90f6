"""Finds the metrics, and turns a spec's entries into scorers."""

import importlib
import pkgutil
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import ValidationError

import evaldesk.metrics
from evaldesk.domain.cases import Content, field_label
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Generation, Score
from evaldesk.domain.spec import MetricSpec, explain
from evaldesk.metrics.base import Metric, Settings


@cache
def all_metrics() -> dict[str, Metric[Any]]:
    modules = (
        importlib.import_module(f"{evaldesk.metrics.__name__}.{module.name}")
        for module in pkgutil.iter_modules(evaldesk.metrics.__path__)
    )
    return {module.METRIC.kind: module.METRIC for module in modules if hasattr(module, "METRIC")}


@dataclass(frozen=True)
class Scorer:
    name: str
    threshold: float
    metric: Metric[Any]
    settings: Settings

    @property
    def title(self) -> str:
        return tr(self.metric.title) if self.name == self.metric.kind else self.name

    def frozen_spec(self) -> MetricSpec:
        """The entry with its defaults written out, so that a later default cannot change a run."""
        return MetricSpec(kind=self.metric.kind, name=self.name, threshold=self.threshold, **self.settings.model_dump())

    def score(self, generation: Generation, content: Content) -> Score:
        if generation.error is not None:
            return Score.error(tr("There is no output to score."))
        if generation.output is None:
            return Score.not_applicable(tr("The case has no stored output."))
        for key in self.metric.needs:
            value = content.field(key)
            if not (value.strip() if isinstance(value, str) else value):
                return Score.not_applicable(tr("The case's field “{field}” is empty.", field=field_label(key)))
        if not generation.output.strip():
            return Score.of(0, tr("The output is empty."))
        try:
            return self.metric.score(generation.output, content, self.settings)
        except Exception as error:
            # One case that trips a scorer must not end the run.
            return Score.error(f"{type(error).__name__}: {error}")


def scorer_for(spec: MetricSpec) -> Scorer:
    metric = all_metrics().get(spec.kind)
    if metric is None:
        raise InvalidInput(
            tr(
                "Unknown metric kind “{kind}”. Known kinds: {known}.",
                kind=spec.kind,
                known=", ".join(all_metrics()),
            )
        )
    try:
        settings = metric.settings.model_validate(spec.model_extra or {})
    except ValidationError as error:
        problem = explain(error, metric.settings, also_known=list(MetricSpec.model_fields))
        raise InvalidInput(tr("Metric “{name}”: {problem}", name=spec.label, problem=problem)) from None
    threshold = metric.threshold if spec.threshold is None else spec.threshold
    return Scorer(spec.label, threshold, metric, settings)
