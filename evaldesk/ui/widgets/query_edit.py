"""A line to search with, which counts the Korean syllable that is still being composed."""

import re

from PySide6.QtCore import Signal
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QLineEdit

# A consonant or a vowel alone is on its way to a syllable, and would match nothing.
_LONE_LETTER = re.compile("[\u3131-\u3163]$")


class QueryEdit(QLineEdit):
    """A line edit whose `query` includes the input method's uncommitted text."""

    query_changed = Signal()

    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholderText=placeholder, maxLength=1000)
        self.setAccessibleName(placeholder)
        self._composing = ""
        self.textChanged.connect(self.query_changed)

    def query(self) -> str:
        text = self.text()
        position = self.cursorPosition()
        return (text[:position] + self._composing + text[position:]).strip()

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        before = self.query()
        self._composing = _LONE_LETTER.sub("", event.preeditString())
        super().inputMethodEvent(event)
        if self.query() != before:
            self.query_changed.emit()
