"""A message within a page, with the next step beside it."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from evaldesk.domain.i18n import tr
from evaldesk.ui.widgets.basics import button, icon_button, label, set_tone
from evaldesk.ui.widgets.layouts import filled_row

_LONGEST = 1500


class Notice(QFrame):
    def __init__(self, *, closable: bool = False) -> None:
        super().__init__()
        self.setProperty("kind", "notice")
        self._text = label(wrap=True)
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._on_action: Callable[[], object] | None = None
        self.action = button("", self._act)
        layout = filled_row(self._text, self.action, *([icon_button("x", tr("Close"), self.hide)] if closable else []))
        layout.setContentsMargins(12, 8, 8, 8)
        self.setLayout(layout)
        self.hide()

    def text(self) -> str:
        return "" if self.isHidden() else self._text.text()

    def say(self, text: str, tone: str = "accent", action: tuple[str, Callable[[], object]] | None = None) -> None:
        """An empty text hides the notice."""
        self._text.setText(text if len(text) <= _LONGEST else text[:_LONGEST] + "…")
        caption, self._on_action = action or ("", None)
        self.action.setText(caption)
        self.action.setVisible(bool(action))
        set_tone(self, tone)
        self.setVisible(bool(text))

    def _act(self) -> None:
        if self._on_action:
            self._on_action()
