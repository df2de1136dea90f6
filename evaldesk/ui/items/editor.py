"""The form for one saved item, on a page or in a dialog."""

import asyncio
from collections.abc import Mapping
from typing import Any, ClassVar

from PySide6.QtWidgets import QWidget

from evaldesk.domain.errors import EvaldeskError, InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.items import Item, ItemKind
from evaldesk.domain.spec.sections import CallSettings, parse
from evaldesk.secrets.references import secret_destinations
from evaldesk.services.library.items import save_item
from evaldesk.services.workspace.consent import missing_secrets, without_consent
from evaldesk.ui.backend import Backend
from evaldesk.ui.items.consent import obtain_consent
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.controls import LineEdit
from evaldesk.ui.widgets.dialogs import ConfirmKind, Dialog, Question, accepted
from evaldesk.ui.widgets.layouts import fit_on_screen
from evaldesk.ui.widgets.notice import Notice
from evaldesk.ui.widgets.text_box import finish_typing

type Draft = tuple[str, Mapping[str, Any]]
"""A name and a body for a new item."""


class ItemEditor(QWidget):
    """Opens, checks and saves one item. A subclass lays out its kind's form, and implements `body` and `show_body`."""

    kind: ClassVar[ItemKind]
    icon: ClassVar[str]
    new_title: ClassVar[str]
    empty_title: ClassVar[str]
    purpose: ClassVar[str]
    """One sentence for when there is none yet."""
    section: ClassVar[type[CallSettings] | None] = None
    """Set if the body can refer to secrets."""
    dialog_size: ClassVar[tuple[int, int]] = (760, 640)

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.backend = backend
        self.item: Item | None = None
        self.name = LineEdit()
        self.notice = Notice(closable=True)
        self._name_as_suggested = ""
        self._opened_as: object = None
        self._opened_body: Mapping[str, Any] = {}

    def starting_points(self) -> list[tuple[str, dict[str, Any]]]:
        """Named bodies that a new item can begin from."""
        return []

    def body(self) -> dict[str, Any]:
        """The item as the form has it. Raises `InvalidInput` if a control cannot be read."""
        raise NotImplementedError

    def show_body(self, body: Mapping[str, Any]) -> None:
        raise NotImplementedError

    def suggested_name(self) -> str:
        return ""

    def saved_text(self) -> str:
        return tr("Saved.")

    async def open(self, item: Item | None, draft: Draft | None = None) -> None:
        """Show a saved item, or else a new one that is blank or begins from `draft`."""
        if item:
            name = item.name
            body = await self.stored_body(item)
        else:
            name, body = draft or ("", {})
        self.item = item
        self._opened_body = body
        self.name.set_text(name)
        self.show_body(body)
        self.notice.hide()
        self._opened_as = self._snapshot()
        self._name_as_suggested = self.suggested_name()

    async def stored_body(self, item: Item) -> Mapping[str, Any]:
        return item.body

    def is_edited(self) -> bool:
        finish_typing(self)
        return self._snapshot() != self._opened_as

    async def may_discard(self) -> bool:
        if not self.is_edited():
            return True
        text = tr("What you typed here has not been saved.")
        return await accepted(Question(self, tr("Discard the changes?"), text, tr("Discard"), ConfirmKind.DESTRUCTIVE))

    async def sendable_body(self) -> dict[str, Any]:
        """The body, once the user has agreed to where its secrets go.

        What the user typed needs no consent, but a reference that came with the item may.
        """
        finish_typing(self)
        body = self.body()
        if self.section and self._opened_body:
            inherited = await asyncio.to_thread(without_consent, [parse(self.section, self._opened_body)])
            current = parse(self.section, body, by_title=True)
            references = {destination.reference for destination in inherited}
            missing = await self.backend.call(missing_secrets, [current])
            if missing or any(destination.reference in references for destination in secret_destinations(current)):
                await obtain_consent(self, self.backend, [current])
        return body

    async def save(self) -> Item:
        await self.sendable_body()
        # A name that only repeats the URL or the model must not outlive it.
        has_own_name = self.name.text().strip() not in ("", self._name_as_suggested)
        name = self.name.text() if has_own_name else self.suggested_name()
        body = self.body()
        snapshot = self._snapshot()
        item = await self.store(name, body)
        if self._snapshot() == snapshot:
            # Typed secrets have become references.
            await self.open(item)
        else:
            # The user has typed on meanwhile.
            self.item = item
        await self.backend.refresh()
        return item

    async def store(self, name: str, body: dict[str, Any]) -> Item:
        return await self.backend.call(save_item, self.kind, name, body, self.item)

    def show_error(self, error: EvaldeskError) -> None:
        self.notice.say(str(error), "bad")

    def _snapshot(self) -> object:
        """A snapshot of the form, to tell later whether it was edited."""
        try:
            return self.name.text(), self.body()
        except InvalidInput as error:
            return str(error)


class ItemDialog(Dialog):
    """An item's editor in a dialog, which asks before it discards changes."""

    def __init__(self, parent: QWidget, editor: ItemEditor, title: str) -> None:
        super().__init__(parent, title, tr("Save"))
        self.editor = editor
        self.arrange(editor)
        fit_on_screen(self, *editor.dialog_size)

    @task
    async def submit(self) -> None:
        await self.editor.save()
        self.accept()

    @task
    async def _ask_before_closing(self) -> None:
        if await self.editor.may_discard():
            super().reject()

    def reject(self) -> None:
        self._ask_before_closing()


async def edit_in_dialog(
    parent: QWidget, editor: ItemEditor, item: Item | None, draft: Draft | None = None
) -> Item | None:
    """Edit an item, or make one. Returns it as saved, or None if cancelled."""
    dialog = ItemDialog(parent, editor, item.name if item else tr(editor.new_title))
    await editor.open(item, draft)
    return editor.item if await accepted(dialog) else None
