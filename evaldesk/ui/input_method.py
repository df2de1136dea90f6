"""Keeps the input method attached to the field that has the focus.

When a closed dialog is destroyed, Qt tells the input method that nothing has the focus, although the field behind it
has it back. Hangul typed there would then arrive as Latin keys.
"""

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QGuiApplication


def keep_input_method_attached(application: QGuiApplication) -> None:
    def follow(focus: QObject | None) -> None:
        if focus is None:
            QTimer.singleShot(0, application, _announce_focus)

    application.focusObjectChanged.connect(follow)


def _announce_focus() -> None:
    window = QGuiApplication.focusWindow()
    focus = QGuiApplication.focusObject()
    if window is not None and focus is not None:
        window.focusObjectChanged.emit(focus)
