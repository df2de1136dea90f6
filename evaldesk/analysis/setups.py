"""What differed between two runs' frozen specs."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from evaldesk.domain.cells import as_text

_BESIDE_THE_POINT = ("name", "columns", "summary", "cache")
# They change how fast a judge answers, not what it says.
_JUDGE_PACING = (
    "saved",
    "api_key",
    "headers",
    "timeout_seconds",
    "retries",
    "concurrency",
    "requests_per_minute",
    "input_price",
    "output_price",
)


class Difference(NamedTuple):
    key: str
    a: str
    b: str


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


def _flattened(spec: Mapping[str, Any]) -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in spec.items():
        if key == "metrics":
            flat |= {
                f"metrics.{m['name']}": ", ".join(f"{k} = {as_text(v)}" for k, v in m.items() if k != "name")
                for m in value
            }
        elif isinstance(value, Mapping):
            flat |= {f"{key}.{inner}": _text(inner, item) for inner, item in value.items() if item not in ({}, [])}
        elif key not in _BESIDE_THE_POINT:
            flat[key] = as_text(value)
    return flat


def _text(key: str, value: Any) -> str:
    return (
        "\n\n".join(f"[{turn['role']}]\n{turn['content']}" for turn in value) if key == "messages" else as_text(value)
    )
