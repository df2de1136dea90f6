"""Whether two runs were scored alike, from the specs that they froze. Only metrics that decide count."""

import json
from collections import Counter
from hashlib import blake2b
from typing import Any

from evaldesk.domain.spec.eval_spec import MetricSpec, ScoringSpec
from evaldesk.domain.spec.model_roles import JUDGE
from evaldesk.domain.spec.model_spec import Sampling
from evaldesk.metrics.base import ModelMetric, PlainMetric
from evaldesk.metrics.registry import metric_of

MIXED_VERSION = 0
"""The version of a metric that scored part of a run one way, and the rest another."""
IMPORTED_KIND = "deepeval"
# The other settings change how fast a model answers, and not what it says.
_MODEL_IDENTITY = ("provider", "model", "context_length", *Sampling.model_fields)


def is_imported(scoring: ScoringSpec) -> bool:
    return any(metric.kind == IMPORTED_KIND for metric in scoring.metrics)


def role_used_by(metric: MetricSpec, scoring: ScoringSpec) -> str | None:
    """The role of the model that a metric calls in this spec, if it calls one."""
    definition = metric_of(metric.kind)
    if isinstance(definition, ModelMetric):
        return definition.uses
    if isinstance(definition, PlainMetric) and definition.appeal and scoring.judge:
        return JUDGE
    return None


def roles_used(scoring: ScoringSpec) -> set[str]:
    """The roles of the models that the metrics call."""
    return {role for metric in scoring.metrics if (role := role_used_by(metric, scoring))}


def measures_only_wording(scoring: ScoringSpec) -> bool:
    """Whether a pass says only that an output is written like its reference."""
    definitions = [metric_of(metric.kind) for metric in scoring.deciding_metrics]
    return bool(definitions) and all(definition and definition.measures_wording for definition in definitions)


def outdated_metrics(scoring: ScoringSpec) -> list[str]:
    """The names of the metrics that today's version may score differently."""
    outdated = []
    for metric in scoring.metrics:
        definition = metric_of(metric.kind)
        if definition and metric.version != definition.version:
            outdated.append(metric.label)
    return outdated


def scoring_differences(a: ScoringSpec, b: ScoringSpec) -> list[str]:
    """The names of the metrics, and then the roles of the models, that differ."""
    in_a = Counter(map(_definition, a.deciding_metrics))
    in_b = Counter(map(_definition, b.deciding_metrics))
    names = [
        metric.label
        for metric in a.deciding_metrics + b.deciding_metrics
        if in_a[_definition(metric)] != in_b[_definition(metric)] or metric.version == MIXED_VERSION
    ]
    models_a = _model_identities(a)
    models_b = _model_identities(b)
    # A metric that differs explains a model that only one run has.
    roles = models_a.keys() & models_b.keys() if names else models_a.keys() | models_b.keys()
    return list(dict.fromkeys(names)) + sorted(role for role in roles if models_a.get(role) != models_b.get(role))


def scoring_key(scoring: ScoringSpec) -> str:
    """A hash that is the same for specs that score alike, so that a list of runs can group them."""
    definitions = sorted(map(_definition, scoring.deciding_metrics))
    described = json.dumps([definitions, _model_identities(scoring)], sort_keys=True)
    return blake2b(described.encode(), digest_size=16).hexdigest()


def _definition(metric: MetricSpec) -> str:
    """All that affects a metric's scores, as text."""
    left_out = {"informational"}
    # A name is only a label, except that it is all that tells one imported metric from another.
    if metric.kind != IMPORTED_KIND:
        left_out.add("name")
    written = metric.model_dump_json(exclude=left_out, exclude_none=True)
    # A default of 0 is stored as that, and as 0.0 once it has been read and stored again.
    return json.dumps(json.loads(written, parse_int=float), sort_keys=True)


def _model_identities(scoring: ScoringSpec) -> dict[str, list[Any]]:
    """By role: the address and the settings that decide what each deciding model says."""
    identities: dict[str, list[Any]] = {}
    for metric in scoring.deciding_metrics:
        role = role_used_by(metric, scoring)
        if role and (model := scoring.models.get(role)):
            address = scoring.addresses.get(role) or model.base_url
            identities[role] = [address, *(getattr(model, key) for key in _MODEL_IDENTITY)]
    return identities
