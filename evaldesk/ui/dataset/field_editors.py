"""One editor per field of a case, each with live validation beside it."""

import json
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from evaldesk.domain.case_fields import CASE_FIELDS, TOOL_FIELDS, Shape
from evaldesk.domain.cases import checked_field, field_label, length_limit
from evaldesk.domain.cells import from_cell, to_cell
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.text.normalization import INVISIBLE
from evaldesk.domain.tool_calls import NO_CALLS, NoCalls
from evaldesk.ui.dataset.marked_text_box import MarkedTextBox
from evaldesk.ui.widgets.basics import ElidedLabel, button, icon_button, label, set_tone
from evaldesk.ui.widgets.layouts import clear, column, filled_row, panel, row
from evaldesk.ui.widgets.text_box import TextBox

_LIST_SHAPES = (Shape.LINES, Shape.PASSAGES, Shape.TOOL_CALLS)
_COUNTED_FIELDS = ("input", "expected_output")
_MOST_NAMED_CHARACTERS = 4


class FieldEditor(QWidget):
    """Edits one field, and knows whether it differs from the stored value."""

    changed = Signal()

    def __init__(self, key: str) -> None:
        super().__init__()
        self.key = key
        self.caption = ElidedLabel("strong")
        self.remark = label(wrap=True)
        self.caption.setText(field_label(key))
        self.remark.hide()
        self._stored: Any = None
        self.changed.connect(self.validate)

    def set_value(self, value: Any) -> None:
        self.set_stored(value)
        self.show_value(value)

    def set_stored(self, value: Any) -> None:
        """Set the value that the draft is compared with."""
        self._stored = value

    def show_value(self, value: Any) -> None:
        """Show a value as if it had been typed."""
        raise NotImplementedError

    def show_cell(self, text: str) -> None:
        """Show the value of this text as if it had been typed in a table's cell."""
        raise NotImplementedError

    def value(self) -> Any:
        raise NotImplementedError

    def set_read_only(self, is_read_only: bool) -> None:
        self.setEnabled(not is_read_only)

    def is_edited(self) -> bool:
        try:
            return bool((self.value() or None) != (self._stored or None))
        except InvalidInput:
            return True

    def error(self) -> InvalidInput | None:
        """Why the value cannot be saved, if it cannot."""
        try:
            value = self.value()
            if value or self.key == "input":
                checked_field(self.key, value)
        except InvalidInput as error:
            return error
        return None

    def validate(self) -> None:
        error = self.error()
        self._show_remark(str(error) if error else "", "bad")

    def _show_remark(self, text: str, tone: str) -> None:
        self.remark.setText(text)
        self.remark.setVisible(bool(text))
        set_tone(self.remark, tone)


class TextEditor(FieldEditor):
    """A field that is typed as one text, with a counter if it has a length limit."""

    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.box = MarkedTextBox(field_label(key), lines=3 if key in _COUNTED_FIELDS else 1)
        placeholders = {"tags": tr("Separate tags with commas"), "metadata": '{"key": "value"}'}
        self.box.setPlaceholderText(placeholders.get(key, ""))
        self.box.textChanged.connect(self.changed)
        self.box.marked.connect(self.validate)
        self.counter = label(kind="muted")
        heading = filled_row(self.caption, self.counter)
        self.setFocusProxy(self.box)
        self.setLayout(column(heading, self.box, self.remark, spacing=4))

    def show_value(self, value: Any) -> None:
        self.show_cell(to_cell(self.key, value))

    def show_cell(self, text: str) -> None:
        self.box.set_text(text)

    def value(self) -> Any:
        value = from_cell(self.key, self.box.text())
        return checked_field("tags", value) if self.key == "tags" else value

    def set_read_only(self, is_read_only: bool) -> None:
        self.box.setReadOnly(is_read_only)

    def validate(self) -> None:
        text = self.box.text()
        counted = text.strip() if self.key == "input" else text
        if self.key in _COUNTED_FIELDS:
            self.counter.setText(f"{len(counted):,} / {length_limit(self.key):,}")
            set_tone(self.counter, "bad" if len(counted) > length_limit(self.key) else "muted")
        error = self.error() if self.is_edited() else None
        set_tone(self.box, "bad" if error else "")
        if not error:
            self._show_remark(" ".join(self._hints(text, counted)), "warning")
        elif text and not counted:
            self._show_remark(tr("The question is only whitespace."), "bad")
        else:
            self._show_remark(str(error), "bad")

    def _hints(self, text: str, counted: str) -> list[str]:
        hints = []
        if counted != text:
            hints.append(tr("Outer spaces will be trimmed."))
        elif text.isspace():
            hints.append(tr("This is only whitespace."))
        if invisible := INVISIBLE.findall(counted):
            named = list(dict.fromkeys(invisible))[:_MOST_NAMED_CHARACTERS]
            codes = ", ".join(f"U+{ord(character):04X}" for character in named)
            hints.append(
                trn(
                    "{n} invisible character ({codes}).",
                    "{n} invisible characters ({codes}).",
                    len(invisible),
                    codes=codes,
                )
            )
        if kinds := dict.fromkeys(span.kind.label for span in self.box.spans):
            hints.append(tr("Looks sensitive: {kinds}.", kinds=", ".join(kinds)))
        return hints


class _Passage(QWidget):
    """An entry of a list of texts."""

    changed = Signal()

    def __init__(self, name: str, text: str | None) -> None:
        super().__init__()
        self.box = MarkedTextBox(name)
        self.box.set_text(text or "")
        self.box.textChanged.connect(self.changed)
        self.setFocusProxy(self.box)
        self.setLayout(column(self.box))

    def value(self) -> str:
        return self.box.text()


class _ToolCall(QWidget):
    """An entry of a list of tool calls: the tool's name, and the rest as JSON."""

    changed = Signal()

    def __init__(self, name: str, call: Mapping[str, Any] | None) -> None:
        super().__init__()
        details = dict(call or {})
        self.name = QLineEdit(details.pop("name", ""), placeholderText=tr("Tool name"))
        self.name.setAccessibleName(tr("Tool name"))
        self.details = TextBox(name, code=True)
        self.details.setPlaceholderText('{"input_parameters": {}}')
        self.details.set_text(json.dumps(details, ensure_ascii=False) if details else "")
        self.name.textChanged.connect(self.changed)
        self.details.textChanged.connect(self.changed)
        self.setFocusProxy(self.name)
        self.setLayout(column(self.name, self.details, spacing=4))

    def value(self) -> dict[str, Any]:
        details = from_cell("metadata", self.details.text())
        if not isinstance(details, dict):
            raise InvalidInput(tr("A tool call's details must be a JSON object."))
        if not self.name.text() and not details:
            return {}
        return {"name": self.name.text()} | details


class ListEditor(FieldEditor):
    """A field that is a list: passages of context, other right answers, or tool calls."""

    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.entries: list[_Passage | _ToolCall] = []
        self._rows = column(spacing=6)
        self.add = button(tr("Add"), self._add_blank, icon="plus", kind="quiet")
        heading = filled_row(self.caption, self.add)
        self.setFocusProxy(self.add)
        self.no_calls = QCheckBox(tr("No tool is called"))
        self.no_calls.toggled.connect(self.changed)
        self.setLayout(column(heading, self._rows, self.no_calls, self.remark, spacing=4))
        self.changed.connect(self._offer_no_calls)

    def show_value(self, value: Any) -> None:
        clear(self._rows)
        self.entries = []
        for item in value:
            self._append(item)
        self.no_calls.setChecked(isinstance(value, NoCalls))
        self.changed.emit()

    def show_cell(self, text: str) -> None:
        try:
            self.show_value(checked_field(self.key, from_cell(self.key, text)))
        except InvalidInput:
            # Kept as an unnamed call's details, where it is reported and can be mended.
            self.show_value([None])
            self.entries[0].findChildren(TextBox)[0].set_text(text)

    def value(self) -> Any:
        values = tuple(entry.value() for entry in self.entries)
        if not values and self.no_calls.isChecked():
            return NO_CALLS
        if values == self._stored:
            return values
        # An entry that was added and left blank is no entry.
        return tuple(value for value in values if value)

    def _offer_no_calls(self) -> None:
        self.no_calls.setVisible(self.key in TOOL_FIELDS and not self.entries)

    def _append(self, item: Any) -> None:
        entry_type = _ToolCall if self.key in TOOL_FIELDS else _Passage
        entry = entry_type(field_label(self.key), item)
        entry.changed.connect(self.changed)
        self.entries.append(entry)
        self._rows.addWidget(panel(row(entry, icon_button("x", tr("Remove"), self._remove), spacing=2)))

    def _add_blank(self) -> None:
        self._append(None)
        self._offer_no_calls()
        self.entries[-1].setFocus()

    def _remove(self) -> None:
        line = self.sender().parent()
        assert isinstance(line, QWidget)
        self.entries = [entry for entry in self.entries if entry.parent() is not line]
        line.hide()
        line.deleteLater()
        self.changed.emit()


def editor_for(key: str) -> FieldEditor:
    is_list = key in CASE_FIELDS and CASE_FIELDS[key].shape in _LIST_SHAPES
    return ListEditor(key) if is_list else TextEditor(key)
