"""What checking the dataset found, with the ways to mend it."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from evaldesk.domain.cases import field_label
from evaldesk.domain.datasets import Dataset
from evaldesk.domain.findings import SENSITIVE_KINDS, Finding, FindingKind
from evaldesk.domain.i18n import tr, trn
from evaldesk.services import checking
from evaldesk.ui.backend import MANY_CASES, Backend
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import button, combo, icon_button, label, set_choices
from evaldesk.ui.widgets.job_dialog import run_job
from evaldesk.ui.widgets.layouts import STRETCH, column, row
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, TableRow

_ANY_HEIGHT = 2**24 - 1


class CheckPanel(QWidget):
    finding_chosen = Signal(object)
    mask_wanted = Signal(object)

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._dataset: Dataset | None = None
        self._listed: tuple[int, FindingKind | None, bool] = (0, None, False)
        self._counts: dict[FindingKind, int] = {}
        self._facts = ""
        self._can_change = self._is_checking = False
        self.headline, self.summary = label(kind="heading"), label(kind="muted", wrap=True)
        self.kinds = combo(tr("Kind of finding"))
        self.kinds.setMinimumContentsLength(18)
        self.kinds.activated.connect(self._list)
        self.dismissed = QCheckBox(tr("Dismissed"))
        self.dismissed.toggled.connect(self._list)
        self.dismiss = button(tr("Dismiss"), self._dismiss)
        self.mask_chosen = button(tr("Mask"), self._mask_chosen)
        self.mask_all = button(tr("Mask All"), self._mask_all)
        self.table = Table(tr("Findings"), self._load_rows)
        self.table.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.table.current_changed.connect(self._jump)
        self.table.clicked.connect(self._jump)
        self.table.selection_changed.connect(self._enable)
        self.table.rows.dataChanged.connect(self._enable)
        self.setLayout(
            column(
                row(self.headline, STRETCH, icon_button("x", tr("Close"), self.hide)),
                self.summary,
                row(self.kinds, self.dismissed, STRETCH, self.dismiss, self.mask_chosen, self.mask_all),
                self.table,
                spacing=6,
            )
        )
        self.hide()

    def present(self, dataset: Dataset, *, can_change: bool) -> None:
        if self._dataset and dataset.id != self._dataset.id:
            self.hide()
        self._dataset, self._can_change = dataset, can_change
        if self.isHidden():
            return
        # A small dataset is checked again sooner than the user could ask.
        if _is_outdated(dataset) and dataset.total_cases <= MANY_CASES:
            self.check()
        self._list()

    @task
    async def check(self) -> None:
        if not (dataset := self._dataset) or self._is_checking:
            return
        self._is_checking = True
        try:
            large = dataset.total_cases > MANY_CASES
            report = await run_job(
                self.window(), self._backend, tr("Checking…"), checking.check_dataset, dataset.id, large=large
            )
        finally:
            self._is_checking = False
        if dataset.id == self._dataset.id:
            self._facts = report.summary
            self.show()
            await self._backend.refresh()
            self._list()

    @latest_task
    async def _list(self) -> None:
        if not (dataset := self._dataset):
            return
        dismissed = self.dismissed.isChecked()
        counts = self._counts = await self._backend.call(checking.finding_counts, dataset.id, dismissed)
        set_choices(
            self.kinds,
            [(tr("All kinds"), None), *((f"{kind.label}  {count:,}", kind.value) for kind, count in counts.items())],
        )
        kind = FindingKind(self.kinds.currentData()) if self.kinds.currentData() else None
        is_same, self._listed = self._listed == (dataset.id, kind, dismissed), (dataset.id, kind, dismissed)
        found = dataset.open_findings
        self.headline.setText(
            trn("{n} finding to review", "{n} findings to review", found) if found else tr("No problems found")
        )
        outdated = (
            " " + tr("Cases have changed since; check again to find new duplicates.") if _is_outdated(dataset) else ""
        )
        self.summary.setText(self._facts + outdated * (dataset.total_cases > MANY_CASES))
        self.dismiss.setText(tr("Bring Back") if dismissed else tr("Dismiss"))
        columns = [
            Column(tr("Finding"), 22, is_badge=True),
            Column("#", len(str(dataset.total_cases)) + 1, alignment=RIGHT),
            Column(tr("Where"), 15),
            Column(tr("Text"), 16, grows=True),
        ]
        self.table.blockSignals(True)
        self.table.rows.show(columns, range(counts[kind] if kind else sum(counts.values())), same_subject=is_same)
        self.table.blockSignals(False)
        self.table.setVisible(bool(counts))
        self.setMaximumHeight(_ANY_HEIGHT if counts else self.fontMetrics().height() * 7)
        self._enable()

    async def _load_rows(self, positions: Sequence[int]) -> list[TableRow]:
        details = (
            await self._backend.call(checking.list_findings, *self._listed, positions[0], len(positions))
            if positions
            else []
        )
        return [
            TableRow(
                [
                    (finding.kind.label, "bad" if finding.kind in SENSITIVE_KINDS else "warning"),
                    (str(order), "muted"),
                    (field_label(finding.field) if other is None else tr("Like case {order}", order=other), "muted"),
                    excerpt,
                ],
                finding,
            )
            for finding, order, other, excerpt in details
        ]

    def _current(self) -> Finding | None:
        position = self.table.current_key()
        return None if position is None or not (found := self.table.rows.row_at(position)) else found.item

    async def _chosen(self) -> list[Finding]:
        positions = self.table.selected_keys()
        if len(positions) <= 1:
            return [finding] if (finding := self._current()) else []
        details = await self._backend.call(
            checking.list_findings, *self._listed, positions[0], positions[-1] - positions[0] + 1
        )
        return [
            details[position - positions[0]].finding for position in positions if position - positions[0] < len(details)
        ]

    def _enable(self) -> None:
        current, is_open = self._current(), not self.dismissed.isChecked()
        has_selection = self._can_change and self.table.selectionModel().hasSelection()
        self.dismiss.setEnabled(has_selection)
        self.mask_chosen.setEnabled(has_selection and current is not None and current.kind in SENSITIVE_KINDS)
        self.mask_all.setEnabled(self._can_change and is_open and bool(SENSITIVE_KINDS & set(self._counts)))

    def _jump(self) -> None:
        if finding := self._current():
            self.finding_chosen.emit(finding)

    @task
    async def _dismiss(self) -> None:
        await self._backend.call(
            checking.dismiss, self._listed[0], await self._chosen(), not self.dismissed.isChecked()
        )
        await self._backend.refresh()

    @task
    async def _mask_chosen(self) -> None:
        self.mask_wanted.emit([finding for finding in await self._chosen() if finding.kind in SENSITIVE_KINDS])

    def _mask_all(self) -> None:
        self.mask_wanted.emit(None)


def _is_outdated(dataset: Dataset) -> bool:
    return dataset.checked_at is None or dataset.updated_at > dataset.checked_at
