"""The saved items of one kind, with the chosen one's editor beside them."""

import asyncio
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QListWidgetItem, QMenu, QPushButton, QStackedWidget

from evaldesk.domain.errors import Cancelled, EvaldeskError
from evaldesk.domain.i18n import tr
from evaldesk.domain.items import Item
from evaldesk.services.library.items import delete_item
from evaldesk.services.workspace.access import why_not_editable
from evaldesk.ui.items.editor import Draft, ItemEditor
from evaldesk.ui.page import NEW, Offer
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import ElidedLabel, PlainList, button, label, set_tone, tooltip
from evaldesk.ui.widgets.dialogs import ConfirmKind, Question, accepted
from evaldesk.ui.widgets.empty_state import EmptyState
from evaldesk.ui.widgets.layouts import column, filled_row, panel, row

_LIST_WIDTH_CHARACTERS = 23
_SAVED_NOTE_MILLISECONDS = 4000


class SavedItemsView(QStackedWidget):
    """Lists, opens, saves, duplicates and deletes items. While there is none, it shows how to make the first."""

    offers_changed = Signal()

    def __init__(self, editor: ItemEditor) -> None:
        super().__init__()
        self.editor = editor
        self._backend = editor.backend
        self._items: list[Item] = []
        self.is_open = False
        # Opening, saving and following the workspace must not interleave.
        self._lock = asyncio.Lock()
        self.list = PlainList("items")
        self.list.setAccessibleName(tr("Saved"))
        self.list.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * _LIST_WIDTH_CHARACTERS)
        self.list.currentRowChanged.connect(self._choose_row)
        self.delete = button(tr("Delete…"), self._delete, icon="trash", kind="quiet")
        self.duplicate = button(tr("Duplicate"), self._duplicate, icon="copy", kind="quiet")
        self.save = button(tr("Save"), self._save, kind="primary")
        self.owner = ElidedLabel("muted")
        self.saved = label()
        set_tone(self.saved, "good")
        self._saved_note_timer = QTimer(self, singleShot=True, interval=_SAVED_NOTE_MILLISECONDS)
        self._saved_note_timer.timeout.connect(self.saved.clear)
        buttons = filled_row(self.delete, self.duplicate, self.owner, self.saved, self.save, fill=2)
        right = column(editor, buttons, spacing=10)
        right.setStretch(0, 1)
        self._body = panel(row(column(self._new_button(tr("New"), ""), self.list), right, spacing=20))
        self.empty = EmptyState(
            editor.icon, tr(editor.empty_title), tr(editor.purpose), self._new_button(tr(editor.new_title), "primary")
        )
        self.addWidget(self.empty)
        self.addWidget(self._body)
        self._backend.items_changed.connect(self._follow_workspace)
        self._follow_workspace()

    def arrive(self, item_id: int | None) -> None:
        item = self._backend.items.get(item_id or 0)
        if item or item_id == NEW:
            self.open(item)
        elif self.is_open:
            self.list.setFocus()

    def offers(self) -> dict[str, Offer]:
        return {"save": Offer(self._save, self._not_owner() if self.is_open else tr("Nothing is open."))}

    async def settle(self) -> bool:
        """Ask whether to save or discard any changes. False if the user would rather go on editing."""
        if not self.is_open or not self.editor.is_edited():
            return True
        if not self._can_change():
            return await self._ask_to_discard()
        question = Question(self, tr("Save the changes?"), tr("What you typed here has not been saved."), tr("Save"))
        question.offer(tr("Discard Changes"))
        if not await accepted(question):
            return False
        try:
            if question.took_alternative:
                await self.editor.open(self.editor.item)
            else:
                await self.editor.save()
        except Cancelled:
            return False
        except EvaldeskError as error:
            self.show_error(error)
            return False
        return True

    @task
    async def open(self, item: Item | None, draft: Draft | None = None) -> None:
        async with self._lock:
            # Opening it again would overwrite what is typed while it loads.
            is_shown_already = item is not None and self.is_open and item == self.editor.item
            if not is_shown_already and await self.settle():
                self.saved.clear()
                await self.editor.open(item, draft)
                self.is_open = True
            self._show()
            if not self.editor.item:
                self.editor.name.setFocus()

    def show_error(self, error: EvaldeskError) -> None:
        self.editor.show_error(error)

    async def _ask_to_discard(self) -> bool:
        question = Question(self, tr("Discard the changes?"), self._not_owner(), tr("Discard"), ConfirmKind.DESTRUCTIVE)
        if not await accepted(question):
            return False
        await self.editor.open(self.editor.item)
        return True

    def _new_button(self, text: str, kind: str) -> QPushButton:
        new_button = button(text, icon="plus", kind=kind)
        drafts = self.editor.starting_points()
        if not drafts:
            new_button.clicked.connect(self._start_blank)
            return new_button
        menu = QMenu(new_button)
        for name, body in drafts:
            menu.addAction(name.replace("&", "&&")).triggered.connect(partial(self.open, None, (name, body)))
        menu.addSeparator()
        menu.addAction(tr("Empty")).triggered.connect(self._start_blank)
        new_button.setMenu(menu)
        return new_button

    def _start_blank(self) -> None:
        self.open(None)

    def _can_change(self) -> bool:
        item = self.editor.item
        return item is None or item.creator == self._backend.workspace.user

    def _not_owner(self) -> str:
        item = self.editor.item
        return why_not_editable(self._backend.workspace, item.name, item.creator) if item else ""

    @task
    async def _follow_workspace(self) -> None:
        """List the items anew, and reopen the shown one if it has changed and is not being edited."""
        async with self._lock:
            self._items = self._backend.items_of(self.editor.kind)
            shown = self.editor.item
            current = self._backend.items.get(shown.id) if shown else None
            if not self.is_open or (current != shown and not self.editor.is_edited()):
                await self.editor.open(current or next(iter(self._items), None))
                self.is_open = bool(self._items)
            self._show()

    def _show(self) -> None:
        self.list.blockSignals(True)
        self.list.clear()
        for item in self._items:
            QListWidgetItem(item.name, self.list).setToolTip(tooltip(f"{item.name} ({item.creator})"))
        shown = self.editor.item
        ids = [item.id for item in self._items]
        self.list.setCurrentRow(ids.index(shown.id) if shown and shown.id in ids else -1)
        self.list.blockSignals(False)
        self.setCurrentWidget(self._body if self.is_open else self.empty)
        for control in (self.save, self.delete):
            control.setEnabled(self._can_change())
            control.setToolTip(tooltip(self._not_owner()))
        self.owner.setText(self._not_owner())
        self.delete.setVisible(shown is not None)
        self.duplicate.setVisible(shown is not None)
        self.offers_changed.emit()

    def _choose_row(self, position: int) -> None:
        if position >= 0:
            self.open(self._items[position])

    @task
    async def _save(self) -> None:
        async with self._lock:
            await self.editor.save()
            self._items = self._backend.items_of(self.editor.kind)
            self._show()
            self.saved.setText(f"✓ {self.editor.saved_text()}")
            self._saved_note_timer.start()

    @task
    async def _duplicate(self) -> None:
        async with self._lock:
            await self.editor.open(None, (tr("{name} copy", name=self.editor.name.text()), self.editor.body()))
            self._show()

    @task
    async def _delete(self) -> None:
        item = self.editor.item
        assert item
        text = tr("“{name}” will be deleted for good. Past runs keep their own copy of it.", name=item.name)
        if await accepted(Question(self, tr("Delete it?"), text, tr("Delete"), ConfirmKind.DESTRUCTIVE)):
            await self._backend.call(delete_item, item)
            self.is_open = False
            await self._backend.refresh()
