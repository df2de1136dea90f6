"""What the window's pages have in common."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import Signal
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


class Destination(NamedTuple):
    page: str
    subject: int | None = None
    """A dataset's or a run's id."""
    detail: int | None = None
    """The case to select, the run to compare with, or the saved item to open, which may be `NEW`."""
    tab: int | None = None


class Offer(NamedTuple):
    """A page's answer to a command."""

    run: Callable[[], object]
    obstacle: str = ""
    """Why it is disabled, if it is."""


class Page(QWidget):
    navigate = Signal(object)
    offers_changed = Signal()

    def __init__(self, backend: Backend, commands: Commands) -> None:
        super().__init__()
        self.backend = backend
        self.commands = commands
        self.title, self.subtitle = ElidedLabel("title"), ElidedLabel("muted")
        self.notice = Notice(closable=True)

    def arrange(self, buttons: list[QWidget], *items: Item, notices: Sequence[QWidget] = ()) -> None:
        """The last item takes the spare height. Notices come below it, so that none moves a row under the mouse."""
        header = filled_row(column(self.title, self.subtitle, spacing=2), *buttons)
        layout = column(header, *items, *notices, self.notice, spacing=12)
        layout.setStretch(len(items), 1)
        layout.setContentsMargins(24, 18, 24, 16)
        self.setLayout(layout)

    def more_button(self, *command_ids: str) -> QPushButton:
        more = icon_button("dots-three-bold", tr("More"), kind="")
        more.setMenu(self.commands.fill(QMenu(more), command_ids))
        return more

    async def work[T](self, title: str, service: Callable[..., T], *arguments: Any, cases: int) -> T:
        """A job on this many cases."""
        return await run_with_progress(self, self.backend, title, service, *arguments, large=cases > MANY_CASES)

    def arrive(self, destination: Destination) -> None:
        self.notice.hide()

    def place(self, arrived_at: Destination) -> Destination:
        """Where to come back to in the next window."""
        return Destination(arrived_at.page, arrived_at.subject)

    def recover(self) -> None:
        """The workspace can be reached again."""
        self.notice.hide()

    async def settle(self) -> bool:
        """Save what is being typed. False if the user would rather stay."""
        return True

    def offers(self) -> dict[str, Offer]:
        return {}

    def show_error(self, error: EvaldeskError) -> None:
        self.notice.say(str(error), "bad")
