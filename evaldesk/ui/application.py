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
from evaldesk.domain.errors import EvaldeskError
from evaldesk.domain.i18n import language_code, tr
from evaldesk.environment import use_language
from evaldesk.secrets.vault import Vault
from evaldesk.services.workspace import Workspace, default_workspace, is_url
from evaldesk.ui import theme
from evaldesk.ui.backend import Backend
from evaldesk.ui.crash import install_crash_handler
from evaldesk.ui.input_method import keep_input_method_attached
from evaldesk.ui.main_window import MainWindow
from evaldesk.ui.preferences import note_workspace, preferences, recent_workspaces
from evaldesk.ui.system_libraries import no_display
from evaldesk.ui.widgets.dialogs import accepted
from evaldesk.ui.widgets.text_box import CELL_TEXT
from evaldesk.ui.workspace_dialog import WorkspaceDialog

_PRELOAD_MILLISECONDS = 300
_COLLECTION_MILLISECONDS = 2000
# As in Python's own collector, an older generation is collected after this many collections of the one before it.
_COLLECTIONS_PER_GENERATION = 10
_SLOW_MODULES = (
    "evaldesk.ui.dataset.page",
    "evaldesk.ui.importing.dialog",
    "evaldesk.ui.run.page",
    "evaldesk.ui.experiment.page",
    "evaldesk.ui.wizard.opening",
    "scipy.special",
)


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
            location = str(Path(folder) / "demo.evaldesk")
            bot_url = cleanup.enter_context(serving_bots())
        loop.run_until_complete(_show_until_closed(location, bot_url))


def start_qt() -> QApplication:
    qInstallMessageHandler(_explain_fatal_start)
    application = QApplication(sys.argv[:1])
    qInstallMessageHandler(None)
    application.setApplicationName("Evaldesk")
    if sys.platform != "linux":
        # Qt knows the desktop's language there. Runs and jobs inherit it.
        os.environ.setdefault("LANGUAGE", QLocale.system().uiLanguages()[0][:2])
        use_language()
    application.setWindowIcon(QIcon(str(asset_path("icon.svg"))))
    application.setQuitOnLastWindowClosed(False)
    keep_input_method_attached(application)
    translate_qt()
    theme.apply(str(preferences().value("theme", "system")))
    # A collection that starts on a worker thread could destroy a widget there.
    gc.disable()
    gc.freeze()
    collector = QTimer(application, interval=_COLLECTION_MILLISECONDS)
    collector.timeout.connect(_collect_garbage)
    collector.start()
    return application


def translate_qt() -> None:
    """Put Qt's own dialogs and menus in the user's language."""
    application = QApplication.instance()
    assert application
    translator = application.findChild(QTranslator) or QTranslator(application)
    application.removeTranslator(translator)
    if translator.load(f"qtbase_{language_code()}", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)):
        application.installTranslator(translator)


def preload() -> None:
    """Import the slow modules. It runs on a thread once the window is up, so that no first visit to a page stalls."""
    for module in _SLOW_MODULES:
        importlib.import_module(module)
    importlib.import_module("evaldesk.metrics.registry").all_metrics()


def _collect_garbage() -> None:
    _, young_collections, middle_collections = gc.get_count()
    if middle_collections > _COLLECTIONS_PER_GENERATION:
        gc.collect(generation=2)
    elif young_collections > _COLLECTIONS_PER_GENERATION:
        gc.collect(generation=1)
    else:
        gc.collect(generation=0)


def _explain_fatal_start(kind: QtMsgType, context: object, message: str) -> None:
    print(no_display() if kind is QtMsgType.QtFatalMsg else message, file=sys.stderr, flush=True)
    if kind is QtMsgType.QtFatalMsg:
        os._exit(2)


async def _open_first(location: str | None, vault: Vault) -> Workspace | None:
    """Open the workspace that was named, else the last one, else the default."""
    last = next(iter(recent_workspaces()), "")
    address = location or (last if is_url(last) or await asyncio.to_thread(Path(last).is_file) else None)
    try:
        return await asyncio.to_thread(Workspace, address, vault=vault)
    except EvaldeskError as error:
        dialog = WorkspaceDialog(None, tr("Evaldesk cannot open the workspace"), tr("Open"), vault)
        # A URL that was given may hold a password.
        dialog.address.set_text("" if location and is_url(location) else address or str(default_workspace()))
        dialog.show_error(error)
    return dialog.opened if await accepted(dialog) else None


async def _show_until_closed(location: str | None, bot_url: str | None) -> None:
    workspace = await _open_first(location, Vault(use_keyring=bot_url is None))
    is_demo = bot_url is not None
    while workspace:
        if not is_demo:
            note_workspace(workspace.database.location)
        use_language()
        translate_qt()
        backend = Backend(workspace)
        closed = asyncio.Event()
        window = MainWindow(backend, demo_bot_url=bot_url, is_demo=is_demo)
        window.closed.connect(closed.set)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_, shown=window: QTimer.singleShot(0, shown.close))
        window.show()
        QTimer.singleShot(_PRELOAD_MILLISECONDS, threading.Thread(target=preload, daemon=True).start)
        QTimer.singleShot(_PRELOAD_MILLISECONDS, window, window.check_fonts)
        await closed.wait()
        await backend.close()
        # A change of language reopens the same workspace, and the demo then need not run again.
        is_demo = is_demo and window.next_workspace is workspace
        workspace = window.next_workspace
        bot_url = None
        window.deleteLater()
        backend.deleteLater()
    clipboard = QApplication.clipboard()
    if clipboard.ownsClipboard() and clipboard.mimeData().hasFormat(CELL_TEXT):
        # Qt would free data made in Python after Python has ended.
        clipboard.setText(clipboard.text())
