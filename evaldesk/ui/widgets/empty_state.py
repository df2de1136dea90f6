"""What stands in for a table that has nothing to show."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QLabel, QPushButton

from evaldesk.ui import theme
from evaldesk.ui.widgets.basics import label
from evaldesk.ui.widgets.layouts import STRETCH, column, row


class EmptyState(QFrame):
    """A card with an icon, an explanation and buttons for the next step."""

    def __init__(self, icon: str, title: str, text: str, *buttons: QPushButton) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        picture = QLabel()
        picture.setPixmap(theme.icon(icon, "accent").pixmap(QSize(48, 48)))
        self.title = label(title, "heading")
        self.text = label(text, "muted", wrap=True)
        self.buttons = buttons
        for part in (picture, self.title, self.text):
            part.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(
            column(
                STRETCH, picture, self.title, self.text, row(STRETCH, *buttons, STRETCH), STRETCH, spacing=12, margin=24
            )
        )
