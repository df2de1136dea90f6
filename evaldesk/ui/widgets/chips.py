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
    """Filter buttons with counts, of which one is on. The first stands for all, and is always offered."""

    changed = Signal()

    def __init__(self, titles: Mapping[Any, str]) -> None:
        super().__init__()
        self._titles = dict(titles)
        self.buttons = {value: button(title, kind="chip") for value, title in titles.items()}
        self._group = QButtonGroup(self)
        for chip in self.buttons.values():
            chip.setCheckable(True)
            self._group.addButton(chip)
        # An arrow key moves the check without a click.
        self._group.buttonToggled.connect(self._relay)
        self.setLayout(row(*self.buttons.values(), spacing=6))
        self.choose(next(iter(titles)))
        self.set_counts({})

    def value(self) -> Any:
        return next(value for value, chip in self.buttons.items() if chip.isChecked())

    def choose(self, value: Any) -> None:
        """Turn a chip on without emitting `changed`."""
        with QSignalBlocker(self._group):
            self.buttons[value].setChecked(True)
        self.buttons[value].show()

    def set_title(self, value: Any, title: str) -> None:
        """It shows with the next counts."""
        self._titles[value] = title.replace("&", "&&")

    def set_counts(self, counts: Mapping[Any, int]) -> None:
        """Show each chip's count, and hide those that have nothing behind them."""
        for position, (value, chip) in enumerate(self.buttons.items()):
            count = counts.get(value, 0)
            chip.setText(f"{self._titles[value]}  {count:,}")
            chip.setVisible(count > 0 or position == 0 or chip.isChecked())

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
        self.stack = QStackedWidget()
        self._group = QButtonGroup(self)
        self.stack.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        for title, view in views.items():
            segment = button(title, kind="segment")
            segment.setCheckable(True)
            self._group.addButton(segment, self.stack.addWidget(view))
        self._group.idToggled.connect(self._follow)
        self.setLayout(row(*self._group.buttons(), spacing=0, margin=2))
        self.choose(next(iter(views.values())))

    def choose(self, view: QWidget) -> None:
        self._group.button(self.stack.indexOf(view)).setChecked(True)

    def _follow(self, position: int, is_checked: bool) -> None:
        if is_checked:
            self.stack.setCurrentIndex(position)
