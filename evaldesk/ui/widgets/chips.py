"""A row of choices of which one is on."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QWidget

from evaldesk.ui.widgets.basics import button, row


class Chips(QWidget):
    changed = Signal()

    def __init__(self, titles: Mapping[Any, str]) -> None:
        """The first choice stands for all, and is always offered."""
        super().__init__()
        self._titles = titles
        self.buttons = {value: button(title, kind="chip") for value, title in titles.items()}
        group = QButtonGroup(self)
        for chip in self.buttons.values():
            chip.setCheckable(True)
            group.addButton(chip)
        group.buttonClicked.connect(self.changed)
        self.setLayout(row(*self.buttons.values(), spacing=6))
        self.choose(next(iter(titles)))

    def value(self) -> Any:
        return next(value for value, chip in self.buttons.items() if chip.isChecked())

    def choose(self, value: Any) -> None:
        self.buttons[value].setChecked(True)
        self.buttons[value].show()

    def set_counts(self, counts: Mapping[Any, int]) -> None:
        for position, (value, chip) in enumerate(self.buttons.items()):
            chip.setText(f"{self._titles[value]}  {counts.get(value, 0):,}")
            chip.setVisible(bool(counts.get(value)) or not position or chip.isChecked())
