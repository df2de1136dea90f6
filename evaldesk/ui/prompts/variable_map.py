"""Which case field fills each of a prompt's variables."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from evaldesk.domain.cases import CUSTOM_PREFIX, field_label, is_shown
from evaldesk.domain.i18n import tr
from evaldesk.formats.mapping import header_key, resolve_mapping
from evaldesk.ui.widgets.basics import combo, set_choices
from evaldesk.ui.widgets.layouts import captioned, clear, grid, panel


class VariableMap(QWidget):
    """A choice of field for each variable, which starts from a guess by the variable's name."""

    changed = Signal()

    def __init__(self, per_row: int) -> None:
        super().__init__()
        self.boxes: dict[str, QComboBox] = {}
        self.chosen: dict[str, str] = {}
        """The user's own choices, which outlast the variable being retyped."""
        self._shown: object = None
        self._per_row = per_row
        self._grid = grid(spacing=8)
        for position in range(per_row):
            self._grid.setColumnStretch(position, 1)
        self.setLayout(self._grid)

    def present(self, names: Sequence[str], style: str, field_keys: Sequence[str]) -> None:
        shown = (names, style, field_keys, dict(self.chosen))
        if shown == self._shown:
            return
        self._shown = shown
        clear(self._grid)
        self.boxes = {name: combo(name) for name in names}
        choices = [(tr("Choose a field…"), ""), *((field_label(key), key) for key in field_keys if is_shown(key))]
        for position, (name, box) in enumerate(self.boxes.items()):
            key = self.chosen.get(name)
            if key not in field_keys:
                key = _suggestion(name, field_keys)
            set_choices(box, choices, key)
            box.activated.connect(self._note_choice)
            self._grid.addWidget(panel(captioned(style.replace("x", name), box)), *divmod(position, self._per_row))

    def mapping(self) -> dict[str, str]:
        return {name: box.currentData() for name, box in self.boxes.items() if box.currentData()}

    def _note_choice(self) -> None:
        self.chosen |= {name: box.currentData() for name, box in self.boxes.items() if box is self.sender()}
        self.changed.emit()


def _suggestion(name: str, field_keys: Sequence[str]) -> str:
    """The field with the variable's name, or else the one that an imported column of that name would fill."""
    name = name.removeprefix("golden.")
    for key in field_keys:
        if header_key(key.removeprefix(CUSTOM_PREFIX)) == header_key(name):
            return key
    usual = next(iter(resolve_mapping([name], {})), "")
    # A prompt's {{context}} is often what a dataset calls its retrieval context.
    if usual == "context" and usual not in field_keys:
        return "retrieval_context"
    return usual
