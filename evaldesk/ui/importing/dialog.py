"""Previews a file, lets the user correct how it is read, and imports it."""

import asyncio
from math import ceil
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QLayout, QLineEdit, QWidget

from evaldesk.domain.case_fields import FIELD_LABELS
from evaldesk.domain.cases import field_label
from evaldesk.domain.errors import EvaldeskError
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.progress import ignore_progress
from evaldesk.formats.decoding import DETECTED_ENCODINGS, OTHER_ENCODINGS
from evaldesk.formats.mapping import has_rival_outputs
from evaldesk.formats.reading import IMPORT_SUFFIXES, BadRow
from evaldesk.formats.table import ReadOptions
from evaldesk.services.datasets.catalog import DatasetDetails, suggest_name
from evaldesk.services.datasets.file_import import (
    ANSWER_SEPARATORS,
    BadRows,
    ImportReport,
    Preview,
    import_file,
    preview_file,
)
from evaldesk.ui.backend import MANY_BYTES, Backend
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import ElidedLabel, button, combo, set_choices
from evaldesk.ui.widgets.dialogs import Dialog, accepted, choose_file
from evaldesk.ui.widgets.layouts import STRETCH, captioned, fit_on_screen, grid, panel, row, scrolling
from evaldesk.ui.widgets.progress_dialog import run_with_progress
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, TableRow

_MAIN_FIELDS = ("input", "expected_output", "actual_output", "tags")
# The half row shows that there are more.
_FEWEST_ROWS_IN_VIEW = 1.5
_MOST_LISTED_BAD_ROWS = 5000


async def import_with_dialog(
    parent: QWidget, backend: Backend, path: Path | None = None, into: int | None = None
) -> ImportReport | None:
    """Import a file, asking for one if none is given. `into` is the dataset to suggest. None if cancelled."""
    patterns = " ".join(f"*{suffix}" for suffix in IMPORT_SUFFIXES)
    filters = [tr("Datasets") + f" ({patterns})", tr("All files") + " (*)"]
    path = path or await choose_file(parent, tr("Import"), filters)
    if path is None:
        return None
    dialog = ImportDialog(parent, backend, path, into)
    return dialog.report if await accepted(dialog) else None


class ImportDialog(Dialog):
    """Shows how a file will be read, anew after each correction. Once it is accepted, `report` has the outcome."""

    def __init__(self, parent: QWidget, backend: Backend, path: Path, into: int | None) -> None:
        super().__init__(parent, tr("Import {file}", file=path.name), tr("Import"))
        self._backend = backend
        self._path = path
        self._chosen_columns: dict[str, str] = {}
        """The user's choice of a column for each field, over the suggested ones."""
        self._is_large = False
        self._is_ready = False
        self.report: ImportReport | None = None
        self.reading = ElidedLabel("muted")
        self.table = Table(tr("Preview"))
        self.problems = Table(tr("Bad rows"))
        self.problems.setMaximumHeight(self.problems.verticalHeader().defaultSectionSize() * 4 + 4)
        self.skip_bad = QCheckBox()
        self.skip_bad.toggled.connect(self._enable_confirm)
        self.arrange(
            self._build_source_row(into),
            self._build_field_area(),
            self._build_options_row(),
            self.table,
            self.reading,
            self.problems,
            beside_buttons=[self.skip_bad],
        )
        fit_on_screen(self, 940, 660)
        self._sheet_part.hide()
        self._lay_out_fields()
        self._follow_target()
        self._list_bad_rows([])
        self._set_ready(False)
        self._start()

    def _build_source_row(self, into: int | None) -> QLayout:
        own_datasets = [
            (dataset.name, dataset.id)
            for dataset in self._backend.datasets.values()
            if not dataset.deleted_at and dataset.creator == self._backend.workspace.user
        ]
        self.target = combo(tr("Into"))
        set_choices(self.target, [(tr("A new dataset"), None), *own_datasets], into)
        self.target.currentIndexChanged.connect(self._follow_target)
        self.name = QLineEdit()
        encodings = [(name, name) for name in DETECTED_ENCODINGS + OTHER_ENCODINGS]
        self.encoding = combo(tr("Encoding"), [(tr("Detect"), None), *encodings])
        self.encoding.currentIndexChanged.connect(self._read_afresh)
        self.sheet = combo(tr("Sheet"))
        self.sheet.currentIndexChanged.connect(self._read_afresh)
        self._name_part = panel(captioned(tr("Name"), self.name))
        self._encoding_part = panel(captioned(tr("Encoding"), self.encoding))
        self._sheet_part = panel(captioned(tr("Sheet"), self.sheet))
        layout = row(
            captioned(tr("Into"), self.target), self._name_part, self._sheet_part, self._encoding_part, spacing=12
        )
        for position, share in enumerate((1, 2, 1, 1)):
            layout.setStretch(position, share)
        return layout

    def _build_field_area(self) -> QWidget:
        self.columns = {field: combo(field_label(field)) for field in (*_MAIN_FIELDS, *FIELD_LABELS)}
        for box in self.columns.values():
            box.activated.connect(self._choose_column)
        self._field_parts = {field: panel(captioned(field_label(field), box)) for field, box in self.columns.items()}
        self._fields = grid()
        self._field_area = scrolling(self._fields)
        return self._field_area

    def _build_options_row(self) -> QLayout:
        self.has_header = QCheckBox(tr("The file has a header row"))
        self.has_header.setChecked(True)
        self.has_header.toggled.connect(self._read_afresh)
        separators = [(tr("Answers are separated by “{sign}”", sign=sign), sign) for sign in ANSWER_SEPARATORS]
        self.separator = combo(tr("Several right answers"), [(tr("One answer in each reference"), None), *separators])
        self.separator.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.separator.currentIndexChanged.connect(self._preview)
        self._all_fields = button(tr("More Fields"), self._lay_out_fields, icon="caret-down", kind="quiet")
        self._all_fields.setCheckable(True)
        return row(self.has_header, STRETCH, self.separator, self._all_fields)

    @task
    async def _start(self) -> None:
        self._is_large = await asyncio.to_thread(
            lambda: self._path.is_file() and self._path.stat().st_size > MANY_BYTES
        )
        self.name.setText(await self._backend.call(suggest_name, self._path.stem))
        self._preview()

    def _options(self) -> ReadOptions:
        return ReadOptions(
            mapping=dict(self._chosen_columns),
            has_header=self.has_header.isChecked(),
            encoding=self.encoding.currentData(),
            sheet=self.sheet.currentData(),
            answer_separator=self.separator.currentData(),
        )

    def _read_afresh(self) -> None:
        self._chosen_columns.clear()
        self._preview()

    def _choose_column(self) -> None:
        """Keep what is on screen, except that a column moves to the field that was just given it."""
        changed = self.sender()
        assert isinstance(changed, QComboBox)
        for field, box in self.columns.items():
            loses_column = box is not changed and box.currentData() == changed.currentData()
            self._chosen_columns[field] = "" if loses_column else box.currentData()
        self._preview()

    @latest_task
    async def _preview(self) -> None:
        self._set_ready(False)
        self.reading.setText(tr("Reading the file…"))
        try:
            preview = await self._backend.call_with_progress(
                preview_file, self._path, self._options(), large=self._is_large, progress=ignore_progress
            )
        except EvaldeskError:
            self.reading.setText("")
            self.table.rows.show_rows([], {})
            self._list_bad_rows([])
            raise
        if "actual_output" not in self._chosen_columns and has_rival_outputs(
            preview.layout.columns, preview.layout.mapping
        ):
            # As custom columns they all keep their names, which an experiment gives to its variants.
            self._chosen_columns["actual_output"] = ""
            self._preview()
            return
        self._show(preview)

    def _show(self, preview: Preview) -> None:
        layout = preview.layout
        column_choices = [(tr("None"), ""), *((name, name) for name in layout.columns)]
        for field, box in self.columns.items():
            set_choices(box, column_choices, layout.mapping.get(field, ""))
        self._lay_out_fields()
        set_choices(self.sheet, [(name, name) for name in layout.sheets], layout.sheet)
        self._sheet_part.setVisible(len(layout.sheets) > 1)
        self._encoding_part.setVisible(layout.encoding is not None)
        self._show_rows(preview)
        self.reading.setText("  ·  ".join(_reading_notes(preview)))
        self._list_bad_rows(preview.bad_rows)
        self._show_advice(preview)
        if preview.is_whole_file and preview.good_rows:
            self.confirm.setText(trn("Import {n} Case", "Import {n} Cases", preview.good_rows))
        else:
            self.confirm.setText(tr("Import"))
        self._set_ready(preview.good_rows > 0 or not preview.is_whole_file)

    def _show_rows(self, preview: Preview) -> None:
        field_of = {name: field for field, name in preview.layout.mapping.items() if field in FIELD_LABELS}
        columns = [Column(tr("Row"), 4, alignment=RIGHT)]
        tones = []
        for name in preview.layout.columns:
            if name in field_of:
                columns.append(Column(field_label(field_of[name]), 24, grows=True))
                tones.append("text")
            else:
                columns.append(Column(name, 12, grows=True))
                tones.append("muted")
        bad_numbers = {bad_row.number for bad_row in preview.bad_rows}
        rows = {}
        for position, (number, texts) in enumerate(preview.rows):
            cells = [(str(number), "muted"), *zip(texts, tones, strict=True)]
            rows[position] = TableRow(cells, tint="bad" if number in bad_numbers else "")
        self.table.rows.show_rows(columns, rows)

    def _show_advice(self, preview: Preview) -> None:
        sign = preview.likely_separator
        if "input" not in preview.layout.mapping:
            self.notice.say(tr("Choose the column that holds the question."), "warning")
        elif sign and not preview.layout.answer_separator:
            self.notice.say(
                tr("Many references hold “{sign}”. Does it stand between several right answers?", sign=sign),
                action=(tr("Split Them"), lambda: self.separator.setCurrentIndex(self.separator.findData(sign))),
            )
        else:
            self.notice.say("" if preview.rows else tr("The file holds no cases."), "warning")

    def _lay_out_fields(self) -> None:
        """Show the main fields and those that have a column, or all of them on request."""
        shown_count = 0
        for field, part in self._field_parts.items():
            self._fields.removeWidget(part)
            is_shown = field in _MAIN_FIELDS or self._all_fields.isChecked() or bool(self.columns[field].currentData())
            if is_shown:
                self._fields.addWidget(part, *divmod(shown_count, len(_MAIN_FIELDS)))
                shown_count += 1
            else:
                self._fields.addWidget(part, 0, 0)
            part.setVisible(is_shown)
        # The fields scroll where the dialog would outgrow a small screen.
        rows = ceil(shown_count / len(_MAIN_FIELDS))
        row_height = self._field_parts["input"].sizeHint().height() + self._fields.verticalSpacing()
        self._field_area.setMinimumHeight(round(min(rows, _FEWEST_ROWS_IN_VIEW) * row_height))
        self._field_area.setMaximumHeight(rows * row_height)

    def _list_bad_rows(self, rows: list[BadRow]) -> None:
        columns = [Column(tr("Row"), 6, alignment=RIGHT), Column(tr("Problem"), 40, grows=True)]
        listed = [TableRow([str(bad.number), (bad.reason, "bad")]) for bad in rows[:_MOST_LISTED_BAD_ROWS]]
        self.problems.rows.show_rows(columns, dict(enumerate(listed)))
        self.problems.setVisible(bool(rows))
        self.skip_bad.setText(trn("Skip {n} bad row", "Skip {n} bad rows", len(rows)))
        self.skip_bad.setChecked(False)
        self.skip_bad.setVisible(bool(rows))

    def _follow_target(self) -> None:
        self._name_part.setVisible(self.target.currentData() is None)

    def _set_ready(self, is_ready: bool) -> None:
        self._is_ready = is_ready
        self._enable_confirm()

    def _enable_confirm(self) -> None:
        self.confirm.setEnabled(self._is_ready and (self.skip_bad.isHidden() or self.skip_bad.isChecked()))

    @task
    async def submit(self) -> None:
        target = self.target.currentData() or DatasetDetails(self.name.text())
        self._set_ready(False)
        try:
            arguments = (self._path, target, self._options(), self.skip_bad.isChecked())
            self.report = await run_with_progress(
                self, self._backend, tr("Importing…"), import_file, *arguments, large=self._is_large
            )
        except BadRows as error:
            self._list_bad_rows(error.rows)
            self.notice.say(str(error).splitlines()[0], "bad")
            return
        finally:
            self._set_ready(self.report is None)
        if self.report.edit:
            self._backend.record_edit(self.report.edit)
        await self._backend.refresh()
        self.accept()


def _reading_notes(preview: Preview) -> list[str]:
    layout = preview.layout
    notes = list(layout.notes)
    if others := len(layout.columns) - len(set(layout.mapping.values())):
        notes.append(
            trn("{n} other column is kept as a custom column.", "{n} other columns are kept as custom columns.", others)
        )
    if layout.encoding:
        # The user can tell from such a line whether the encoding is right.
        ending = f": {layout.non_ascii_line}" if layout.non_ascii_line else "."
        notes.append(tr("Read as {encoding}", encoding=layout.encoding) + ending)
    return notes
