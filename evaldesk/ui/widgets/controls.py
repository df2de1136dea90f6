"""One control for each kind of value that a form can hold."""

import json
from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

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

_LONGEST_LINE = 1_000_000


class Control(QWidget):
    """`value` is None while the control is blank, and raises `InvalidInput` if it cannot be read."""

    changed = Signal()

    def value(self) -> Any:
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        raise NotImplementedError

    def _hold(self, inner: QWidget, title: str) -> None:
        inner.setAccessibleName(title)
        self.setFocusProxy(inner)
        self.setLayout(column(inner))


class LineEdit(QLineEdit):
    """A secret, or a stored one's reference, shows as dots. Typing replaces a reference."""

    def __init__(self, placeholder: str = "", *, is_secret: bool = False) -> None:
        super().__init__(placeholderText=placeholder, maxLength=_LONGEST_LINE)
        self.textChanged.connect(self._choose_echo)
        self.set_secret(is_secret)

    def set_secret(self, is_secret: bool) -> None:
        self._is_secret = is_secret
        self._choose_echo()

    def set_text(self, text: str) -> None:
        self.setText(text)
        self.setCursorPosition(0)

    def _choose_echo(self) -> None:
        is_hidden = self.text().startswith("${secret:") or (self._is_secret and "${" not in self.text())
        self.setEchoMode(QLineEdit.EchoMode.Password if is_hidden else QLineEdit.EchoMode.Normal)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if self.text().startswith("${secret:"):
            QTimer.singleShot(0, self, self.selectAll)


class Line(Control):
    def __init__(self, title: str, placeholder: str = "", *, is_secret: bool = False, trims: bool = True) -> None:
        super().__init__()
        self.title, self._trims = title, trims
        self.edit = LineEdit(placeholder, is_secret=is_secret)
        self.edit.textChanged.connect(self.changed)
        self._hold(self.edit, title)

    def value(self) -> Any:
        return (self.edit.text().strip() if self._trims else self.edit.text()) or None

    def set_value(self, value: Any) -> None:
        self.edit.set_text("" if value is None else str(value))


class Number(Line):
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
    def value(self) -> Any:
        text = super().value()
        try:
            return json.loads(text) if text and text.startswith("[") else text
        except ValueError:
            raise InvalidInput(
                f"{self.title}: " + tr("This must be a key path, such as “choices.0.message.content”.")
            ) from None

    def set_value(self, value: Any) -> None:
        path = spelled(value) if isinstance(value, list) else value
        super().set_value(json.dumps(path, ensure_ascii=False) if isinstance(path, list) else path)


class Text(Control):
    def __init__(self, title: str, lines: int = 3, placeholder: str = "", *, code: bool = False) -> None:
        super().__init__()
        self.box = TextBox(title, lines=lines, most_lines=max(lines, 14), code=code)
        self.box.setPlaceholderText(placeholder)
        self.box.textChanged.connect(self.changed)
        self._hold(self.box, title)

    def value(self) -> Any:
        return self.box.text() if self.box.text().strip() else None

    def set_value(self, value: Any) -> None:
        self.box.set_text(
            value
            if isinstance(value, str)
            else ""
            if value is None
            else json.dumps(value, ensure_ascii=False, indent=2)
        )


class Lines(Text):
    def value(self) -> Any:
        return [line.strip() for line in self.box.text().splitlines() if line.strip()] or None

    def set_value(self, value: Any) -> None:
        super().set_value("\n".join(value or ()))


class Switch(Control):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.box = QCheckBox(title)
        self.box.toggled.connect(self.changed)
        self._hold(self.box, title)

    def value(self) -> bool:
        return self.box.isChecked()

    def set_value(self, value: Any) -> None:
        self.box.setChecked(bool(value))


class Choice(Control):
    def __init__(self, title: str, choices: Sequence[tuple[str, Any]]) -> None:
        super().__init__()
        self.box = combo(title, choices)
        self.box.currentIndexChanged.connect(self.changed)
        self._hold(self.box, title)

    def value(self) -> Any:
        return self.box.currentData()

    def set_value(self, value: Any) -> None:
        self.box.setCurrentIndex(max(0, self.box.findData(value)))


class Choices(Control):
    def __init__(self, choices: Sequence[tuple[str, Any]]) -> None:
        super().__init__()
        self.boxes = {value: QCheckBox(title) for title, value in choices}
        layout = grid(spacing=6)
        for position, box in enumerate(self.boxes.values()):
            box.toggled.connect(self.changed)
            layout.addWidget(box, *divmod(position, 3))
        self.setLayout(layout)

    def value(self) -> list[Any]:
        return [value for value, box in self.boxes.items() if box.isChecked()]

    def set_value(self, value: Any) -> None:
        for own, box in self.boxes.items():
            box.setChecked(own in (value or ()))


class Pairs(Control):
    """Names with values, such as headers."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = title
        self.rows: list[tuple[LineEdit, LineEdit]] = []
        self._lines = column(spacing=6)
        self.add = button(tr("Add"), self._add_blank, icon="plus", kind="quiet")
        self.setLayout(column(self._lines, row(self.add, STRETCH), spacing=2))

    def value(self) -> dict[str, str]:
        pairs = [
            (name.text().strip(), value.text().strip())
            for name, value in self.rows
            if name.text().strip() or value.text().strip()
        ]
        if len(dict(pairs)) < len(pairs) or not all(name for name, _ in pairs):
            raise InvalidInput(tr("Each entry of “{field}” needs a name of its own.", field=self._title))
        return dict(pairs)

    def set_value(self, value: Mapping[str, str] | None) -> None:
        clear(self._lines)
        self.rows = []
        for pair in (value or {}).items():
            self._append(*pair)
        self._hide_keys()
        self.changed.emit()

    def _append(self, name: str, value: str) -> None:
        edits = LineEdit(tr("Name")), LineEdit(tr("Value"))
        for edit, text in zip(edits, (name, value), strict=True):
            edit.set_text(text)
            edit.setAccessibleName(edit.placeholderText())
            edit.textChanged.connect(self.changed)
        edits[0].textChanged.connect(self._hide_keys)
        line = row(*edits, icon_button("x", tr("Remove"), self._remove), spacing=6)
        line.setStretch(0, 2)
        line.setStretch(1, 3)
        self.rows.append(edits)
        self._lines.addWidget(panel(line))

    def _hide_keys(self) -> None:
        for name, value in self.rows:
            value.set_secret(Place("", "header", name.text()).is_sensitive)

    def _add_blank(self) -> None:
        self._append("", "")
        self.rows[-1][0].setFocus()

    def _remove(self) -> None:
        line = self.sender().parent()
        assert isinstance(line, QWidget)
        self.rows = [edits for edits in self.rows if edits[0].parent() is not line]
        line.hide()
        line.deleteLater()
        self.changed.emit()
