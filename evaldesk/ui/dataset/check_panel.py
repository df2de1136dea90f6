"""What checking the dataset found, with the ways to mend it."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QCheckBox, QMenu, QWidget

from evaldesk.domain.cases import field_label
from evaldesk.domain.datasets import Dataset
from evaldesk.domain.findings import PAIR_KINDS, SENSITIVE_KINDS, Finding, FindingKind
from evaldesk.domain.i18n import tr, trn
from evaldesk.presentation.dataset_wording import check_summary
from evaldesk.services.datasets import dataset_check
from evaldesk.ui.backend import MANY_CASES, Backend
from evaldesk.ui.dataset.finding_badge import finding_badge
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import button, combo, icon_button, label, set_choices
from evaldesk.ui.widgets.layouts import STRETCH, column, row
from evaldesk.ui.widgets.progress_dialog import run_with_progress
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import Column, TableRow, case_number_column

# Qt's QWIDGETSIZE_MAX, which lifts a limit.
_ANY_HEIGHT = 2**24 - 1
_LINES_HIGH_WHEN_EMPTY = 7


class _Listing(NamedTuple):
    """Which findings the table lists."""

    dataset_id: int
    kind: FindingKind | None
    dismissed: bool


class CheckPanel(QWidget):
    """Checks a dataset and lists the findings, by position. It asks its page for every change to a case."""

    case_wanted = Signal(int, str)
    """A case's id, and the field to show."""
    reference_chosen = Signal(int, int)
    """The id of the case with the right reference answer, and of the one that is to take it."""
    editor_wanted = Signal(str)
    """The field to edit in the current case."""
    delete_wanted = Signal(object)
    """The ids of the cases."""
    mask_wanted = Signal(object)
    """The findings, or None for all of them."""

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._dataset: Dataset | None = None
        self._listing = _Listing(dataset_id=0, kind=None, dismissed=False)
        self._counts: dict[FindingKind, int] = {}
        self._facts = ""
        self._jumped_to: Finding | None = None
        self._can_change = False
        self._is_checking = False
        self.headline = label(kind="heading")
        self.summary = label(kind="muted", wrap=True)
        self.kinds = combo(tr("Kind of finding"))
        self.kinds.setMinimumContentsLength(18)
        self.kinds.activated.connect(self._list_findings)
        self.dismissed = QCheckBox(tr("Show dismissed"))
        self.dismissed.toggled.connect(self._list_findings)
        self.dismiss = button(tr("Dismiss"), self._dismiss)
        self.mask_chosen = button(tr("Mask"), self._mask_chosen)
        self.mask_all = button(tr("Mask All"), self._mask_all)
        self.resolve = button(tr("Resolve"), icon="caret-down")
        self._resolve_menu = QMenu(self.resolve)
        self._resolve_menu.aboutToShow.connect(self._fill_resolve_menu)
        self.resolve.setMenu(self._resolve_menu)
        self.table = Table(tr("Findings"), self._load_rows)
        self.table.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.delete = QAction(tr("Delete Cases…"), self, shortcutContext=Qt.ShortcutContext.WidgetShortcut)
        self.delete.setShortcut(QKeySequence.StandardKey.Delete)
        self.delete.triggered.connect(self._delete)
        self.table.addAction(self.delete)
        self.table.activated.connect(self._resolve_current)
        # The Resolve button goes when its finding does, and the focus must not go with it.
        self._resolve_menu.triggered.connect(self._focus_list)
        self.table.current_changed.connect(self._jump_to_case)
        self.table.clicked.connect(self._jump_to_case)
        self.table.selection_changed.connect(self._enable_buttons)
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
        self._dataset = dataset
        self._can_change = can_change
        if self.isHidden():
            return
        # A small dataset is checked again sooner than the user could ask.
        if _is_outdated(dataset) and dataset.total_cases <= MANY_CASES:
            self.check()
        self._list_findings()

    @task
    async def check(self, *, takes_focus: bool = False) -> None:
        if not self._dataset or self._is_checking:
            return
        dataset = self._dataset
        self._is_checking = True
        try:
            large = dataset.total_cases > MANY_CASES
            report = await run_with_progress(
                self.window(), self._backend, tr("Checking…"), dataset_check.check_dataset, dataset.id, large=large
            )
        finally:
            self._is_checking = False
        if dataset.id == self._dataset.id:
            self._facts = check_summary(report)
            self.show()
            await self._backend.refresh()
            self._list_findings(takes_focus=takes_focus)

    @latest_task
    async def _list_findings(self, *, takes_focus: bool = False) -> None:
        dataset = self._dataset
        if not dataset:
            return
        dismissed = self.dismissed.isChecked()
        counts = await self._backend.call(dataset_check.finding_counts, dataset.id, dismissed)
        self._counts = counts
        kind_choices = [(f"{kind.label}  {count:,}", kind.value) for kind, count in counts.items()]
        set_choices(self.kinds, [(tr("All kinds"), None), *kind_choices])
        kind = FindingKind(self.kinds.currentData()) if self.kinds.currentData() else None

        self._show_headline(dataset)
        self.dismiss.setText(tr("Bring Back") if dismissed else tr("Dismiss"))
        count = counts[kind] if kind else sum(counts.values())
        self._show_findings(dataset, _Listing(dataset.id, kind, dismissed), count)
        self.table.setVisible(bool(counts))
        self.setMaximumHeight(_ANY_HEIGHT if counts else self.fontMetrics().height() * _LINES_HIGH_WHEN_EMPTY)
        self._enable_buttons()
        if takes_focus and counts:
            self.table.setFocus()

    def _show_headline(self, dataset: Dataset) -> None:
        if dataset.open_findings:
            self.headline.setText(trn("{n} finding to review", "{n} findings to review", dataset.open_findings))
        else:
            self.headline.setText(tr("No problems found"))
        if _is_outdated(dataset) and dataset.total_cases > MANY_CASES:
            self.summary.setText(tr("Cases have changed since; check again to find new duplicates."))
        else:
            self.summary.setText(self._facts)

    def _show_findings(self, dataset: Dataset, listing: _Listing, count: int) -> None:
        is_same = listing == self._listing
        self._listing = listing
        columns = [
            Column(tr("Finding"), 24, is_badge=True),
            case_number_column(dataset.last_order),
            Column(tr("Where"), 14),
            Column(tr("Text"), 16, grows=True),
        ]
        had_current_row = self.table.currentIndex().isValid()
        self.table.blockSignals(True)
        self.table.rows.show(columns, range(count), same_subject=is_same)
        if is_same and had_current_row and self.table.current_key() is None and count:
            # The list has become too short to hold the row that was current.
            self.table.select_position(count - 1)
        self.table.blockSignals(False)

    async def _load_details(self, start: int, count: int) -> Sequence[dataset_check.FindingDetail]:
        dataset_id, kind, dismissed = self._listing
        return await self._backend.call(dataset_check.list_findings, dataset_id, kind, dismissed, start, count)

    async def _load_rows(self, positions: Sequence[int]) -> list[TableRow]:
        if not positions:
            return []
        return [_row(detail) for detail in await self._load_details(positions[0], len(positions))]

    def _current_detail(self) -> dataset_check.FindingDetail | None:
        """None also while the current row is loading."""
        position = self.table.current_key()
        if position is None:
            return None
        current_row = self.table.rows.row_at(position)
        return current_row.item if current_row else None

    def _current_finding(self) -> Finding | None:
        detail = self._current_detail()
        return detail.finding if detail else None

    async def _selected_findings(self) -> list[Finding]:
        positions = self.table.selected_keys()
        if len(positions) <= 1:
            finding = self._current_finding()
            return [finding] if finding else []
        first = positions[0]
        details = await self._load_details(first, positions[-1] - first + 1)
        return [details[position - first].finding for position in positions if position - first < len(details)]

    def _enable_buttons(self) -> None:
        current = self._current_finding()
        is_open = not self.dismissed.isChecked()
        has_selection = self._can_change and self.table.selectionModel().hasSelection()
        self.dismiss.setEnabled(has_selection)
        is_pair = current is not None and current.kind in PAIR_KINDS
        # While the selected finding is loading, the buttons stay as they are.
        if current or not has_selection:
            self.resolve.setVisible(is_pair)
            self.mask_chosen.setVisible(not is_pair)
        self.delete.setEnabled(has_selection)
        self.mask_chosen.setEnabled(has_selection and current is not None and current.kind in SENSITIVE_KINDS)
        self.mask_all.setEnabled(self._can_change and is_open and bool(SENSITIVE_KINDS & set(self._counts)))

    def _jump_to_case(self) -> None:
        finding = self._current_finding()
        self._jumped_to = finding
        if finding:
            self.case_wanted.emit(finding.case_id, finding.field)

    def _follow_list(self) -> None:
        """Keep the editor and the list in step when a finding is dealt with, and the next takes its place."""
        current = self._current_finding()
        if current and current != self._jumped_to:
            has_focus = self.isAncestorOf(self.window().focusWidget() or self.window())
            if has_focus:
                self._jump_to_case()
            else:
                self.table.selectionModel().clear()
        self._enable_buttons()

    def _focus_list(self) -> None:
        self.table.setFocus()

    def _resolve_current(self) -> None:
        finding = self._current_finding()
        if not finding:
            return
        if finding.kind in PAIR_KINDS:
            below_row = self.table.visualRect(self.table.currentIndex()).bottomLeft()
            self._resolve_menu.popup(self.table.viewport().mapToGlobal(below_row))
        else:
            self.editor_wanted.emit(finding.field)

    def _fill_resolve_menu(self) -> None:
        """List what can be done about two cases that are alike."""
        menu = self._resolve_menu
        menu.clear()
        detail = self._current_detail()
        if not detail or not detail.finding.other_case_id:
            return
        this_id = detail.finding.case_id
        other_id = detail.finding.other_case_id
        orders = {other_id: detail.other_case_order, this_id: detail.case_order}
        for case_id, order in orders.items():
            menu.addAction(tr("Show Case {order}", order=order), partial(self.case_wanted.emit, case_id, "input"))
        if not self._can_change:
            return
        for kept_id, dropped_id in ((other_id, this_id), (this_id, other_id)):
            menu.addSeparator()
            title = tr("Keep Only Case {order}…", order=orders[kept_id])
            menu.addAction(title, partial(self.delete_wanted.emit, [dropped_id]))
            if detail.finding.kind is FindingKind.CONFLICT:
                title = tr("Use the Answer of Case {order} for Both", order=orders[kept_id])
                menu.addAction(title, partial(self.reference_chosen.emit, kept_id, dropped_id))

    @task
    async def _delete(self) -> None:
        if case_ids := list(dict.fromkeys(finding.case_id for finding in await self._selected_findings())):
            self.delete_wanted.emit(case_ids)

    @task
    async def _dismiss(self) -> None:
        """Dismiss the selected findings, or bring them back if the dismissed ones are listed."""
        dataset_id = self._listing.dataset_id
        findings = await self._selected_findings()
        await self._backend.call(dataset_check.dismiss, dataset_id, findings, not self.dismissed.isChecked())
        await self._backend.refresh()

    @task
    async def _mask_chosen(self) -> None:
        self.mask_wanted.emit(
            [finding for finding in await self._selected_findings() if finding.kind in SENSITIVE_KINDS]
        )

    def _mask_all(self) -> None:
        self.mask_wanted.emit(None)


def _is_outdated(dataset: Dataset) -> bool:
    return dataset.checked_at is None or dataset.updated_at > dataset.checked_at


def _row(detail: dataset_check.FindingDetail) -> TableRow:
    if detail.other_case_order is None:
        where = field_label(detail.finding.field)
    else:
        where = tr("Like #{order}", order=detail.other_case_order)
    badge = finding_badge([detail.finding.kind])
    return TableRow([badge, (str(detail.case_order), "muted"), (where, "muted"), detail.excerpt], detail)
