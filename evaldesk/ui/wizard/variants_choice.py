"""Ticking the variants of an experiment: prompt versions × models × settings, connections, and columns of outputs."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from evaldesk.domain.cases import CUSTOM_PREFIX, field_label
from evaldesk.domain.datasets import Dataset
from evaldesk.domain.errors import EvaldeskError, InvalidInput
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.items import ItemKind
from evaldesk.domain.spec.eval_spec import VariantSpec
from evaldesk.domain.spec.model_spec import PromptVersion, Sampling
from evaldesk.domain.spec.sections import parse
from evaldesk.metrics.base import OUTPUT
from evaldesk.presentation.tones import Tone
from evaldesk.services.evaluation.specs import resolve_variants
from evaldesk.services.library.prompts import list_versions
from evaldesk.ui.backend import Backend
from evaldesk.ui.items.editor import ItemEditor, edit_in_dialog
from evaldesk.ui.prompts.editor import PromptEditor
from evaldesk.ui.prompts.variable_map import VariableMap
from evaldesk.ui.prompts.versions_panel import version_title
from evaldesk.ui.settings.connection_editor import ConnectionEditor
from evaldesk.ui.settings.model_editor import ModelEditor
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import icon_button, label, set_tone
from evaldesk.ui.widgets.checklist import Checklist
from evaldesk.ui.widgets.controls import LineEdit
from evaldesk.ui.widgets.layouts import captioned, column, filled_row, panel, shared_row

_MOST_NAMES_SHOWN = 8
_EXAMPLES = {"temperature": "0, 0.7", "top_p": "0.9, 1", "max_tokens": "200, 1000", "reasoning_effort": "low, high"}


class VariantsChoice(QWidget):
    """Lists to tick, with the names of the variants that the ticks make."""

    changed = Signal()

    def __init__(
        self,
        backend: Backend,
        dataset: Dataset,
        earlier: Sequence[Mapping[str, Any]],
        beside: Sequence[VariantSpec] = (),
    ) -> None:
        """`earlier` is what `written` once gave. `beside` are the variants that the experiment has already."""
        super().__init__()
        self._backend = backend
        self._dataset = dataset
        self._beside = beside
        self._versions: dict[str, PromptVersion] = {}
        """By the reference that a spec names it with."""
        self.prompts = Checklist(tr("Prompts"))
        self.models = Checklist(tr("On these models"))
        self.connections = Checklist(tr("AI connections"))
        self.columns = Checklist(tr("Columns of outputs"))
        self.settings = {
            key: LineEdit(tr("For example: {values}", values=_EXAMPLES[key])) for key in Sampling.model_fields
        }
        self.variables = VariableMap(4)
        self.summary = label(wrap=True)
        output_keys = [key for key in dataset.field_keys if key == OUTPUT or key.startswith(CUSTOM_PREFIX)]
        lists = [
            self._with_new_button(self.prompts, self._prompt_editor),
            self._with_new_button(self.models, ModelEditor),
            self._with_new_button(self.connections, ConnectionEditor),
        ]
        if output_keys:
            lists.append(self._with_new_button(self.columns, None))
        settings = shared_row(*(panel(captioned(_setting_title(key), box)) for key, box in self.settings.items()))
        self._of_prompts = panel(column(settings, self.variables))
        layout = column(shared_row(*lists), self._of_prompts, self.summary, spacing=10)
        layout.setStretch(0, 1)
        self.setLayout(layout)

        ticked = {key: value for variant in earlier for key, value in variant.items()}
        prompt = ticked.get("prompt", {})
        self.variables.chosen = dict(prompt.get("variables", {}))
        for key, box in self.settings.items():
            box.set_text(", ".join(map(str, prompt.get(key, ()))))
            box.textChanged.connect(self.changed)
        self.columns.set_choices([(field_label(key), key) for key in output_keys], ticked.get("output_column", ()))
        self._list_items([*prompt.get("saved", ()), *prompt.get("saved_model", ()), *ticked.get("connection", ())])
        for part in (self.prompts, self.models, self.connections, self.columns, self.variables):
            part.changed.connect(self.changed)
        self.changed.connect(self._follow)
        self._follow()

    def written(self) -> list[dict[str, Any]]:
        """The ticked variants, as an eval file has them. Raises `InvalidInput`."""
        variants: list[dict[str, Any]] = []
        if self.prompts.ticked():
            variants.append({"prompt": self._prompt_mix()})
        elif self.models.ticked():
            raise InvalidInput(tr("Tick the prompts that these models are to run."))
        if connections := self.connections.ticked():
            variants.append({"connection": connections})
        if columns := self.columns.ticked():
            variants.append({"output_column": columns})
        if not variants:
            raise InvalidInput(tr("Tick what to compare. Each ticked prompt runs on each ticked model."))
        return variants

    def _prompt_mix(self) -> dict[str, Any]:
        references = self.prompts.ticked()
        mix: dict[str, Any] = {"saved": references, "variables": self.variables.mapping()}
        if models := self.models.ticked():
            mix["saved_model"] = models
        elif not all(self._versions[reference].saved_model for reference in references):
            raise InvalidInput(tr("Choose the model that runs the prompt."))
        if unmapped := [name for name in self.variables.boxes if name not in mix["variables"]]:
            raise InvalidInput(tr("The prompt's variable “{name}” is not mapped to a case field.", name=unmapped[0]))
        return mix | {key: values for key, box in self.settings.items() if (values := _setting_values(key, box.text()))}

    def _with_new_button(self, checklist: Checklist, make_editor: Callable[[Backend], ItemEditor] | None) -> QWidget:
        title = checklist.accessibleName()
        new = icon_button("plus", f"{title}: {tr('New…')}")
        heading = label(title, "strong")
        heading.setMinimumHeight(new.sizeHint().height())
        if make_editor:
            new.clicked.connect(partial(self._create, make_editor))
        return panel(column(filled_row(heading, new) if make_editor else heading, checklist, spacing=2))

    def _prompt_editor(self, backend: Backend) -> ItemEditor:
        editor = PromptEditor(backend)
        editor.cases.choose_dataset(self._dataset.id)
        return editor

    @task
    async def _create(self, make_editor: Callable[[Backend], ItemEditor]) -> None:
        if item := await edit_in_dialog(self, make_editor(self._backend), None):
            new = f"{item.uuid}@1" if item.kind is ItemKind.PROMPT else item.uuid
            self._list_items([*self.prompts.ticked(), *self.models.ticked(), *self.connections.ticked(), new])

    @latest_task
    async def _list_items(self, ticked: Sequence[str]) -> None:
        backend = self._backend
        prompts = []
        for item in backend.items_of(ItemKind.PROMPT):
            for version in await backend.call(list_versions, item):
                reference = f"{item.uuid}@{version.number}"
                self._versions[reference] = parse(PromptVersion, version.body)
                prompts.append((f"{item.name} {version_title(version)}", reference))
        self.prompts.set_choices(prompts, ticked)
        for checklist, kind in ((self.models, ItemKind.MODEL), (self.connections, ItemKind.CONNECTION)):
            checklist.set_choices([(item.name, item.uuid) for item in backend.items_of(kind)], ticked)
        self.changed.emit()

    def _follow(self) -> None:
        versions = [self._versions[reference] for reference in self.prompts.ticked()]
        self._of_prompts.setVisible(bool(versions))
        for version in versions:
            self.variables.chosen = version.variables | self.variables.chosen
        names = list(dict.fromkeys(name for version in versions for name in version.variable_names))
        self.variables.present(names, versions[0].variable_style if versions else "", self._dataset.field_keys)
        self._name_the_variants()

    @latest_task
    async def _name_the_variants(self) -> None:
        try:
            variants = await self._backend.call(resolve_variants, self.written(), self._beside)
        except EvaldeskError as error:
            self.summary.setText(str(error))
            set_tone(self.summary, Tone.MUTED)
            return
        names = [f"“{variant.name}”" for variant in variants[:_MOST_NAMES_SHOWN]]
        listed = ", ".join(names) + (", …" if len(variants) > len(names) else "")
        self.summary.setText(trn("{n} variant: {names}", "{n} variants: {names}", len(variants), names=listed))
        set_tone(self.summary, Tone.ACCENT)


def _setting_title(key: str) -> str:
    return tr(Sampling.model_fields[key].title or key)


def _setting_values(key: str, text: str) -> list[Any]:
    """The values of a setting that were typed with commas between them."""
    typed = [part for part in text.replace(",", " ").split() if part]
    values = [parse(Sampling, {key: _typed_value(key, part)}, by_title=True).model_dump()[key] for part in typed]
    return list(dict.fromkeys(values))


def _typed_value(key: str, text: str) -> str | float:
    if key == "reasoning_effort":
        return text
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise InvalidInput(tr("“{field}” must be a number.", field=_setting_title(key))) from None
