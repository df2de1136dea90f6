"""What must hold on every screen. Each rule yields a sentence for each fault."""

from itertools import pairwise

from PySide6.QtCore import QPoint, QRect
from PySide6.QtGui import QAccessible, QShortcut
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QGraphicsView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QTabBar,
    QTextEdit,
    QWidget,
)

_CONTROLS = (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QTabBar,
    QTextEdit,
)
# Their inner widgets are Qt's own business.
_COMPOSITES = (
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QGraphicsView,
    QLineEdit,
    QPlainTextEdit,
    QTabBar,
    QTextEdit,
)
_SPARE_PADDING = 4


def faults_of(window):
    widgets = [widget for widget in window.findChildren(QWidget) if _is_shown_in(widget, window)]
    rules = (_oversize, _clipped, _unnamed, _out_of_reach, _out_of_order, _rival_primaries, _stolen_keys)
    return [fault for rule in rules for fault in rule(window, widgets)]


def _is_shown_in(widget, window):
    return (
        widget.isVisible()
        and widget.window() is window
        and not any(isinstance(p, _COMPOSITES) for p in _parents(widget))
    )


def _parents(widget):
    while not widget.isWindow():
        yield (widget := widget.parentWidget())


def _name(widget):
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)


def _described(widget):
    return f"{type(widget).__name__} “{_name(widget)[:40]}”"


def _oversize(window, widgets):
    room = window.screen().availableSize()
    if window.width() > room.width() or window.height() > room.height() - 32:
        yield f"the window is {window.width()}×{window.height()}"


def _clipped(window, widgets):
    for widget in widgets:
        if not isinstance(widget, (QLabel, *_CONTROLS)):
            continue
        if isinstance(widget, QLabel) and widget.wordWrap():
            is_cut = widget.height() < widget.heightForWidth(widget.width())
        else:
            needed = widget.minimumSizeHint()
            is_cut = isinstance(widget, QLabel | QAbstractButton) and widget.width() < needed.width()
            is_cut |= not isinstance(widget, QAbstractItemView) and widget.height() < needed.height() - _SPARE_PADDING
        for parent in _parents(widget):
            area = _area(widget, parent)
            is_cut |= area.left() < 0 or area.right() > parent.width()
            if isinstance(parent.parentWidget(), QScrollArea):
                break
            is_cut |= area.top() < 0 or area.bottom() > parent.height()
        if is_cut:
            yield f"{_described(widget)} is clipped"


def _controls(widgets):
    return [widget for widget in widgets if isinstance(widget, _CONTROLS) and widget.isEnabled()]


def _unnamed(window, widgets):
    for control in _controls(widgets):
        # On Linux a combo box reports its value, which is no name.
        if not (control.accessibleName() if isinstance(control, QComboBox) else _name(control)):
            yield f"a {type(control).__name__} in {type(control.parentWidget()).__name__} has no accessible name"


def _tab_stops(window):
    stops, before = [], window.focusWidget()
    while window.focusNextPrevChild(True) and window.focusWidget() not in stops:
        stops.append(window.focusWidget())
    if before:
        before.setFocus()
    for area in window.findChildren(QScrollArea):
        area.verticalScrollBar().setValue(0)
    return stops


def _area(widget, within):
    return QRect(widget.mapTo(within, QPoint()), widget.size())


def _out_of_reach(window, widgets):
    stops = _tab_stops(window)
    for control in _controls(widgets):
        # The arrow keys move within a group of buttons.
        group = control.group().buttons() if isinstance(control, QAbstractButton) and control.group() else [control]
        if not any(member in stops for member in group):
            yield f"Tab never reaches {_described(control)}"


def _out_of_order(window, widgets):
    stops, jumps = _tab_stops(window), []
    for first, second in pairwise([*stops, *stops[:1]]):
        a, b = _area(first, window), _area(second, window)
        # What has scrolled out of view lies over its neighbours.
        scrolls = any(
            isinstance(p, QScrollArea) and not p.isAncestorOf(q)
            for one, q in ((first, second), (second, first))
            for p in _parents(one)
        )
        if not scrolls and (
            (b.bottom() < a.top() and b.left() < a.right()) or (b.right() < a.left() and b.top() < a.bottom())
        ):
            jumps.append(f"from {_described(first)} to {_described(second)}")
    # One is from the last control to the first.
    if len(jumps) > 1:
        yield "Tab goes back " + ", and ".join(jumps)


def _rival_primaries(window, widgets):
    primaries = [widget for widget in _controls(widgets) if widget.property("kind") == "primary"]
    if len(primaries) > 1:
        yield "several primary buttons: " + ", ".join(map(_described, primaries))


def _stolen_keys(window, widgets):
    """A shortcut goes before the control in focus, wherever that is."""
    for shortcut in window.findChildren(QShortcut):
        if shortcut.parent().isVisible() and shortcut.key().toString() in ("Up", "Down", "Return", "Enter", "Space"):
            yield f"a shortcut takes {shortcut.key().toString()} from every control"
