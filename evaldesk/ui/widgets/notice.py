"""A message within a page, with the next step beside it."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from evaldesk.domain.i18n import tr
from evaldesk.ui.widgets.basics import button, icon_button, label, set_tone
from evaldesk.ui.widgets.layouts import filled_row

_MOST_CHARACTERS = 1500


class Notice(QFrame):
    """A tinted message, hidden while it has nothing to say."""

    def __init__(self, *, closable: bool = False) -> None:
        super().__init__()
        self.setProperty("kind", "notice")
        self._text = label(wrap=True)
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._on_action: Callable[[], object] | None = None
        self.action = button("", self._act)
        layout = filled_row(self._text, self.action)
        if closable:
            layout.addWidget(icon_button("x", tr("Close"), self.hide))
        layout.setContentsMargins(12, 8, 8, 8)
        self.setLayout(layout)
        self.hide()

    def text(self) -> str:
        return "" if self.isHidden() else self._text.text()

    def say(self, text: str, tone: str = "accent", action: tuple[str, Callable[[], object]] | None = None) -> None:
        """Show a message, or hide the notice if it is empty. `action` is a button's caption and what it calls."""
        self._text.setText(text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…")
        caption, self._on_action = action or ("", None)
        self.action.setText(caption)
        self.action.setVisible(bool(action))
        set_tone(self, tone)
        self.setVisible(bool(text))

    def _act(self) -> None:
        if self._on_action:
            self._on_action()
