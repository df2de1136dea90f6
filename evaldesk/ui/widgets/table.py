"""The table view that every screen uses."""

import asyncio
from array import array
from collections.abc import Callable, Sequence

from PySide6.QtCore import QItemSelectionModel, QItemSelectionRange, QModelIndex, QRect, Qt, Signal
from PySide6.QtGui import QAction, QPainter
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from evaldesk.domain.i18n import tr
from evaldesk.formats.document import Grid
from evaldesk.formats.table_export import write_table
from evaldesk.ui import theme
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.dialogs import choose_file
from evaldesk.ui.widgets.table_model import LEFT, RIGHT, Column, Index, Loader, TableModel, TableRow

_PADDING = 10
_SELECTED, _FOCUSED = QStyle.StateFlag.State_Selected, QStyle.StateFlag.State_HasFocus
_ELIDE, _CENTER = Qt.TextElideMode.ElideRight, Qt.AlignmentFlag.AlignCenter


class CellPainter(QStyledItemDelegate):
    """Paints a cell in one call; the stock delegate asks the model seven times."""

    def __init__(self, table: "Table") -> None:
        super().__init__(table)
        self._rows = table.rows

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        area, state = option.rect, option.state
        row, column = self._rows.row_at(index.row()), self._rows.columns[index.column()]
        if state & _SELECTED:
            painter.fillRect(area, theme.color("selection"))
        elif row and row.tint:
            painter.fillRect(area, theme.color(f"{row.tint}_soft"))
        painter.fillRect(area.x(), area.bottom(), area.width(), 1, theme.color("line"))
        if column.is_editable and state & _FOCUSED:
            painter.setPen(theme.color("accent"))
            painter.drawRect(area.adjusted(0, 0, -1, -1))
        if not row or not (cell := row.cell(index.column())):
            return
        text, tone = (cell, "text") if isinstance(cell, str) else cell
        metrics = painter.fontMetrics()
        inner = area.adjusted(_PADDING, 0, -_PADDING, 0)
        painter.setPen(theme.color("accent_text" if tone == "accent" else tone))
        if column.is_badge:
            text = metrics.elidedText(text, _ELIDE, inner.width() - 12)
            badge = QRect(inner.x() - 2, area.y() + 5, metrics.horizontalAdvance(text) + 16, area.height() - 11)
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.color(f"{tone}_soft"))
            painter.drawRoundedRect(badge, badge.height() / 2, badge.height() / 2)
            painter.restore()
            painter.drawText(badge, _CENTER, text)
        else:
            painter.drawText(
                inner, column.alignment, metrics.elidedText(text[: inner.width() // 3], _ELIDE, inner.width())
            )


class Table(QTableView):
    current_changed = Signal()
    selection_changed = Signal()
    sort_changed = Signal()

    def __init__(self, name: str, load: Loader | None = None) -> None:
        super().__init__()
        self._is_fitting = self._user_resized = False
        self._fitted_width = 0
        self.setAccessibleName(name)
        self.rows = TableModel(self, load)
        self.setModel(self.rows)
        self.setItemDelegate(CellPainter(self))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 16)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            # A header that shares the selection looks at every selected cell each time it paints.
            header.setSelectionModel(QItemSelectionModel(self.rows, header))
        self.horizontalHeader().setSectionsClickable(False)
        self.horizontalHeader().setMinimumSectionSize(2 * _PADDING)
        self.horizontalHeader().sectionResized.connect(self._note_resize)
        self.sort_by: str | None = None
        self.descending = False
        self._fitted: Sequence[Column] = ()
        self._place: tuple[int | None, str, int] = (None, "", 0)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.export = QAction(tr("Export Table…"), self)
        self.export.triggered.connect(self._export)
        self.addAction(self.export)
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
        flags = QItemSelectionModel.SelectionFlag.ClearAndSelect
        if self.selectionBehavior() is QTableView.SelectionBehavior.SelectRows:
            flags |= QItemSelectionModel.SelectionFlag.Rows
        self.selectionModel().setCurrentIndex(index, flags)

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
        if not self._user_resized and self._width_to_fill() != self._fitted_width:
            self._fit_columns()
            super().updateGeometries()

    def _sort(self, position: int) -> None:
        column = self.rows.columns[position]
        sort_by = (column.key or None) if column.is_sortable else None
        self.sort_by, self.descending = sort_by, sort_by == self.sort_by and not self.descending
        self.sort_changed.emit()

    def _width_to_fill(self) -> int:
        """Not the viewport's, which depends on the scroll bars, as they do on the columns: they would flip forever."""
        room, policy = self.maximumViewportSize(), self.verticalScrollBarPolicy()
        scrolls = policy is not Qt.ScrollBarPolicy.ScrollBarAlwaysOff and self.verticalHeader().length() > room.height()
        return room.width() - self.verticalScrollBar().sizeHint().width() * scrolls

    def _fit_columns(self) -> None:
        metrics, columns, self._fitted_width = self.fontMetrics(), self.rows.columns, self._width_to_fill()
        widths = [
            max(column.width * metrics.horizontalAdvance("0"), min(200, metrics.horizontalAdvance(column.title) + 10))
            + 2 * _PADDING
            for column in columns
        ]
        shares = sum(column.width for column in columns if column.grows) or 1
        # Growing columns also give way, by up to a third, before a scroll bar appears.
        spare = max(self._fitted_width - sum(widths), -shares * metrics.horizontalAdvance("0") // 3)
        self._is_fitting = True
        for position, (column, width) in enumerate(zip(columns, widths, strict=True)):
            self.setColumnWidth(position, width + spare * column.width * column.grows // shares)
        self._is_fitting = False

    def _note_resize(self) -> None:
        self._user_resized |= not self._is_fitting and self.horizontalHeader().underMouse()

    def _remember_place(self) -> None:
        index = self.currentIndex()
        # By identity and not by position: a column may appear to its left.
        column = _identity(self.rows.columns[index.column()]) if index.isValid() else ""
        self._place = self.current_key(), column, self.verticalScrollBar().value()

    def _return_to_place(self) -> None:
        if self.rows.columns != self._fitted:
            self._fitted, self._user_resized = self.rows.columns, False
        if not self._user_resized:
            self._fit_columns()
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
