"""Draws a table's cells."""

from PySide6.QtCore import QObject, QRect, Qt
from PySide6.QtGui import QFont, QPainter, QTextLayout, QTextOption
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from evaldesk.ui import theme
from evaldesk.ui.widgets.table_model import Index, TableModel

PADDING = 10
# The accent colour is made for fills, and is too weak for text.
_TEXT_COLORS = {"accent": "accent_text"}
_BADGE_PADDING = 8
# Tells how much of a long text could fit in a cell, so that the rest need not be measured.
_NARROWEST_LETTER_PIXELS = 3
# Looking up a Qt enum is slow, and `paint` runs for every cell in view.
_SELECTED = QStyle.StateFlag.State_Selected
_FOCUSED = QStyle.StateFlag.State_HasFocus
_ELIDE = Qt.TextElideMode.ElideRight
_CENTER = Qt.AlignmentFlag.AlignCenter


class CellPainter(QStyledItemDelegate):
    """Paints a cell in one call; the stock delegate asks the model seven times."""

    def __init__(self, parent: QObject, rows: TableModel, lines: int = 1) -> None:
        """Text in a column that grows wraps onto this many `lines`."""
        super().__init__(parent)
        self._lines = lines
        self._rows = rows

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        area = option.rect
        state = option.state
        row = self._rows.row_at(index.row())
        column = self._rows.columns[index.column()]

        if state & _SELECTED:
            painter.fillRect(area, theme.color("selection"))
        elif row and row.tint:
            painter.fillRect(area, theme.color(f"{row.tint}_soft"))
        painter.fillRect(area.x(), area.bottom(), area.width(), 1, theme.color("line"))
        if column.is_editable and state & _FOCUSED:
            painter.setPen(theme.color("accent"))
            painter.drawRect(area.adjusted(0, 0, -1, -1))

        cell = row.cell(index.column()) if row else ""
        if not cell:
            return
        text, tone = (cell, "text") if isinstance(cell, str) else cell
        inner = area.adjusted(PADDING, 0, -PADDING, 0)
        painter.setPen(theme.color(_TEXT_COLORS.get(tone, tone)))
        if column.is_badge:
            _draw_badge(painter, inner, text, tone)
        elif self._lines > 1 and column.grows:
            _draw_lines(painter, inner, text, self._lines)
        else:
            width = inner.width()
            elided = painter.fontMetrics().elidedText(text[: width // _NARROWEST_LETTER_PIXELS], _ELIDE, width)
            painter.drawText(inner, column.alignment, elided)


def _draw_badge(painter: QPainter, area: QRect, text: str, tone: str) -> None:
    """Draw text on a pill, which reaches a little into the cell's padding."""
    overhang = 2
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text, _ELIDE, area.width() - 2 * (_BADGE_PADDING - overhang))
    width = metrics.horizontalAdvance(text) + 2 * _BADGE_PADDING
    height = min(area.height() - 9, metrics.height() + 4)
    badge = QRect(area.x() - overhang, area.y() + (area.height() - height) // 2, width, height)
    radius = badge.height() / 2
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.color(f"{tone}_soft"))
    painter.drawRoundedRect(badge, radius, radius)
    painter.restore()
    painter.drawText(badge, _CENTER, text)


def wrapped(text: str, font: QFont, width: int, most_lines: int) -> list[str]:
    """The first lines of a text. The last holds all the rest."""
    layout = QTextLayout(text, font)
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    layout.beginLayout()
    starts: list[int] = []
    while len(starts) < most_lines and (line := layout.createLine()).isValid():
        line.setLineWidth(width)
        starts.append(line.textStart())
    layout.endLayout()
    # Qt counts in UTF-16 units.
    units = text.encode("utf-16-le")
    ends = [*starts[1:], len(units)]
    return [units[2 * start : 2 * end].decode("utf-16-le").rstrip() for start, end in zip(starts, ends, strict=False)]


def _draw_lines(painter: QPainter, area: QRect, text: str, most_lines: int) -> None:
    metrics = painter.fontMetrics()
    lines = wrapped(text, painter.font(), area.width(), most_lines)
    top = area.top() + (area.height() - len(lines) * metrics.lineSpacing()) // 2
    for number, line in enumerate(lines):
        baseline = top + number * metrics.lineSpacing() + metrics.ascent()
        painter.drawText(area.left(), baseline, metrics.elidedText(line, _ELIDE, area.width()))
