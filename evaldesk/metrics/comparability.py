"""Whether two runs were scored alike, from the specs that they froze. Only metrics that decide count."""

import json
from collections import Counter
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from evaldesk.domain.spec.model_spec import Sampling
from evaldesk.metrics.base import ModelMetric, PlainMetric
from evaldesk.metrics.registry import metric_of

type StoredSpec = Mapping[str, Any]

MIXED = 0
"""The version of a metric that scored part of a run one way, and the rest another."""
IMPORTED_KIND = "deepeval"
# The other settings change how fast a model answers, and not what it says.
_MODEL_IDENTITY = ("provider", "model", "context_length", *Sampling.model_fields)


def is_imported(spec: StoredSpec) -> bool:
    return any(metric["kind"] == IMPORTED_KIND for metric in spec["metrics"])


def deciding_metrics(spec: StoredSpec) -> list[Mapping[str, Any]]:
    return [metric for metric in spec["metrics"] if not metric.get("informational")]


def model_used_by(metric: Mapping[str, Any], spec: StoredSpec) -> str | None:
    """The name of the spec's section."""
    definition = metric_of(metric["kind"])
    if isinstance(definition, ModelMetric):
        return definition.uses
    return "judge" if isinstance(definition, PlainMetric) and definition.appeal and "judge" in spec else None


def measures_only_wording(spec: StoredSpec) -> bool:
    """Whether a pass says only that an output is written like its reference."""
    definitions = [metric_of(metric["kind"]) for metric in deciding_metrics(spec)]
    return bool(definitions) and all(definition and definition.measures_wording for definition in definitions)


def outdated_metrics(spec: StoredSpec) -> list[str]:
    """The names of those that today's version may score differently."""
    return [
        metric["name"]
        for metric in spec["metrics"]
        if (definition := metric_of(metric["kind"])) and metric.get("version", 1) != definition.version
    ]


def scoring_differences(a: StoredSpec, b: StoredSpec) -> list[str]:
    """The names of the metrics, and of the model sections, that differ."""
    in_a, in_b = (Counter(map(_definition, deciding_metrics(spec))) for spec in (a, b))
    names = [
        metric["name"]
        for metric in (*deciding_metrics(a), *deciding_metrics(b))
        if in_a[_definition(metric)] != in_b[_definition(metric)] or metric.get("version") == MIXED
    ]
    models_a, models_b = _models(a), _models(b)
    # A metric that differs explains a model that only one run has.
    sections = models_a.keys() & models_b.keys() if names else models_a.keys() | models_b.keys()
    return list(dict.fromkeys(names)) + sorted(use for use in sections if models_a.get(use) != models_b.get(use))


def scoring_columns(spec: StoredSpec) -> dict[str, Any]:
    """What a run keeps beside its spec, so that lists can group runs that were scored alike."""
    scoring = json.dumps([sorted(map(_definition, deciding_metrics(spec))), _models(spec)], sort_keys=True)
    return {
        "scoring_key": blake2b(scoring.encode(), digest_size=16).hexdigest(),
        "scored_by": [metric["name"] for metric in deciding_metrics(spec)],
    }


def _definition(metric: Mapping[str, Any]) -> str:
    """A name is only a label, except that it is all that tells one imported metric from another."""
    left_out = ("informational",) if metric["kind"] == IMPORTED_KIND else ("informational", "name")
    return json.dumps({"version": 1} | {key: metric[key] for key in metric if key not in left_out}, sort_keys=True)


def _models(spec: StoredSpec) -> dict[str, list[Any]]:
    models = {}
    for metric in deciding_metrics(spec):
        if use := model_used_by(metric, spec):
            model = spec.get(use, {})
            address = spec.get("addresses", {}).get(use) or model.get("base_url")
            models[use] = [address, *map(model.get, _MODEL_IDENTITY)]
    return models
