"""What has been edited since a run froze its set-up. Resuming and retrying do not pick it up."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evaldesk.domain.errors import EvaldeskError
from evaldesk.domain.items import ItemKind
from evaldesk.domain.spec.eval_spec import (
    CALLING_SECTIONS,
    Collection,
    EvalSpec,
    MetricSpec,
)
from evaldesk.domain.spec.model_spec import ModelSpec, Sampling
from evaldesk.domain.spec.sections import parse
from evaldesk.metrics.registry import scorer_for
from evaldesk.secrets.references import without_typed_secrets
from evaldesk.services.evaluation.auto_collection import with_auto_metrics
from evaldesk.services.evaluation.specs import spec_from_file
from evaldesk.services.library.items import list_items
from evaldesk.services.workspace import Workspace
from evaldesk.store import runs as run_store

_NOT_SETTINGS = ("saved", "saved_id", "saved_model", "variables")
# A prompt's own sampling settings override its model's.
_OF_A_PROMPTS_MODEL = ModelSpec.model_fields.keys() - Sampling.model_fields.keys()


class _Section(NamedTuple):
    """One section's settings by key, as the run froze them and as they are today."""

    frozen: Mapping[str, Any]
    today: Mapping[str, Any]


def changes_since_start(workspace: Workspace, run_id: int) -> list[str]:
    """The edited settings, such as `judge.model`. A corrected API key is none, since the run holds its reference."""
    with workspace.database.reading() as connection:
        frozen = run_store.spec_of(connection, run_id)
        eval_path = run_store.detail(connection, run_id, "eval_path")
    try:
        sections = _in_file(workspace, frozen, Path(eval_path)) if eval_path else _in_saved_items(workspace, frozen)
    except EvaldeskError:
        return []
    return [
        f"{name}.{key}"
        for name, section in sections.items()
        for key in {**section.frozen, **section.today}
        if key not in _NOT_SETTINGS and section.frozen.get(key) != section.today.get(key)
    ]


def _in_file(workspace: Workspace, frozen: EvalSpec, path: Path) -> dict[str, _Section]:
    frozen = without_typed_secrets(frozen)
    today = without_typed_secrets(spec_from_file(workspace, path, dataset=frozen.dataset))
    if today.variants:
        variant = next((run for run in today.run_specs if run.name == frozen.name), None)
        if variant is None:
            return {}
        today = variant
    if today.auto and frozen.auto:
        today = with_auto_metrics(today, frozen.auto)
    sections = {}
    for name in CALLING_SECTIONS:
        if getattr(frozen, name) and getattr(today, name):
            sections[name] = _Section(_settings(frozen, name), _settings(today, name))
    sections["metrics"] = _Section(_by_name(frozen.metrics), _by_name(today.metrics))
    return sections


def _in_saved_items(workspace: Workspace, frozen: EvalSpec) -> dict[str, _Section]:
    sections = {}
    for item in list_items(workspace):
        for name in CALLING_SECTIONS:
            section = getattr(frozen, name)
            if section and section.saved_id == item.uuid:
                as_frozen = _settings(frozen, name)
                keys = _OF_A_PROMPTS_MODEL if name == "prompt" else {*as_frozen, *item.body}
                sections[name] = _Section(_only(keys, as_frozen), _only(keys, item.body))
        if item.kind is ItemKind.COLLECTION and item.name == frozen.collection:
            sections["metrics"] = _Section(_by_name(frozen.metrics), _by_name(parse(Collection, item.body).metrics))
    return sections


def _settings(spec: EvalSpec, section: str) -> dict[str, Any]:
    settings: dict[str, Any] = getattr(spec, section).model_dump(exclude_none=True)
    return settings


def _only(keys: Iterable[str], settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: settings.get(key) for key in keys}


def _by_name(metrics: Sequence[MetricSpec]) -> dict[str, MetricSpec]:
    """The metrics with their defaults written out."""
    return {metric.label: scorer_for(metric).frozen_spec() for metric in metrics}
