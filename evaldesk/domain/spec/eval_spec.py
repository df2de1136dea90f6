"""The eval spec: what the wizard builds, an eval file holds and a run freezes."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.spec.connection_spec import ConnectionSpec
from evaldesk.domain.spec.model_spec import ModelSpec, PromptSpec
from evaldesk.domain.spec.sections import MAX_CONCURRENCY, CallSettings, Section, parse

MAX_REPEATS = 50
CALLING_SECTIONS: dict[str, type[CallSettings]] = {
    "connection": ConnectionSpec,
    "prompt": PromptSpec,
    "judge": ModelSpec,
    "embeddings": ModelSpec,
}
ReferenceKind = Literal["numbers", "labels", "short", "prose", "json", "none"]


class MetricSpec(Section):
    """Keys besides these are the metric's own settings, which the registry checks."""

    model_config = ConfigDict(extra="allow")
    kind: str
    name: str | None = Field(default=None, min_length=1, max_length=200, title=later("Name"))
    threshold: float | None = Field(default=None, ge=0, le=1, title=later("Passes from"))
    strict: bool = Field(default=False, title=later("Strict: only a perfect score counts"))
    informational: bool | None = None
    """It passes or fails no case. None leaves that to the metric."""
    version: int | None = None
    """Of the metric, as a run records it. A new run always takes today's."""

    @property
    def label(self) -> str:
        return self.name or self.kind


class Collection(Section):
    """A saved set of metrics. It names saved models."""

    metrics: list[MetricSpec] = Field(min_length=1, title=later("Metrics"))
    judge: str | None = None
    embeddings: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require_distinct_names(self.metrics)
        return self


class CaseChoice(Section):
    search: str = ""
    tag: str | None = None
    sample: int | None = Field(default=None, ge=1)
    seed: int = 0


class AutoChoice(Section):
    """What `auto` found a dataset to hold. Until it has looked, `references` is None."""

    references: ReferenceKind | None = None
    passages: bool = False
    tools: bool = False


class EvalSpec(Section):
    name: str
    dataset: str = Field(min_length=1)
    concurrency: int = Field(default=20, ge=1, le=MAX_CONCURRENCY)
    repeats: int = Field(default=1, ge=1, le=MAX_REPEATS)
    cases: CaseChoice | None = None
    columns: dict[str, str] = {}
    connection: ConnectionSpec | None = None
    prompt: PromptSpec | None = None
    judge: ModelSpec | None = None
    embeddings: ModelSpec | None = None
    collection: str | None = None
    auto: AutoChoice | None = None
    metrics: list[MetricSpec] = []
    addresses: dict[str, str] = {}
    """By model section: a salted hash of the address that it really called, as a run records it."""
    cache: bool = True
    summary: bool = True
    """Whether the judge sums up the failures."""
    language: str | None = None
    """Of the judge's reasons. A run freezes the user's own."""

    @property
    def source(self) -> ConnectionSpec | PromptSpec | None:
        return self.connection or self.prompt

    @property
    def is_async(self) -> bool:
        return self.connection is not None and self.connection.async_responses

    def calling_sections(self, *, with_source: bool = True) -> list[CallSettings]:
        return [section for section in (self.source if with_source else None, self.judge, self.embeddings) if section]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.metrics and not self.auto:
            raise ValueError(tr("Choose at least one metric, or the collection “auto”."))
        if self.connection and self.prompt:
            raise ValueError(tr("Give either [connection] or [prompt], not both."))
        if self.repeats > 1 and not self.source:
            raise ValueError(tr("Stored outputs are the same every time, so they cannot be repeated."))
        _require_distinct_names(self.metrics)
        return self


def parse_spec(data: Mapping[str, Any]) -> EvalSpec:
    return parse(EvalSpec, data)


def _require_distinct_names(metrics: Sequence[MetricSpec]) -> None:
    labels = [metric.label for metric in metrics]
    if repeated := [label for label in labels if labels.count(label) > 1]:
        raise ValueError(tr("Two metrics are called “{name}”. Give one of them a name.", name=repeated[0]))
