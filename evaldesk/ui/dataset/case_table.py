"""The table of cases: cells are selected, typed in, copied and pasted as in a spreadsheet."""

from collections.abc import Sequence
from itertools import chain
from math import ceil
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractItemModel, QEvent, QObject, QRect, Qt, Signal
from PySide6.QtGui import QFocusEvent, QInputMethodEvent, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QAbstractItemDelegate, QStyleOptionViewItem, QWidget

from evaldesk.domain.case_fields import FIELD_LABELS, LINE_FIELDS
from evaldesk.domain.cases import CUSTOM_PREFIX, Case, field_label
from evaldesk.domain.cells import to_cell
from evaldesk.domain.datasets import Dataset
from evaldesk.domain.findings import FindingKind
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.templates import field_text
from evaldesk.domain.text.normalization import one_line
from evaldesk.services.datasets.cases import load_cases
from evaldesk.services.datasets.dataset_check import flagged_kinds
from evaldesk.ui.backend import Backend
from evaldesk.ui.dataset.finding_badge import finding_badge
from evaldesk.ui.shortcut_guard import is_window_shortcut
from evaldesk.ui.widgets.cell_painter import CellPainter
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import Cell, Column, Index, TableRow, case_number_column
from evaldesk.ui.widgets.text_box import TextBox

_ALWAYS_SHOWN = ("input", "expected_output")
_WIDE_FIELDS = ("input", "expected_output", "actual_output")
_ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_TAB_KEYS = (Qt.Key.Key_Tab, Qt.Key.Key_Backtab)
_ROW_STEPS: dict[int | None, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
_TYPING_EVENTS = (QEvent.Type.KeyPress, QEvent.Type.ShortcutOverride, QEvent.Type.InputMethod)
_COMMAND_MODIFIERS = (
    Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier
)
_MOST_LINES_IN_VIEW = 4
_FINDING_KEY = "problem"


class _EditedCell(NamedTuple):
    case_id: int
    key: str
    text: str
    """As it was last reported, or else as it was opened."""


class _CellEditing(CellPainter):
    """The table's delegate, which opens a text box on a cell and handles the keys that end the typing."""

    def __init__(self, table: CaseTable) -> None:
        super().__init__(table, table.rows)
        self._table = table
        self.box: TextBox | None = None
        self.is_replacing_cell = False
        """The open editor was begun by typing, and takes its keys from the table."""
        self._cell = _EditedCell(0, "", "")
        self._cell_area = QRect()

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        column = self._rows.columns[index.column()]
        row = self._rows.row_at(index.row())
        self.box = TextBox(column.title)
        self.box.setParent(parent)
        self.box.setProperty("kind", "cell")
        self.box.setMinimumHeight(1)
        self.box.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.box.document().documentLayout().documentSizeChanged.connect(self._fit_box)
        text = to_cell(column.key, row.item.content.field(column.key)) if row else ""
        self.box.set_text(text)
        # Typing replaces the cell, as in a spreadsheet; F2 and a double click go on from its end.
        if self.is_replacing_cell:
            self.box.selectAll()
            # Qt gives a new editor the focus unless it is disabled. See `CaseTable._type_over`.
            self.box.setEnabled(False)
        else:
            self.box.moveCursor(QTextCursor.MoveOperation.End)
        self._cell = _EditedCell(self._rows.keys[index.row()], column.key, text)
        return self.box

    def destroyEditor(self, editor: QWidget, index: Index) -> None:
        if editor is self.box:
            self.box = None
            self.is_replacing_cell = False
        super().destroyEditor(editor, index)

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        """Do nothing, since a row that reloads must not overwrite what is being typed."""

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        assert isinstance(editor, TextBox)
        editor.finish_composition()
        if editor.text() != self._cell.text:
            self._cell = self._cell._replace(text=editor.text())
            self._table.cell_typed.emit(self._cell.case_id, self._cell.key, self._cell.text)

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: Index) -> None:
        self._cell_area = QRect(option.rect)
        self._fit_box()

    def _fit_box(self) -> None:
        """Cover the cell, and the rows below it only as far as the text needs. A click on those must reach them."""
        if not self.box:
            return
        lines = min(ceil(self.box.document().size().height()), _MOST_LINES_IN_VIEW)
        area = QRect(self._cell_area)
        if lines > 1:
            area.setHeight(area.height() * lines)
        area.moveBottom(min(area.bottom(), self._table.viewport().height() - 1))
        self.box.setGeometry(area)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        key = event.key() if isinstance(event, QKeyEvent) and event.type() is QEvent.Type.KeyPress else None
        if key in _TAB_KEYS:
            self._table.finish_typing()
            if key == Qt.Key.Key_Backtab:
                self._table.move_sideways(-1)
            elif not self._table.move_sideways(1):
                self._table.move_to_next_row()
            return True
        if key in _ROW_STEPS and self._table.typed_over_box():
            self._table.finish_typing()
            position = self._table.currentIndex().row() + _ROW_STEPS[key]
            if 0 <= position < len(self._rows.keys):
                self._table.select_position(position, self._table.currentIndex().column())
            return True
        if key in _ENTER_KEYS:
            assert isinstance(watched, TextBox) and isinstance(event, QKeyEvent)
            if event.modifiers() & (Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.AltModifier):
                watched.insertPlainText("\n")
            else:
                self._table.finish_typing()
                self._table.move_down()
            return True
        return super().eventFilter(watched, event)


class CaseTable(Table):
    """A dataset's cases, with a column for each field. It saves nothing itself, and reports what is typed."""

    cell_typed = Signal(int, str, str)
    """The case's id, the field's key, and the new text."""
    ran_past_end = Signal()
    """Enter or Tab went on from the last row."""
    delete_pressed = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__(tr("Cases"), self._load_rows)
        self._backend = backend
        self._dataset_id = 0
        self._first_typed_column: int | None = None
        self.editing = _CellEditing(self)
        self.setItemDelegate(self.editing)
        self.setSelectionBehavior(Table.SelectionBehavior.SelectItems)
        self.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.allow_sorting()
        self.set_empty_text(tr("Loading…"))

    def present(self, dataset: Dataset, ids: Sequence[int], *, is_editable: bool) -> None:
        is_same_dataset = dataset.id == self._dataset_id
        columns = _columns(dataset, is_editable=is_editable)
        if ids != self.rows.keys:
            self.finish_typing()
        elif self.editing.box and is_same_dataset:
            # A column that comes or goes must not cut the typing short. The next change shows it.
            columns = list(self.rows.columns)
        self._dataset_id = dataset.id
        self.rows.show(columns, ids, same_subject=is_same_dataset)
        self.show_sort_order()

    def move_sideways(self, step: int) -> bool:
        """Go to the next or previous field in the row. False if there is none."""
        index = self.currentIndex()
        if not index.isValid() or not self.column_of("input") <= index.column() + step < len(self.rows.columns):
            return False
        start = self._first_typed_column
        self.select_position(index.row(), index.column() + step)
        self._first_typed_column = index.column() if start is None else start
        return True

    def move_down(self) -> None:
        """Go to the next row, in the column where a series of tabs began, as in a spreadsheet."""
        position = self.currentIndex().row() + 1
        if position < len(self.rows.keys):
            self.select_position(position, self._first_typed_column)
        else:
            self.ran_past_end.emit()

    def move_to_next_row(self) -> None:
        self._first_typed_column = self.column_of("input")
        self.move_down()

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self._first_typed_column = None

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Tab moves along the row. At its end it leaves the table, so that the keyboard is not trapped here."""
        if self.hasFocus() and self.move_sideways(1 if forward else -1):
            return True
        return super().focusNextPrevChild(forward)

    def field_keys(self, start: int = 0) -> list[str]:
        """The keys of the fields that have a column, from the column `start` on."""
        return [column.key for column in self.rows.columns[start:] if column.key not in ("", _FINDING_KEY)]

    def selected_columns(self) -> list[int]:
        ranges = (range(part.left(), part.right() + 1) for part in self.selected_ranges())
        return sorted(set(chain.from_iterable(ranges)))

    def selected_fields(self) -> list[str]:
        """The keys of the selected fields. Selecting only a case's number stands for all of them."""
        chosen = {self.rows.columns[position].key for position in self.selected_columns()}
        return [key for key in self.field_keys() if key in chosen] or self.field_keys()

    def is_selection_rectangular(self) -> bool:
        cells = sum(part.width() * part.height() for part in self.selected_ranges())
        return cells >= len(self.selected_keys()) * len(self.selected_columns())

    def finish_typing(self) -> None:
        if box := self.editing.box:
            self.commitData(box)
            self.closeEditor(box, QAbstractItemDelegate.EndEditHint.NoHint)

    def typed_over_box(self) -> TextBox | None:
        """The open editor, if it was begun by typing and so takes its keys from the table."""
        return self.editing.box if self.editing.is_replacing_cell else None

    def event(self, event: QEvent) -> bool:
        if event.type() in _TYPING_EVENTS and (box := self.typed_over_box()) and not is_window_shortcut(event):
            return self.editing.eventFilter(box, event) or box.event(event)
        return super().event(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if self.typed_over_box() and event.reason() is not Qt.FocusReason.PopupFocusReason:
            self.finish_typing()
        super().focusOutEvent(event)

    def inputMethodQuery(self, query: Qt.InputMethodQuery) -> Any:
        # Qt goes by the current cell. An input method that is told "no" as the focus arrives does not ask again.
        return True if query is Qt.InputMethodQuery.ImEnabled else super().inputMethodQuery(query)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        if event.preeditString() or event.commitString():
            self._type_over(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.delete_pressed.emit()
        elif event.key() in _ENTER_KEYS and not self.editing.box:
            self.edit(self.currentIndex(), Table.EditTrigger.AllEditTriggers, event)
        elif _is_typing(event):
            self._type_over(event)
        else:
            super().keyPressEvent(event)

    def _type_over(self, event: QEvent) -> None:
        """Open an editor in which the typing replaces the cell.

        An input method drops the syllable that it is composing when the focus moves. So the table keeps the focus, and
        passes the typing on. `setFocusProxy` would do that, but PySide then takes the table for the editor's child.
        """
        if self.editing.box:
            return
        self.editing.is_replacing_cell = True
        self.edit(self.currentIndex(), Table.EditTrigger.AllEditTriggers, event)
        if box := self.typed_over_box():
            box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            box.setEnabled(True)
            # For its text cursor to show.
            box.focusInEvent(QFocusEvent(QEvent.Type.FocusIn))
            box.event(event)
        else:
            self.editing.is_replacing_cell = False

    async def _load_rows(self, ids: Sequence[int]) -> list[TableRow | None]:
        columns = self.rows.columns
        cases = {case.id: case for case in await self._backend.call(load_cases, self._dataset_id, ids)}
        flagged = await self._backend.call(flagged_kinds, ids) if self.column_of(_FINDING_KEY) else {}
        return [
            _row(cases[case_id], flagged.get(case_id, []), columns) if case_id in cases else None for case_id in ids
        ]


def _is_typing(event: QKeyEvent) -> bool:
    is_command = bool(event.modifiers() & _COMMAND_MODIFIERS)
    return bool(event.text()) and event.text().isprintable() and not is_command


def _columns(dataset: Dataset, *, is_editable: bool) -> list[Column]:
    columns = [case_number_column(dataset.last_order)]
    if dataset.open_findings:
        columns.append(Column(tr("Finding"), 13, is_badge=True, key=_FINDING_KEY, is_sortable=False))
    standard_keys = [key for key in FIELD_LABELS if key in _ALWAYS_SHOWN or key in dataset.field_keys]
    custom_keys = [key for key in dataset.field_keys if key.startswith(CUSTOM_PREFIX)]
    for key in standard_keys + custom_keys:
        width = 26 if key in _WIDE_FIELDS else 10
        columns.append(Column(field_label(key), width, grows=True, is_editable=is_editable, key=key))
    return columns


def _row(case: Case, kinds: list[FindingKind], columns: Sequence[Column]) -> TableRow:
    cells: list[Cell] = [(str(case.case_order), "muted")]
    for column in columns[1:]:
        if column.key == _FINDING_KEY:
            cells.append(finding_badge(kinds))
        elif text := one_line(_cell_text(case, column.key)):
            cells.append(text if column.key in _WIDE_FIELDS else (text, "muted"))
        elif column.key == "expected_output":
            cells.append((tr("(empty)"), "faint"))
        else:
            cells.append("")
    return TableRow(cells, case)


def _cell_text(case: Case, key: str) -> str:
    return " · ".join(case.content.field(key)) if key in LINE_FIELDS else field_text(case.content, key)
