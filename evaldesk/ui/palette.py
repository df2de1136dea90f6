"""The command palette: every command, dataset, run and saved item, by typing part of its name."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from evaldesk.domain.i18n import tr
from evaldesk.domain.text import composed
from evaldesk.ui.widgets.basics import column
from evaldesk.ui.widgets.controls import LineEdit
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, TableRow

_MOVING_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class Entry(NamedTuple):
    title: str
    detail: str
    run: Callable[[], object]


class Palette(QDialog):
    def __init__(self, parent: QWidget, entries: Sequence[Entry]) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Go to Anything"))
        self._entries = entries
        self.search, self.table = LineEdit(tr("Type a command, dataset or run")), Table(tr("Results"))
        self.search.setAccessibleName(self.search.placeholderText())
        self.search.installEventFilter(self)
        self.search.textChanged.connect(self._list)
        self.search.returnPressed.connect(self.accept)
        self.table.clicked.connect(self.accept)
        self.table.horizontalHeader().hide()
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(self.search, self.table, margin=12))
        self.resize(620, 440)
        self._list()

    @property
    def chosen(self) -> Entry | None:
        return None if (position := self.table.current_key()) is None else self._entries[position]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() is QEvent.Type.KeyPress and event.key() in _MOVING_KEYS:
            return QApplication.sendEvent(self.table, event)
        return False

    def _list(self) -> None:
        words = composed(self.search.text()).casefold().split()
        found = [
            (n, entry)
            for n, entry in enumerate(self._entries)
            if all(word in f"{entry.title} {entry.detail}".casefold() for word in words)
        ]
        found.sort(key=lambda pair: not pair[1].title.casefold().startswith(" ".join(words)))
        columns = [Column("", 30, grows=True), Column(" ", 20, alignment=RIGHT)]
        self.table.rows.show_rows(columns, {n: TableRow([entry.title, (entry.detail, "muted")]) for n, entry in found})
        if found:
            self.table.select_position(0)
