"""What differed between two runs' frozen specs."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from evaldesk.domain.cells import as_text
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.spec.eval_spec import CALLING_SECTIONS, EvalSpec
from evaldesk.domain.spec.model_roles import MODEL_ROLES
from evaldesk.domain.spec.model_spec import ROLE_TITLES
from evaldesk.presentation.wording import version_name

_BESIDE_THE_POINT = ("name", "columns", "summary", "cache", "collection", "auto", "version", "spending_cap")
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
    **{role.key: role.title for role in MODEL_ROLES.values()},
    "addresses": later("Fingerprint of the address"),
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


def setup_differences(a: EvalSpec, b: EvalSpec) -> list[Difference]:
    left, right = (_flattened(spec.model_dump(exclude_unset=True, exclude_none=True)) for spec in (a, b))
    for use in MODEL_ROLES:
        # The fingerprint adds something only where the model reads the same in both.
        if any(left.get(f"{use}.{key}") != right.get(f"{use}.{key}") for key in ("base_url", "model")):
            for side in (left, right):
                side.pop(f"addresses.{use}", None)
    return _differences(left, right)


def prompt_differences(a: Mapping[str, Any], b: Mapping[str, Any]) -> list[Difference]:
    """What differs between two versions of a prompt, each given as a spec's keys."""
    return _differences(_flattened(a), _flattened(b))


def _differences(left: Mapping[str, str], right: Mapping[str, str]) -> list[Difference]:
    return [
        Difference(key, left.get(key, ""), right.get(key, ""))
        for key in {**left, **right}
        if left.get(key) != right.get(key)
    ]


def setting_title(key: str) -> str:
    """A key of the spec, such as `judge.base_url`, in the words of the forms."""
    section, _, inner = key.partition(".")
    model = CALLING_SECTIONS.get(section)
    field = model.model_fields.get(inner) if model else None
    names = (_TITLES.get(section), (field and field.title) or _TITLES.get(inner))
    return ": ".join(
        dict.fromkeys(tr(title) if title else raw for title, raw in zip(names, (section, inner), strict=True) if raw)
    )


def _flattened(spec: Mapping[str, Any]) -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in spec.items():
        if key in _BESIDE_THE_POINT:
            continue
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
        else:
            flat[key] = as_text(value)
    return flat


def _text(key: str, value: Any) -> str:
    if key == "messages":
        return "\n\n".join(f"[{tr(ROLE_TITLES[turn['role']])}]\n{turn['content']}" for turn in value)
    return version_name(value) if key == "saved" else as_text(value)
