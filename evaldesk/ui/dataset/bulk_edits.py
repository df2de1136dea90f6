"""The commands that change many cases at once, with undo and redo."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtGui import QGuiApplication

from evaldesk.domain.dataset_reports import PurgeReport
from evaldesk.domain.errors import EvaldeskError, InvalidInput, StaleEdit
from evaldesk.domain.findings import Finding
from evaldesk.domain.i18n import tr, trn
from evaldesk.formats.clipboard import text_to_range
from evaldesk.presentation.dataset_wording import purge_summary
from evaldesk.services.datasets import cases, edits, erasure
from evaldesk.services.datasets.edits import Edit
from evaldesk.ui.backend import MANY_BYTES, MANY_CASES
from evaldesk.ui.dataset.bulk_dialogs import DeleteDialog, PurgeDialog, ReplaceDialog, TagDialog
from evaldesk.ui.dataset.case_table import CaseTable
from evaldesk.ui.dataset.open_dataset import OpenDataset
from evaldesk.ui.library.copy_dialog import copy_with_dialog
from evaldesk.ui.library.dataset_actions import export_filters
from evaldesk.ui.page import Page
from evaldesk.ui.tasks import task
from evaldesk.ui.undo_history import UndoHistory
from evaldesk.ui.widgets.dialogs import ConfirmKind, Question, accepted, choose_file
from evaldesk.ui.widgets.text_box import CELL_TEXT

_NAMED_CASES = 3
# Pasting this much text counts as editing `MANY_CASES` cases, however few rows it has.
_MANY_PASTED_CHARACTERS = 4 * MANY_BYTES


class BulkEdits(QObject):
    """Carries out the commands on a table's cases, and reports each outcome in the page's notice."""

    reverted = Signal(object)
    """The ids of the cases that an undo or a redo changed."""

    def __init__(self, page: Page, dataset: OpenDataset, table: CaseTable) -> None:
        super().__init__(page)
        self._page = page
        self._backend = page.backend
        self._dataset = dataset
        self._table = table
        self._reverting = asyncio.Lock()

    @property
    def history(self) -> UndoHistory:
        return self._backend.undo_histories[self._dataset.id]

    def record(self, edit: Edit) -> None:
        self._backend.record_edit(edit)
        self._page.offers_changed.emit()

    @task
    async def undo(self) -> None:
        async with self._reverting:
            if not await self._page.settle() or not self.history.done:
                return
            if self.history.ends_in_deletion:
                self.history.ends_in_deletion = False
                text = tr("A deletion cannot be undone. Undo again to take back the edit before it.")
                self._page.notice.say(text, "warning")
                return
            only_added = self.history.done[-1].added == len(self.history.done[-1].case_ids)
            inverse = await self._revert_last(self.history.done)
            self.history.undone.append(inverse)
            count = len(inverse.case_ids)
            if only_added:
                text = trn("Took back {n} added case.", "Took back {n} added cases.", count)
            else:
                text = trn("Undid the edit of {n} case.", "Undid the edit of {n} cases.", count)
            self._page.notice.say(text, action=(tr("Redo"), self._page.commands.actions["redo"].trigger))
            await self._show_reverted(inverse)

    @task
    async def redo(self) -> None:
        async with self._reverting:
            if not await self._page.settle() or not self.history.undone:
                return
            inverse = await self._revert_last(self.history.undone)
            self.history.done.append(inverse)
            self._page.notice.say(
                trn("Redid the edit of {n} case.", "Redid the edit of {n} cases.", len(inverse.case_ids))
            )
            await self._show_reverted(inverse)

    @task
    async def copy(self) -> None:
        ids, keys = self._selected_range()
        if not await self._page.settle():
            return
        text = await self._call_with_progress(cases.copy_range, ids, keys, size=len(ids))
        copied = QMimeData()
        copied.setText(text)
        if len(ids) == len(keys) == 1:
            # The editor's fields take the cell as it is, without a spreadsheet's quotes and guards.
            only_cell = text_to_range(text)[0][0]
            copied.setData(CELL_TEXT, only_cell.encode())
        QGuiApplication.clipboard().setMimeData(copied)

    @task
    async def erase_revisions(self, case_id: int) -> None:
        if not await self._page.settle():
            return
        text = tr(
            "Only the case's present text stays. Runs that used an earlier revision keep its scores, and lose its "
            "text and output. This cannot be undone."
        )
        question = Question(self._page, tr("Erase the earlier revisions?"), text, tr("Erase"), ConfirmKind.DESTRUCTIVE)
        if await accepted(question):
            report = await self._call_with_progress(erasure.erase_revisions, case_id, size=self._workspace_size())
            await self._report_erased("", report)

    @task
    async def paste(self) -> None:
        """Paste over the selection. A range runs on below it and to its right, as in a spreadsheet."""
        if not self._table.selectionModel().hasSelection():
            self.paste_as_new()
            return
        selected, fields = self._selected_range()
        text = _clipboard_text()
        fields_to_the_right = self._table.field_keys(start=self._table.column_of(fields[-1]) + 1)
        selected_width = min(len(fields), len(self._table.selected_columns()))
        await self._paste(
            self._rows_to_paste_over(selected, text),
            fields + fields_to_the_right,
            text,
            fill=(len(selected), selected_width),
        )

    @task
    async def paste_as_new(self) -> None:
        await self._paste([], self._table.field_keys(), _clipboard_text(), fill=(1, 1))

    @task
    async def clear(self) -> None:
        """Empty the selected cells. A case cannot do without its question, so selecting that deletes the case."""
        ids, keys = self._selected_range()
        if "input" in keys:
            self.delete()
        else:
            await self._edit(edits.clear_cells, ids, keys, size=len(ids))

    @task
    async def tag(self) -> None:
        ids = self._table.selected_keys()
        known_tags = list(await self._backend.call(cases.tag_counts, self._dataset.id))
        dialog = TagDialog(self._page, len(ids), known_tags)
        if await accepted(dialog):
            await self._edit(edits.retag, ids, *dialog.tags(), size=len(ids))

    @task
    async def replace(self, suggested_text: str) -> None:
        listed = self._table.rows.keys
        selected = self._table.selected_keys()
        dialog = ReplaceDialog(self._page, suggested_text, self._table.field_keys(), len(listed), len(selected))
        if not await accepted(dialog):
            return
        ids = selected if dialog.only_selected.isChecked() else listed
        await self._edit(
            edits.replace_text,
            ids,
            dialog.keys(),
            dialog.wanted.text(),
            dialog.replacement.text(),
            dialog.match_case.isChecked(),
            size=len(ids),
        )

    @task
    async def delete(self, ids: Sequence[int] = ()) -> None:
        """Delete these cases, or else the selected ones, once the user has confirmed it."""
        ids = ids or self._table.selected_keys()
        if not await self._page.settle():
            return
        first = await self._backend.call(cases.load_cases, self._dataset.id, ids[:_NAMED_CASES])
        run_names = await self._backend.call(cases.runs_keeping, self._dataset.id, ids)
        dialog = DeleteDialog(self._page, len(ids), first, run_names)
        dialog.export.clicked.connect(lambda: self._export_first(dialog, ids))
        if await accepted(dialog):
            purge = dialog.purge.isChecked()
            size = self._workspace_size() if purge else len(ids)
            report = await self._call_with_progress(erasure.delete_cases, ids, purge, size=size)
            self.history.ends_in_deletion = True
            await self._report_erased(trn("Deleted {n} case.", "Deleted {n} cases.", len(ids)), report)

    @task
    async def share_reference(self, source_id: int, target_id: int) -> None:
        await self._edit(edits.share_reference, source_id, target_id, size=1)

    @task
    async def copy_to_dataset(self) -> None:
        ids = self._table.selected_keys()
        dataset = self._dataset.latest()
        if await self._page.settle():
            await copy_with_dialog(self._page, dataset.id, ids, dataset.name)

    @task
    async def mask(self, findings: Sequence[Finding] | None) -> None:
        """Mask the text of these findings, or with None of all the open ones."""
        size = self._dataset.latest().open_findings if findings is None else len(findings)
        edit = await self._edit(erasure.mask_findings, findings, size=size)
        if edit and edit.case_ids:
            text = trn(
                "Masked text in {n} case. Its history and past runs still hold the old text.",
                "Masked text in {n} cases. Their history and past runs still hold the old text.",
                len(edit.case_ids),
            )
            self._page.notice.say(text, "warning", (tr("Purge…"), self.purge))

    @task
    async def purge(self) -> None:
        if not await self._page.settle():
            return
        masked_by_hand = await self._call_with_progress(erasure.masked_by_hand, size=self._dataset.latest().total_cases)
        dialog = PurgeDialog(self._page, masked_by_hand)
        if await accepted(dialog):
            report = await self._call_with_progress(erasure.purge_history, dialog.texts(), size=self._workspace_size())
            await self._report_erased("", report)

    async def _revert_last(self, stack: deque[Edit]) -> Edit:
        """Take back the stack's last edit, and return the edit that would bring it back."""
        edit = stack[-1]
        try:
            inverse = await self._page.call_with_progress(tr("Working…"), edits.revert, edit, cases=len(edit.case_ids))
        except StaleEdit:
            # It can never apply again, and would block the edits before it.
            stack.pop()
            raise
        stack.pop()
        return inverse

    async def _show_reverted(self, edit: Edit) -> None:
        self.reverted.emit(edit.case_ids)
        await self._backend.refresh()
        self._page.offers_changed.emit()

    def _rows_to_paste_over(self, selected: Sequence[int], text: str) -> Sequence[int]:
        listed = self._table.rows.keys
        start = listed.index(selected[0])
        is_one_block = selected == listed[start : start + len(selected)]
        if not is_one_block:
            return selected
        most_pasted_rows = text.count("\n") + text.count("\r") + 1
        return listed[start : start + max(len(selected), most_pasted_rows)]

    async def _paste(self, ids: Sequence[int], keys: Sequence[str], text: str, fill: tuple[int, int]) -> None:
        size = max(len(ids), text.count("\n"), len(text) * MANY_CASES // _MANY_PASTED_CHARACTERS)
        await self._edit(edits.paste, ids, keys, text, fill, size=size)

    async def _edit(self, service: Callable[..., Edit], *arguments: Any, size: int) -> Edit | None:
        """Save the draft, and then make an edit that can be undone. None if the user keeps editing the draft."""
        if not await self._page.settle():
            return None
        edit = await self._call_with_progress(service, *arguments, size=size)
        self.record(edit)
        if edit.case_ids:
            self._page.notice.say(_edit_text(edit), "good", (tr("Undo"), self._page.commands.actions["undo"].trigger))
        else:
            self._page.notice.say(tr("Nothing needed changing."))
        await self._backend.refresh()
        return edit

    async def _call_with_progress[T](self, service: Callable[..., T], *arguments: Any, size: int) -> T:
        """Call a service on the open dataset. `size` is about how many cases it will go through."""
        return await self._page.call_with_progress(tr("Working…"), service, self._dataset.id, *arguments, cases=size)

    async def _report_erased(self, text: str, report: PurgeReport | None) -> None:
        if report:
            # Undoing would bring the text back.
            self._backend.undo_histories.clear()
            self._page.offers_changed.emit()
        is_left_somewhere = report and not report.is_gone
        self._page.notice.say(
            f"{text} {purge_summary(report)}".strip() if report else text, "warning" if is_left_somewhere else "good"
        )
        await self._backend.refresh()

    @task
    async def _export_first(self, dialog: DeleteDialog, ids: Sequence[int]) -> None:
        if path := await choose_file(dialog, tr("Export"), export_filters(), tr("Deleted cases")):
            try:
                count = await self._call_with_progress(cases.export_cases, path, ids, size=len(ids))
                dialog.notice.say(
                    trn("Exported {n} case to {file}", "Exported {n} cases to {file}", count, file=path), "good"
                )
            except EvaldeskError as error:
                dialog.show_error(error)

    def _selected_range(self) -> tuple[Sequence[int], list[str]]:
        """The selected cases' ids and the selected fields' keys."""
        if not self._table.is_selection_rectangular():
            raise InvalidInput(tr("Select the same columns in every row."))
        return self._table.selected_keys(), self._table.selected_fields()

    def _workspace_size(self) -> int:
        return sum(dataset.total_cases for dataset in self._backend.datasets.values())


def _edit_text(edit: Edit) -> str:
    sentences = []
    if changed := len(edit.case_ids) - edit.added:
        sentences.append(trn("Changed {n} case.", "Changed {n} cases.", changed))
    if edit.added:
        sentences.append(trn("Added {n} case.", "Added {n} cases.", edit.added))
    return " ".join(sentences)


def _clipboard_text() -> str:
    if not (text := QGuiApplication.clipboard().text()):
        raise InvalidInput(tr("The clipboard holds no text."))
    return text
