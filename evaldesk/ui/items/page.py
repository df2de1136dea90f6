"""A page that holds the saved items of one kind."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from evaldesk.ui.commands import Commands
from evaldesk.ui.items.editor import ItemEditor
from evaldesk.ui.items.saved_items_view import SavedItemsView
from evaldesk.ui.page import Destination, Offer, Page


class SavedItemsPage(Page):
    """A `SavedItemsView` under a title."""

    def __init__(
        self, commands: Commands, editor: ItemEditor, title: str, subtitle: str, buttons: Sequence[QWidget] = ()
    ) -> None:
        super().__init__(editor.backend, commands)
        self.title.setText(title)
        self.subtitle.setText(subtitle)
        self.saved_items = SavedItemsView(editor)
        self.saved_items.offers_changed.connect(self.offers_changed)
        self.arrange(list(buttons), self.saved_items)

    def arrive(self, destination: Destination) -> None:
        super().arrive(destination)
        self.saved_items.arrive(destination.detail)

    async def settle(self) -> bool:
        return await self.saved_items.settle()

    def offers(self) -> dict[str, Offer]:
        return self.saved_items.offers()
