"""The window's shell: sidebar, menus, status bar and the page in view."""

import asyncio
import sys
from collections import deque
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QProcess, QTimer, Signal
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QFontDatabase
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from evaldesk import __version__
from evaldesk.domain.errors import EvaldeskError
from evaldesk.domain.i18n import language_code, tr
from evaldesk.environment import LANGUAGES, choose_language, chosen_language, log_path
from evaldesk.presentation.dataset_wording import import_summary
from evaldesk.services.workspace import Workspace
from evaldesk.ui import theme
from evaldesk.ui.backend import Backend
from evaldesk.ui.closing import settle_runs
from evaldesk.ui.commands import Commands
from evaldesk.ui.jobs.destinations import destination_of
from evaldesk.ui.library.dataset_dialog import DatasetDialog
from evaldesk.ui.page import Destination, Offer, Page
from evaldesk.ui.pages import SECTIONS, SHORTCUTS, build_page
from evaldesk.ui.palette import Palette, palette_entries
from evaldesk.ui.preferences import last_place, note_place, preferences
from evaldesk.ui.shortcut_guard import ShortcutGuard
from evaldesk.ui.sidebar import Sidebar
from evaldesk.ui.status_bar import StatusBar
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.dialogs import accepted, choose_file, tell
from evaldesk.ui.widgets.layouts import column, fit_on_screen, panel, row
from evaldesk.ui.widgets.notice import Notice
from evaldesk.ui.widgets.progress_dialog import run_with_progress
from evaldesk.ui.widgets.tab_order import step_focus
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.workspace_dialog import WorkspaceDialog, restore_with_dialog, workspace_filters

_MOST_STEPS_BACK = 30
_THEMES = ("system", "light", "dark")


class MainWindow(QMainWindow):
    """Shows one page at a time, and passes each command to whichever offers it."""

    closed = Signal()

    def __init__(self, backend: Backend, demo_bot_url: str | None = None, *, is_demo: bool = False) -> None:
        super().__init__()
        self.backend = backend
        self._location = backend.workspace.database.location
        self._is_demo = is_demo or demo_bot_url is not None
        self.next_workspace: Workspace | None = None
        """To open in a new window when this one has closed."""
        self._may_close = False
        self._leaving = asyncio.Lock()
        self._way_back: deque[Destination] = deque(maxlen=_MOST_STEPS_BACK)
        self.commands = Commands(self)
        self.commands.build_menus(self.menuBar())
        self.commands.triggered.connect(self._dispatch)
        ShortcutGuard(self)
        self._pages: dict[str, Page] = {}
        self._stack = QStackedWidget()
        self.sidebar = Sidebar(backend)
        self.sidebar.navigate.connect(self.go)
        self.banner = Notice()
        self.setCentralWidget(panel(row(self.sidebar, column(self._stack, self.banner, spacing=0), spacing=0)))
        self.status = StatusBar(
            backend,
            tr("Demo workspace. It is discarded when this window closes.") if self._is_demo else self._location,
        )
        self.status.navigate.connect(self.go)
        self.setStatusBar(self.status)
        self._build_choice("theme", _THEMES, preferences().value("theme", "system"))
        self._build_choice("language", LANGUAGES, chosen_language())
        self.setWindowTitle(tr("Evaldesk demo") if self._is_demo else f"{Path(self._location).stem} – Evaldesk")
        self.setAcceptDrops(True)
        fit_on_screen(self, 1320, 820)
        if isinstance(geometry := preferences().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        backend.failed.connect(self.show_error)
        backend.outage_changed.connect(self._show_outage)
        for signal in (backend.runs_changed, backend.datasets_changed):
            signal.connect(self._enable_commands)
        self._show(Destination("datasets"))
        if demo_bot_url:
            self._run_demo(demo_bot_url)
        else:
            self._return_to(last_place(self._location))

    @property
    def page(self) -> Page:
        return self._pages[self.here.page]

    @task
    async def go(self, destination: Destination, *, is_back: bool = False) -> None:
        async with self._leaving:
            if await self.page.settle():
                await self.backend.refresh()
                if not is_back:
                    self._note_way_back(destination)
                if destination.page == "job":
                    destination = destination_of(self.backend, destination.subject or 0)
                is_gone = destination.page == "dataset" and destination.subject not in self.backend.datasets
                self._show(Destination("datasets") if is_gone else destination)
            else:
                self.sidebar.mark(self.here)

    def _note_way_back(self, destination: Destination) -> None:
        place = self.page.place(self.here)
        if place[:3] != destination[:3] and self._exists(place):
            self._way_back.append(place._replace(bookmark=self.page.bookmark()))

    def _go_back(self) -> None:
        while self._way_back:
            if self._exists(place := self._way_back.pop()):
                self.go(place, is_back=True)
                return
        self._enable_commands()

    def _exists(self, place: Destination) -> bool:
        backend = self.backend
        if place.page == "dataset":
            return any(dataset.id == place.subject for dataset in backend.live_datasets())
        return place.page in SECTIONS or place.subject in backend.runs or place.subject in backend.experiments

    def show_error(self, error: EvaldeskError) -> None:
        self.page.show_error(error)

    def check_fonts(self) -> None:
        if language_code() == "ko" and not QFontDatabase.families(QFontDatabase.WritingSystem.Korean):
            # In English, since Korean is what cannot be shown.
            self.banner.say(
                "No installed font has Hangul. Install fonts-noto-cjk (Debian, Ubuntu) or "
                "google-noto-sans-cjk-fonts (Fedora), then restart Evaldesk.",
                "warning",
            )

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._may_close:
            preferences().setValue("geometry", self.saveGeometry())
            if not self._is_demo:
                note_place(self._location, self.page.place(self.here))
            self.closed.emit()
        else:
            event.ignore()
            self._close_when_settled()

    def focusNextPrevChild(self, forward: bool) -> bool:
        return step_focus(self, forward)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.import_files([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def _show(self, destination: Destination) -> None:
        if destination.page not in self._pages:
            page = self._pages[destination.page] = build_page(destination.page, self.backend, self.commands)
            page.navigate.connect(self.go)
            page.offers_changed.connect(self._enable_commands)
            self._stack.addWidget(page)
        self.here = destination
        self._stack.setCurrentWidget(self.page)
        self.page.arrive(destination)
        if not self.page.isAncestorOf(self.focusWidget() or self):
            step_focus(self.page, True)
        self.sidebar.mark(destination)
        self._enable_commands()

    @task
    async def _return_to(self, place: list[Any] | None) -> None:
        if not place:
            return
        await self.backend.refresh()
        destination = Destination(*place)
        if self._exists(destination) and self.here == Destination("datasets") and not self._leaving.locked():
            self.go(destination)

    def _offers(self) -> dict[str, Offer]:
        is_shared = self.backend.workspace.is_shared
        not_a_file = tr("A team workspace is backed up on its server, with pg_dump.") if is_shared else ""
        own = {
            "new_dataset": Offer(self._new_dataset),
            "import": Offer(partial(self.import_files, [None])),
            "import_run": Offer(self._import_run),
            "export_table": Offer(self._export_table),
            "palette": Offer(self._open_palette),
            "go_back": Offer(self._go_back, "" if self._way_back else tr("There is no page to go back to.")),
            "open_workspace": Offer(self._open_workspace),
            "back_up": Offer(self._back_up, not_a_file),
            "restore_backup": Offer(self._restore_backup, not_a_file),
            **{f"language_{code}": Offer(partial(self._set_language, code)) for code in LANGUAGES},
            "quit": Offer(self.close),
            "demo": Offer(self._open_demo, tr("This is the demo.") if self._is_demo else ""),
            "about": Offer(self._about),
            **{f"go_{page}": Offer(partial(self.go, Destination(page))) for page in SECTIONS},
            **{command_id: Offer(partial(self.go, destination)) for command_id, destination in SHORTCUTS.items()},
            **{f"theme_{mode}": Offer(partial(self._set_theme, mode)) for mode in _THEMES},
        }
        return own | self.page.offers()

    def _enable_commands(self) -> None:
        self.commands.set_obstacles({command_id: offer.obstacle for command_id, offer in self._offers().items()})

    def _dispatch(self, command_id: str) -> None:
        if (offer := self._offers().get(command_id)) and not offer.obstacle:
            offer.run()

    def _build_choice(self, prefix: str, values: Sequence[str], chosen: object) -> None:
        group = QActionGroup(self)
        for value in values:
            action = group.addAction(self.commands.actions[f"{prefix}_{value}"])
            action.setCheckable(True)
            action.setChecked(value == chosen)

    def _set_theme(self, mode: str) -> None:
        preferences().setValue("theme", mode)
        theme.apply(mode)

    @task
    async def _new_dataset(self) -> None:
        dialog = DatasetDialog(self, self.backend)
        if await accepted(dialog) and dialog.saved:
            self.go(Destination("dataset", dialog.saved.id))

    @task
    async def import_files(self, paths: list[Path | None]) -> None:
        from evaldesk.ui.importing.dialog import import_with_dialog

        for path in paths:
            async with self._leaving:
                if await self.page.settle() and (report := await import_with_dialog(self, self.backend, path)):
                    self._show(Destination("dataset", report.dataset.id))
                    summary = import_summary(report.dataset.name, report.imported, len(report.skipped))
                    self.page.notice.say(summary, "warning" if report.skipped else "good")

    @task
    async def _import_run(self) -> None:
        from evaldesk.ui.importing.saved_run import import_saved_run

        if run_id := await import_saved_run(self, self.backend):
            self.go(Destination("run", run_id))

    def _show_outage(self, reason: str) -> None:
        self.banner.say(reason, "warning")
        if not reason:
            self.page.recover()

    @task
    async def _open_workspace(self) -> None:
        dialog = WorkspaceDialog(
            self,
            tr("Open a workspace"),
            tr("Open"),
            self.backend.workspace.vault,
            besides=self._location,
        )
        if await accepted(dialog):
            self._close_when_settled(dialog.opened)

    @task
    async def _back_up(self) -> None:
        from evaldesk.services.workspace.backups import back_up

        name = f"{Path(self._location).stem} {datetime.now().astimezone():%Y-%m-%d}"
        if await self.page.settle() and (
            path := await choose_file(self, tr("Back Up the Workspace…"), workspace_filters(), name)
        ):
            await run_with_progress(self, self.backend, tr("Working…"), back_up, path)
            self.page.notice.say(tr("Saved {file}.", file=path), "good")

    @task
    async def _restore_backup(self) -> None:
        if await self.page.settle() and await restore_with_dialog(self, self._location):
            self._close_when_settled(
                await asyncio.to_thread(Workspace, self._location, vault=self.backend.workspace.vault)
            )

    def _set_language(self, code: str) -> None:
        """A new window takes this one's place, in that language."""
        choose_language(code)
        self._close_when_settled(self.backend.workspace)

    def _export_table(self) -> None:
        tables = [table for table in self.page.findChildren(Table) if table.isVisible()]
        if not tables:
            self.page.notice.say(tr("There is no table on this page."))
        else:
            next((table for table in tables if table.hasFocus()), tables[0]).export.trigger()

    @task
    async def _open_palette(self) -> None:
        dialog = Palette(self, palette_entries(self.page, self.go))
        if await accepted(dialog) and (chosen := dialog.chosen):
            # Outside this task, since a button's menu may run an event loop of its own.
            QTimer.singleShot(0, self, chosen.run)

    def _open_demo(self) -> None:
        QProcess.startDetached(sys.executable, ["-P", "-m", "evaldesk", "demo"])

    @task
    async def _about(self) -> None:
        text = tr(
            "Workspace: {workspace}\nLog file: {log}",
            workspace=self._location,
            log=log_path(),
        )
        await tell(self, f"Evaldesk {__version__}", text)

    @task
    async def _run_demo(self, bot_url: str) -> None:
        from evaldesk.demo.sample import add_sample_bots, add_sample_dataset
        from evaldesk.services.evaluation.job_process import launch_run

        dataset_id = await self.backend.call(add_sample_dataset)
        await self.backend.refresh()
        self._show(Destination("dataset", dataset_id))
        self.page.notice.say(tr("Evaluating three versions of the sample FAQ bot…"))
        spec = await self.backend.call(add_sample_bots, bot_url)
        self.go(Destination("job", await self.backend.call(launch_run, dataset_id, spec)))

    @task
    async def _close_when_settled(self, then_open: Workspace | None = None) -> None:
        if self._leaving.locked():
            return
        async with self._leaving:
            if await self.page.settle() and (
                then_open is self.backend.workspace or await settle_runs(self, self.backend, is_demo=self._is_demo)
            ):
                self._may_close = True
                self.next_workspace = then_open
                self.close()
