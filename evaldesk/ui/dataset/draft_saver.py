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


class DraftSaver(QObject):
    """Saves the editor's draft before another case is opened, and asks the user when it cannot be saved."""

    saved = Signal(object)
    """The edit, for the undo history."""
    added = Signal(int)
    """The id of a new case."""
    opened = Signal()

    def __init__(self, parent: QObject, backend: Backend, table: CaseTable, editor: CaseEditor) -> None:
        super().__init__(parent)
        self._backend = backend
        self._table = table
        self._editor = editor
        self._dataset_id = 0
        # Saving, leaving and loading must not interleave.
        self._lock = asyncio.Lock()
        table.current_changed.connect(self._follow_table)
        table.cell_typed.connect(self._take_cell)

    @property
    def _field_keys(self) -> tuple[str, ...]:
        dataset = self._backend.datasets.get(self._dataset_id)
        return dataset.field_keys if dataset else ()

    def begin(self, dataset_id: int) -> None:
        """Start on another dataset, with no case open."""
        self._dataset_id = dataset_id
        self._editor.open(None, ())

    async def settle(self) -> bool:
        """Save the draft. If that is refused, ask; False means that the user keeps editing."""
        await self._collect_cell()
        async with self._lock:
            return await self._save_or_ask()

    @task
    async def save(self) -> None:
        await self._collect_cell()
        async with self._lock:
            await self._try_saving()

    @task
    async def start_new(self) -> None:
        if await self.settle():
            async with self._lock:
                self._table.selectionModel().clear()
                self._editor.open(None, self._field_keys, is_new=True)
            self.opened.emit()
            self._editor.reveal("input").setFocus()

    @task
    async def reload(self) -> None:
        """Bring the editor up to date after the dataset has changed, here or elsewhere."""
        async with self._lock:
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
        async with self._lock:
            if (case_id := self._table.current_key()) is not None:
                await self._move_to(case_id)

    @task
    async def _take_cell(self, case_id: int, key: str, text: str) -> None:
        """Save a cell's text through the editor, where it stays as a draft if it cannot be saved."""
        async with self._lock:
            if not await self._move_to(case_id):
                return
            self._editor.reveal(key).show_cell(text)
            await self._try_saving()

    async def _collect_cell(self) -> None:
        self._table.finish_typing()
        # Lets `_take_cell` queue for the lock first.
        await asyncio.sleep(0)

    async def _move_to(self, case_id: int) -> bool:
        """Open this case in the editor. False if it is gone, or the user keeps editing another."""
        if self._editor.case and self._editor.case.id == case_id:
            return True
        if not await self._save_or_ask():
            return False
        try:
            case = await self._backend.call(get_case, self._dataset_id, case_id)
        except NotFound:
            return False
        # Something may have been typed while the case was loading.
        if not await self._save_or_ask():
            return False
        self._editor.open(case, self._field_keys)
        self.opened.emit()
        return True

    async def _save_or_ask(self) -> bool:
        if not self._editor.is_edited():
            return True
        error = await self._try_saving()
        if error is None:
            return True
        question = Question(self._editor, tr("This case is not saved"), str(error), tr("Keep Editing"))
        question.cancel.hide()
        question.offer(tr("Discard Changes"))
        if await accepted(question) and question.took_alternative:
            self._editor.revert()
            return True
        edited_id = self._editor.case.id if self._editor.case else None
        if not self._table.select_key(edited_id):
            self._table.selectionModel().clear()
        return False

    async def _try_saving(self, *, seen: Content | None = None) -> EvaldeskError | None:
        """Save the draft, or return why that was refused, which the editor also shows.

        `seen` is the version that may be overwritten, by default the one that the draft started from.
        """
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
            next_step = (tr("Compare…"), self._resolve_conflict) if isinstance(error, StaleEdit) else None
            editor.notice.say(str(error), "bad", next_step)
            return error
        self.saved.emit(edit)
        if was_new:
            self.added.emit(case_id)
        await self._backend.refresh()
        return None

    @task
    async def _resolve_conflict(self) -> None:
        async with self._lock:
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
