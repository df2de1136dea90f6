"""A list of choices, any of which may be ticked."""

from collections.abc import Collection, Iterable

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from evaldesk.ui.widgets.basics import PlainList, tooltip

_VALUE = Qt.ItemDataRole.UserRole
_TICKED = Qt.CheckState.Checked
_UNTICKED = Qt.CheckState.Unchecked


class Checklist(PlainList):
    """A click anywhere on a row ticks it, and so does Space."""

    changed = Signal()

    def __init__(self, name: str) -> None:
        super().__init__("checklist")
        self.setAccessibleName(name)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.itemChanged.connect(self.changed)

    def set_choices(self, choices: Iterable[tuple[str, str]], ticked: Collection[str]) -> None:
        """Replace the (text, value) choices without emitting `changed`."""
        with QSignalBlocker(self):
            self.clear()
            for text, value in choices:
                item = QListWidgetItem(text, self)
                item.setData(_VALUE, value)
                item.setToolTip(tooltip(text))
                item.setCheckState(_TICKED if value in ticked else _UNTICKED)

    def ticked(self) -> list[str]:
        items = map(self.item, range(self.count()))
        return [item.data(_VALUE) for item in items if item.checkState() is _TICKED]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        item = self.itemAt(event.position().toPoint())
        if item and event.button() is Qt.MouseButton.LeftButton:
            self.setCurrentItem(item)
            item.setCheckState(_UNTICKED if item.checkState() is _TICKED else _TICKED)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Do nothing, since Qt would toggle the box a second time."""
