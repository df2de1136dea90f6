"""Progress and Cancel for work that turns out to take a while."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QProgressBar, QWidget
from shiboken6 import isValid

from evaldesk.domain.errors import Cancelled
from evaldesk.ui.backend import Backend
from evaldesk.ui.widgets.dialogs import Dialog

# Work that ends sooner shows no dialog.
_QUIET_MILLISECONDS = 400
_REDRAW_MILLISECONDS = 100
_BAR_STEPS = 1000
_REFOCUS_MILLISECONDS = 250


class ProgressDialog(Dialog):
    """A progress bar with Cancel, which shows itself once the work has taken a moment."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent, title, "")
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self._bar = QProgressBar(maximum=0, textVisible=False)
        self.arrange(self._bar)
        self.confirm.hide()
        self._fraction = 0.0
        self._is_cancelled = False
        self._ticks = QTimer(self, interval=_QUIET_MILLISECONDS)
        self._ticks.timeout.connect(self._draw)
        self._ticks.start()

    def report(self, fraction: float) -> None:
        """Note the progress, or raise `Cancelled`. It is called on a worker thread, so it touches no widget."""
        if self._is_cancelled:
            raise Cancelled
        self._fraction = fraction

    def reject(self) -> None:
        self._is_cancelled = True
        self.cancel.setEnabled(False)

    def finish(self) -> None:
        self._is_cancelled = True
        self._ticks.stop()
        if self.isActiveWindow():
            QTimer.singleShot(_REFOCUS_MILLISECONDS, _take_back_the_keyboard)
        self.hide()
        self.deleteLater()

    def _draw(self) -> None:
        self._ticks.setInterval(_REDRAW_MILLISECONDS)
        # With no maximum, the bar only shows that something is going on.
        self._bar.setMaximum(_BAR_STEPS if self._fraction else 0)
        self._bar.setValue(round(self._fraction * _BAR_STEPS))
        self.show()


async def run_with_progress[T](
    parent: QWidget, backend: Backend, title: str, service: Callable[..., T], *arguments: Any, large: bool = False
) -> T:
    """Call a service behind a progress dialog. `large` work runs in a process of its own."""
    dialog = ProgressDialog(parent, title)
    try:
        return await backend.call_with_progress(service, *arguments, large=large, progress=dialog.report)
    finally:
        # The window may have closed meanwhile.
        if isValid(dialog):
            dialog.finish()


def _take_back_the_keyboard() -> None:
    """Activate one of our windows if none is active.

    When the dialog beneath closes too, a window manager may hand the focus to it, and so to nothing.
    """
    shown = [window for window in QApplication.topLevelWidgets() if window.isVisible()]
    if shown and not QApplication.activeWindow():
        (QApplication.activeModalWidget() or shown[0]).activateWindow()
