"""A row of choices of which one is on."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QButtonGroup, QFrame, QPushButton, QSizePolicy, QStackedWidget, QWidget

from evaldesk.domain.i18n import tr
from evaldesk.domain.text.normalization import one_line
from evaldesk.ui import theme
from evaldesk.ui.widgets.basics import Button, button
from evaldesk.ui.widgets.layouts import row


class Chips(QWidget):
    changed = Signal()

    def __init__(self, titles: Mapping[Any, str]) -> None:
        """The first choice stands for all, and is always offered."""
        super().__init__()
        self._titles = titles
        self.buttons = {value: button(title, kind="chip") for value, title in titles.items()}
        self._group = group = QButtonGroup(self)
        for chip in self.buttons.values():
            chip.setCheckable(True)
            group.addButton(chip)
        # An arrow key moves the check without a click.
        group.buttonToggled.connect(self._relay)
        self.setLayout(row(*self.buttons.values(), spacing=6))
        self.choose(next(iter(titles)))
        self.set_counts({})

    def value(self) -> Any:
        return next(value for value, chip in self.buttons.items() if chip.isChecked())

    def choose(self, value: Any) -> None:
        with QSignalBlocker(self._group):
            self.buttons[value].setChecked(True)
        self.buttons[value].show()

    def set_counts(self, counts: Mapping[Any, int]) -> None:
        for position, (value, chip) in enumerate(self.buttons.items()):
            chip.setText(f"{self._titles[value]}  {counts.get(value, 0):,}")
            chip.setVisible(bool(counts.get(value)) or not position or chip.isChecked())

    def _relay(self, chip: QPushButton, is_checked: bool) -> None:
        if is_checked:
            self.changed.emit()


class FilterChip(Button):
    """Names a filter that was set elsewhere. A click removes it."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "chip")
        self.setAccessibleName(tr("Remove the filter"))
        theme.set_icon(self, "x")
        self.hide()

    def show_filter(self, title: str) -> None:
        self.setText(one_line(title, 40).replace("&", "&&"))
        self.setVisible(bool(title))


class Segments(QFrame):
    """Buttons that choose which widget of `stack` is shown."""

    def __init__(self, views: Mapping[str, QWidget]) -> None:
        super().__init__()
        self.setProperty("kind", "segments")
        self.stack, self._group = QStackedWidget(), QButtonGroup(self)
        self.stack.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        for title, view in views.items():
            made = button(title, kind="segment")
            made.setCheckable(True)
            self._group.addButton(made, self.stack.addWidget(view))
        self._group.idToggled.connect(self._follow)
        self.setLayout(row(*self._group.buttons(), spacing=0, margin=2))
        self.choose(next(iter(views.values())))

    def choose(self, view: QWidget) -> None:
        self._group.button(self.stack.indexOf(view)).setChecked(True)

    def _follow(self, position: int, is_checked: bool) -> None:
        if is_checked:
            self.stack.setCurrentIndex(position)
