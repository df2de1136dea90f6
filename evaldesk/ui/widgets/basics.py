"""Small widgets and layouts. Labels and tooltips here never treat text as HTML."""

import html
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from evaldesk.ui import theme

STRETCH = None
Item = QWidget | QLayout | None
Box = TypeVar("Box", bound=QBoxLayout)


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


def button(text: str, on_click: Callable[..., object] | None = None, *, icon: str = "", kind: str = "") -> QPushButton:
    made = QPushButton(text.replace("&", "&&"), autoDefault=False)
    made.setProperty("kind", kind)
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    if icon:
        theme.set_icon(made, icon, "on_accent" if kind == "primary" else "muted")
        # Qt leaves a fixed four pixels after an icon, and centres the icon in any spare width.
        made.setIconSize(QSize(20 if text else 18, 18))
    if on_click:
        made.clicked.connect(on_click)
    return made


def icon_button(
    icon: str, name: str, on_click: Callable[..., object] | None = None, kind: str = "quiet"
) -> QPushButton:
    made = button("", on_click, icon=icon, kind=kind)
    made.setAccessibleName(name)
    made.setToolTip(tooltip(name))
    return made


def combo(name: str, choices: Iterable[tuple[str, Any]] = ()) -> QComboBox:
    made = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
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


def row(*items: Item, spacing: int = 8, margin: int = 0) -> QHBoxLayout:
    return _fill(QHBoxLayout(), items, spacing, margin)


def shared_row(*items: Item, shares: Sequence[int] = (), spacing: int = 12) -> QHBoxLayout:
    """The items divide the width, equally unless `shares` says otherwise."""
    layout = row(*items, spacing=spacing)
    for position, share in enumerate(shares or [1] * len(items)):
        layout.setStretch(position, share)
        if share and (item := layout.itemAt(position)) and (widget := item.widget()):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, widget.sizePolicy().verticalPolicy())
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


def _fill(layout: Box, items: Iterable[Item], spacing: int, margin: int) -> Box:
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
    made = QFrame()
    made.setProperty("kind", kind)
    made.setLayout(layout)
    return made


def captioned(caption: str, control: QWidget, hint: str = "") -> QVBoxLayout:
    control.setAccessibleName(caption)
    return column(label(caption, "strong"), control, *([label(hint, "muted", wrap=True)] if hint else []), spacing=4)


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(panel(layout))
    return area


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


class SearchBox(QLineEdit):
    settled = Signal()

    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholderText=placeholder, clearButtonEnabled=True, maxLength=1000)
        self.setAccessibleName(placeholder)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance(placeholder) + 80)
        self.addAction(theme.icon("magnifying-glass", "faint"), QLineEdit.ActionPosition.LeadingPosition)
        self._pause = QTimer(self, singleShot=True, interval=150)
        self._pause.timeout.connect(self.settled)
        self.textChanged.connect(self._wait)

    def _wait(self) -> None:
        self._pause.start()
