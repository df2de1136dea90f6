"""What differed between two runs' frozen specs."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from evaldesk.domain.cells import as_text
from evaldesk.domain.connection_spec import ConnectionSpec
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.model_spec import ROLE_TITLES, ModelSpec, PromptSpec
from evaldesk.domain.sections import CallSettings
from evaldesk.domain.wording import version_name

_BESIDE_THE_POINT = ("name", "columns", "summary", "cache", "collection")
# They change how fast a judge answers, not what it says.
_JUDGE_PACING = (
    "saved",
    "saved_id",
    "api_key",
    "headers",
    "timeout_seconds",
    "retries",
    "concurrency",
    "requests_per_minute",
    "input_price",
    "output_price",
)
_SECTIONS: dict[str, type[CallSettings]] = {
    "connection": ConnectionSpec,
    "prompt": PromptSpec,
    "judge": ModelSpec,
    "embeddings": ModelSpec,
}
_TITLES = {
    "dataset": later("Dataset"),
    "concurrency": later("Cases at once"),
    "repeats": later("Repeats per case"),
    "cases": later("Cases"),
    "search": later("Search"),
    "tag": later("Tag"),
    "sample": later("Size"),
    "seed": later("Seed"),
    "connection": later("AI connection"),
    "prompt": later("Prompt"),
    "judge": later("Judge model"),
    "embeddings": later("Embeddings model"),
    "metrics": later("Metrics"),
    "language": later("Language"),
    "saved": later("Name"),
    "saved_model": later("Saved model"),
    "provider": later("Provider"),
    "auth": later("Authentication"),
    "template": later("Text"),
    "messages": later("Text"),
    "variables": later("Variables"),
}


class Difference(NamedTuple):
    key: str
    a: str
    b: str

    @property
    def title(self) -> str:
        return setting_title(self.key)


def setup_differences(a: Mapping[str, Any], b: Mapping[str, Any]) -> list[Difference]:
    left, right = _flattened(a), _flattened(b)
    return [
        Difference(key, left.get(key, ""), right.get(key, ""))
        for key in left | right
        if left.get(key) != right.get(key)
    ]


def scoring_differences(a: Mapping[str, Any], b: Mapping[str, Any], models_in_use: set[str]) -> list[str]:
    """The names of the metrics, and of the sections in `models_in_use`, that differ."""
    in_a, in_b = ({metric["name"]: metric for metric in spec["metrics"]} for spec in (a, b))
    differing = [name for name in in_a | in_b if in_a.get(name) != in_b.get(name)]
    for section in sorted(models_in_use):
        left, right = ({k: v for k, v in spec.get(section, {}).items() if k not in _JUDGE_PACING} for spec in (a, b))
        differing += [section] * (left != right)
    return differing


def setting_title(key: str) -> str:
    """A key of the spec, such as `judge.base_url`, in the words of the forms."""
    section, _, inner = key.partition(".")
    model = _SECTIONS.get(section)
    field = model.model_fields.get(inner) if model else None
    names = (_TITLES.get(section), (field and field.title) or _TITLES.get(inner))
    return ": ".join(
        dict.fromkeys(tr(title) if title else raw for title, raw in zip(names, (section, inner), strict=True) if raw)
    )


def _flattened(spec: Mapping[str, Any]) -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in spec.items():
        if key == "metrics":
            flat |= {
                f"metrics.{m['name']}": ", ".join(f"{k} = {as_text(v)}" for k, v in m.items() if k != "name")
                for m in value
            }
        elif isinstance(value, Mapping):
            flat |= {
                f"{key}.{inner}": _text(inner, item)
                for inner, item in value.items()
                if item not in ({}, []) and inner != "saved_id"
            }
        elif key not in _BESIDE_THE_POINT:
            flat[key] = as_text(value)
    return flat


def _text(key: str, value: Any) -> str:
    if key == "messages":
        return "\n\n".join(f"[{tr(ROLE_TITLES[turn['role']])}]\n{turn['content']}" for turn in value)
    return version_name(value) if key == "saved" else as_text(value)
