"""Layouts on one grid of spacings."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QSizePolicy,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from evaldesk.ui.widgets.basics import label

STRETCH = None
"""An item that is empty, and takes the spare room."""
_TITLE_BAR_HEIGHT = 32
type Item = QWidget | QLayout | None


def row(*items: Item, spacing: int = 8, margin: int = 0) -> QHBoxLayout:
    return _fill(QHBoxLayout(), items, spacing, margin)


def shared_row(*items: Item, shares: Sequence[int] = (), spacing: int = 12) -> QHBoxLayout:
    """A row whose items divide the width, equally or by `shares`. An item with no share keeps its own width."""
    layout = row(*items, spacing=spacing)
    for position, (item, share) in enumerate(zip(items, shares or [1] * len(items), strict=True)):
        layout.setStretch(position, share)
        if share and isinstance(item, QWidget):
            item.setSizePolicy(QSizePolicy.Policy.Ignored, item.sizePolicy().verticalPolicy())
    return layout


def below_tabs(*items: Item, spacing: int = 12, fill: int | None = None) -> QVBoxLayout:
    """A tab's content. The item at `fill` takes the spare height."""
    layout = column(*items, spacing=spacing)
    layout.setContentsMargins(0, 14, 0, 0)
    if fill is not None:
        layout.setStretch(fill, 1)
    return layout


def column(*items: Item, spacing: int = 8, margin: int = 0) -> QVBoxLayout:
    return _fill(QVBoxLayout(), items, spacing, margin)


def grid(spacing: int = 12) -> QGridLayout:
    layout = QGridLayout()
    layout.setSpacing(spacing)
    layout.setContentsMargins(0, 0, 0, 0)
    return layout


def _fill[Box: QBoxLayout](layout: Box, items: Iterable[Item], spacing: int, margin: int) -> Box:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        elif item:
            layout.addWidget(item)
    return layout


def panel(layout: QLayout, kind: str = "") -> QFrame:
    """A widget that holds a layout, so that it can be hidden or styled as one."""
    frame = QFrame()
    frame.setProperty("kind", kind)
    frame.setLayout(layout)
    return frame


def captioned(caption: str, control: QWidget, hint: str = "") -> QVBoxLayout:
    """A control with its caption above it, and any hint below."""
    control.setAccessibleName(caption)
    layout = column(label(caption, "strong"), control, spacing=4)
    if hint:
        layout.addWidget(label(hint, "muted", wrap=True))
    return layout


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(panel(layout))
    return area


class Views(QStackedWidget):
    """Shows one of several widgets, and needs only the room of that one."""

    def __init__(self, *views: QWidget) -> None:
        super().__init__()
        for view in views:
            self.addWidget(view)
        self.currentChanged.connect(self.updateGeometry)

    def minimumSizeHint(self) -> QSize:
        shown = self.currentWidget()
        return shown.minimumSizeHint() if shown else QSize()


def clear(layout: QLayout) -> None:
    """Empty a layout and delete its widgets."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def filled_row(*items: Item, fill: int = 0, spacing: int = 8) -> QHBoxLayout:
    """A row in which the item at `fill` takes the spare width."""
    layout = row(*items, spacing=spacing)
    layout.setStretch(fill, 1)
    return layout


def fit_on_screen(window: QWidget, width: int, height: int) -> None:
    """Resize a window to the wanted size, or to as much of it as leaves room for the title bar."""
    window.resize(QSize(width, height).boundedTo(window.screen().availableSize() - QSize(0, _TITLE_BAR_HEIGHT)))
