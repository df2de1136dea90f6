"""What has been edited since a run froze its set-up. Resuming and retrying do not pick it up."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evaldesk.analysis.setups import setting_title
from evaldesk.domain.errors import EvaldeskError
from evaldesk.domain.i18n import tr
from evaldesk.domain.items import ItemKind
from evaldesk.domain.spec.eval_spec import CALLING_SECTIONS, AutoChoice, MetricSpec
from evaldesk.domain.spec.model_spec import ModelSpec, Sampling
from evaldesk.domain.spec.sections import parse
from evaldesk.metrics.registry import scorer_for
from evaldesk.secrets.references import protect_spec, without_typed_secrets
from evaldesk.secrets.vault import Vault
from evaldesk.services.evaluation.auto_collection import with_auto_metrics
from evaldesk.services.evaluation.specs import spec_from_file
from evaldesk.services.library.items import list_items
from evaldesk.services.workspace import Workspace
from evaldesk.store import runs as run_store

_NOT_SETTINGS = ("saved", "saved_id", "saved_model", "variables")
# A prompt's own sampling settings override its model's.
_OF_A_PROMPTS_MODEL = ModelSpec.model_fields.keys() - Sampling.model_fields.keys()
type _Sections = Mapping[str, Mapping[str, Any]]


def changes_since_start(workspace: Workspace, run_id: int) -> list[str]:
    """The titles of the settings. A corrected key is no change, since the run holds only its reference."""
    with workspace.database.reading() as connection:
        frozen, eval_path = (run_store.detail(connection, run_id, column) for column in ("spec", "eval_path"))
    try:
        then, today = _in_file(workspace, frozen, Path(eval_path)) if eval_path else _in_saved_items(workspace, frozen)
    except EvaldeskError:
        return []
    return [
        setting_title(f"{section}.{key}")
        for section in today
        for key in {**then.get(section, {}), **today[section]}
        if key not in _NOT_SETTINGS and then.get(section, {}).get(key) != today[section].get(key)
    ]


def spec_changes_text(changes: Sequence[str]) -> str:
    return tr(
        "A run keeps the set-up that it began with, so only a new run would use these changes: {changes}.",
        changes=", ".join(changes),
    )


def _in_file(workspace: Workspace, frozen: Mapping[str, Any], path: Path) -> tuple[_Sections, _Sections]:
    """As the run froze them, and as they are today."""
    spec = protect_spec(spec_from_file(workspace, path, dataset=frozen["dataset"]), Vault())
    if spec.auto and "auto" in frozen:
        spec = with_auto_metrics(spec, parse(AutoChoice, frozen["auto"]))
    today = spec.model_dump(include=set(CALLING_SECTIONS) & set(frozen), exclude_none=True)
    then = without_typed_secrets(frozen)
    return then | {"metrics": _metrics(frozen["metrics"])}, today | {"metrics": _metrics(spec.model_dump()["metrics"])}


def _in_saved_items(workspace: Workspace, frozen: Mapping[str, Any]) -> tuple[_Sections, _Sections]:
    items = list_items(workspace)
    then, today = {}, {}
    for item in items:
        for name in CALLING_SECTIONS:
            if frozen.get(name, {}).get("saved_id") == item.uuid:
                keys = _OF_A_PROMPTS_MODEL if name == "prompt" else {*frozen[name], *item.body}
                then[name], today[name] = ({key: body.get(key) for key in keys} for body in (frozen[name], item.body))
        if item.kind is ItemKind.COLLECTION and item.name == frozen.get("collection"):
            then["metrics"], today["metrics"] = _metrics(frozen["metrics"]), _metrics(item.body["metrics"])
    return then, today


def _metrics(entries: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """By name, with their defaults written out."""
    specs = (scorer_for(parse(MetricSpec, entry)).frozen_spec() for entry in entries)
    return {spec.label: spec for spec in specs}
