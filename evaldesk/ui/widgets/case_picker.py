"""Chooses cases from any dataset, to try something on."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from evaldesk.domain.cases import field_label
from evaldesk.domain.datasets import CaseFilter, Dataset
from evaldesk.domain.i18n import tr
from evaldesk.domain.text.normalization import one_line
from evaldesk.services.datasets.cases import case_ids, load_cases
from evaldesk.ui.backend import Backend
from evaldesk.ui.tasks import latest_task
from evaldesk.ui.widgets.basics import SearchBox, combo, set_choices
from evaldesk.ui.widgets.layouts import column, shared_row
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import Column, TableRow, case_number_column


class CasePicker(QWidget):
    """A choice of dataset and a search box, above the table of matching cases."""

    dataset_changed = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self.dataset: Dataset | None = None
        self.datasets = combo(tr("Dataset"))
        self.search = SearchBox(tr("Search"))
        self.table = Table(tr("Cases"), self._load_rows)
        self.table.set_empty_text(tr("Import a dataset to try this on."))
        self.datasets.activated.connect(self._follow_workspace)
        self.search.lead_to(self.table)
        self.search.settled.connect(self._list_cases)
        self.setLayout(column(shared_row(self.datasets, self.search, spacing=8), self.table))
        backend.datasets_changed.connect(self._follow_workspace)
        self._follow_workspace()

    def choose_dataset(self, dataset_id: int) -> None:
        self.datasets.setCurrentIndex(max(0, self.datasets.findData(dataset_id)))
        self._follow_workspace()

    def _follow_workspace(self) -> None:
        choices = [(dataset.name, dataset.id) for dataset in self._backend.live_datasets()]
        set_choices(self.datasets, choices or [(tr("No datasets yet"), 0)])
        dataset = self._backend.datasets.get(self.datasets.currentData())
        if dataset != self.dataset:
            self.dataset = dataset
            self.dataset_changed.emit()
            self._list_cases()

    @latest_task
    async def _list_cases(self) -> None:
        dataset = self.dataset
        ids = await self._backend.call(case_ids, dataset.id, CaseFilter(self.search.query())) if dataset else []
        self.table.set_empty_text(tr("No case matches.") if dataset else tr("Import a dataset to try this on."))
        columns = [
            case_number_column(dataset.last_order if dataset else 0),
            Column(field_label("input"), 20, grows=True),
        ]
        self.table.rows.show(columns, ids)
        if ids and self.table.current_key() is None:
            self.table.select_position(0)

    async def _load_rows(self, ids: Sequence[int]) -> list[TableRow]:
        cases = await self._backend.call(load_cases, self.dataset.id, ids) if self.dataset else []
        return [TableRow([(str(case.case_order), "muted"), one_line(case.content.input)], case) for case in cases]
