"""Tab follows the layout. Qt's own order is that of creation, which a form with rows that come and go soon loses."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QLayout, QMainWindow, QScrollArea, QSplitter, QTabWidget, QWidget


def step_focus(window: QWidget, forward: bool) -> bool:
    stops, current = list(_stops(window)), window.focusWidget()
    if not stops:
        return False
    here = next((n for n, stop in enumerate(stops) if current and stop.isAncestorOf(current)), None)
    target = stops[(0 if forward else -1) if here is None else (here + (1 if forward else -1)) % len(stops)]
    target.setFocus(Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason)
    for area in window.findChildren(QScrollArea):
        if area.isAncestorOf(target):
            area.ensureWidgetVisible(target)
    return True


def _stops(widget: QWidget) -> Iterator[QWidget]:
    if widget.isHidden() or not widget.isEnabled():
        return
    if parts := _parts(widget):
        for part in parts:
            yield from _stops(part)
    elif widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
        yield widget


def _parts(widget: QWidget) -> Sequence[QWidget]:
    parts: list[QWidget | None]
    if isinstance(widget, QMainWindow):
        parts = [widget.centralWidget(), widget.statusBar()]
    elif isinstance(widget, QTabWidget):
        parts = [widget.tabBar(), widget.currentWidget()]
    elif isinstance(widget, QSplitter):
        parts = list(map(widget.widget, range(widget.count())))
    elif isinstance(widget, QScrollArea):
        parts = [widget.widget()]
    else:
        parts = [] if isinstance(widget, QAbstractButton) else list(_laid_out(widget.layout()))
    return list(filter(None, parts))


def _laid_out(layout: QLayout | None) -> Iterator[QWidget]:
    for item in filter(None, map(layout.itemAt, range(layout.count()))) if layout else ():
        yield from [widget] if (widget := item.widget()) else _laid_out(item.layout())
