"""Finds the metrics, and turns a spec's entries into scorers."""

import importlib
import pkgutil
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

import evaldesk.metrics.scorers
from evaldesk.clients.failures import CallFailed
from evaldesk.domain.cases import Content, field_label
from evaldesk.domain.errors import InvalidInput, StorageError
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Generation, Score
from evaldesk.domain.sections import explain
from evaldesk.domain.spec import MetricSpec
from evaldesk.metrics.base import OUTPUT, Attempt, Metric, ModelMetric, PlainMetric, Settings

if TYPE_CHECKING:
    from evaldesk.metrics.models import Models


@cache
def metric_kinds() -> list[str]:
    """A metric's file is named after its kind, so a run loads only the metrics that it uses."""
    return [module.name for module in pkgutil.iter_modules(evaldesk.metrics.scorers.__path__)]


def metric_of(kind: str) -> Metric[Any] | None:
    return (
        importlib.import_module(f"{evaldesk.metrics.scorers.__name__}.{kind}").METRIC
        if kind in metric_kinds()
        else None
    )


def metric_title(name: str) -> str:
    """A metric that has no name of its own goes by its kind."""
    return tr(metric.title) if (metric := metric_of(name)) else name


def all_metrics() -> dict[str, Metric[Any]]:
    return {kind: metric for kind in metric_kinds() if (metric := metric_of(kind))}


@dataclass(frozen=True)
class Scorer:
    name: str
    threshold: float
    strict: bool
    metric: Metric[Any]
    settings: Settings
    needs: tuple[str, ...]

    @property
    def uses(self) -> str | None:
        return self.metric.uses if isinstance(self.metric, ModelMetric) else None

    def frozen_spec(self) -> MetricSpec:
        """The entry with its defaults written out, so that a later default cannot change a run."""
        settings = self.settings.model_dump(by_alias=True, exclude_none=True)
        return MetricSpec(
            kind=self.metric.kind, name=self.name, threshold=self.threshold, strict=self.strict, **settings
        )

    def score(self, generation: Generation, content: Content) -> Score:
        """For a metric that calls no model. `content` includes the fields that the app supplied."""
        assert isinstance(self.metric, PlainMetric)
        try:
            return self._obstacle(generation, content) or self._finished(
                self.metric.score(self._attempt(generation, content), self.settings)
            )
        except Exception as error:
            return _tripped(error)

    async def assess(self, generation: Generation, content: Content, models: Models) -> Score:
        """For a metric that calls a model. Raises `CallFailed`."""
        assert isinstance(self.metric, ModelMetric)
        try:
            return self._obstacle(generation, content) or self._finished(
                await self.metric.assess(self._attempt(generation, content), self.settings, models)
            )
        except CallFailed, StorageError:
            raise
        except Exception as error:
            return _tripped(error)

    def _attempt(self, generation: Generation, content: Content) -> Attempt:
        return Attempt(generation.output or "", content, generation.latency_ms, self.strict)

    def _obstacle(self, generation: Generation, content: Content) -> Score | None:
        if generation.error is not None:
            return Score.error(tr("Not scored, because the call went wrong."))
        left_empty = None
        for key in self.needs:
            value = generation.output if key == OUTPUT else content.field(key)
            if (
                value.strip()
                if isinstance(value, str)
                else any(not isinstance(item, str) or item.strip() for item in value or ())
            ):
                continue
            if key == OUTPUT and value is None:
                return Score.not_applicable(tr("The case has no stored output."))
            if key != OUTPUT and not (
                key in ("retrieval_context", "tools_called") and key in (generation.fields or ())
            ):
                return Score.not_applicable(tr("The case's field “{field}” is empty.", field=field_label(key)))
            left_empty = key
        if left_empty is None or self.metric.scores_empty:
            return None
        if left_empty == OUTPUT:
            return Score.of(0, tr("The output is empty."))
        return Score.of(0, tr("The app returned nothing for “{field}”.", field=field_label(left_empty)))

    def _finished(self, score: Score) -> Score:
        return score._replace(value=0.0) if self.strict and score.value is not None and score.value < 1 else score


def scorer_for(spec: MetricSpec, *, by_title: bool = False) -> Scorer:
    if not (metric := metric_of(spec.kind)):
        raise InvalidInput(
            tr("Unknown metric kind “{kind}”. Known kinds: {known}.", kind=spec.kind, known=", ".join(metric_kinds()))
        )
    try:
        settings = metric.settings.model_validate(spec.model_extra or {})
    except ValidationError as error:
        problem = explain(error, metric.settings, list(MetricSpec.model_fields), by_title=by_title)
        name = spec.name or (tr(metric.title) if by_title else spec.kind)
        raise InvalidInput(tr("Metric “{name}”: {problem}", name=name, problem=problem)) from None
    threshold = 1.0 if spec.strict else metric.threshold if spec.threshold is None else spec.threshold
    return Scorer(spec.label, threshold, spec.strict, metric, settings, metric.needs + settings.further_needs())


def _tripped(error: Exception) -> Score:
    """One case that trips a scorer must not end the run."""
    return Score.error(f"{type(error).__name__}: {error}")
