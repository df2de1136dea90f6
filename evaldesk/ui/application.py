"""The Qt application's life, from the first window to the last."""

import asyncio
import gc
import importlib
import os
import signal
import sys
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

import qasync
from PySide6.QtCore import QLibraryInfo, QLocale, QTimer, QtMsgType, QTranslator, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from evaldesk.assets import asset_path
from evaldesk.clients.vault import Vault
from evaldesk.domain.errors import EvaldeskError
from evaldesk.domain.i18n import tr
from evaldesk.services.workspace import Workspace, workspace_path
from evaldesk.ui import theme
from evaldesk.ui.backend import Backend
from evaldesk.ui.crash import install_crash_handler
from evaldesk.ui.main_window import MainWindow
from evaldesk.ui.preferences import preferences
from evaldesk.ui.system_libraries import no_display
from evaldesk.ui.widgets.dialogs import tell
from evaldesk.ui.widgets.text_box import CELL_TEXT

_PRELOAD_MILLISECONDS = 300
_SLOW_MODULES = ("evaldesk.ui.dataset.page", "evaldesk.ui.run.page", "evaldesk.ui.wizard.wizard", "scipy.special")


def run_application(location: str | None, *, demo: bool) -> None:
    application = start_qt()
    loop = qasync.QEventLoop(application)
    asyncio.set_event_loop(loop)
    install_crash_handler(loop)
    with loop, ExitStack() as cleanup:
        bot_url = None
        if demo:
            from evaldesk.demo.server import serving_bots

            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="evaldesk-", ignore_cleanup_errors=True))
            location, bot_url = str(Path(folder) / "demo.evaldesk"), cleanup.enter_context(serving_bots())
        loop.run_until_complete(_show_until_closed(location, bot_url))


def start_qt() -> QApplication:
    qInstallMessageHandler(_explain_fatal_start)
    application = QApplication(sys.argv[:1])
    qInstallMessageHandler(None)
    application.setApplicationName("Evaldesk")
    application.setWindowIcon(QIcon(str(asset_path("icon.svg"))))
    application.setQuitOnLastWindowClosed(False)
    translator = QTranslator(application)
    if translator.load(QLocale(), "qtbase", "_", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)):
        application.installTranslator(translator)
    theme.apply(str(preferences().value("theme", "system")))
    # A collection that starts on a worker thread could destroy a widget there.
    gc.disable()
    gc.freeze()
    collector = QTimer(application, interval=2000)
    collector.timeout.connect(_collect_garbage)
    collector.start()
    return application


def preload() -> None:
    """On a thread, once the window is up, so that the first visit to a page does not stall it."""
    for module in _SLOW_MODULES:
        importlib.import_module(module)
    importlib.import_module("evaldesk.metrics.registry").all_metrics()


def _collect_garbage() -> None:
    _, young_collections, middle_collections = gc.get_count()
    gc.collect(2 if middle_collections > 10 else 1 if young_collections > 10 else 0)


def _explain_fatal_start(kind: QtMsgType, context: object, message: str) -> None:
    print(no_display() if kind is QtMsgType.QtFatalMsg else message, file=sys.stderr, flush=True)
    if kind is QtMsgType.QtFatalMsg:
        os._exit(2)


async def _show_until_closed(location: str | None, bot_url: str | None) -> None:
    try:
        vault = Vault(use_keyring=bot_url is None)
        workspace = await asyncio.to_thread(lambda: Workspace(workspace_path(location), vault=vault))
    except EvaldeskError as error:
        await tell(None, tr("Evaldesk cannot open the workspace"), str(error))
        raise
    backend = Backend(workspace)
    window = MainWindow(backend, demo_bot_url=bot_url)
    closed = asyncio.Event()
    window.closed.connect(closed.set)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    window.show()
    QTimer.singleShot(_PRELOAD_MILLISECONDS, threading.Thread(target=preload, daemon=True).start)
    await closed.wait()
    await backend.close()
    clipboard = QApplication.clipboard()
    if clipboard.ownsClipboard() and clipboard.mimeData().hasFormat(CELL_TEXT):
        # Qt would free data made in Python after Python has ended.
        clipboard.setText(clipboard.text())
