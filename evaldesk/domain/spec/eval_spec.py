"""The eval spec: what the wizard builds, an eval file holds and a run freezes.

It has three parts: which cases, where their outputs come from, and how those are scored. In a file their keys stand
side by side. An experiment has variants in place of the one source.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.jobs import SpendingCap
from evaldesk.domain.spec.connection_spec import ConnectionSpec
from evaldesk.domain.spec.model_roles import MODEL_ROLES, RoleSections
from evaldesk.domain.spec.model_spec import ModelSpec, PromptSpec
from evaldesk.domain.spec.payloads import fields_in
from evaldesk.domain.spec.sections import MAX_CONCURRENCY, CallSettings, Section, parse, unchecked

SPEC_VERSION = 2
"""Rises when a key changes its meaning or its default. `_upgraded` then says what an older spec meant."""
MAX_REPEATS = 50
MAX_VARIANTS = 50
# Far beyond any real run, and within a database's integers.
_MOST_CALLS = 10**12
CALLING_SECTIONS: dict[str, type[CallSettings]] = {
    "connection": ConnectionSpec,
    "prompt": PromptSpec,
    **dict.fromkeys(MODEL_ROLES, ModelSpec),
}
"""The sections that name something to call, by key."""
type ReferenceKind = Literal["numbers", "labels", "short", "prose", "json", "none"]


class MetricSpec(Section):
    """One metric of a spec. Keys besides these are the metric's own settings, which the registry checks."""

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

    @property
    def options(self) -> dict[str, Any]:
        """The metric's own settings, as they were written."""
        return self.model_extra or {}


class Collection(RoleSections[str]):
    """A saved set of metrics, with the saved models that they use."""

    metrics: list[MetricSpec] = Field(min_length=1, title=later("Metrics"))

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require_distinct_names(self.metrics)
        return self


class CaseChoice(Section):
    """A filter on a dataset's cases, and a sample of those that match."""

    search: str = ""
    tag: str | None = None
    sample: int | None = Field(default=None, ge=1)
    seed: int = 0


class AutoChoice(Section):
    """What `auto` found a dataset to hold. Until it has looked, `references` is None."""

    references: ReferenceKind | None = None
    passages: bool = False
    tools: bool = False


class CasesSpec(Section):
    """Which cases are evaluated."""

    dataset: str = Field(min_length=1)
    columns: dict[str, str] = {}
    cases: CaseChoice | None = None


class OutputSource(Section):
    """Where the outputs come from. With none of these, they are the dataset's stored outputs."""

    connection: ConnectionSpec | None = None
    prompt: PromptSpec | None = None
    output_column: str | None = Field(default=None, min_length=1)
    """A column of the dataset that holds outputs. A run freezes its field key."""

    @property
    def source(self) -> ConnectionSpec | PromptSpec | None:
        """What is called for the outputs, if anything is."""
        return self.connection or self.prompt

    @property
    def stored_field(self) -> str:
        """The key of the case field that holds the outputs, if nothing is called."""
        return self.output_column or "actual_output"

    @property
    def has_dataset_tool_calls(self) -> bool:
        """Whether the tool calls in the dataset are this source's. They belong with the dataset's stored outputs."""
        return not self.source and self.stored_field == "actual_output"

    @property
    def is_async(self) -> bool:
        return self.connection is not None and self.connection.async_responses

    @property
    def fields_sent(self) -> set[str]:
        """The keys of the case fields that the app is given."""
        if self.prompt:
            return set(self.prompt.variables.values())
        return set(fields_in(self.connection.payload)) if self.connection else set()

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if self.connection and self.prompt:
            raise ValueError(tr("Give either [connection] or [prompt], not both."))
        if self.source and self.output_column:
            raise ValueError(tr("Outputs come either from “output_column” or from calls, not from both."))
        return self


class SourceSpec(OutputSource):
    """A source, and how often it is asked for each case."""

    repeats: int = Field(default=1, ge=1, le=MAX_REPEATS)


class VariantSpec(OutputSource):
    """One of the sources that an experiment tries."""

    name: str | None = None
    """If it is left out, one is made from what differs between the variants."""

    @model_validator(mode="after")
    def _check_variant(self) -> Self:
        if not self.source and not self.output_column:
            raise ValueError(tr("A variant needs a “prompt”, a “connection” or an “output_column”."))
        return self


class PairwiseSpec(Section):
    """What the judge goes by when it compares two outputs."""

    criteria: str | None = Field(default=None, max_length=10_000)
    baseline: str | None = None
    """The variant that each other one is compared with. By default it is the first."""


class PairwiseSetup(Section):
    """What a job of pairwise judging freezes."""

    judge: ModelSpec
    criteria: str | None = None
    language: str
    cache: bool = True
    concurrency: int = Field(default=20, ge=1, le=MAX_CONCURRENCY)


class _ExperimentSettings(Section):
    variants: list[VariantSpec] | None = None
    drop_losers: bool | None = None
    pairwise: PairwiseSpec | None = None


class ScoringSpec(RoleSections[ModelSpec]):
    """How the outputs are scored."""

    collection: str | None = None
    auto: AutoChoice | None = None
    metrics: list[MetricSpec] = []
    addresses: dict[str, str] = {}
    """By role: a salted hash of the address that the model really had, as a run records it."""
    cache: bool = True
    summary: bool = True
    """Whether the judge sums up the failures."""
    language: str | None = None
    """Of the judge's reasons. A run freezes the user's own."""

    @property
    def deciding_metrics(self) -> list[MetricSpec]:
        """The metrics that pass or fail a case, once the spec is frozen."""
        return [metric for metric in self.metrics if not metric.informational]

    @model_validator(mode="after")
    def _check_scoring(self) -> Self:
        if not self.metrics and not self.auto:
            raise ValueError(tr("Choose at least one metric, or the collection “auto”."))
        _require_distinct_names(self.metrics)
        return self


class CapSpec(Section):
    """A spending cap, as it is written."""

    calls: int | None = Field(default=None, ge=1, le=_MOST_CALLS, title=later("Cap on calls"))
    cost: float | None = Field(default=None, gt=0, title=later("Cap on cost"))

    @property
    def limits(self) -> SpendingCap:
        return SpendingCap(self.calls, self.cost)


class _JobSettings(Section):
    version: int = SPEC_VERSION
    name: str
    concurrency: int = Field(default=20, ge=1, le=MAX_CONCURRENCY)
    spending_cap: CapSpec | None = None


# Pydantic lists the fields of the last base first.
class EvalSpec(_ExperimentSettings, ScoringSpec, SourceSpec, CasesSpec, _JobSettings):
    """A whole evaluation."""

    @property
    def cap(self) -> SpendingCap:
        return self.spending_cap.limits if self.spending_cap else SpendingCap()

    @property
    def run_specs(self) -> list[Self]:
        """The spec of each run that it makes: one for each variant, or else its own."""
        if not self.variants:
            return [self]
        return [self.run_of(variant) for variant in self.variants]

    def run_of(self, variant: VariantSpec) -> Self:
        """The spec of a variant's run."""
        updates = {key: getattr(variant, key) for key in OutputSource.model_fields}
        updates |= dict.fromkeys(_ExperimentSettings.model_fields)
        updates |= {"name": variant.name, "repeats": self.repeats if variant.source else 1}
        return self.model_copy(update=updates)

    def calling_sections(self, *, with_source: bool = True) -> list[CallSettings]:
        sources = [run.source for run in self.run_specs if run.source] if with_source else []
        return [*sources, *self.models.values()]

    def with_source_of(self, other: SourceSpec) -> Self:
        updates = {key: getattr(other, key) for key in SourceSpec.model_fields}
        return self.model_copy(update=updates | dict.fromkeys(_ExperimentSettings.model_fields))

    @model_validator(mode="after")
    def _check_variants(self) -> Self:
        if self.repeats > 1 and not any(run.source for run in self.run_specs):
            raise ValueError(tr("Stored outputs are the same every time, so they cannot be repeated."))
        if self.variants is None:
            return self
        if self.source or self.output_column:
            raise ValueError(tr("With [[variants]], each variant has its own source. Move this one into a variant."))
        if self.pairwise and not self.judge:
            raise ValueError(tr("Pairwise judging needs a judge model, and none is given."))
        return self


def parse_spec(data: Mapping[str, Any], *, is_stored: bool = False) -> EvalSpec:
    """The one way from a file's, a form's or a run's keys to a spec.

    A stored spec is evidence, and is never refused: a purge may have taken a URL or a variable out of it.
    """
    # Evaldesk 0.1.0 stored no version.
    version = data.get("version", 1 if is_stored else SPEC_VERSION)
    if isinstance(version, int) and version > SPEC_VERSION:
        raise InvalidInput(tr("This eval spec is for a newer version of Evaldesk."))
    if not is_stored:
        return parse(EvalSpec, data)
    data = _upgraded(data, version)
    try:
        return parse(EvalSpec, data)
    except InvalidInput:
        return unchecked(EvalSpec, data)


def _upgraded(data: Mapping[str, Any], version: int) -> Mapping[str, Any]:
    if version == 1:
        # Every metric decided, and none had a version yet.
        metrics = [{"version": 1, "informational": False} | metric for metric in data["metrics"]]
        data = {**data, "metrics": metrics}
    return {**data, "version": SPEC_VERSION}


def _require_distinct_names(metrics: Sequence[MetricSpec]) -> None:
    labels = [metric.label for metric in metrics]
    if repeated := [label for label in labels if labels.count(label) > 1]:
        raise ValueError(tr("Two metrics are called “{name}”. Give one of them a name.", name=repeated[0]))
