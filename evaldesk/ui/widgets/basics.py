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


def label(text: str = "", kind: str = "", *, wrap: bool = False) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("kind", kind)
    return made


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
    """Enter presses the button that has the focus, and not the dialog's default one."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text, autoDefault=False)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


def button(text: str, on_click: Callable[..., object] | None = None, *, icon: str = "", kind: str = "") -> QPushButton:
    made = Button(text.replace("&", "&&"))
    made.setProperty("kind", kind)
    if icon:
        theme.set_icon(made, icon, "on_accent" if kind == "primary" else "muted")
        # Qt leaves a fixed four pixels after an icon, and centres the icon in any spare width.
        made.setIconSize(QSize(20 if text else 18, 18))
    if on_click:
        made.clicked.connect(on_click)
    return made


def trial_button(text: str, on_click: Callable[..., object] | None = None, icon: str = "lightning") -> QPushButton:
    """Tries out the form that it belongs to."""
    made = button(text, on_click, icon=icon)
    made.setShortcut("Ctrl+Return")
    made.setToolTip(made.shortcut().toString(QKeySequence.SequenceFormat.NativeText))
    return made


def icon_button(
    icon: str, name: str, on_click: Callable[..., object] | None = None, kind: str = "quiet"
) -> QPushButton:
    made = button("", on_click, icon=icon, kind=kind)
    made.setAccessibleName(name)
    made.setToolTip(tooltip(name))
    return made


class _Combo(QComboBox):
    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt would cut a long choice in the middle of a letter."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        control = QStyle.ComplexControl.CC_ComboBox
        room = self.style().subControlRect(control, option, QStyle.SubControl.SC_ComboBoxEditField, self).width()
        option.currentText = self.fontMetrics().elidedText(option.currentText, Qt.TextElideMode.ElideRight, room)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(control, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)


class _List(QListWidget):
    def showEvent(self, event: QShowEvent) -> None:
        # Rows that were added before the style sheet applied were measured without their padding.
        self.doItemsLayout()
        super().showEvent(event)


def plain_list(kind: str) -> QListWidget:
    """A long entry is shortened, where Qt would scroll sideways."""
    made = _List()
    made.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    made.setProperty("kind", kind)
    made.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return made


def combo(name: str, choices: Iterable[tuple[str, Any]] = ()) -> QComboBox:
    made = _Combo(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(10)
    made.setAccessibleName(name)
    set_choices(made, choices)
    return made


def set_choices(box: QComboBox, choices: Iterable[tuple[str, Any]], chosen: Any = ...) -> None:
    """Keeps the present choice if it is still offered. Emits nothing."""
    choices = list(choices)
    chosen = box.currentData() if chosen is ... else chosen
    box.blockSignals(True)
    if choices != [(box.itemText(n), box.itemData(n)) for n in range(box.count())]:
        box.clear()
        for text, value in choices:
            box.addItem(text, value)
    box.setCurrentIndex(next((n for n, (_, value) in enumerate(choices) if value == chosen), 0))
    box.blockSignals(False)


def tooltip(text: str) -> str:
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def set_tone(widget: QWidget, tone: str) -> None:
    if widget.property("tone") != tone:
        widget.setProperty("tone", tone)
        widget.style().polish(widget)


class SearchBox(QueryEdit):
    settled = Signal()

    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholder)
        self.setClearButtonEnabled(True)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance(placeholder) + 80)
        self.addAction(theme.icon("magnifying-glass", "faint"), QLineEdit.ActionPosition.LeadingPosition)
        self._results: QWidget | None = None
        self._pause = QTimer(self, singleShot=True, interval=150)
        self._pause.timeout.connect(self.settled)
        self.query_changed.connect(self._wait)

    def lead_to(self, results: QWidget) -> None:
        """Enter and Down go on to them."""
        self._results = results

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._results and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Down):
            self._results.setFocus()
        else:
            super().keyPressEvent(event)

    def settle(self) -> None:
        """Now, if typing has not paused yet."""
        if self._pause.isActive():
            self._pause.stop()
            self.settled.emit()

    def _wait(self) -> None:
        self._pause.start()
