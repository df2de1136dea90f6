"""An unexpected exception is logged and shown, never swallowed."""

import asyncio
import sys
import threading
from typing import Any

from PySide6.QtWidgets import QApplication

from evaldesk.domain.i18n import tr
from evaldesk.environment import log_crash
from evaldesk.ui.widgets.dialogs import tell

_LONGEST_MESSAGE = 400


class _Reporter:
    """Logs an error from any thread, and shows it on the window's."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._dialog: asyncio.Task[None] | None = None

    def report(self, error: BaseException) -> None:
        log = log_crash(error)
        text = f"{type(error).__name__}: {str(error)[-_LONGEST_MESSAGE:]}\n\n" + tr("Your saved work is not affected.")
        if log:
            text += " " + tr("The details are in {log}", log=log)
        if self._loop.is_running():
            self._loop.call_soon_threadsafe(self._show, text)
        else:
            print(text, file=sys.stderr)

    def _show(self, text: str) -> None:
        # A fault in painting repeats many times a second; one dialog is enough.
        if self._dialog is None or self._dialog.done():
            self._dialog = self._loop.create_task(tell(QApplication.activeWindow(), tr("Something went wrong"), text))


def install_crash_handler(loop: asyncio.AbstractEventLoop) -> None:
    reporter = _Reporter(loop)

    def from_loop(_: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        reporter.report(context.get("exception") or RuntimeError(context["message"]))

    sys.excepthook = lambda kind, error, traceback: reporter.report(error)
    threading.excepthook = lambda caught: reporter.report(caught.exc_value or RuntimeError(caught.exc_type.__name__))
    loop.set_exception_handler(from_loop)
