"""One control for each kind of value that a form can hold."""

import json
from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any, NamedTuple

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.key_paths import spelled
from evaldesk.secrets.places import Place
from evaldesk.ui.widgets.basics import button, combo, icon_button
from evaldesk.ui.widgets.layouts import STRETCH, clear, column, grid, panel, row
from evaldesk.ui.widgets.text_box import TextBox

# Qt's own limit silently cuts a line at 32,767 characters.
_LONGEST_LINE = 1_000_000
_STORED_SECRET_PREFIX = "${secret:"
_MOST_TEXT_LINES = 14
_CHECK_BOXES_PER_ROW = 3


class Control(QWidget):
    """A widget that edits one value of a form.

    `value` is None while the control is blank, and raises `InvalidInput` if it cannot be read.
    """

    changed = Signal()

    def value(self) -> Any:
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        raise NotImplementedError

    def _wrap(self, inner: QWidget, title: str) -> None:
        inner.setAccessibleName(title)
        self.setFocusProxy(inner)
        self.setLayout(column(inner))


class LineEdit(QLineEdit):
    """A line edit that shows a secret, or the reference to a stored one, as dots. Typing replaces a reference."""

    def __init__(self, placeholder: str = "", *, is_secret: bool = False) -> None:
        super().__init__(placeholderText=placeholder, maxLength=_LONGEST_LINE)
        self.textChanged.connect(self._choose_echo)
        self.set_secret(is_secret)

    def set_secret(self, is_secret: bool) -> None:
        self._is_secret = is_secret
        self._choose_echo()

    def set_text(self, text: str) -> None:
        """Show a text from its start. The same text again, as after saving, leaves the cursor where it is."""
        if text != self.text():
            self.setText(text)
            self.setCursorPosition(0)

    def _holds_stored_secret(self) -> bool:
        return self.text().startswith(_STORED_SECRET_PREFIX)

    def _choose_echo(self) -> None:
        # The name of an environment variable, as in ${NAME}, is no secret.
        holds_typed_secret = self._is_secret and "${" not in self.text()
        is_hidden = holds_typed_secret or self._holds_stored_secret()
        self.setEchoMode(QLineEdit.EchoMode.Password if is_hidden else QLineEdit.EchoMode.Normal)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if self._holds_stored_secret():
            QTimer.singleShot(0, self, self.selectAll)


class Line(Control):
    """One line of text."""

    def __init__(self, title: str, placeholder: str = "", *, is_secret: bool = False, trims: bool = True) -> None:
        super().__init__()
        self.title = title
        self._trims = trims
        self.edit = LineEdit(placeholder, is_secret=is_secret)
        self.edit.textChanged.connect(self.changed)
        self._wrap(self.edit, title)

    def value(self) -> Any:
        text = self.edit.text()
        if self._trims:
            text = text.strip()
        return text or None

    def set_value(self, value: Any) -> None:
        self.edit.set_text("" if value is None else str(value))


class Number(Line):
    """A finite number. A whole one is given as an int."""

    def value(self) -> Any:
        if (text := super().value()) is None:
            return None
        try:
            if isfinite(number := float(text)):
                return int(number) if number.is_integer() else number
        except ValueError:
            pass
        raise InvalidInput(tr("“{field}” must be a number.", field=self.title))

    def set_value(self, value: Any) -> None:
        super().set_value(None if value is None else f"{value:.12g}")


class KeyPathLine(Line):
    """A key path, with dots between its steps or as a JSON list of them."""

    def value(self) -> Any:
        text = super().value()
        if not text or not text.startswith("["):
            return text
        try:
            return json.loads(text)
        except ValueError:
            problem = tr("This must be a key path, such as “choices.0.message.content”.")
            raise InvalidInput(f"{self.title}: {problem}") from None

    def set_value(self, value: Any) -> None:
        path = spelled(value) if isinstance(value, list) else value
        super().set_value(json.dumps(path, ensure_ascii=False) if isinstance(path, list) else path)


class Text(Control):
    """Several lines of text. A value that is not text is shown as JSON."""

    def __init__(self, title: str, lines: int = 3, placeholder: str = "", *, code: bool = False) -> None:
        super().__init__()
        self.box = TextBox(title, lines=lines, most_lines=max(lines, _MOST_TEXT_LINES), code=code)
        self.box.setPlaceholderText(placeholder)
        self.box.textChanged.connect(self.changed)
        self._wrap(self.box, title)

    def value(self) -> Any:
        return self.box.text() if self.box.text().strip() else None

    def set_value(self, value: Any) -> None:
        if value is None:
            self.box.set_text("")
        elif isinstance(value, str):
            self.box.set_text(value)
        else:
            self.box.set_text(json.dumps(value, ensure_ascii=False, indent=2))


class Lines(Text):
    """A list of texts, one on each line."""

    def value(self) -> Any:
        return [line.strip() for line in self.box.text().splitlines() if line.strip()] or None

    def set_value(self, value: Any) -> None:
        super().set_value("\n".join(value or ()))


class Switch(Control):
    """Yes or no, as a check box."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.box = QCheckBox(title)
        self.box.toggled.connect(self.changed)
        self._wrap(self.box, title)

    def value(self) -> bool:
        return self.box.isChecked()

    def set_value(self, value: Any) -> None:
        self.box.setChecked(bool(value))


class Choice(Control):
    """One of several (title, value) choices."""

    def __init__(self, title: str, choices: Sequence[tuple[str, Any]]) -> None:
        super().__init__()
        self.box = combo(title, choices)
        self.box.currentIndexChanged.connect(self.changed)
        self._wrap(self.box, title)

    def value(self) -> Any:
        return self.box.currentData()

    def set_value(self, value: Any) -> None:
        self.box.setCurrentIndex(max(0, self.box.findData(value)))


class Choices(Control):
    """Any number of (title, value) choices, as check boxes."""

    def __init__(self, choices: Sequence[tuple[str, Any]]) -> None:
        super().__init__()
        self.boxes = {value: QCheckBox(title) for title, value in choices}
        layout = grid(spacing=6)
        for position, box in enumerate(self.boxes.values()):
            box.toggled.connect(self.changed)
            layout.addWidget(box, *divmod(position, _CHECK_BOXES_PER_ROW))
        self.setLayout(layout)

    def value(self) -> list[Any]:
        return [value for value, box in self.boxes.items() if box.isChecked()]

    def set_value(self, value: Any) -> None:
        for choice, box in self.boxes.items():
            box.setChecked(choice in (value or ()))


class _PairEdits(NamedTuple):
    name: LineEdit
    value: LineEdit


class Pairs(Control):
    """Names with values, such as headers."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = title
        self.rows: list[_PairEdits] = []
        self._lines = column(spacing=6)
        self.add = button(tr("Add"), self._add_blank, icon="plus", kind="quiet")
        self.setLayout(column(self._lines, row(self.add, STRETCH), spacing=2))

    def value(self) -> dict[str, str]:
        pairs: dict[str, str] = {}
        for edits in self.rows:
            name = edits.name.text().strip()
            value = edits.value.text().strip()
            if not name and not value:
                continue
            if not name or name in pairs:
                raise InvalidInput(tr("Each entry of “{field}” needs a name of its own.", field=self._title))
            pairs[name] = value
        return pairs

    def set_value(self, value: Mapping[str, str] | None) -> None:
        clear(self._lines)
        self.rows = []
        for pair in (value or {}).items():
            self._append(*pair)
        self._hide_secret_values()
        self.changed.emit()

    def _append(self, name: str, value: str) -> None:
        edits = _PairEdits(LineEdit(tr("Name")), LineEdit(tr("Value")))
        for edit, text in zip(edits, (name, value), strict=True):
            edit.set_text(text)
            edit.setAccessibleName(edit.placeholderText())
            edit.textChanged.connect(self.changed)
        edits.name.textChanged.connect(self._hide_secret_values)
        line = row(*edits, icon_button("x", tr("Remove"), self._remove), spacing=6)
        line.setStretch(0, 2)
        line.setStretch(1, 3)
        self.rows.append(edits)
        self._lines.addWidget(panel(line))

    def _hide_secret_values(self) -> None:
        for name, value in self.rows:
            value.set_secret(Place("", "header", name.text()).is_sensitive)

    def _add_blank(self) -> None:
        self._append("", "")
        self.rows[-1].name.setFocus()

    def _remove(self) -> None:
        line = self.sender().parent()
        assert isinstance(line, QWidget)
        self.rows = [edits for edits in self.rows if edits.name.parent() is not line]
        line.hide()
        line.deleteLater()
        self.changed.emit()
