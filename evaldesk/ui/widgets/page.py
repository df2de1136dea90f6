"""What the window's pages have in common."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QByteArray, Qt, Signal
from PySide6.QtWidgets import QMenu, QPushButton, QSplitter, QWidget

from evaldesk.domain.errors import EvaldeskError
from evaldesk.domain.i18n import tr
from evaldesk.ui.backend import Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.preferences import preferences
from evaldesk.ui.widgets.basics import ElidedLabel, Item, column, icon_button, row
from evaldesk.ui.widgets.notice import Notice


class Destination(NamedTuple):
    page: str
    subject: int | None = None
    """A dataset's or a run's id."""
    detail: int | None = None
    """The case to select, or the run to compare with."""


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

    def arrange(self, buttons: list[QWidget], *items: Item) -> None:
        header = row(column(self.title, self.subtitle, spacing=2), *buttons)
        header.setStretch(0, 1)
        layout = column(header, self.notice, *items, spacing=12)
        layout.setStretch(layout.count() - 1, 1)
        layout.setContentsMargins(24, 18, 24, 16)
        self.setLayout(layout)

    def more_button(self, *command_ids: str) -> QPushButton:
        more = icon_button("dots-three-bold", tr("More"), kind="")
        more.setMenu(self.commands.fill(QMenu(more), command_ids))
        return more

    def arrive(self, destination: Destination) -> None:
        self.notice.hide()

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


class Splitter(QSplitter):
    """Remembers where it was dragged."""

    def __init__(self, name: str, orientation: Qt.Orientation, *parts: tuple[QWidget, int]) -> None:
        super().__init__(
            orientation, childrenCollapsible=False, handleWidth=16 if orientation is Qt.Orientation.Horizontal else 12
        )
        self._key = f"splitters/{name}"
        for position, (part, share) in enumerate(parts):
            self.addWidget(part)
            self.setStretchFactor(position, share)
        self.setSizes([share * 1000 for _, share in parts])
        if isinstance(state := preferences().value(self._key), QByteArray):
            self.restoreState(state)
        self.splitterMoved.connect(self._remember)

    def _remember(self) -> None:
        preferences().setValue(self._key, self.saveState())
