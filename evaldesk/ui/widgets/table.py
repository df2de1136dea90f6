"""The table view that every screen uses."""

import asyncio
from array import array
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QItemSelectionRange, QModelIndex, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView

from evaldesk.domain.i18n import tr
from evaldesk.formats.document import ReportTable
from evaldesk.formats.table_export import write_table
from evaldesk.ui import theme
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.cell_painter import PADDING, CellPainter
from evaldesk.ui.widgets.column_widths import ColumnWidths
from evaldesk.ui.widgets.dialogs import choose_file
from evaldesk.ui.widgets.table_model import LEFT, RIGHT, Column, Loader, TableModel, TableRow, cell_text

_ROW_PADDING = 13
# The frame, and room for a horizontal scroll bar.
_FRAME_HEIGHT = 14
_MOST_GROWING_COLUMNS = 11


class _Place(NamedTuple):
    """Where the user was before the rows were replaced."""

    key: int | None = None
    column_identity: str = ""
    """Not a position, since a column may appear to its left."""
    scroll: int = 0


class Table(QTableView):
    """A table whose rows are known by key, and which keeps its current row when they are listed anew.

    With `load`, rows are loaded as they come into view. Its owner does any sorting, on `sort_changed`.
    """

    current_changed = Signal()
    selection_changed = Signal()
    sort_changed = Signal()

    def __init__(self, name: str, load: Loader | None = None) -> None:
        super().__init__()
        self.widths = ColumnWidths(self)
        self.empty_text = ""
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
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + _ROW_PADDING)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            # A header that shares the selection looks at every selected cell each time it paints.
            header.setSelectionModel(QItemSelectionModel(self.rows, header))
        self.horizontalHeader().setSectionsClickable(False)
        self.sort_by: str | None = None
        self.descending = False
        self._place = _Place()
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
        """Let a click on a heading, or the menu, set `sort_by`. A column with no key gives the list's own order."""
        header = self.horizontalHeader()
        header.setSectionsClickable(True)
        header.sectionPressed.disconnect()
        header.sectionEntered.disconnect()
        header.sectionClicked.connect(self._sort)
        self.sort_menu = QMenu(tr("Sort By"), self)
        self.sort_menu.aboutToShow.connect(self._list_sortable_columns)
        self.addAction(self.sort_menu.menuAction())

    def wrap_text(self, lines: int) -> None:
        """Give each row this many lines, for the columns that grow."""
        self.setItemDelegate(CellPainter(self, self.rows, lines))
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() * lines + _ROW_PADDING // 2)

    def scroll_to(self, position: int) -> None:
        """Set the scroll bar, also right after the rows were replaced."""
        self.updateGeometries()
        self.verticalScrollBar().setValue(position)

    def set_empty_text(self, text: str) -> None:
        """Set what stands in the table while it has no rows."""
        self.empty_text = text
        self.viewport().update()

    def show_sort_order(self) -> None:
        self.horizontalHeader().setSortIndicatorShown(bool(self.sort_by or self.descending))
        order = Qt.SortOrder.DescendingOrder if self.descending else Qt.SortOrder.AscendingOrder
        self.horizontalHeader().setSortIndicator(self.column_of(self.sort_by or ""), order)

    def column_of(self, key: str) -> int:
        """The position of the column with this key, or 0 if there is none."""
        return next((position for position, column in enumerate(self.rows.columns) if column.key == key), 0)

    def show_grid(self, grid: ReportTable, widths: Sequence[int]) -> None:
        """Show a report's grid, whose columns after the first hold figures."""
        grows = len(widths) <= _MOST_GROWING_COLUMNS
        columns = [
            Column(title, width, grows=grows, alignment=RIGHT if position else LEFT)
            for position, (title, width) in enumerate(zip(grid.headers, widths, strict=True))
        ]
        self.rows.show_rows(columns, {position: TableRow(cells) for position, cells in enumerate(grid.rows)})

    def fit_height(self, most_rows: int) -> None:
        """Make the table as high as its rows, and scroll past `most_rows`."""
        shown_rows = min(len(self.rows.keys), most_rows)
        self.ensurePolished()
        if shown_rows < len(self.rows.keys):
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        else:
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        rows_height = shown_rows * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + rows_height + _FRAME_HEIGHT)

    def current_key(self) -> int | None:
        index = self.currentIndex()
        return self.rows.keys[index.row()] if index.isValid() else None

    def selected_ranges(self) -> list[QItemSelectionRange]:
        selection = self.selectionModel().selection()
        return [selection.at(position) for position in range(selection.count())]

    def selected_keys(self) -> Sequence[int]:
        """The keys of the selected rows, in the table's order."""
        keys = array("q")
        first_unread = 0
        # By ranges, since a selection may hold 100,000 rows. They overlap if cells of one row were selected apart.
        for top, bottom in sorted((part.top(), part.bottom()) for part in self.selected_ranges()):
            keys.extend(self.rows.keys[max(top, first_unread) : bottom + 1])
            first_unread = max(first_unread, bottom + 1)
        return keys

    def select_key(self, key: int | None, column: int | None = None) -> bool:
        """Select the row with this key. False if it is not listed."""
        if key is None or key not in self.rows.keys:
            return False
        self.select_position(self.rows.keys.index(key), column)
        return True

    def select_position(self, position: int, column: int | None = None) -> None:
        if column is None:
            column = max(0, self.currentIndex().column())
        self.selectionModel().setCurrentIndex(self.rows.index(position, column), self._selection_flags)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Ctrl+Home and Ctrl+End select, as in a spreadsheet, and so do Ctrl+Up and Ctrl+Down. Qt's only move."""
        to_top = event.key() in (Qt.Key.Key_Home, Qt.Key.Key_Up)
        to_bottom = event.key() in (Qt.Key.Key_End, Qt.Key.Key_Down)
        has_control = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if not (has_control and (to_top or to_bottom) and self.rows.keys):
            super().keyPressEvent(event)
            return
        start = self.currentIndex()
        self.select_position(0 if to_top else len(self.rows.keys) - 1)
        is_extended = self.selectionMode() is QTableView.SelectionMode.ExtendedSelection
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier and is_extended and start.isValid():
            ends = sorted((start, self.currentIndex()), key=QModelIndex.row)
            self.selectionModel().select(QItemSelection(*ends), self._selection_flags)

    @property
    def _selection_flags(self) -> QItemSelectionModel.SelectionFlag:
        flags = QItemSelectionModel.SelectionFlag
        by_rows = self.selectionBehavior() is QTableView.SelectionBehavior.SelectRows
        return flags.ClearAndSelect | flags.Rows if by_rows else flags.ClearAndSelect

    def keyboardSearch(self, search: str) -> None:
        """Do nothing, since Qt's search by typing would load every row."""

    @task
    async def _export(self) -> None:
        if self.exporter:
            self.exporter()
        elif path := await choose_file(self, tr("Export"), [*table_filters(), "JSON (*.json)"], self.accessibleName()):
            headers = [column.title for column in self.rows.columns]
            cells = [[cell_text(cell) for cell in row.cells] for row in await self.rows.every_row()]
            await asyncio.to_thread(write_table, path, headers, lambda: cells)

    def updateGeometries(self) -> None:
        """Called on each resize, and when a scroll bar comes or goes."""
        super().updateGeometries()
        if self.widths.follow_width():
            super().updateGeometries()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Keep the current row in view when a notice or a panel takes room."""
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
        sort_by = column.key if column.is_sortable and column.key else None
        # A second click on the same column turns the order round.
        self.descending = sort_by == self.sort_by and not self.descending
        self.sort_by = sort_by
        self.sort_changed.emit()

    def _remember_place(self) -> None:
        index = self.currentIndex()
        identity = _identity(self.rows.columns[index.column()]) if index.isValid() else ""
        self._place = _Place(self.current_key(), identity, self.verticalScrollBar().value())

    def _return_to_place(self) -> None:
        self.widths.show(self.rows.columns)
        place = self._place
        identities = [_identity(column) for column in self.rows.columns]
        column = identities.index(place.column_identity) if place.column_identity in identities else 0
        if self.select_key(place.key, column):
            self.scroll_to(place.scroll)
        else:
            self.setCurrentIndex(QModelIndex())
        self.selection_changed.emit()


def table_filters() -> list[str]:
    """The file dialog's filters for the formats that a table is exported in."""
    return [tr("Excel workbook") + " (*.xlsx)", "CSV (*.csv)", "TSV (*.tsv)"]


def _identity(column: Column) -> str:
    return column.key or column.title
