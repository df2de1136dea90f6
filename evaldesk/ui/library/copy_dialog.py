"""Copies cases to a new dataset, or to one of the user's own."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from evaldesk.domain.i18n import tr, trn
from evaldesk.services.datasets.case_copies import CopyReport, copy_cases
from evaldesk.services.datasets.catalog import DatasetDetails, create_dataset, get_dataset, suggest_name
from evaldesk.ui.backend import Backend
from evaldesk.ui.page import Destination, Page
from evaldesk.ui.widgets.basics import combo
from evaldesk.ui.widgets.controls import LineEdit
from evaldesk.ui.widgets.dialogs import Dialog, accepted
from evaldesk.ui.widgets.layouts import captioned, panel


class CopyDialog(Dialog):
    def __init__(self, parent: QWidget, backend: Backend, count: int) -> None:
        super().__init__(parent, trn("Copy {n} case to a dataset", "Copy {n} cases to a dataset", count), tr("Copy"))
        own = [
            (dataset.name, dataset.id)
            for dataset in backend.live_datasets()
            if dataset.creator == backend.workspace.user
        ]
        self.target = combo(tr("Into"), [(tr("A new dataset"), None), *own])
        self.name = LineEdit()
        self._name_part = panel(captioned(tr("Name"), self.name))
        self.target.activated.connect(self._follow_target)
        self.arrange(captioned(tr("Into"), self.target), self._name_part)

    def _follow_target(self) -> None:
        self._name_part.setVisible(self.target.currentData() is None)


async def copy_with_dialog(page: Page, source_id: int, case_ids: Sequence[int], name: str) -> None:
    """Copy cases of the dataset `source_id`. A new dataset is offered under a free name like `name`."""
    backend = page.backend
    dialog = CopyDialog(page, backend, len(case_ids))
    dialog.name.setText(await backend.call(suggest_name, name))
    dialog.name.selectAll()
    dialog.name.setFocus()
    if not await accepted(dialog):
        return
    existing_id = dialog.target.currentData()
    if existing_id:
        target = await backend.call(get_dataset, existing_id)
    else:
        target = await backend.call(create_dataset, DatasetDetails(dialog.name.text()))
    size = len(case_ids) + target.total_cases
    report = await page.call_with_progress(tr("Working…"), copy_cases, source_id, case_ids, target.id, cases=size)
    if existing_id:
        backend.record_edit(report.edit)
    opening = tr("Open"), partial(page.navigate.emit, Destination("dataset", target.id))
    page.notice.say(_summary(report, target.name), "good", opening)


def _summary(report: CopyReport, name: str) -> str:
    sentences = [trn("Copied {n} case to “{name}”.", "Copied {n} cases to “{name}”.", report.edit.added, name=name)]
    if report.already_there:
        sentences.append(trn("{n} was there already.", "{n} were there already.", report.already_there))
    if report.deleted:
        sentences.append(trn("{n} has been deleted since.", "{n} have been deleted since.", report.deleted))
    return " ".join(sentences)
