"""The table view that every screen uses."""

import asyncio
from array import array
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QItemSelectionRange, QModelIndex, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView

from evaldesk.domain.i18n import tr
from evaldesk.formats.document import Grid
from evaldesk.formats.table_export import write_table
from evaldesk.ui import theme
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.cell_painter import PADDING, CellPainter
from evaldesk.ui.widgets.column_widths import ColumnWidths
from evaldesk.ui.widgets.dialogs import choose_file
from evaldesk.ui.widgets.table_model import LEFT, RIGHT, Column, Loader, TableModel, TableRow


class Table(QTableView):
    current_changed = Signal()
    selection_changed = Signal()
    sort_changed = Signal()

    def __init__(self, name: str, load: Loader | None = None) -> None:
        super().__init__()
        self.widths, self.empty_text = ColumnWidths(self), ""
        self.setAccessibleName(name)
        self.rows = TableModel(self, load)
        self.setModel(self.rows)
        self.setItemDelegate(CellPainter(self, self.rows))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 13)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            # A header that shares the selection looks at every selected cell each time it paints.
            header.setSelectionModel(QItemSelectionModel(self.rows, header))
        self.horizontalHeader().setSectionsClickable(False)
        self.sort_by: str | None = None
        self.descending = False
        self._place: tuple[int | None, str, int] = (None, "", 0)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.export = QAction(tr("Export Table…"), self)
        self.export.triggered.connect(self._export)
        self.addActions([self.export, self.widths.reset])
        self.exporter: Callable[[], object] | None = None
        """Takes the export over, where the cells on screen are shortened."""
        self.rows.modelAboutToBeReset.connect(self._remember_place)
        self.rows.modelReset.connect(self._return_to_place)
        self.selectionModel().currentRowChanged.connect(self.current_changed)
        self.selectionModel().selectionChanged.connect(self.selection_changed)

    def allow_sorting(self) -> None:
        """A column with no key stands for the list's own order."""
        header = self.horizontalHeader()
        header.setSectionsClickable(True)
        header.sectionPressed.disconnect()
        header.sectionEntered.disconnect()
        header.sectionClicked.connect(self._sort)
        self.sort_menu = QMenu(tr("Sort By"), self)
        self.sort_menu.aboutToShow.connect(self._list_sortable_columns)
        self.addAction(self.sort_menu.menuAction())

    def set_empty_text(self, text: str) -> None:
        """What stands in the table while it has no rows."""
        self.empty_text = text
        self.viewport().update()

    def show_sort_order(self) -> None:
        self.horizontalHeader().setSortIndicatorShown(bool(self.sort_by or self.descending))
        order = Qt.SortOrder.DescendingOrder if self.descending else Qt.SortOrder.AscendingOrder
        self.horizontalHeader().setSortIndicator(self.column_of(self.sort_by or ""), order)

    def column_of(self, key: str) -> int:
        return next((position for position, column in enumerate(self.rows.columns) if column.key == key), 0)

    def show_grid(self, grid: Grid, widths: Sequence[int]) -> None:
        """Columns after the first hold figures."""
        columns = [
            Column(title, width, grows=len(widths) < 12, alignment=RIGHT if position else LEFT)
            for position, (title, width) in enumerate(zip(grid.headers, widths, strict=True))
        ]
        self.rows.show_rows(columns, {position: TableRow(cells) for position, cells in enumerate(grid.rows)})

    def fit_height(self, most_rows: int) -> None:
        rows = min(len(self.rows.keys), most_rows)
        self.ensurePolished()
        self.setVerticalScrollBarPolicy(
            Qt.ScrollBarPolicy.ScrollBarAsNeeded
            if rows < len(self.rows.keys)
            else Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        )
        self.setFixedHeight(
            self.horizontalHeader().sizeHint().height() + rows * self.verticalHeader().defaultSectionSize() + 14
        )

    def current_key(self) -> int | None:
        index = self.currentIndex()
        return self.rows.keys[index.row()] if index.isValid() else None

    def selected_ranges(self) -> list[QItemSelectionRange]:
        selection = self.selectionModel().selection()
        return [selection.at(position) for position in range(selection.count())]

    def selected_keys(self) -> Sequence[int]:
        """In the table's order. Read as ranges, since a selection may hold 100,000 rows."""
        keys, end = array("q"), 0
        for top, bottom in sorted((part.top(), part.bottom()) for part in self.selected_ranges()):
            keys.extend(self.rows.keys[max(top, end) : bottom + 1])
            end = max(end, bottom + 1)
        return keys

    def select_key(self, key: int | None, column: int | None = None) -> bool:
        if key is None or key not in self.rows.keys:
            return False
        self.select_position(self.rows.keys.index(key), column)
        return True

    def select_position(self, position: int, column: int | None = None) -> None:
        index = self.rows.index(position, max(0, self.currentIndex().column()) if column is None else column)
        self.selectionModel().setCurrentIndex(index, self._selecting)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Ctrl+Home and Ctrl+End select, as in a spreadsheet, and so do Ctrl+Up and Ctrl+Down. Qt's only move."""
        to_top = event.key() in (Qt.Key.Key_Home, Qt.Key.Key_Up)
        is_leap = to_top or event.key() in (Qt.Key.Key_End, Qt.Key.Key_Down)
        if not (is_leap and event.modifiers() & Qt.KeyboardModifier.ControlModifier and self.rows.keys):
            super().keyPressEvent(event)
            return
        start = self.currentIndex()
        self.select_position(0 if to_top else len(self.rows.keys) - 1)
        is_extended = self.selectionMode() is QTableView.SelectionMode.ExtendedSelection
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier and is_extended and start.isValid():
            ends = sorted((start, self.currentIndex()), key=QModelIndex.row)
            self.selectionModel().select(QItemSelection(*ends), self._selecting)

    @property
    def _selecting(self) -> QItemSelectionModel.SelectionFlag:
        flags = QItemSelectionModel.SelectionFlag
        by_rows = self.selectionBehavior() is QTableView.SelectionBehavior.SelectRows
        return flags.ClearAndSelect | flags.Rows if by_rows else flags.ClearAndSelect

    def keyboardSearch(self, search: str) -> None:
        """Qt's own would load every row."""

    @task
    async def _export(self) -> None:
        if self.exporter:
            self.exporter()
        elif path := await choose_file(self, tr("Export"), [*table_filters(), "JSON (*.json)"], self.accessibleName()):
            headers = [column.title for column in self.rows.columns]
            cells = [
                [cell if isinstance(cell, str) else cell[0] for cell in row.cells]
                for row in await self.rows.every_row()
            ]
            await asyncio.to_thread(write_table, path, headers, lambda: cells)

    def updateGeometries(self) -> None:
        """Called on each resize, and when a scroll bar comes or goes."""
        super().updateGeometries()
        if self.widths.follow_width():
            super().updateGeometries()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A notice or a panel that takes room must not push the current row out of view."""
        was_in_view = 0 <= self.visualRect(self.currentIndex()).top() < event.oldSize().height()
        super().resizeEvent(event)
        if was_in_view and self.currentIndex().isValid() and event.size().height() < event.oldSize().height():
            sideways = self.horizontalScrollBar().value()
            self.scrollTo(self.currentIndex())
            self.horizontalScrollBar().setValue(sideways)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows.keys:
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme.color("muted"))
                area = self.viewport().rect().adjusted(PADDING, 0, -PADDING, 0)
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.empty_text)

    def _list_sortable_columns(self) -> None:
        self.sort_menu.clear()
        for position, column in enumerate(self.rows.columns):
            if column.is_sortable:
                self.sort_menu.addAction(column.title.replace("&", "&&"), partial(self._sort, position))

    def _sort(self, position: int) -> None:
        column = self.rows.columns[position]
        sort_by = (column.key or None) if column.is_sortable else None
        self.sort_by, self.descending = sort_by, sort_by == self.sort_by and not self.descending
        self.sort_changed.emit()

    def _remember_place(self) -> None:
        index = self.currentIndex()
        # By identity and not by position: a column may appear to its left.
        column = _identity(self.rows.columns[index.column()]) if index.isValid() else ""
        self._place = self.current_key(), column, self.verticalScrollBar().value()

    def _return_to_place(self) -> None:
        self.widths.show(self.rows.columns)
        key, column, scroll = self._place
        if self.select_key(key, next((n for n, each in enumerate(self.rows.columns) if _identity(each) == column), 0)):
            self.updateGeometries()
            self.verticalScrollBar().setValue(scroll)
        else:
            self.setCurrentIndex(QModelIndex())
        self.selection_changed.emit()


def table_filters() -> list[str]:
    return [tr("Excel workbook") + " (*.xlsx)", "CSV (*.csv)", "TSV (*.tsv)"]


def _identity(column: Column) -> str:
    return column.key or column.title
