"""The Settings page."""

from PySide6.QtWidgets import QTabWidget

from evaldesk.domain.i18n import tr
from evaldesk.domain.items import ItemKind
from evaldesk.ui.backend import Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.items.saved_items_view import SavedItemsView
from evaldesk.ui.settings.connection_editor import ConnectionEditor
from evaldesk.ui.settings.general_panel import GeneralPanel
from evaldesk.ui.settings.model_editor import ModelEditor
from evaldesk.ui.settings.receiver_panel import ReceiverPanel
from evaldesk.ui.widgets.layouts import below_tabs, panel
from evaldesk.ui.widgets.page import Destination, Offer, Page


class SettingsPage(Page):
    def __init__(self, backend: Backend, commands: Commands) -> None:
        super().__init__(backend, commands)
        self.title.setText(tr("Settings"))
        self.models, self.connections = SavedItemsView(ModelEditor(backend)), SavedItemsView(ConnectionEditor(backend))
        self.receiver, self.general = ReceiverPanel(backend), GeneralPanel(backend, commands)
        self._panels = self.models, self.connections, self.receiver, self.general
        self.tabs = QTabWidget()
        for title, part in zip(
            (tr("Models"), tr("AI Connections"), tr("Result Receiver"), tr("General")), self._panels, strict=True
        ):
            self.tabs.addTab(panel(below_tabs(part)), title)
        self.tabs.currentChanged.connect(self._follow_tab)
        for saved_items in (self.models, self.connections):
            saved_items.offers_changed.connect(self.offers_changed)
        self.arrange([], self.tabs)
        self.subtitle.hide()

    def arrive(self, destination: Destination) -> None:
        super().arrive(destination)
        item = self.backend.items.get(destination.detail or 0)
        tab = int(item.kind is ItemKind.CONNECTION) if item else destination.tab
        if tab is not None:
            self.tabs.setCurrentIndex(tab)
        self.tabs.setFocus()
        if isinstance(shown := self._panels[self.tabs.currentIndex()], SavedItemsView):
            shown.arrive(destination.detail)
        self._follow_tab()

    def place(self, arrived_at: Destination) -> Destination:
        return Destination("settings", tab=self.tabs.currentIndex())

    async def settle(self) -> bool:
        for position, saved_items in enumerate((self.models, self.connections)):
            if not await saved_items.settle():
                self.tabs.setCurrentIndex(position)
                return False
        return True

    def offers(self) -> dict[str, Offer]:
        shown = self._panels[self.tabs.currentIndex()]
        return shown.offers() if isinstance(shown, SavedItemsView) else {}

    def _follow_tab(self) -> None:
        if not isinstance(shown := self._panels[self.tabs.currentIndex()], SavedItemsView):
            shown.reload()
        self.offers_changed.emit()
