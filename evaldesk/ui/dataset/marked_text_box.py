"""A text field that points out invisible characters and sensitive text, without touching what is typed."""

import asyncio
from itertools import islice

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPolygon, QTextCursor
from PySide6.QtWidgets import QTextEdit

from evaldesk.domain.text.normalization import INVISIBLE
from evaldesk.domain.text.privacy import Span, sensitive_spans
from evaldesk.ui import theme
from evaldesk.ui.tasks import latest_task
from evaldesk.ui.widgets.text_box import TextBox, utf16_positions, utf16_spans

_MOST_MARKS = 200
_TYPING_PAUSE_MILLISECONDS = 200


class MarkedTextBox(TextBox):
    """Marks its text when typing pauses, and then emits `marked`. `spans` holds the sensitive text."""

    marked = Signal()

    def __init__(self, name: str, lines: int = 1) -> None:
        super().__init__(name, lines=lines)
        self.spans: list[Span] = []
        self._invisible: list[QTextCursor] = []
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._mark)
        self.textChanged.connect(self._restart_pause)

    def set_text(self, text: str) -> None:
        self.spans = []
        self._invisible = []
        self.setExtraSelections([])
        super().set_text(text)
        self._mark()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._invisible:
            return
        # A zero-width character has no background to colour, so each gets a wedge beneath it.
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.color("warning_fill"))
            for cursor in self._invisible:
                foot = self.cursorRect(cursor).bottomLeft()
                painter.drawPolygon(QPolygon([foot + QPoint(0, -5), foot + QPoint(-4, 2), foot + QPoint(4, 2)]))

    def _restart_pause(self) -> None:
        self._pause.start()

    @latest_task
    async def _mark(self) -> None:
        self._pause.stop()
        text = self.shown_text()
        revision = self.document().revision()
        spans = await asyncio.to_thread(sensitive_spans, text)
        if revision != self.document().revision():
            return
        self.spans = spans
        invisible = [match.start() for match in islice(INVISIBLE.finditer(text), _MOST_MARKS)]
        self._invisible = [self._cursor(position, position) for position in utf16_positions(text, invisible)]
        sensitive = utf16_spans(text, [(span.start, span.end) for span in spans[:_MOST_MARKS]])
        self.setExtraSelections([self._highlight(start, end) for start, end in sensitive])
        self.viewport().update()
        self.marked.emit()

    def _cursor(self, start: int, end: int) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _highlight(self, start: int, end: int) -> QTextEdit.ExtraSelection:
        selection = QTextEdit.ExtraSelection()
        selection.cursor = self._cursor(start, end)
        selection.format.setBackground(theme.color("bad_soft"))
        selection.format.setForeground(theme.color("bad"))
        return selection
