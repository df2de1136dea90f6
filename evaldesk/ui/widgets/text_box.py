"""A multi-line text field that gives back exactly what was put in or typed."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from itertools import batched
from math import ceil

from PySide6.QtCore import QMimeData, QSize, Qt
from PySide6.QtGui import QFontDatabase, QGuiApplication, QInputMethodEvent, QResizeEvent, QTextOption
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QSizePolicy, QWidget

CELL_TEXT = "application/x-evaldesk-cell"
"""The clipboard format of one table cell's exact text, without a spreadsheet's quotes and guards."""
_LONGEST_WORD = 5000
# The document's margins above and below the text, and a little slack so that no scroll bar appears.
_DOCUMENT_PADDING = 11
# The characters that take two UTF-16 units.
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class TextBox(QPlainTextEdit):
    """A text field that grows with its text, between `lines` and `most_lines`."""

    def __init__(
        self, name: str, *, lines: int = 1, most_lines: int = 12, code: bool = False, read_only: bool = False
    ) -> None:
        super().__init__(readOnly=read_only, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        if code:
            self.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        if read_only:
            self.setTextInteractionFlags(
                Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.TextSelectableByKeyboard
            )
        self._lines = lines
        self._most_lines = most_lines
        self._given = ""
        self._given_as_shown = ""
        self.document().documentLayout().documentSizeChanged.connect(self.updateGeometry)

    def set_text(self, text: str) -> None:
        self.setWordWrapMode(wrap_mode(text))
        self.setPlainText(text)
        self._given = text
        self._given_as_shown = self.shown_text()

    def insertFromMimeData(self, source: QMimeData) -> None:
        self.setWordWrapMode(wrap_mode(f"{self.shown_text()} {source.text()}"))
        if source.hasFormat(CELL_TEXT):
            self.insertPlainText(bytes(source.data(CELL_TEXT).data()).decode(errors="replace"))
        else:
            super().insertFromMimeData(source)

    def text(self) -> str:
        """The text. If it is untouched it is returned as it was given, since Qt drops carriage returns."""
        shown = self.shown_text()
        return self._given if shown == self._given_as_shown else shown

    def finish_composition(self) -> None:
        """Make a half-typed Korean syllable part of the text."""
        if self.is_composing():
            QGuiApplication.inputMethod().commit()
        # Some input methods answer later, or never.
        if pending := self._preedit():
            QGuiApplication.inputMethod().reset()
            if self._preedit():
                event = QInputMethodEvent()
                event.setCommitString(pending)
                QApplication.sendEvent(self, event)

    def is_composing(self) -> bool:
        return bool(self._preedit())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            # Qt wraps the text anew without saying that its height changed.
            self.updateGeometry()

    def sizeHint(self) -> QSize:
        lines = min(max(ceil(self.document().size().height()), self._lines), self._most_lines)
        # Hangul comes from a fallback font with taller lines.
        first = self.document().firstBlock().layout()
        line_height = max(self.fontMetrics().lineSpacing(), ceil(first.lineAt(0).height()) if first.lineCount() else 0)
        margins = self.contentsMargins()
        return QSize(200, lines * line_height + margins.top() + margins.bottom() + _DOCUMENT_PADDING)

    def minimumSizeHint(self) -> QSize:
        return QSize(60, self.sizeHint().height())

    def shown_text(self) -> str:
        # toPlainText() would turn no-break spaces into plain ones.
        return self.document().toRawText().replace("\u2029", "\n")

    def _preedit(self) -> str:
        return self.textCursor().block().layout().preeditAreaText()


def wrap_mode(text: str) -> QTextOption.WrapMode:
    """How to wrap this text: anywhere if it has a huge word, since Qt's search for a word's end is quadratic."""
    has_huge_word = max(map(len, text.split()), default=0) > _LONGEST_WORD
    return QTextOption.WrapMode.WrapAnywhere if has_huge_word else QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere


def utf16_positions(text: str, positions: list[int]) -> list[int]:
    """Convert positions in a Python string to Qt's, which count an emoji as two."""
    astral = [match.start() for match in _ASTRAL.finditer(text)]
    return [position + bisect_left(astral, position) for position in positions]


def utf16_spans(text: str, spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Convert (start, end) spans in a Python string to Qt's positions."""
    positions = utf16_positions(text, [position for span in spans for position in span])
    return [(start, end) for start, end in batched(positions, 2)]


def finish_typing(form: QWidget) -> None:
    """Make a half-typed Korean syllable part of its field's text."""
    QGuiApplication.inputMethod().commit()
    for box in form.findChildren(TextBox):
        box.finish_composition()
