"""A prompt's text, or its list of messages, with the variables highlighted."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QSyntaxHighlighter, QTextCharFormat, QTextDocument
from PySide6.QtWidgets import QWidget

from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.model_spec import ROLE_TITLES
from evaldesk.domain.spec.templates import VARIABLE_STYLES
from evaldesk.ui import theme
from evaldesk.ui.widgets.basics import button, combo, icon_button
from evaldesk.ui.widgets.layouts import STRETCH, clear, column, row
from evaldesk.ui.widgets.text_box import TextBox, utf16_positions


class _VariableHighlighter(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self.style = "{{x}}"

    def highlightBlock(self, text: str) -> None:
        look = QTextCharFormat()
        look.setForeground(theme.color("accent_text"))
        look.setBackground(theme.color("accent_soft"))
        ends = utf16_positions(
            text, [end for match in VARIABLE_STYLES[self.style].finditer(text) for end in match.span()]
        )
        for start, end in zip(ends[::2], ends[1::2], strict=True):
            self.setFormat(start, end - start, look)


class MessageRow(QWidget):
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
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[MessageRow] = []
        self._style = "{{x}}"
        self._layout = column(spacing=10)
        self.add = button(tr("Add Message"), self._add, icon="plus", kind="quiet")
        self.setLayout(column(self._layout, row(self.add, STRETCH), spacing=4))

    def turns(self) -> list[tuple[str, str]]:
        return [(each.role.currentData(), each.box.text()) for each in self.rows]

    def set_turns(self, turns: Sequence[tuple[str, str]]) -> None:
        if turns == self.turns():
            return
        clear(self._layout)
        self.rows = [MessageRow(*turn) for turn in turns]
        for each in self.rows:
            each.box.textChanged.connect(self.changed)
            each.role.activated.connect(self.changed)
            each.remove.clicked.connect(self._remove)
            self._layout.addWidget(each)
            # One message from the user is a plain text prompt.
            for control in (each.role, each.remove):
                control.setVisible([role for role, _ in turns] != ["user"])
        self.set_style(self._style)

    def set_style(self, style: str) -> None:
        self._style = style
        for each in self.rows:
            each.highlighter.style = style
            each.highlighter.rehighlight()
        self.changed.emit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.StyleChange:
            self.set_style(self._style)

    def _add(self) -> None:
        turns = self.turns()
        has_system = any(role == "system" for role, _ in turns)
        self.set_turns(
            [*turns, ("assistant" if turns[-1][0] == "user" else "user", "")]
            if has_system
            else [("system", ""), *turns]
        )
        self.rows[-1 if has_system else 0].box.setFocus()

    def _remove(self) -> None:
        kept = [turn for each, turn in zip(self.rows, self.turns(), strict=True) if each.remove is not self.sender()]
        self.set_turns(kept or [("user", "")])
