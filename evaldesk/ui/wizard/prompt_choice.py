"""A prompt's version and model, its variables' fields, and how it reads for a real case."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtWidgets import QWidget

from evaldesk.domain.cases import Case
from evaldesk.domain.datasets import Dataset
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.items import ItemKind, SavedVersion
from evaldesk.domain.spec.model_spec import ROLE_TITLES, PromptVersion
from evaldesk.domain.spec.sections import parse
from evaldesk.services.library.prompts import list_versions
from evaldesk.ui.backend import Backend
from evaldesk.ui.items.editor import ItemEditor
from evaldesk.ui.items.picker import ItemPicker
from evaldesk.ui.prompts.editor import PromptEditor
from evaldesk.ui.prompts.variable_map import VariableMap
from evaldesk.ui.prompts.versions_panel import version_title
from evaldesk.ui.settings.model_editor import model_picker
from evaldesk.ui.tasks import latest_task
from evaldesk.ui.widgets.basics import combo, label, set_choices
from evaldesk.ui.widgets.layouts import captioned, column, panel, shared_row
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section


class PromptChoice(QWidget):
    def __init__(self, backend: Backend, dataset: Dataset, case: Case | None, earlier: Mapping[str, Any]) -> None:
        super().__init__()
        self._backend = backend
        self._dataset = dataset
        self._case = case
        self._earlier = earlier
        self._versions: list[SavedVersion] = []
        self.prompt = ItemPicker(backend, ItemKind.PROMPT, tr("Prompt"), self._editor)
        self.model = model_picker(backend, tr("Model"))
        self.version = combo(tr("Version"))
        self.variables = VariableMap(3)
        self.preview = ReadingPane(tr("Preview"))
        self.variables.chosen = dict(earlier.get("variables", {}))
        self.last_used = label(kind="muted", wrap=True)
        version = panel(captioned(tr("Version"), self.version))
        choices = shared_row(
            panel(captioned(tr("Prompt"), self.prompt)),
            version,
            panel(captioned(tr("Model"), self.model)),
            shares=(5, 2, 5),
        )
        self.setLayout(column(choices, self.last_used, self.variables, self.preview, spacing=12))
        self.prompt.changed.connect(self._list_versions)
        self.version.activated.connect(self._follow_version)
        self.variables.changed.connect(self._show_preview)
        self.prompt.set_value(earlier.get("saved", "").partition("@")[0])
        self.model.set_value(earlier.get("saved_model"))
        self._list_versions()

    def section(self) -> dict[str, Any]:
        if not self.prompt.value() or not self._versions:
            raise InvalidInput(tr("Choose a prompt, or make a new one."))
        if not self.model.value():
            raise InvalidInput(tr("Choose the model that runs the prompt."))
        return {
            "saved": f"{self.prompt.value()}@{self.version.currentData()}",
            "saved_model": self.model.value(),
            "variables": self.variables.mapping(),
        }

    def _editor(self, backend: Backend) -> ItemEditor:
        editor = PromptEditor(backend)
        editor.cases.choose_dataset(self._dataset.id)
        return editor

    @latest_task
    async def _list_versions(self) -> None:
        item = self.prompt.item
        self._versions = []
        self._versions = await self._backend.call(list_versions, item) if item else []
        # The latest, since evaluating again usually follows an edit.
        set_choices(self.version, [(version_title(version), version.number) for version in self._versions], None)
        self._follow_version()

    def _draft(self) -> PromptVersion | None:
        return parse(PromptVersion, self._versions[self.version.currentIndex()].body) if self._versions else None

    def _follow_version(self) -> None:
        draft = self._draft()
        (uuid, _, number) = self._earlier.get("saved", "").partition("@")
        self.last_used.setText(tr("Last time it was {version}.", version=f"v{number}"))
        self.last_used.setVisible(uuid == self.prompt.value() and number not in ("", str(self.version.currentData())))
        if draft:
            self.variables.chosen = draft.variables | self.variables.chosen
            self.model.set_value(draft.saved_model or self.model.value())
        self.variables.present(
            draft.variable_names if draft else [], draft.variable_style if draft else "", self._dataset.field_keys
        )
        self._show_preview()

    def _show_preview(self) -> None:
        draft = self._draft()
        mapping = self.variables.mapping()
        if not draft or not self._case:
            self.preview.present([Section(tr("Choose a prompt, or make a new one."))])
        elif unmapped := [name for name in draft.variable_names if name not in mapping]:
            self.preview.present(
                [
                    Section(
                        tr("The prompt's variable “{name}” is not mapped to a case field.", name=unmapped[0]),
                        tone="warning",
                    )
                ]
            )
        else:
            messages = draft.model_copy(update={"variables": mapping}).render(self._case.content)
            title = tr("As sent for case {order}", order=self._case.case_order)
            self.preview.present(
                [Section(f"{title}  ·  {tr(ROLE_TITLES[message['role']])}", message["content"]) for message in messages]
            )
