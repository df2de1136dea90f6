"""The table view that every screen uses."""

from array import array
from collections.abc import Sequence

from PySide6.QtCore import QItemSelectionModel, QItemSelectionRange, QModelIndex, QRect, Qt, Signal
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from evaldesk.ui import theme
from evaldesk.ui.widgets.table_model import Column, Index, Loader, TableModel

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
        if not row or not (cell := row.cells[index.column()]):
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

    def __init__(self, name: str, load: Loader | None = None) -> None:
        super().__init__()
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
        self.horizontalHeader().sectionResized.connect(self._note_resize)
        self._fitted: Sequence[Column] = ()
        self._is_fitting = self._user_resized = False
        self._place: tuple[int | None, int, int] = (None, 0, 0)
        self.rows.modelAboutToBeReset.connect(self._remember_place)
        self.rows.modelReset.connect(self._return_to_place)
        self.selectionModel().currentRowChanged.connect(self.current_changed)
        self.selectionModel().selectionChanged.connect(self.selection_changed)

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

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if not self._user_resized:
            self._fit_columns()

    def _fit_columns(self) -> None:
        metrics, columns = self.fontMetrics(), self.rows.columns
        widths = [
            max(column.width * metrics.horizontalAdvance("0"), min(200, metrics.horizontalAdvance(column.title) + 10))
            + 2 * _PADDING
            for column in columns
        ]
        spare = max(0, self.viewport().width() - sum(widths))
        shares = sum(column.width for column in columns if column.grows) or 1
        self._is_fitting = True
        for position, (column, width) in enumerate(zip(columns, widths, strict=True)):
            self.setColumnWidth(position, width + spare * column.width * column.grows // shares)
        self._is_fitting = False

    def _note_resize(self) -> None:
        self._user_resized |= not self._is_fitting and self.horizontalHeader().underMouse()

    def _remember_place(self) -> None:
        self._place = self.current_key(), self.currentIndex().column(), self.verticalScrollBar().value()

    def _return_to_place(self) -> None:
        if self.rows.columns != self._fitted:
            self._fitted, self._user_resized = self.rows.columns, False
        if not self._user_resized:
            self._fit_columns()
        key, column, scroll = self._place
        if self.select_key(key, min(column, len(self.rows.columns) - 1)):
            self.updateGeometries()
            self.verticalScrollBar().setValue(scroll)
        else:
            self.setCurrentIndex(QModelIndex())
        self.selection_changed.emit()
