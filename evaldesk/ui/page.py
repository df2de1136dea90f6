"""What the window's pages have in common."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from evaldesk.domain.errors import EvaldeskError
from evaldesk.domain.i18n import tr
from evaldesk.ui.backend import MANY_CASES, Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.widgets.basics import ElidedLabel, icon_button
from evaldesk.ui.widgets.layouts import Item, column, filled_row
from evaldesk.ui.widgets.notice import Notice
from evaldesk.ui.widgets.progress_dialog import run_with_progress

NEW = -1
"""In place of a saved item's id: one that is yet to be made."""


class Destination(NamedTuple):
    """A place in the window that can be gone to."""

    page: str
    subject: int | None = None
    """The id of a dataset, a run or an experiment. The page `job` stands for wherever that job is shown."""
    detail: int | None = None
    """The case to select, the run to compare with, or the saved item to open, which may be `NEW`."""
    tab: int | None = None
    shows_preferences: bool = False
    """A comparison opens on its pairwise judging."""
    bookmark: Any = None
    """What the page said of its filter, row and scroll position when it was left."""


class Offer(NamedTuple):
    """What a command does on a page."""

    run: Callable[[], object]
    obstacle: str = ""
    """Why it is disabled, if it is."""


class Page(QWidget):
    """A screen of the main window, with a title, a notice, and the commands that it offers."""

    navigate = Signal(object)
    offers_changed = Signal()

    def __init__(self, backend: Backend, commands: Commands) -> None:
        super().__init__()
        self.backend = backend
        self.commands = commands
        self.title = ElidedLabel("title")
        self.subtitle = ElidedLabel("muted")
        self.notice = Notice(closable=True)

    def arrange(self, buttons: list[QWidget], *items: Item, notices: Sequence[QWidget] = ()) -> None:
        """Lay out the header with its buttons, and then the items, of which the last takes the spare height.

        Notices come at the bottom, so that none moves a row under the mouse.
        """
        header = filled_row(column(self.title, self.subtitle, spacing=2), *buttons)
        layout = column(header, *items, *notices, self.notice, spacing=12)
        layout.setStretch(len(items), 1)
        layout.setContentsMargins(24, 18, 24, 16)
        self.setLayout(layout)

    def more_button(self, *command_ids: str) -> QPushButton:
        more = icon_button("dots-three-bold", tr("More"), kind="")
        more.setMenu(self.commands.fill(QMenu(more), command_ids))
        return more

    async def call_with_progress[T](self, title: str, service: Callable[..., T], *arguments: Any, cases: int) -> T:
        """Call a service with progress and Cancel. If it works on many `cases`, it gets a process of its own."""
        return await run_with_progress(self, self.backend, title, service, *arguments, large=cases > MANY_CASES)

    def report_export(self, path: Path) -> None:
        open_it = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(path))
        self.notice.say(tr("Saved {file}.", file=path), "good", (tr("Open"), open_it))

    def arrive(self, destination: Destination) -> None:
        """Called when the window goes to this page."""
        self.notice.hide()

    def place(self, arrived_at: Destination) -> Destination:
        """Where to come back to in the next window."""
        return Destination(arrived_at.page, arrived_at.subject)

    def bookmark(self) -> Any:
        """What Back needs besides the place, to find the page as it is."""
        return None

    def recover(self) -> None:
        """Called when the workspace can be reached again."""
        self.notice.hide()

    async def settle(self) -> bool:
        """Save what is being typed. False if the user would rather stay."""
        return True

    def offers(self) -> dict[str, Offer]:
        """The commands that apply on this page, by id."""
        return {}

    def show_error(self, error: EvaldeskError) -> None:
        self.notice.say(str(error), "bad")
