"""Tab follows the layout. Qt's own order is that of creation, which a form with rows that come and go soon loses."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QLayout, QMainWindow, QScrollArea, QSplitter, QTabWidget, QWidget


def step_focus(window: QWidget, forward: bool) -> bool:
    """Move the focus to the next or previous tab stop. False if the window has none."""
    stops = list(_stops(window))
    if not stops:
        return False
    target = _next_stop(stops if forward else stops[::-1], window.focusWidget())
    target.setFocus(Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason)
    for area in window.findChildren(QScrollArea):
        if area.isAncestorOf(target):
            area.ensureWidgetVisible(target)
    return True


def _next_stop(stops: Sequence[QWidget], focused: QWidget | None) -> QWidget:
    for stop, following in pairwise(stops):
        if focused and stop.isAncestorOf(focused):
            return following
    return stops[0]


def _stops(widget: QWidget) -> Iterator[QWidget]:
    """The widgets that Tab stops at, in the order of the layout."""
    if widget.isHidden() or not widget.isEnabled():
        return
    if parts := _parts(widget):
        for part in parts:
            yield from _stops(part)
    elif widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
        yield widget


def _parts(widget: QWidget) -> Sequence[QWidget]:
    """The widgets directly inside a container."""
    parts: list[QWidget | None]
    match widget:
        case QMainWindow():
            parts = [widget.centralWidget(), widget.statusBar()]
        case QTabWidget():
            parts = [widget.tabBar(), widget.currentWidget()]
        case QSplitter():
            parts = [widget.widget(position) for position in range(widget.count())]
        case QScrollArea():
            parts = [widget.widget()]
        case QAbstractButton():
            # A tile lays labels out inside itself, but is one stop.
            parts = []
        case _:
            parts = list(_laid_out(widget.layout()))
    return [part for part in parts if part]


def _laid_out(layout: QLayout | None) -> Iterator[QWidget]:
    if not layout:
        return
    for position in range(layout.count()):
        item = layout.itemAt(position)
        if not item:
            continue
        if widget := item.widget():
            yield widget
        else:
            yield from _laid_out(item.layout())
