"""Captioned, read-only pieces of text, one under another."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFont, QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QFrame, QTextEdit

from evaldesk.domain.cases import CONTEXT_FIELDS, Content, field_label
from evaldesk.domain.cells import to_cell
from evaldesk.domain.i18n import tr
from evaldesk.ui import theme
from evaldesk.ui.widgets.basics import column

# Laying out more than this at once would stall the window.
_SHOWN_CHARACTERS = 20_000


class Section(NamedTuple):
    caption: str
    text: str
    tone: str = "muted"


class ReadingPane(QFrame):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._view = QTextEdit(readOnly=True, undoRedoEnabled=False)
        self._view.setFrameShape(QFrame.Shape.NoFrame)
        self._view.setAccessibleName(name)
        self._view.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self._view.document().setDocumentMargin(10)
        self._sections: Sequence[Section] = ()
        self.setLayout(column(self._view, margin=4))

    def text(self) -> str:
        return self._view.toPlainText()

    def present(self, sections: Sequence[Section]) -> None:
        if sections != self._sections:
            self._sections = sections
            self._write()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.StyleChange:
            self._write()

    def _write(self) -> None:
        self._view.clear()
        cursor = QTextCursor(self._view.document())
        cursor.beginEditBlock()
        for position, (caption, text, tone) in enumerate(self._sections):
            spacing, heading = QTextBlockFormat(), QTextCharFormat()
            spacing.setTopMargin(14 if position else 0)
            spacing.setBottomMargin(3)
            heading.setFontWeight(QFont.Weight.DemiBold)
            heading.setForeground(theme.color(tone))
            if position:
                cursor.insertBlock()
            cursor.setBlockFormat(spacing)
            cursor.insertText(caption, heading)
            if text:
                cursor.insertBlock(QTextBlockFormat(), QTextCharFormat())
                cursor.insertText(_shortened(text), QTextCharFormat())
        cursor.endEditBlock()
        self._view.moveCursor(QTextCursor.MoveOperation.Start)


def content_sections(content: Content, keys: Sequence[str]) -> list[Section]:
    return [
        Section(field_label(key), "\n\n".join(value) if key in CONTEXT_FIELDS else to_cell(key, value))
        for key in keys
        if (value := content.field(key))
    ]


def _shortened(text: str) -> str:
    if len(text) <= _SHOWN_CHARACTERS:
        return text
    half = _SHOWN_CHARACTERS // 2
    gap = tr("… {count:,} characters are not shown; an export has them all …", count=len(text) - 2 * half)
    return f"{text[:half]}\n\n{gap}\n\n{text[-half:]}"
