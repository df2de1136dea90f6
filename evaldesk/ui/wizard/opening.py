"""The ways into the wizard, each with the choices that it starts from. Each returns the id of the job that began."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtWidgets import QWidget

from evaldesk.domain.datasets import CaseFilter, Dataset
from evaldesk.domain.items import Item, ItemKind
from evaldesk.domain.runs import Run
from evaldesk.services.datasets.cases import first_case, tag_counts
from evaldesk.services.datasets.catalog import get_dataset
from evaldesk.services.evaluation.auto_collection import auto_choices, likely_outputs
from evaldesk.services.results.runs import stored_spec
from evaldesk.services.workspace.settings import load_setting
from evaldesk.ui.backend import Backend
from evaldesk.ui.widgets.dialogs import accepted
from evaldesk.ui.wizard.metrics_step import scoring_choices
from evaldesk.ui.wizard.wizard import LAST_CHOICES, Wizard

_ABOUT_THE_CASES = ("cases", "metrics", "collection", "auto", "variants")


async def evaluate_dataset(parent: QWidget, backend: Backend, dataset_id: int, shown: CaseFilter) -> int | None:
    dataset = await backend.call(get_dataset, dataset_id)
    return await _open(parent, backend, dataset, await _last_choices(backend, dataset), shown)


async def evaluate_prompt(parent: QWidget, backend: Backend, dataset_id: int, prompt: Item) -> int | None:
    dataset = await backend.call(get_dataset, dataset_id)
    earlier = {
        key: value
        for key, value in (await _last_choices(backend, dataset)).items()
        if key not in ("connection", "variants")
    }
    return await _open(parent, backend, dataset, earlier | {"dataset": dataset.uuid, "prompt": {"saved": prompt.uuid}})


async def evaluate_again(parent: QWidget, backend: Backend, run: Run) -> int | None:
    dataset = await backend.call(get_dataset, run.dataset_id)
    spec = await backend.call(stored_spec, run.id)
    choices = scoring_choices(spec) | {"dataset": dataset.uuid}
    choices |= spec.model_dump(include={"cases", "repeats", "concurrency", "spending_cap"}, exclude_none=True)
    if spec.connection:
        choices["connection"] = spec.connection.saved_id
    if spec.output_column:
        choices["variants"] = [{"output_column": [spec.output_column]}]
    if spec.prompt:
        name, _, number = (spec.prompt.saved or "").rpartition("@")
        named = (item for item in backend.items_of(ItemKind.PROMPT) if item.name == name)
        saved = min(named, key=lambda item: item.creator != run.creator, default=None)
        choices["prompt"] = {
            "saved": f"{saved.uuid}@{number}" if saved else "",
            "saved_model": spec.prompt.saved_id,
            "variables": spec.prompt.variables,
        }
    return await _open(parent, backend, dataset, choices, skips_metrics=True)


async def _last_choices(backend: Backend, dataset: Dataset) -> dict[str, Any]:
    """The last choices on this dataset, or failing that on any, less those about its cases."""
    return await backend.call(load_setting, f"{LAST_CHOICES} {dataset.uuid}") or {
        key: value
        for key, value in (await backend.call(load_setting, LAST_CHOICES) or {}).items()
        if key not in _ABOUT_THE_CASES
    }


async def _open(
    parent: QWidget,
    backend: Backend,
    dataset: Dataset,
    earlier: Mapping[str, Any],
    shown: CaseFilter | None = None,
    *,
    skips_metrics: bool = False,
) -> int | None:
    tags = await backend.call(tag_counts, dataset.id) if "tags" in dataset.field_keys else {}
    case = await backend.call(first_case, dataset.id)
    auto = await backend.call(auto_choices, dataset.id)
    outputs = await backend.call(likely_outputs, dataset.id)
    wizard = Wizard(parent, backend, dataset, case, earlier, tags, shown or CaseFilter(), auto, outputs)
    if skips_metrics:
        # It stays on that step if the metrics need something.
        wizard.submit()
    return wizard.job_id if await accepted(wizard) else None
