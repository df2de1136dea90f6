"""A page that holds one shelf."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from evaldesk.ui.commands import Commands
from evaldesk.ui.items.editor import ItemEditor
from evaldesk.ui.items.shelf import Shelf
from evaldesk.ui.widgets.page import Destination, Offer, Page


class ShelfPage(Page):
    def __init__(
        self, commands: Commands, editor: ItemEditor, title: str, subtitle: str, buttons: Sequence[QWidget] = ()
    ) -> None:
        super().__init__(editor.backend, commands)
        self.title.setText(title)
        self.subtitle.setText(subtitle)
        self.shelf = Shelf(editor)
        self.shelf.offers_changed.connect(self.offers_changed)
        self.arrange(list(buttons), self.shelf)

    def arrive(self, destination: Destination) -> None:
        super().arrive(destination)
        self.shelf.arrive(destination.detail)

    async def settle(self) -> bool:
        return await self.shelf.settle()

    def offers(self) -> dict[str, Offer]:
        return self.shelf.offers()
