"""On Linux a text field takes Ctrl+K, Ctrl+E and Ctrl+D as Emacs does, and Ctrl+K would delete the rest of the line."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit, QWidget

_KEYS = (Qt.Key.Key_K, Qt.Key.Key_E, Qt.Key.Key_D)


def is_window_shortcut(event: QEvent) -> bool:
    return (
        isinstance(event, QKeyEvent)
        and event.type() in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress)
        and event.modifiers() == Qt.KeyboardModifier.ControlModifier
        and event.key() in _KEYS
    )


class ShortcutGuard(QObject):
    """Watches only the fields that have had the focus, since a filter on every event would slow the window."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return is_window_shortcut(event)

    def _follow(self, old: QWidget | None, new: QWidget | None) -> None:
        if isinstance(new, QLineEdit | QPlainTextEdit):
            new.installEventFilter(self)
