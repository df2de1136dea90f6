"""Sending outputs out on a sheet, and taking a filled one back in."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from evaldesk.domain.cases import field_label
from evaldesk.domain.grades import VERDICT_OF_LABEL
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.runs import Run
from evaldesk.domain.text.normalization import one_line
from evaldesk.presentation.grade_wording import sheet_text
from evaldesk.presentation.wording import verdict_text
from evaldesk.services.results.grade_sheets import SheetPreview, export_sheet, preview_sheet
from evaldesk.ui.grading.grading import Grading
from evaldesk.ui.page import Page
from evaldesk.ui.widgets.basics import label
from evaldesk.ui.widgets.dialogs import Dialog, accepted, choose_file
from evaldesk.ui.widgets.layouts import fit_on_screen
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, TableRow

_MOST_BAD_ROWS_SHOWN = 5


class SheetDialog(Dialog):
    """The grades that a sheet would give, and the rows that cannot be used."""

    def __init__(self, parent: QWidget, preview: SheetPreview) -> None:
        super().__init__(parent, tr("Import grades"), tr("Import"))
        self._preview = preview
        self.summary = label(sheet_text(len(preview.grades), preview.unchanged, preview.blank), wrap=True)
        self.table = Table(tr("Grades"), self._load_rows)
        columns = [
            Column("#", 7, alignment=RIGHT),
            Column(field_label("input"), 30, grows=True),
            Column(tr("Result"), 11, is_badge=True),
            Column(tr("Grade"), 11, is_badge=True),
            Column(tr("Note"), 18, grows=True),
        ]
        self.table.rows.show(columns, range(len(preview.grades)))
        self.arrange(self.summary, self.table)
        if bad_rows := preview.bad_rows:
            count = trn("{n} row cannot be used.", "{n} rows cannot be used.", len(bad_rows))
            self.notice.say("\n".join([count, *map(str, bad_rows[:_MOST_BAD_ROWS_SHOWN])]), "warning")
        self.confirm.setEnabled(bool(preview.grades))
        fit_on_screen(self, 860, 600)

    async def _load_rows(self, positions: Sequence[int]) -> list[TableRow]:
        rows = []
        for position in positions:
            change, order, question, verdict = self._preview.grades[position]
            grade = verdict_text(VERDICT_OF_LABEL[change.label])
            rows.append(TableRow([str(order), question, verdict_text(verdict), grade, one_line(change.note)]))
        return rows


async def export_with_dialog(page: Page, run: Run, case_ids: Sequence[int] | None) -> None:
    if path := await choose_file(page, tr("Export a sheet to grade"), [tr("Excel workbook") + " (*.xlsx)"], run.name):
        await page.call_with_progress(tr("Exporting…"), export_sheet, run.id, path, case_ids, cases=run.total)
        page.report_export(path)


async def import_with_dialog(grading: Grading, run: Run) -> None:
    page = grading.page
    if not (path := await choose_file(page, tr("Import grades"), [tr("Sheets") + " (*.xlsx *.csv *.tsv *.txt)"])):
        return
    preview = await page.call_with_progress(tr("Reading the sheet…"), preview_sheet, run.id, path, cases=run.total)
    if await accepted(SheetDialog(page, preview)):
        await grading.give(run.id, preview.changes)
        await page.backend.refresh()
        done = trn("{n} grade is imported.", "{n} grades are imported.", len(preview.grades))
        page.notice.say(done, "good", (tr("Undo"), grading.undo))
