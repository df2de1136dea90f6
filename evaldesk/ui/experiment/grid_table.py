"""A table of wrapped outputs, whose questions stay in view when it scrolls sideways."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QItemSelectionModel, QRect, QSize, Qt
from PySide6.QtGui import QFont, QMouseEvent, QPainter
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from evaldesk.ui import theme
from evaldesk.ui.widgets.cell_painter import PADDING, wrapped
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import Index, Loader, TableModel

_MOST_LINES = 3
# If nearly all texts are shorter than this, two lines do, and more cases fit on the screen.
_SHORT_TEXT = 55
_NEARLY_ALL = 0.9
_MARGIN = 5
_QUESTION_CHARACTERS = 27
_SELECTED = QStyle.StateFlag.State_Selected
_ELIDE = Qt.TextElideMode.ElideRight
_TOP_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop
# Only these are tinted, so that the eye finds them.
_TINTED_TONES = ("bad", "warning")


class Caption(NamedTuple):
    """What stands above a text."""

    text: str
    tone: str


class GridItem(NamedTuple):
    """The `item` of a row, whose cells are the outputs."""

    number: Caption
    question: str
    captions: list[Caption]


class GridTable(Table):
    """Each cell has a verdict and the first lines of an output. The vertical header has the questions."""

    def __init__(self, name: str, load: Loader) -> None:
        super().__init__(name, load)
        self.setItemDelegate(_OutputPainter(self, self.rows))
        self.setSelectionBehavior(Table.SelectionBehavior.SelectItems)
        self.setVerticalScrollMode(Table.ScrollMode.ScrollPerPixel)
        self.setCornerButtonEnabled(False)
        header = _QuestionHeader(self)
        self.setVerticalHeader(header)
        header.setSelectionModel(QItemSelectionModel(self.rows, header))
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.fit_rows_to([])
        header.show()
        self.rows.dataChanged.connect(header.viewport().update)
        self.current_changed.connect(header.viewport().update)

    def fit_rows_to(self, texts: Sequence[str]) -> None:
        """Make the rows as high as texts like these need."""
        are_short = sum(len(text) < _SHORT_TEXT for text in texts) > _NEARLY_ALL * len(texts)
        lines = _MOST_LINES - 1 if are_short else _MOST_LINES
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() * (lines + 1) + 2 * _MARGIN + 2)


class _QuestionHeader(QHeaderView):
    def __init__(self, table: Table) -> None:
        super().__init__(Qt.Orientation.Vertical, table)
        self._table = table

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance("0") * _QUESTION_CHARACTERS + 2 * PADDING, 0)

    def paintSection(self, painter: QPainter, area: QRect, position: int) -> None:
        is_current = position == self._table.currentIndex().row()
        painter.fillRect(area, theme.color("hover" if is_current else "surface"))
        _draw_edges(painter, area, "border")
        if row := self._table.rows.row_at(position):
            painter.setFont(self._table.font())
            _draw_captioned(painter, area, row.item.number, row.item.question)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (position := self.logicalIndexAt(event.position().toPoint())) >= 0:
            self._table.select_position(position)
            self._table.setFocus()


class _OutputPainter(QStyledItemDelegate):
    def __init__(self, table: Table, rows: TableModel) -> None:
        super().__init__(table)
        self._rows = rows

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        area = option.rect
        row = self._rows.row_at(index.row())
        column = index.column()
        painter.fillRect(area, theme.color("surface"))
        if row and column < len(row.cells):
            caption = row.item.captions[column]
            if caption.tone in _TINTED_TONES:
                painter.fillRect(area, theme.color(f"{caption.tone}_soft"))
            _draw_captioned(painter, area, caption, str(row.cells[column]))
        _draw_edges(painter, area, "line")
        if option.state & _SELECTED:
            painter.setPen(theme.color("accent"))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for inset in (0, 1):
                painter.drawRect(area.adjusted(inset, inset, -1 - inset, -1 - inset))


def _draw_edges(painter: QPainter, area: QRect, right_color: str) -> None:
    painter.fillRect(area.x(), area.bottom(), area.width(), 1, theme.color("line"))
    painter.fillRect(area.right(), area.y(), 1, area.height(), theme.color(right_color))


def _draw_captioned(painter: QPainter, area: QRect, caption: Caption, text: str) -> None:
    inner = area.adjusted(PADDING, _MARGIN, -PADDING, -_MARGIN)
    font = painter.font()
    metrics = painter.fontMetrics()
    strong = QFont(font)
    strong.setWeight(QFont.Weight.DemiBold)
    painter.setFont(strong)
    painter.setPen(theme.color("accent_text" if caption.tone == "accent" else caption.tone))
    painter.drawText(inner, _TOP_LEFT, caption.text)
    painter.setFont(font)
    painter.setPen(theme.color("text"))
    lines_below_caption = inner.height() // metrics.lineSpacing() - 1
    for number, line in enumerate(wrapped(text, font, inner.width(), lines_below_caption), start=1):
        baseline = inner.top() + number * metrics.lineSpacing() + metrics.ascent()
        painter.drawText(inner.left(), baseline, metrics.elidedText(line, _ELIDE, inner.width()))
