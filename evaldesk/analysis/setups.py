"""What differs between two runs' frozen specs, or between two versions of a prompt."""

from collections.abc import Mapping
from typing import Any

from evaldesk.domain.cells import as_text
from evaldesk.domain.spec.differences import Difference, PromptMessage, SettingValue
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.domain.spec.model_roles import MODEL_ROLES

# These do not explain why two runs' results differ.
_IGNORED_KEYS = ("name", "columns", "summary", "cache", "collection", "auto", "version", "spending_cap")

type _Settings = dict[str, SettingValue]
"""By dotted key, such as `judge.model`."""


def setup_differences(a: EvalSpec, b: EvalSpec) -> list[Difference]:
    in_a = _flattened(a.model_dump(exclude_unset=True, exclude_none=True))
    in_b = _flattened(b.model_dump(exclude_unset=True, exclude_none=True))
    for role in MODEL_ROLES:
        # The fingerprint of the address adds something only where the model reads the same in both.
        if any(in_a.get(key) != in_b.get(key) for key in (f"{role}.base_url", f"{role}.model")):
            in_a.pop(f"addresses.{role}", None)
            in_b.pop(f"addresses.{role}", None)
    return _differences(in_a, in_b)


def prompt_differences(a: Mapping[str, Any], b: Mapping[str, Any]) -> list[Difference]:
    """What differs between two versions of a prompt, each given as a spec's keys."""
    return _differences(_flattened(a), _flattened(b))


def _differences(in_a: _Settings, in_b: _Settings) -> list[Difference]:
    differing = [key for key in in_a | in_b if in_a.get(key) != in_b.get(key)]
    return [Difference(key, in_a.get(key, ""), in_b.get(key, "")) for key in differing]


def _flattened(spec: Mapping[str, Any]) -> _Settings:
    settings: _Settings = {}
    for key, value in spec.items():
        if key in _IGNORED_KEYS:
            continue
        if key == "metrics":
            for metric in value:
                settings[f"metrics.{metric['name']}"] = _metric_options(metric)
        elif isinstance(value, Mapping):
            settings |= _section_settings(key, value)
        else:
            settings[key] = as_text(value)
    return settings


def _metric_options(metric: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {as_text(value)}" for key, value in metric.items() if key != "name")


def _section_settings(name: str, section: Mapping[str, Any]) -> _Settings:
    settings: _Settings = {}
    for key, value in section.items():
        if value in ({}, []) or key == "saved_id":
            continue
        if key == "messages":
            settings[f"{name}.{key}"] = tuple(PromptMessage(each["role"], each["content"]) for each in value)
        else:
            settings[f"{name}.{key}"] = as_text(value)
    return settings
