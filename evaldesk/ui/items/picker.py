"""Chooses a saved item, and makes or changes one without leaving the screen."""

from collections.abc import Callable
from typing import Any

from evaldesk.domain.i18n import tr
from evaldesk.domain.items import Item, ItemKind
from evaldesk.ui.backend import Backend
from evaldesk.ui.items.editor import ItemEditor, edit_in_dialog
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import button, combo, icon_button, set_choices, tooltip
from evaldesk.ui.widgets.controls import Control
from evaldesk.ui.widgets.layouts import filled_row


class ItemPicker(Control):
    """A choice among the saved items of one kind, with Edit and New. Its value is the item's UUID."""

    def __init__(self, backend: Backend, kind: ItemKind, title: str, editor: Callable[[Backend], ItemEditor]) -> None:
        super().__init__()
        self._backend = backend
        self._kind = kind
        self._make_editor = editor
        self._shown: Item | None = None
        self._none_title = ""
        self.box = combo(title)
        self.box.activated.connect(self._follow)
        self.edit = icon_button("pencil-simple", tr("Edit"), self._edit, kind="")
        self.new = button(tr("New…"), self._create, icon="plus")
        # A form may have several pickers, so their buttons say which one they belong to.
        for control, action in ((self.edit, tr("Edit")), (self.new, tr("New…"))):
            control.setAccessibleName(f"{title}: {action}")
            control.setToolTip(tooltip(control.accessibleName()))
        layout = filled_row(self.box, self.edit, self.new, spacing=6)
        self.setLayout(layout)
        self.setFocusProxy(self.box)
        backend.items_changed.connect(self._list)
        self._list()

    @property
    def item(self) -> Item | None:
        return next((item for item in self._backend.items_of(self._kind) if item.uuid == self.value()), None)

    def value(self) -> Any:
        return self.box.currentData()

    def set_value(self, value: Any) -> None:
        """Choose an item. With None, the only item there is gets chosen, unless the choice is optional."""
        items = self._backend.items_of(self._kind)
        if not value and len(items) == 1 and not self._none_title:
            value = items[0].uuid
        self._list_choosing(value if value in [item.uuid for item in items] else None)

    def allow_none(self, title: str) -> None:
        """Make the choice optional, with `title` for no item. An empty title makes an item necessary again."""
        self._none_title = title
        self.set_value(self.value())

    def _list(self) -> None:
        self._list_choosing(self.value())

    def _list_choosing(self, uuid: str | None) -> None:
        user = self._backend.workspace.user
        choices = [
            (item.name if item.creator == user else f"{item.name} ({item.creator})", item.uuid)
            for item in self._backend.items_of(self._kind)
        ]
        none = self._none_title or (tr("Choose…") if choices else tr("None yet"))
        set_choices(self.box, [(none, None), *choices], uuid)
        self._follow()

    def _follow(self) -> None:
        item = self.item
        self.edit.setEnabled(item is not None and item.creator == self._backend.workspace.user)
        if item != self._shown:
            self._shown = item
            self.changed.emit()

    @task
    async def _create(self) -> None:
        if item := await edit_in_dialog(self, self._make_editor(self._backend), None):
            self.set_value(item.uuid)

    @task
    async def _edit(self) -> None:
        await edit_in_dialog(self, self._make_editor(self._backend), self.item)
