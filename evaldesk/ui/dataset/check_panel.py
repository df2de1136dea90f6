"""What checking the dataset found, with the ways to mend it."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QCheckBox, QMenu, QWidget

from evaldesk.domain.cases import field_label
from evaldesk.domain.datasets import Dataset
from evaldesk.domain.findings import PAIR_KINDS, SENSITIVE_KINDS, Finding, FindingKind
from evaldesk.domain.i18n import tr, trn
from evaldesk.services.datasets import dataset_check
from evaldesk.ui.backend import MANY_CASES, Backend
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import button, combo, icon_button, label, set_choices
from evaldesk.ui.widgets.layouts import STRETCH, column, row
from evaldesk.ui.widgets.progress_dialog import run_with_progress
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, TableRow

_ANY_HEIGHT = 2**24 - 1


class CheckPanel(QWidget):
    case_wanted = Signal(int, str)
    """A case's id, and the field to show."""
    reference_chosen = Signal(int, int)
    """The id of the case with the right reference answer, and of the one that is to take it."""
    editor_wanted = Signal(str)
    delete_wanted = Signal(object)
    mask_wanted = Signal(object)

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._dataset: Dataset | None = None
        self._listed: tuple[int, FindingKind | None, bool] = (0, None, False)
        self._counts: dict[FindingKind, int] = {}
        self._facts = ""
        self._jumped_to: Finding | None = None
        self._can_change = self._is_checking = False
        self.headline, self.summary = label(kind="heading"), label(kind="muted", wrap=True)
        self.kinds = combo(tr("Kind of finding"))
        self.kinds.setMinimumContentsLength(18)
        self.kinds.activated.connect(self._list)
        self.dismissed = QCheckBox(tr("Show dismissed"))
        self.dismissed.toggled.connect(self._list)
        self.dismiss = button(tr("Dismiss"), self._dismiss)
        self.mask_chosen = button(tr("Mask"), self._mask_chosen)
        self.mask_all = button(tr("Mask All"), self._mask_all)
        self.resolve = button(tr("Resolve"), icon="caret-down")
        self._ways = QMenu(self.resolve)
        self._ways.aboutToShow.connect(self._list_ways)
        self.resolve.setMenu(self._ways)
        self.table = Table(tr("Findings"), self._load_rows)
        self.table.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.delete = QAction(tr("Delete Cases…"), self, shortcutContext=Qt.ShortcutContext.WidgetShortcut)
        self.delete.setShortcut(QKeySequence.StandardKey.Delete)
        self.delete.triggered.connect(self._delete)
        self.table.addAction(self.delete)
        self.table.activated.connect(self._mend)
        # The Resolve button goes when its finding does, and the focus must not go with it.
        self._ways.triggered.connect(self._focus_list)
        self.table.current_changed.connect(self._jump)
        self.table.clicked.connect(self._jump)
        self.table.selection_changed.connect(self._enable)
        self.table.rows.dataChanged.connect(self._follow_list)
        self.setLayout(
            column(
                row(self.headline, STRETCH, icon_button("x", tr("Close"), self.hide)),
                self.summary,
                row(self.kinds, self.dismissed, STRETCH, self.dismiss, self.resolve, self.mask_chosen, self.mask_all),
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
    async def check(self, *, takes_focus: bool = False) -> None:
        if not (dataset := self._dataset) or self._is_checking:
            return
        self._is_checking = True
        try:
            large = dataset.total_cases > MANY_CASES
            report = await run_with_progress(
                self.window(), self._backend, tr("Checking…"), dataset_check.check_dataset, dataset.id, large=large
            )
        finally:
            self._is_checking = False
        if dataset.id == self._dataset.id:
            self._facts = report.summary
            self.show()
            await self._backend.refresh()
            self._list(takes_focus=takes_focus)

    @latest_task
    async def _list(self, *, takes_focus: bool = False) -> None:
        if not (dataset := self._dataset):
            return
        dismissed = self.dismissed.isChecked()
        counts = self._counts = await self._backend.call(dataset_check.finding_counts, dataset.id, dismissed)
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
        is_stale = _is_outdated(dataset) and dataset.total_cases > MANY_CASES
        self.summary.setText(
            tr("Cases have changed since; check again to find new duplicates.") if is_stale else self._facts
        )
        self.dismiss.setText(tr("Bring Back") if dismissed else tr("Dismiss"))
        columns = [
            Column(tr("Finding"), 24, is_badge=True),
            Column("#", len(str(dataset.last_order)) + 1, alignment=RIGHT),
            Column(tr("Where"), 14),
            Column(tr("Text"), 16, grows=True),
        ]
        position = self.table.currentIndex().row()
        self.table.blockSignals(True)
        self.table.rows.show(columns, range(counts[kind] if kind else sum(counts.values())), same_subject=is_same)
        if is_same and position >= 0 and self.table.current_key() is None and self.table.rows.keys:
            self.table.select_position(len(self.table.rows.keys) - 1)
        self.table.blockSignals(False)
        self.table.setVisible(bool(counts))
        self.setMaximumHeight(_ANY_HEIGHT if counts else self.fontMetrics().height() * 7)
        self._enable()
        if takes_focus and counts:
            self.table.setFocus()

    async def _load_rows(self, positions: Sequence[int]) -> list[TableRow]:
        details = (
            await self._backend.call(dataset_check.list_findings, *self._listed, positions[0], len(positions))
            if positions
            else []
        )
        return list(map(_row, details))

    def _detail(self) -> dataset_check.FindingDetail | None:
        position = self.table.current_key()
        return None if position is None or not (found := self.table.rows.row_at(position)) else found.item

    def _current(self) -> Finding | None:
        return detail.finding if (detail := self._detail()) else None

    async def _chosen(self) -> list[Finding]:
        positions = self.table.selected_keys()
        if len(positions) <= 1:
            return [finding] if (finding := self._current()) else []
        details = await self._backend.call(
            dataset_check.list_findings, *self._listed, positions[0], positions[-1] - positions[0] + 1
        )
        return [
            details[position - positions[0]].finding for position in positions if position - positions[0] < len(details)
        ]

    def _enable(self) -> None:
        current, is_open = self._current(), not self.dismissed.isChecked()
        has_selection = self._can_change and self.table.selectionModel().hasSelection()
        self.dismiss.setEnabled(has_selection)
        is_pair = current is not None and current.kind in PAIR_KINDS
        if current or not has_selection:
            self.resolve.setVisible(is_pair)
            self.mask_chosen.setVisible(not is_pair)
        self.delete.setEnabled(has_selection)
        self.mask_chosen.setEnabled(has_selection and current is not None and current.kind in SENSITIVE_KINDS)
        self.mask_all.setEnabled(self._can_change and is_open and bool(SENSITIVE_KINDS & set(self._counts)))

    def _jump(self) -> None:
        self._jumped_to = finding = self._current()
        if finding:
            self.case_wanted.emit(finding.case_id, finding.field)

    def _follow_list(self) -> None:
        """When a finding is dealt with, the next takes its place. The editor must not show another case than it."""
        if (current := self._current()) and current != self._jumped_to:
            if self.isAncestorOf(self.window().focusWidget() or self.window()):
                self._jump()
            else:
                self.table.selectionModel().clear()
        self._enable()

    def _focus_list(self) -> None:
        self.table.setFocus()

    def _mend(self) -> None:
        if (finding := self._current()) and finding.kind in PAIR_KINDS:
            self._ways.popup(
                self.table.viewport().mapToGlobal(self.table.visualRect(self.table.currentIndex()).bottomLeft())
            )
        elif finding:
            self.editor_wanted.emit(finding.field)

    def _list_ways(self) -> None:
        self._ways.clear()
        if not (detail := self._detail()) or not (other_id := detail.finding.other_case_id):
            return
        this, other = (detail.finding.case_id, detail.case_order), (other_id, detail.other_case_order)
        for case_id, order in (other, this):
            self._ways.addAction(tr("Show Case {order}", order=order), partial(self.case_wanted.emit, case_id, "input"))
        if not self._can_change:
            return
        for (kept_id, order), (other_id, _) in ((other, this), (this, other)):
            self._ways.addSeparator()
            self._ways.addAction(
                tr("Keep Only Case {order}…", order=order), partial(self.delete_wanted.emit, [other_id])
            )
            if detail.finding.kind is FindingKind.CONFLICT:
                title = tr("Use the Answer of Case {order} for Both", order=order)
                self._ways.addAction(title, partial(self.reference_chosen.emit, kept_id, other_id))

    @task
    async def _delete(self) -> None:
        if case_ids := list(dict.fromkeys(finding.case_id for finding in await self._chosen())):
            self.delete_wanted.emit(case_ids)

    @task
    async def _dismiss(self) -> None:
        await self._backend.call(
            dataset_check.dismiss, self._listed[0], await self._chosen(), not self.dismissed.isChecked()
        )
        await self._backend.refresh()

    @task
    async def _mask_chosen(self) -> None:
        self.mask_wanted.emit([finding for finding in await self._chosen() if finding.kind in SENSITIVE_KINDS])

    def _mask_all(self) -> None:
        self.mask_wanted.emit(None)


def _is_outdated(dataset: Dataset) -> bool:
    return dataset.checked_at is None or dataset.updated_at > dataset.checked_at


def _row(detail: dataset_check.FindingDetail) -> TableRow:
    finding, order, other, excerpt = detail
    where = field_label(finding.field) if other is None else tr("Like #{order}", order=other)
    kind = finding.kind.label, "bad" if finding.kind in SENSITIVE_KINDS else "warning"
    return TableRow([kind, (str(order), "muted"), (where, "muted"), excerpt], detail)
