"""Controls for a pydantic model's fields, chosen by their types and labelled by their titles."""

from collections.abc import Mapping
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from evaldesk.domain.case_fields import FIELD_LABELS
from evaldesk.domain.i18n import later, tr
from evaldesk.ui.widgets.basics import label
from evaldesk.ui.widgets.controls import Choice, Choices, Control, Line, Lines, Number, Pairs, Switch, Text
from evaldesk.ui.widgets.layouts import captioned, column, panel

_SECRET_FIELDS = ("api_key", "token", "client_secret", "secret")
# Spaces matter in these.
_UNTRIMMED_FIELDS = ("pattern", "prefix")
_OPTION_TITLES = FIELD_LABELS | {
    "actual_output": later("Output"),
    "any": later("Any order"),
    "in_order": later("In the expected order"),
    "exact": later("Exactly these, in order"),
    "characters": later("Characters"),
    "words": later("Words"),
    "auto": later("As the reply says"),
    "json": "JSON",
    "sse": later("Server-sent events"),
    "ndjson": "NDJSON",
}


class Form(QObject):
    """Makes the controls for a model's fields, and reads and sets their values together. Its owner lays them out."""

    changed = Signal()

    def __init__(self, parent: QObject, model: type[BaseModel]) -> None:
        super().__init__(parent)
        self.fields = {field.alias or name: field for name, field in model.model_fields.items()}
        self.controls: dict[str, Control] = {}
        self.parts: dict[str, QWidget] = {}

    def part(self, key: str, hint: str = "", *, placeholder: str = "", control: Control | None = None) -> QWidget:
        """Add a field to the form, and return its control with its caption and hint."""
        field = self.fields[key]
        title = tr(field.title or key)
        control = self.controls[key] = control or _control_for(key, field, title, placeholder)
        control.set_value(self._default(key))
        control.changed.connect(self.changed)
        if isinstance(control, Switch):
            # A check box carries its own caption.
            layout = column(control, spacing=4)
            if hint:
                layout.addWidget(label(hint, "muted", wrap=True))
        else:
            layout = captioned(title, control, hint)
            layout.addStretch()
        self.parts[key] = panel(layout)
        return self.parts[key]

    def values(self) -> dict[str, Any]:
        """The value of each control that is not blank."""
        values = {key: control.value() for key, control in self.controls.items()}
        return {key: value for key, value in values.items() if value is not None}

    def set_values(self, values: Mapping[str, Any]) -> None:
        for key, control in self.controls.items():
            control.set_value(values.get(key, self._default(key)))

    def _default(self, key: str) -> Any:
        return None if self.fields[key].is_required() else self.fields[key].default


def _control_for(key: str, field: FieldInfo, title: str, placeholder: str) -> Control:
    kind = _bare_type(field.annotation)
    container = get_origin(kind)
    placeholder = placeholder or "".join(field.examples or ())
    if kind is bool:
        return Switch(title)
    if kind in (int, float):
        return Number(title, placeholder)
    if container is Literal:
        return Choice(title, _options(kind))
    if container is list:
        (item,) = get_args(kind)
        if get_origin(item) is Literal:
            return Choices(_options(item))
        return Lines(title, lines=2, placeholder=placeholder)
    if container is dict and get_args(kind)[1] is str:
        return Pairs(title)
    if container is dict or kind is Any:
        return Text(title, lines=4, placeholder=placeholder, code=True)
    if field.json_schema_extra:
        # This is how a spec marks a text of several lines.
        return Text(title, lines=3, placeholder=placeholder)
    return Line(title, placeholder, is_secret=key in _SECRET_FIELDS, trims=key not in _UNTRIMMED_FIELDS)


def _bare_type(kind: Any) -> Any:
    """The type inside `Annotated` and `| None`."""
    while get_origin(kind) in (Annotated, Union, UnionType):
        kind = get_args(kind)[0]
    return kind


def _options(kind: Any) -> list[tuple[str, str]]:
    """The (title, value) choices of a `Literal` type."""
    return [(tr(_OPTION_TITLES[value]) if value in _OPTION_TITLES else value, value) for value in get_args(kind)]
