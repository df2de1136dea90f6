"""What has been edited since a run froze its set-up. Resuming and retrying do not pick it up."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evaldesk.analysis.setups import setting_title
from evaldesk.clients.secrets import protect_spec
from evaldesk.clients.vault import Vault
from evaldesk.domain.errors import EvaldeskError
from evaldesk.domain.i18n import tr
from evaldesk.domain.model_spec import Sampling
from evaldesk.domain.spec import CALLING_SECTIONS
from evaldesk.services.library import list_items
from evaldesk.services.specs import spec_from_file
from evaldesk.services.workspace import Workspace
from evaldesk.store import runs as run_store

_NOT_SETTINGS = ("saved", "saved_id", "saved_model", "variables")


def changes_since_start(workspace: Workspace, run_id: int) -> list[str]:
    """The titles of the settings. A corrected key is no change, since the run holds only its reference."""
    with workspace.database.reading() as connection:
        frozen, eval_path = (run_store.detail(connection, run_id, column) for column in ("spec", "eval_path"))
    today = _in_file(workspace, Path(eval_path)) if eval_path else _in_saved_items(workspace, frozen)
    return [
        setting_title(f"{section}.{key}")
        for section, values in today.items()
        for key, value in values.items()
        if key not in _NOT_SETTINGS and section in frozen and value != frozen[section].get(key)
    ]


def drift_text(changes: Sequence[str]) -> str:
    return tr(
        "A run keeps the set-up that it began with, so only a new run would use these changes: {changes}.",
        changes=", ".join(changes),
    )


def _in_file(workspace: Workspace, path: Path) -> dict[str, Any]:
    try:
        spec = protect_spec(spec_from_file(workspace, path), Vault())
    except EvaldeskError:
        return {}
    return spec.model_dump(include=set(CALLING_SECTIONS), exclude_none=True)


def _in_saved_items(workspace: Workspace, frozen: Mapping[str, Any]) -> dict[str, Any]:
    bodies = {item.uuid: item.body for item in list_items(workspace)}
    today = {name: bodies.get(frozen.get(name, {}).get("saved_id"), {}) for name in CALLING_SECTIONS}
    # A prompt's own sampling settings override its model's.
    return today | {
        "prompt": {key: value for key, value in today["prompt"].items() if key not in Sampling.model_fields}
    }
