"""Small widgets. Labels and tooltips here never treat text as HTML."""

import html
from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import (
    QComboBox,
    QLabel,
    QLineEdit,
    QListWidget,
    QPushButton,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QWidget,
)

from evaldesk.ui import theme
from evaldesk.ui.widgets.query_edit import QueryEdit

# Qt leaves a fixed four pixels after an icon, and centres the icon in any spare width.
_ICON_ALONE = QSize(18, 18)
_ICON_BESIDE_TEXT = QSize(20, 18)
_SHORTEST_COMBO_CHARACTERS = 10
_SEARCH_ICONS_WIDTH = 80
_TYPING_PAUSE_MILLISECONDS = 150


def label(text: str = "", kind: str = "", *, wrap: bool = False) -> QLabel:
    """A plain-text label. Here and below, `kind` selects a style in resources/theme.qss."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("kind", kind)
    return widget


class ElidedLabel(QLabel):
    """One line of user text, which never forces its window wider."""

    def __init__(self, kind: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("kind", kind)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


class Button(QPushButton):
    """A push button that Enter presses when it has the focus, in place of the dialog's default button."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text, autoDefault=False)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


def button(text: str, on_click: Callable[..., object] | None = None, *, icon: str = "", kind: str = "") -> QPushButton:
    widget = Button(text.replace("&", "&&"))
    widget.setProperty("kind", kind)
    if icon:
        theme.set_icon(widget, icon, "on_accent" if kind == "primary" else "muted")
        widget.setIconSize(_ICON_BESIDE_TEXT if text else _ICON_ALONE)
    if on_click:
        widget.clicked.connect(on_click)
    return widget


def dry_run_button(text: str, on_click: Callable[..., object] | None = None, icon: str = "lightning") -> QPushButton:
    """The button that starts a dry run of its form, which Ctrl+Return also does."""
    widget = button(text, on_click, icon=icon)
    widget.setShortcut("Ctrl+Return")
    widget.setToolTip(widget.shortcut().toString(QKeySequence.SequenceFormat.NativeText))
    return widget


def icon_button(
    icon: str, name: str, on_click: Callable[..., object] | None = None, kind: str = "quiet"
) -> QPushButton:
    """A button without text. `name` is its tooltip, and what a screen reader says."""
    widget = button("", on_click, icon=icon, kind=kind)
    widget.setAccessibleName(name)
    widget.setToolTip(tooltip(name))
    return widget


class _Combo(QComboBox):
    def paintEvent(self, event: QPaintEvent) -> None:
        """End a long choice with an ellipsis, where Qt would cut it in the middle of a letter."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        control = QStyle.ComplexControl.CC_ComboBox
        room = self.style().subControlRect(control, option, QStyle.SubControl.SC_ComboBoxEditField, self).width()
        option.currentText = self.fontMetrics().elidedText(option.currentText, Qt.TextElideMode.ElideRight, room)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(control, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)


class PlainList(QListWidget):
    """A list that shortens a long entry, where Qt would scroll sideways."""

    def __init__(self, kind: str) -> None:
        super().__init__()
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setProperty("kind", kind)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def showEvent(self, event: QShowEvent) -> None:
        # Rows that were added before the style sheet applied were measured without their padding.
        self.doItemsLayout()
        super().showEvent(event)


def combo(name: str, choices: Iterable[tuple[str, Any]] = ()) -> QComboBox:
    """A drop-down list of (text, value) choices. `name` is what a screen reader says."""
    widget = _Combo(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setMinimumContentsLength(_SHORTEST_COMBO_CHARACTERS)
    widget.setAccessibleName(name)
    set_choices(widget, choices)
    return widget


def set_choices(box: QComboBox, choices: Iterable[tuple[str, Any]], chosen: Any = ...) -> None:
    """Replace a box's (text, value) choices without emitting a signal.

    The value `chosen` is selected, by default the present one. If it is not offered, the first choice is.
    """
    choices = list(choices)
    if chosen is ...:
        chosen = box.currentData()
    offered = [(box.itemText(position), box.itemData(position)) for position in range(box.count())]
    values = [value for _, value in choices]
    box.blockSignals(True)
    if choices != offered:
        box.clear()
        for text, value in choices:
            box.addItem(text, value)
    box.setCurrentIndex(values.index(chosen) if chosen in values else 0)
    box.blockSignals(False)


def tooltip(text: str) -> str:
    """Escape text for a tooltip, where Qt would otherwise guess whether it is HTML."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def set_tone(widget: QWidget, tone: str) -> None:
    """Colour a widget as good, bad, warning, muted or accent."""
    if widget.property("tone") != tone:
        widget.setProperty("tone", tone)
        widget.style().polish(widget)


class SearchBox(QueryEdit):
    """A search field that emits `settled` when typing pauses."""

    settled = Signal()

    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholder)
        self.setClearButtonEnabled(True)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance(placeholder) + _SEARCH_ICONS_WIDTH)
        self.addAction(theme.icon("magnifying-glass", "faint"), QLineEdit.ActionPosition.LeadingPosition)
        self._results: QWidget | None = None
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self.settled)
        self.query_changed.connect(self._restart_pause)

    def lead_to(self, results: QWidget) -> None:
        """Make Enter and Down move the focus to `results`."""
        self._results = results

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._results and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Down):
            self._results.setFocus()
        else:
            super().keyPressEvent(event)

    def settle(self) -> None:
        """Emit `settled` now, if it is still waiting for typing to pause."""
        if self._pause.isActive():
            self._pause.stop()
            self.settled.emit()

    def _restart_pause(self) -> None:
        self._pause.start()
