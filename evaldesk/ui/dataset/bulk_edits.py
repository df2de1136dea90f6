"""The commands that change many cases at once, with undo and redo."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QMimeData, QObject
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
from evaldesk.ui.library.copy_dialog import copy_with_dialog
from evaldesk.ui.library.dataset_actions import export_filters
from evaldesk.ui.tasks import task
from evaldesk.ui.undo_history import UndoHistory
from evaldesk.ui.widgets.dialogs import Question, accepted, choose_file
from evaldesk.ui.widgets.text_box import CELL_TEXT

if TYPE_CHECKING:
    from evaldesk.ui.dataset.page import DatasetPage

_NAMED_CASES = 3


class BulkEdits(QObject):
    def __init__(self, page: DatasetPage) -> None:
        super().__init__(page)
        self._page, self._backend, self._table = page, page.backend, page.table
        self._reverting = asyncio.Lock()

    @property
    def history(self) -> UndoHistory:
        return self._backend.undo_histories[self._page.dataset_id]

    def record(self, edit: Edit) -> None:
        self._backend.record_edit(edit)
        self._page.offers_changed.emit()

    @task
    async def revert(self, redo: bool) -> None:
        async with self._reverting:
            if not await self._page.settle():
                return
            source, target = (
                (self.history.undone, self.history.done) if redo else (self.history.done, self.history.undone)
            )
            if not source:
                return
            if self.history.ends_in_deletion and not redo:
                self.history.ends_in_deletion = False
                self._page.notice.say(
                    tr("A deletion cannot be undone. Undo again to take back the edit before it."), "warning"
                )
                return
            try:
                inverse = await self._page.work(
                    tr("Working…"), edits.revert, source[-1], cases=len(source[-1].case_ids)
                )
            except StaleEdit:
                # It can never apply again, and would block the edits before it.
                source.pop()
                raise
            source.pop()
            target.append(inverse)
            count = len(inverse.case_ids)
            self._page.notice.say(
                trn("Redid the edit of {n} case.", "Redid the edit of {n} cases.", count)
                if redo
                else trn("Undid the edit of {n} case.", "Undid the edit of {n} cases.", count),
                action=None if redo else (tr("Redo"), self._page.commands.actions["redo"].trigger),
            )
            await self._page.show_changed(inverse.case_ids)

    @task
    async def copy(self) -> None:
        ids, keys = self._selected_range()
        if await self._page.settle():
            text, copied = await self._job(cases.copy_range, ids, keys, size=len(ids)), QMimeData()
            copied.setText(text)
            if len(ids) == len(keys) == 1:
                # The editor's fields take the cell as it is, without a spreadsheet's quotes and guards.
                copied.setData(CELL_TEXT, text_to_range(text)[0][0].encode())
            QGuiApplication.clipboard().setMimeData(copied)

    def export_listed(self) -> None:
        self._page.dataset_actions.export(self._page.dataset, self._table.rows.keys)

    @task
    async def erase_revisions(self) -> None:
        text = tr(
            "Only the case's present text stays. Runs that used an earlier revision keep its scores, and lose its "
            "text and output. This cannot be undone."
        )
        case = self._page.editor.case
        if (
            case
            and await self._page.settle()
            and await accepted(Question(self._page, tr("Erase the earlier revisions?"), text, tr("Erase"), "danger"))
        ):
            await self._report_erased(
                "", await self._job(erasure.erase_revisions, case.id, size=self._workspace_size())
            )

    @task
    async def paste(self) -> None:
        if not self._table.selectionModel().hasSelection():
            self.paste_as_new()
            return
        (selected, fields), text, listed = self._selected_range(), _clipboard_text(), self._table.rows.keys
        start = listed.index(selected[0])
        is_one_block = selected == listed[start : start + len(selected)]
        # A range runs on below and to the right of the selection, as in a spreadsheet.
        ids = (
            listed[start : start + max(len(selected), text.count("\n") + text.count("\r") + 1)]
            if is_one_block
            else selected
        )
        to_the_right = self._table.field_keys(self._table.column_of(fields[-1]) + 1)
        fill = len(selected), min(len(fields), len(self._table.selected_columns()))
        await self._paste(ids, fields + to_the_right, text, fill)

    @task
    async def paste_as_new(self) -> None:
        await self._paste([], self._table.field_keys(), _clipboard_text(), (1, 1))

    @task
    async def clear(self) -> None:
        ids, keys = self._selected_range()
        if "input" in keys:
            self.delete()
        else:
            await self._edit(edits.clear_cells, ids, keys, size=len(ids))

    @task
    async def tag(self) -> None:
        ids = self._table.selected_keys()
        dialog = TagDialog(
            self._page, len(ids), list(await self._backend.call(cases.tag_counts, self._page.dataset_id))
        )
        if await accepted(dialog):
            await self._edit(edits.retag, ids, *dialog.tags(), size=len(ids))

    @task
    async def replace(self) -> None:
        listed, selected = self._table.rows.keys, self._table.selected_keys()
        dialog = ReplaceDialog(
            self._page, self._page.filters.search.query(), self._table.field_keys(), len(listed), len(selected)
        )
        if await accepted(dialog):
            ids = selected if dialog.only_selected.isChecked() else listed
            texts = (dialog.wanted.text(), dialog.replacement.text(), dialog.match_case.isChecked())
            await self._edit(edits.replace_text, ids, dialog.keys(), *texts, size=len(ids))

    @task
    async def delete(self, ids: Sequence[int] = ()) -> None:
        ids = ids or self._table.selected_keys()
        if not await self._page.settle():
            return
        first = await self._backend.call(cases.load_cases, self._page.dataset_id, ids[:_NAMED_CASES])
        run_names = await self._backend.call(cases.runs_keeping, self._page.dataset_id, ids)
        dialog = DeleteDialog(self._page, len(ids), first, run_names)
        dialog.export.clicked.connect(lambda: self._export_first(dialog, ids))
        if await accepted(dialog):
            purge = dialog.purge.isChecked()
            report = await self._job(
                erasure.delete_cases, ids, purge, size=self._workspace_size() if purge else len(ids)
            )
            self.history.ends_in_deletion = True
            await self._report_erased(trn("Deleted {n} case.", "Deleted {n} cases.", len(ids)), report)

    @task
    async def share_reference(self, source_id: int, target_id: int) -> None:
        await self._edit(edits.share_reference, source_id, target_id, size=1)

    @task
    async def copy_to_dataset(self) -> None:
        ids, dataset = self._table.selected_keys(), self._page.dataset
        if await self._page.settle():
            await copy_with_dialog(self._page, dataset.id, ids, dataset.name)

    @task
    async def mask(self, findings: Sequence[Finding] | None) -> None:
        size = self._page.dataset.open_findings if findings is None else len(findings)
        if (edit := await self._edit(erasure.mask_findings, findings, size=size)) and edit.case_ids:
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
        dialog = PurgeDialog(self._page, await self._job(erasure.masked_by_hand, size=self._page.dataset.total_cases))
        if await accepted(dialog):
            report = await self._job(erasure.purge_history, dialog.texts(), size=self._workspace_size())
            await self._report_erased("", report)

    async def _paste(self, ids: Sequence[int], keys: Sequence[str], text: str, fill: tuple[int, int]) -> None:
        size = max(len(ids), text.count("\n"), len(text) * MANY_CASES // (MANY_BYTES * 4))
        await self._edit(edits.paste, ids, keys, text, fill, size=size)

    async def _edit(self, service: Callable[..., Edit], *arguments: Any, size: int) -> Edit | None:
        if not await self._page.settle():
            return None
        edit = await self._job(service, *arguments, size=size)
        self.record(edit)
        if edit.case_ids:
            changed = len(edit.case_ids) - edit.added
            parts = [trn("Changed {n} case.", "Changed {n} cases.", changed)] * bool(changed)
            text = " ".join(parts + [trn("Added {n} case.", "Added {n} cases.", edit.added)] * bool(edit.added))
            self._page.notice.say(text, "good", (tr("Undo"), self._page.commands.actions["undo"].trigger))
        else:
            self._page.notice.say(tr("Nothing needed changing."))
        await self._backend.refresh()
        return edit

    async def _job[T](self, service: Callable[..., T], *arguments: Any, size: int) -> T:
        arguments = (self._page.dataset_id, *arguments)
        return await self._page.work(tr("Working…"), service, *arguments, cases=size)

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
                count = await self._job(cases.export_cases, path, ids, size=len(ids))
                dialog.notice.say(
                    trn("Exported {n} case to {file}", "Exported {n} cases to {file}", count, file=path), "good"
                )
            except EvaldeskError as error:
                dialog.show_error(error)

    def _selected_range(self) -> tuple[Sequence[int], list[str]]:
        if not self._table.is_selection_rectangular():
            raise InvalidInput(tr("Select the same columns in every row."))
        return self._table.selected_keys(), self._table.selected_fields()

    def _workspace_size(self) -> int:
        return sum(dataset.total_cases for dataset in self._backend.datasets.values())


def _clipboard_text() -> str:
    if not (text := QGuiApplication.clipboard().text()):
        raise InvalidInput(tr("The clipboard holds no text."))
    return text
