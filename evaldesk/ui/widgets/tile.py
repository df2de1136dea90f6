"""A figure that leads to the cases behind it."""

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QSizePolicy

from evaldesk.ui.widgets.basics import Button, ElidedLabel, set_tone, tooltip
from evaldesk.ui.widgets.layouts import column


class Tile(Button):
    """A large button with a caption, a figure and a detail. A click emits `chosen` with its `target`."""

    chosen = Signal(object)

    def __init__(self, caption: str, target: object, tone: str = "", kind: str = "figure") -> None:
        super().__init__()
        self.setProperty("kind", "tile")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._target = target
        self._tone = tone
        self.caption = ElidedLabel("muted")
        self.figure = ElidedLabel(kind)
        self.detail = ElidedLabel("muted")
        self.caption.setText(caption)
        self.setAccessibleName(caption)
        self._layout = column(self.caption, self.figure, self.detail, spacing=0)
        self._layout.setContentsMargins(16, 12, 12, 12)
        self.setLayout(self._layout)
        self.clicked.connect(self._choose)

    def present(self, figure: str, detail: str = "") -> None:
        self.figure.setText(figure)
        self.detail.setText(detail)
        self.detail.setVisible(bool(detail))
        self.setToolTip(tooltip(detail))
        self.setAccessibleDescription(f"{figure} {detail}")
        set_tone(self.figure, "muted" if figure == "0" else self._tone)

    def sizeHint(self) -> QSize:
        return QSize(110, self._layout.sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return QSize(60, self.sizeHint().height())

    def _choose(self) -> None:
        self.chosen.emit(self._target)
