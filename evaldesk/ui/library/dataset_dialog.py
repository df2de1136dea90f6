"""Creates a dataset, or changes its details."""

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from evaldesk.domain.datasets import Dataset, Scope
from evaldesk.domain.i18n import tr
from evaldesk.services.datasets.catalog import DatasetDetails, create_dataset, update_dataset
from evaldesk.ui.backend import Backend
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import combo
from evaldesk.ui.widgets.dialogs import Dialog
from evaldesk.ui.widgets.layouts import captioned
from evaldesk.ui.widgets.text_box import TextBox


def scope_text(scope: Scope) -> str:
    return tr("Personal") if scope is Scope.PERSONAL else tr("Workspace")


class DatasetDialog(Dialog):
    def __init__(self, parent: QWidget, backend: Backend, dataset: Dataset | None = None) -> None:
        super().__init__(
            parent, tr("Dataset details") if dataset else tr("New dataset"), tr("Save") if dataset else tr("Create")
        )
        self._backend = backend
        self._dataset = dataset
        self.saved: Dataset | None = None
        details = DatasetDetails.of(dataset) if dataset else DatasetDetails("")
        self.name = QLineEdit(details.name)
        self.description = TextBox(tr("Description"), lines=3, most_lines=3)
        self.description.set_text(details.description)
        self.scope = combo(tr("Scope"), [(scope_text(scope), scope.value) for scope in Scope])
        self.scope.setCurrentIndex(list(Scope).index(details.scope))
        self.allow_empty = QCheckBox(tr("Empty reference answers are acceptable"))
        self.allow_empty.setChecked(details.allow_empty_reference)
        scope_hint = tr("Only you can change it either way. Whoever holds this workspace file can read it.")
        if backend.workspace.is_shared:
            scope_hint = tr("Only you see a personal dataset. Every member can read and evaluate a workspace one.")
        self.arrange(
            captioned(tr("Name"), self.name),
            captioned(tr("Description"), self.description),
            captioned(tr("Scope"), self.scope, scope_hint),
            self.allow_empty,
        )

    @task
    async def submit(self) -> None:
        self.description.finish_composition()
        details = DatasetDetails(
            self.name.text(), self.description.text(), Scope(self.scope.currentData()), self.allow_empty.isChecked()
        )
        if self._dataset:
            self.saved = await self._backend.call(
                update_dataset, self._dataset.id, details, DatasetDetails.of(self._dataset)
            )
        else:
            self.saved = await self._backend.call(create_dataset, details)
        await self._backend.refresh()
        self.accept()
