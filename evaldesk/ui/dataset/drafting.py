"""Keeps the editor on the table's current case, and never lets typed text go unsaved or unasked."""

import asyncio

from PySide6.QtCore import QObject, Signal

from evaldesk.domain.cases import Content
from evaldesk.domain.errors import EvaldeskError, NotFound, StaleEdit
from evaldesk.domain.i18n import tr
from evaldesk.services.datasets import edits
from evaldesk.services.datasets.cases import get_case
from evaldesk.ui.backend import Backend
from evaldesk.ui.dataset.case_editor import CaseEditor
from evaldesk.ui.dataset.case_table import CaseTable
from evaldesk.ui.dataset.conflict_dialog import ConflictDialog
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.dialogs import Question, accepted


class Drafting(QObject):
    saved = Signal(object)
    added = Signal(int)
    opened = Signal()

    def __init__(self, parent: QObject, backend: Backend, table: CaseTable, editor: CaseEditor) -> None:
        super().__init__(parent)
        self._backend, self._table, self._editor = backend, table, editor
        self._dataset_id = 0
        # Saving, leaving and loading must not interleave.
        self._turn = asyncio.Lock()
        table.current_changed.connect(self._follow_table)
        table.cell_typed.connect(self._take_cell)

    @property
    def _field_keys(self) -> tuple[str, ...]:
        return dataset.field_keys if (dataset := self._backend.datasets.get(self._dataset_id)) else ()

    def begin(self, dataset_id: int) -> None:
        self._dataset_id = dataset_id
        self._editor.open(None, ())

    async def settle(self) -> bool:
        """Save the draft. If that is refused, ask; False means that the user keeps editing."""
        await self._collect_cell()
        async with self._turn:
            return await self._settle()

    @task
    async def save(self) -> None:
        await self._collect_cell()
        async with self._turn:
            await self._try_saving()

    @task
    async def start_new(self) -> None:
        if await self.settle():
            async with self._turn:
                self._table.selectionModel().clear()
                self._editor.open(None, self._field_keys, is_new=True)
            self.opened.emit()
            self._editor.reveal("input").setFocus()

    @task
    async def reload(self) -> None:
        """After the dataset has changed, here or elsewhere."""
        async with self._turn:
            if case := self._editor.case:
                try:
                    self._editor.follow(await self._backend.call(get_case, self._dataset_id, case.id))
                except NotFound:
                    if not self._editor.is_edited():
                        self._editor.open(None, ())
                self.opened.emit()
        if not self._editor.is_edited() and not self._editor.is_new:
            self._follow_table()

    @task
    async def _follow_table(self) -> None:
        async with self._turn:
            if (case_id := self._table.current_key()) is not None:
                await self._move_to(case_id)

    @task
    async def _take_cell(self, case_id: int, key: str, text: str) -> None:
        """A cell's text goes through the editor, where it stays as a draft if it cannot be saved."""
        async with self._turn:
            if not await self._move_to(case_id):
                return
            self._editor.reveal(key).show_cell(text)
            await self._try_saving()

    async def _collect_cell(self) -> None:
        self._table.finish_typing()
        # Lets `_take_cell` queue for its turn first.
        await asyncio.sleep(0)

    async def _move_to(self, case_id: int) -> bool:
        if self._editor.case and self._editor.case.id == case_id:
            return True
        if not await self._settle():
            return False
        try:
            case = await self._backend.call(get_case, self._dataset_id, case_id)
        except NotFound:
            return False
        # Something may have been typed while the case was loading.
        if not await self._settle():
            return False
        self._editor.open(case, self._field_keys)
        self.opened.emit()
        return True

    async def _settle(self) -> bool:
        if not self._editor.is_edited() or (problem := await self._try_saving()) is None:
            return True
        question = Question(self._editor, tr("This case is not saved"), problem, tr("Keep Editing"))
        question.cancel.hide()
        question.offer(tr("Discard Changes"))
        if await accepted(question) and question.took_alternative:
            self._editor.revert()
            return True
        if not self._table.select_key(self._editor.case and self._editor.case.id):
            self._table.selectionModel().clear()
        return False

    async def _try_saving(self, *, seen: Content | None = None) -> str | None:
        """Returns why the draft could not be saved, which the editor also shows."""
        editor = self._editor
        try:
            changes = editor.changes()
            if editor.case and changes:
                seen = seen or editor.stored
                edit = await self._backend.call(edits.edit_case, self._dataset_id, editor.case.id, changes, seen)
                case_id = editor.case.id
            elif editor.is_new:
                edit = await self._backend.call(edits.add_case, self._dataset_id, changes)
                case_id = edit.case_ids[0]
            else:
                return None
            was_new = editor.is_new
            editor.mark_saved(await self._backend.call(get_case, self._dataset_id, case_id), changes)
        except EvaldeskError as error:
            overwriting = (tr("Compare…"), self._resolve) if isinstance(error, StaleEdit) else None
            editor.notice.say(str(error), "bad", overwriting)
            return str(error)
        self.saved.emit(edit)
        if was_new:
            self.added.emit(case_id)
        await self._backend.refresh()
        return None

    @task
    async def _resolve(self) -> None:
        async with self._turn:
            if not (case := self._editor.case):
                return
            theirs = await self._backend.call(get_case, self._dataset_id, case.id)
            dialog = ConflictDialog(self._editor, self._editor.changes(), theirs.content)
            if not await accepted(dialog):
                return
            if dialog.takes_theirs:
                self._editor.open(theirs, self._field_keys)
            else:
                await self._try_saving(seen=theirs.content)
