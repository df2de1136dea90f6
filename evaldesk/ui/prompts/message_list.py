"""A prompt's text, or its list of messages, with the variables highlighted."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QSyntaxHighlighter, QTextCharFormat, QTextDocument
from PySide6.QtWidgets import QWidget

from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.model_spec import ROLE_TITLES
from evaldesk.domain.spec.templates import VARIABLE_STYLES
from evaldesk.ui import theme
from evaldesk.ui.widgets.basics import button, combo, icon_button
from evaldesk.ui.widgets.layouts import STRETCH, clear, column, row
from evaldesk.ui.widgets.text_box import TextBox, utf16_spans


class Turn(NamedTuple):
    role: str
    content: str


def is_plain_text(turns: Sequence[Turn]) -> bool:
    """Whether the prompt is one message from the user, which is shown and saved without a role."""
    return [turn.role for turn in turns] == ["user"]


class _VariableHighlighter(QSyntaxHighlighter):
    """Marks the variables in a prompt's text."""

    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self.style = "{{x}}"

    def highlightBlock(self, text: str) -> None:
        look = QTextCharFormat()
        look.setForeground(theme.color("accent_text"))
        look.setBackground(theme.color("accent_soft"))
        spans = [match.span() for match in VARIABLE_STYLES[self.style].finditer(text)]
        for start, end in utf16_spans(text, spans):
            self.setFormat(start, end - start, look)


class MessageRow(QWidget):
    """One message, with its role and a button to remove it."""

    def __init__(self, role: str, text: str) -> None:
        super().__init__()
        self.role = combo(tr("Role"), [(tr(title), name) for name, title in ROLE_TITLES.items()])
        self.role.setCurrentIndex(self.role.findData(role))
        self.remove = icon_button("x", tr("Remove"))
        self.box = TextBox(tr("Prompt"), lines=6 if role == "user" else 3, most_lines=24)
        self.box.set_text(text)
        self.highlighter = _VariableHighlighter(self.box.document())
        self.setLayout(column(row(self.role, STRETCH, self.remove), self.box, spacing=4))


class MessageList(QWidget):
    """Edits a prompt's messages, in order."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[MessageRow] = []
        self._style = "{{x}}"
        self._layout = column(spacing=10)
        self.add = button(tr("Add Message"), self._add, icon="plus", kind="quiet")
        self.setLayout(column(self._layout, row(self.add, STRETCH), spacing=4))

    def turns(self) -> list[Turn]:
        return [Turn(message.role.currentData(), message.box.text()) for message in self.rows]

    def set_turns(self, turns: Sequence[Turn]) -> None:
        if turns == self.turns():
            return
        clear(self._layout)
        self.rows = [MessageRow(turn.role, turn.content) for turn in turns]
        for message in self.rows:
            message.box.textChanged.connect(self.changed)
            message.role.activated.connect(self.changed)
            message.remove.clicked.connect(self._remove)
            self._layout.addWidget(message)
            for control in (message.role, message.remove):
                control.setVisible(not is_plain_text(turns))
        self.set_style(self._style)

    def set_style(self, style: str) -> None:
        """Highlight the variables that are written in this style, such as `{{x}}`."""
        self._style = style
        for message in self.rows:
            message.highlighter.style = style
            message.highlighter.rehighlight()
        self.changed.emit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.StyleChange:
            self.set_style(self._style)

    def _add(self) -> None:
        """Add a system message if there is none, and otherwise the conversation's next turn."""
        turns = self.turns()
        if any(turn.role == "system" for turn in turns):
            role = "assistant" if turns[-1].role == "user" else "user"
            self.set_turns([*turns, Turn(role, "")])
            self.rows[-1].box.setFocus()
        else:
            self.set_turns([Turn("system", ""), *turns])
            self.rows[0].box.setFocus()

    def _remove(self) -> None:
        kept = [
            turn for message, turn in zip(self.rows, self.turns(), strict=True) if message.remove is not self.sender()
        ]
        self.set_turns(kept or [Turn("user", "")])
