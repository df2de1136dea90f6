"""The Settings page."""

from PySide6.QtWidgets import QTabWidget

from evaldesk.domain.i18n import tr
from evaldesk.domain.items import ItemKind
from evaldesk.ui.backend import Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.items.saved_items_view import SavedItemsView
from evaldesk.ui.page import Destination, Offer, Page
from evaldesk.ui.settings.connection_editor import ConnectionEditor
from evaldesk.ui.settings.general_panel import GeneralPanel
from evaldesk.ui.settings.model_editor import ModelEditor
from evaldesk.ui.settings.receiver_panel import ReceiverPanel
from evaldesk.ui.widgets.layouts import below_tabs, panel

_MODELS_TAB = 0
_CONNECTIONS_TAB = 1


class SettingsPage(Page):
    """Tabs for the saved models, the AI connections, the result receiver and the general settings."""

    def __init__(self, backend: Backend, commands: Commands) -> None:
        super().__init__(backend, commands)
        self.title.setText(tr("Settings"))
        self.models = SavedItemsView(ModelEditor(backend))
        self.connections = SavedItemsView(ConnectionEditor(backend))
        self.receiver = ReceiverPanel(backend)
        self.general = GeneralPanel(backend, commands)
        self._panels = self.models, self.connections, self.receiver, self.general
        self.tabs = QTabWidget()
        titles = tr("Models"), tr("AI Connections"), tr("Result Receiver"), tr("General")
        for title, part in zip(titles, self._panels, strict=True):
            self.tabs.addTab(panel(below_tabs(part)), title)
        self.tabs.currentChanged.connect(self._follow_tab)
        for saved_items in (self.models, self.connections):
            saved_items.offers_changed.connect(self.offers_changed)
        self.arrange([], self.tabs)
        self.subtitle.hide()

    def arrive(self, destination: Destination) -> None:
        super().arrive(destination)
        item = self.backend.items.get(destination.detail or 0)
        if item:
            self.tabs.setCurrentIndex(_CONNECTIONS_TAB if item.kind is ItemKind.CONNECTION else _MODELS_TAB)
        elif destination.tab is not None:
            self.tabs.setCurrentIndex(destination.tab)
        self.tabs.setFocus()
        shown = self._panels[self.tabs.currentIndex()]
        if isinstance(shown, SavedItemsView):
            shown.arrive(destination.detail)
        self._follow_tab()

    def place(self, arrived_at: Destination) -> Destination:
        return Destination("settings", tab=self.tabs.currentIndex())

    async def settle(self) -> bool:
        for position, saved_items in ((_MODELS_TAB, self.models), (_CONNECTIONS_TAB, self.connections)):
            if not await saved_items.settle():
                self.tabs.setCurrentIndex(position)
                return False
        return True

    def offers(self) -> dict[str, Offer]:
        shown = self._panels[self.tabs.currentIndex()]
        return shown.offers() if isinstance(shown, SavedItemsView) else {}

    def _follow_tab(self) -> None:
        shown = self._panels[self.tabs.currentIndex()]
        if not isinstance(shown, SavedItemsView):
            shown.reload()
        self.offers_changed.emit()
