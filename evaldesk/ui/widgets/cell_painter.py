"""Draws a table's cells."""

from PySide6.QtCore import QObject, QRect, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from evaldesk.ui import theme
from evaldesk.ui.widgets.table_model import Index, TableModel

PADDING = 10
_SELECTED, _FOCUSED = QStyle.StateFlag.State_Selected, QStyle.StateFlag.State_HasFocus
_ELIDE, _CENTER = Qt.TextElideMode.ElideRight, Qt.AlignmentFlag.AlignCenter


class CellPainter(QStyledItemDelegate):
    """Paints a cell in one call; the stock delegate asks the model seven times."""

    def __init__(self, parent: QObject, rows: TableModel) -> None:
        super().__init__(parent)
        self._rows = rows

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
        inner = area.adjusted(PADDING, 0, -PADDING, 0)
        painter.setPen(theme.color("accent_text" if tone == "accent" else tone))
        if column.is_badge:
            text = metrics.elidedText(text, _ELIDE, inner.width() - 12)
            badge = QRect(inner.x() - 2, area.y() + 4, metrics.horizontalAdvance(text) + 16, area.height() - 9)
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
