"""The form for a model."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QCompleter, QLayout, QTabWidget

from evaldesk.clients.models.presets import PRESETS, PROVIDER_FIELDS
from evaldesk.domain.i18n import later, tr, trn
from evaldesk.domain.items import ItemKind
from evaldesk.domain.spec.model_spec import ModelSpec
from evaldesk.presentation.preparation_wording import greeting_text
from evaldesk.ui.backend import Backend
from evaldesk.ui.items.editor import ItemEditor
from evaldesk.ui.items.picker import ItemPicker
from evaldesk.ui.settings.call_limits import limit_rows
from evaldesk.ui.settings.secrets_note import SecretsNote
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import button, combo, dry_run_button
from evaldesk.ui.widgets.controls import Control
from evaldesk.ui.widgets.form import Form
from evaldesk.ui.widgets.layouts import (
    STRETCH,
    below_tabs,
    captioned,
    column,
    filled_row,
    panel,
    scrolling,
    shared_row,
)
from evaldesk.ui.widgets.progress_dialog import run_with_progress


class _ModelName(Control):
    """A model's name, which is typed or chosen from those that the server lists."""

    def __init__(self) -> None:
        super().__init__()
        self.box = combo(tr("Model"))
        self.box.setEditable(True)
        self.box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        # Completing inline would turn gpt-4o into gpt-4o-mini.
        self.box.setCompleter(QCompleter(self))
        self.list = button(tr("List Models"), icon="list")
        layout = filled_row(self.box, self.list, spacing=6)
        self.setLayout(layout)

    def value(self) -> str | None:
        return self.box.currentText().strip() or None

    def set_value(self, value: Any) -> None:
        self.box.clear()
        self.box.setEditText(value or "")


class ModelEditor(ItemEditor):
    """Edits where a model is served and how it is called, and tests it."""

    kind = ItemKind.MODEL
    icon = "cpu"
    new_title = later("New Model")
    empty_title = later("No models yet")
    purpose = later("A model runs your prompts and judges outputs. It can be a provider's, or one on this computer.")
    section = ModelSpec
    dialog_size = (720, 640)

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self.preset = combo(tr("Provider"), [(tr(preset.title), position) for position, preset in enumerate(PRESETS)])
        self.preset.activated.connect(self._apply_preset)
        self.name.setPlaceholderText(tr("The model's own name"))
        self.form = Form(self, ModelSpec)
        self.model = _ModelName()
        self.model.list.clicked.connect(self._list_models)
        tabs = QTabWidget()
        tabs.addTab(scrolling(self._general_tab()), tr("General"))
        tabs.addTab(scrolling(self._advanced_tab()), tr("Advanced"))
        self.test = dry_run_button(tr("Test"), self._test)
        head = shared_row(
            panel(captioned(tr("Name"), self.name)),
            panel(captioned(tr("Provider"), self.preset)),
            self.test,
            shares=(1, 1, 0),
        )
        head.setAlignment(self.test, Qt.AlignmentFlag.AlignBottom)
        self.setLayout(column(head, tabs, self.notice, spacing=10))

    def body(self) -> dict[str, Any]:
        values = self.form.values() | {"provider": self._provider}
        if values.get("api_key"):
            values.pop("api_key_env", None)
        return values

    def show_body(self, body: Mapping[str, Any]) -> None:
        if variable := _variable_name(body.get("api_key") or ""):
            body = {**body, "api_key": None, "api_key_env": variable}
        self.form.set_values(body)
        self.preset.setCurrentIndex(_preset_position(body))
        self._show_provider_fields()

    def suggested_name(self) -> str:
        return self.model.value() or ""

    def _general_tab(self) -> QLayout:
        form = self.form
        return below_tabs(
            shared_row(
                form.part("base_url", placeholder="http://127.0.0.1:8080/v1"),
                form.part("api_version", placeholder="v1"),
                shares=(3, 1),
            ),
            shared_row(form.part("api_key", placeholder=tr("If the server needs one")), form.part("api_key_env")),
            SecretsNote(),
            form.part("model", control=self.model),
            shared_row(
                form.part("input_price", placeholder=tr("Optional, in any one currency")),
                form.part("output_price", placeholder=tr("Optional, in any one currency")),
            ),
            form.part(
                "cached_input_price", placeholder=tr("Without it, a call that uses the cache has an unknown cost")
            ),
            STRETCH,
        )

    def _advanced_tab(self) -> QLayout:
        form = self.form
        default = tr("The server's default")
        return below_tabs(
            *limit_rows(form),
            shared_row(form.part("temperature", placeholder=default), form.part("max_tokens", placeholder=default)),
            shared_row(
                form.part("reasoning_effort", placeholder=default),
                form.part("context_length", placeholder=tr("As long as the prompt needs")),
            ),
            form.part("headers"),
            STRETCH,
        )

    @property
    def _provider(self) -> str:
        return str(PRESETS[self.preset.currentIndex()].values["provider"])

    def _apply_preset(self) -> None:
        values = PRESETS[self.preset.currentIndex()].values
        # A key that was typed for one provider must not go to another.
        self.form.set_values(values if "base_url" in values else self.form.values())
        self._show_provider_fields()

    def _show_provider_fields(self) -> None:
        for key, providers in PROVIDER_FIELDS.items():
            self.form.parts[key].setVisible(self._provider in providers)

    @task
    async def _list_models(self) -> None:
        from evaldesk.services.evaluation.probes import model_names

        body = await self.sendable_body()
        names = await run_with_progress(self, self.backend, tr("Asking the server…"), model_names, body)
        typed = self.model.value()
        only_name = names[0] if len(names) == 1 else ""
        self.model.box.clear()
        self.model.box.addItems(names)
        self.model.box.setEditText(typed or only_name)
        self.notice.say(trn("The server lists {n} model.", "The server lists {n} models.", len(names)), "good")
        if len(names) > 1:
            self.model.box.showPopup()

    @task
    async def _test(self) -> None:
        from evaldesk.services.evaluation.probes import greet_model

        body = await self.sendable_body()
        greeting = await run_with_progress(self, self.backend, tr("Waiting for the answer…"), greet_model, body)
        self.notice.say(greeting_text(greeting), "good")


def model_picker(backend: Backend, title: str) -> ItemPicker:
    return ItemPicker(backend, ItemKind.MODEL, title, ModelEditor)


def _variable_name(api_key: str) -> str | None:
    """The NAME of a key that is exactly `${NAME}`."""
    name = api_key.removeprefix("${").removesuffix("}")
    return name if api_key == "${" + name + "}" and name.isidentifier() else None


def _preset_position(body: Mapping[str, Any]) -> int:
    """The preset with this provider and URL, or else the provider's first."""
    provider = body.get("provider", "openai")
    of_provider = [position for position, preset in enumerate(PRESETS) if preset.values["provider"] == provider]
    for position in of_provider:
        if PRESETS[position].values.get("base_url") == body.get("base_url"):
            return position
    return of_provider[0]
