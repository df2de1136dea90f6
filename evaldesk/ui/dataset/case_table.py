"""The table of cases: cells are selected, typed in, copied and pasted as in a spreadsheet."""

from collections.abc import Sequence
from itertools import chain

from PySide6.QtCore import QAbstractItemModel, QEvent, QObject, Qt, Signal
from PySide6.QtGui import QFocusEvent, QInputMethodEvent, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QAbstractItemDelegate, QStyleOptionViewItem, QWidget

from evaldesk.domain.case_fields import FIELD_LABELS
from evaldesk.domain.cases import CUSTOM_PREFIX, Case, field_label
from evaldesk.domain.cells import to_cell
from evaldesk.domain.datasets import Dataset
from evaldesk.domain.findings import SENSITIVE_KINDS, FindingKind
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.templates import field_text
from evaldesk.domain.text.normalization import one_line
from evaldesk.services.datasets.cases import load_cases
from evaldesk.services.datasets.dataset_check import flagged_kinds
from evaldesk.ui.backend import Backend
from evaldesk.ui.shortcut_guard import is_window_shortcut
from evaldesk.ui.widgets.cell_painter import CellPainter
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, Index, TableRow
from evaldesk.ui.widgets.text_box import TextBox

_WIDE_FIELDS = ("input", "expected_output", "actual_output")
_ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_TAB_KEYS = (Qt.Key.Key_Tab, Qt.Key.Key_Backtab)
_ROW_STEPS: dict[int | None, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
_TYPING_EVENTS = (QEvent.Type.KeyPress, QEvent.Type.ShortcutOverride, QEvent.Type.InputMethod)
_COMMAND_MODIFIERS = (
    Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier
)
_PROBLEM_KEY = "problem"


class _CellEditing(CellPainter):
    def __init__(self, table: CaseTable) -> None:
        super().__init__(table, table.rows)
        self._table = table
        self.box: TextBox | None = None
        self.is_replacing_cell = False
        """The open editor was begun by typing, and takes its keys from the table."""
        self._target: tuple[int, str, str] = (0, "", "")

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        column, row = self._rows.columns[index.column()], self._rows.row_at(index.row())
        self.box = TextBox(column.title)
        self.box.setParent(parent)
        text = to_cell(column.key, row.item.content.field(column.key)) if row else ""
        self.box.set_text(text)
        # Typing replaces the cell, as in a spreadsheet; F2 and a double click go on from its end.
        if self.is_replacing_cell:
            self.box.selectAll()
            # Qt gives a new editor the focus unless it is disabled. See `CaseTable._type_over`.
            self.box.setEnabled(False)
        else:
            self.box.moveCursor(QTextCursor.MoveOperation.End)
        self._target = self._rows.keys[index.row()], column.key, text
        return self.box

    def destroyEditor(self, editor: QWidget, index: Index) -> None:
        if editor is self.box:
            self.box = None
            self.is_replacing_cell = False
        super().destroyEditor(editor, index)

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        """A row that reloads must not overwrite what is being typed."""

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        assert isinstance(editor, TextBox)
        editor.finish_composition()
        case_id, key, before = self._target
        if editor.text() != before:
            self._target = case_id, key, editor.text()
            self._table.cell_typed.emit(case_id, key, editor.text())

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: Index) -> None:
        area = option.rect.adjusted(0, 0, 0, option.rect.height() * 2)
        area.moveBottom(min(area.bottom(), self._table.viewport().height() - 1))
        editor.setGeometry(area)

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
            if 0 <= (position := self._table.currentIndex().row() + _ROW_STEPS[key]) < len(self._rows.keys):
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
    cell_typed = Signal(int, str, str)
    ran_past_end = Signal()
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
        keys = [key for key in FIELD_LABELS if key in ("input", "expected_output") or key in dataset.field_keys]
        keys += [key for key in dataset.field_keys if key.startswith(CUSTOM_PREFIX)]
        columns = [
            Column("#", len(str(dataset.last_order)) + 1, alignment=RIGHT),
            *(
                [Column(tr("Finding"), 13, is_badge=True, key=_PROBLEM_KEY, is_sortable=False)]
                if dataset.open_findings
                else []
            ),
            *(
                Column(
                    field_label(key), 26 if key in _WIDE_FIELDS else 10, grows=True, is_editable=is_editable, key=key
                )
                for key in keys
            ),
        ]
        if self.editing.box and dataset.id == self._dataset_id and ids == self.rows.keys:
            # A column that comes or goes must not cut the typing short. The next change shows it.
            columns = list(self.rows.columns)
        elif ids != self.rows.keys:
            self.finish_typing()
        is_same, self._dataset_id = dataset.id == self._dataset_id, dataset.id
        self.rows.show(columns, ids, same_subject=is_same)
        self.show_sort_order()

    def move_sideways(self, step: int) -> bool:
        """False at the row's end."""
        index = self.currentIndex()
        if not index.isValid() or not self.column_of("input") <= index.column() + step < len(self.rows.columns):
            return False
        start = self._first_typed_column
        self.select_position(index.row(), index.column() + step)
        self._first_typed_column = index.column() if start is None else start
        return True

    def move_down(self) -> None:
        """To the column where a run of tabs began, as in a spreadsheet."""
        if (position := self.currentIndex().row() + 1) < len(self.rows.keys):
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
        return (self.hasFocus() and self.move_sideways(1 if forward else -1)) or super().focusNextPrevChild(forward)

    def field_keys(self, start: int = 0) -> list[str]:
        return [column.key for column in self.rows.columns[start:] if column.key not in ("", _PROBLEM_KEY)]

    def selected_columns(self) -> list[int]:
        ranges = (range(part.left(), part.right() + 1) for part in self.selected_ranges())
        return sorted(set(chain.from_iterable(ranges)))

    def selected_fields(self) -> list[str]:
        """Selecting only a case's number stands for all of its fields."""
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
        return self.editing.box if self.editing.is_replacing_cell else None

    def event(self, event: QEvent) -> bool:
        if event.type() in _TYPING_EVENTS and (box := self.typed_over_box()) and not is_window_shortcut(event):
            return self.editing.eventFilter(box, event) or box.event(event)
        return super().event(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if self.typed_over_box() and event.reason() is not Qt.FocusReason.PopupFocusReason:
            self.finish_typing()
        super().focusOutEvent(event)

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
        flagged = await self._backend.call(flagged_kinds, ids) if self.column_of(_PROBLEM_KEY) else {}
        return [
            _row(cases[case_id], flagged.get(case_id, []), columns) if case_id in cases else None for case_id in ids
        ]


def _is_typing(event: QKeyEvent) -> bool:
    is_command = bool(event.modifiers() & _COMMAND_MODIFIERS)
    return bool(event.text()) and event.text().isprintable() and not is_command


def _row(case: Case, kinds: list[FindingKind], columns: Sequence[Column]) -> TableRow:
    cells: list[str | tuple[str, str]] = [(str(case.case_order), "muted")]
    for column in columns[1:]:
        if column.key == _PROBLEM_KEY:
            worst = min(kinds, key=list(FindingKind).index, default=None)
            more = f" +{len(kinds) - 1}" if len(kinds) > 1 else ""
            cells.append((worst.label + more, "bad" if worst in SENSITIVE_KINDS else "warning") if worst else "")
        elif text := one_line(_cell_text(case, column.key)):
            cells.append(text if column.key in _WIDE_FIELDS else (text, "muted"))
        else:
            cells.append((tr("(empty)"), "faint") if column.key == "expected_output" else "")
    return TableRow(cells, case)


def _cell_text(case: Case, key: str) -> str:
    return " · ".join(case.content.accepted_outputs) if key == "accepted_outputs" else field_text(case.content, key)
