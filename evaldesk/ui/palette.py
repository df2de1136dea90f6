"""The command palette: every command, button, dataset, run and saved item, by typing part of its name."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QDialog, QPushButton, QTabWidget, QWidget

from evaldesk.domain.i18n import tr
from evaldesk.domain.items import ItemKind
from evaldesk.domain.text.normalization import composed
from evaldesk.ui.page import Destination, Page
from evaldesk.ui.pages import SECTIONS
from evaldesk.ui.widgets.layouts import column, fit_on_screen
from evaldesk.ui.widgets.query_edit import QueryEdit
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, TableRow

_MOVING_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
_SECTION_OF = {
    ItemKind.PROMPT: "prompts",
    ItemKind.COLLECTION: "metrics",
    ItemKind.MODEL: "settings",
    ItemKind.CONNECTION: "settings",
}


class Entry(NamedTuple):
    """One line of the palette. With an `obstacle` it is shown, but cannot be chosen."""

    title: str
    detail: str
    run: Callable[[], object]
    obstacle: str = ""


def palette_entries(page: Page, go: Callable[[Destination], object]) -> list[Entry]:
    backend = page.backend
    commands = page.commands
    return [
        *(
            Entry(action.text(), action.shortcut().toString(), action.trigger, commands.obstacles[command_id])
            for command_id, action in commands.actions.items()
            if command_id != "palette"
        ),
        *_page_entries(page),
        *(
            Entry(dataset.name, tr("Dataset"), partial(go, Destination("dataset", dataset.id)))
            for dataset in backend.live_datasets()
        ),
        *(
            Entry(run.name, f"{tr('Run')}  ·  {run.dataset_name}", partial(go, Destination("run", run.id)))
            for run in backend.runs.values()
        ),
        *(
            Entry(experiment.name, tr("Experiment"), partial(go, Destination("experiment", experiment.id)))
            for experiment in backend.experiments.values()
        ),
        *(
            Entry(item.name, tr(SECTIONS[section][0]), partial(go, Destination(section, detail=item.id)))
            for item in backend.items.values()
            if (section := _SECTION_OF.get(item.kind))
        ),
    ]


def _page_entries(page: Page) -> Iterator[Entry]:
    """The tabs in view, and the buttons that stand for no command."""
    here = tr("On this page")
    for tabs in filter(QWidget.isVisible, page.findChildren(QTabWidget)):
        for position in filter(tabs.isTabVisible, range(tabs.count())):
            yield Entry(tabs.tabText(position), here, partial(_use, tabs, partial(tabs.setCurrentIndex, position)))
    for made in filter(QWidget.isVisible, page.findChildren(QPushButton)):
        if made.text() and made.isEnabled() and made.objectName() not in page.commands.actions:
            yield Entry(made.text().replace("&&", "&"), here, partial(_use, made, made.click))


def _use(control: QWidget, action: Callable[[], object]) -> None:
    control.setFocus()
    action()


class Palette(QDialog):
    """A search box over a list of entries."""

    def __init__(self, parent: QWidget, entries: Sequence[Entry]) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Go to Anything"))
        self._entries = entries
        self.search = QueryEdit(tr("Type a command, dataset or run"))
        self.table = Table(tr("Results"))
        self.search.installEventFilter(self)
        self.search.query_changed.connect(self._list)
        self.search.returnPressed.connect(self._choose)
        self.table.clicked.connect(self._choose)
        self.table.horizontalHeader().hide()
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(self.search, self.table, margin=12))
        self.table.set_empty_text(tr("Nothing matches."))
        fit_on_screen(self, 620, 440)
        self._list()

    @property
    def chosen(self) -> Entry | None:
        return None if (position := self.table.current_key()) is None else self._entries[position]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() is QEvent.Type.KeyPress and event.key() in _MOVING_KEYS:
            return QApplication.sendEvent(self.table, event)
        return False

    def _choose(self) -> None:
        if self.chosen and not self.chosen.obstacle:
            self.accept()

    def _list(self) -> None:
        words = composed(self.search.query()).casefold().split()
        found = [
            position
            for position, entry in enumerate(self._entries)
            if all(word in f"{entry.title} {entry.detail}".casefold() for word in words)
        ]

        def rank(position: int) -> tuple[bool, bool]:
            """Entries that can be used come first, and among them those that begin with what was typed."""
            entry = self._entries[position]
            return bool(entry.obstacle), not entry.title.casefold().startswith(" ".join(words))

        found.sort(key=rank)
        columns = [Column("", 24, grows=True), Column(" ", 24, grows=True, alignment=RIGHT)]
        self.table.rows.show_rows(columns, {position: _row(self._entries[position]) for position in found})
        if found:
            self.table.select_position(0)


def _row(entry: Entry) -> TableRow:
    if entry.obstacle:
        return TableRow([(entry.title, "faint"), (entry.obstacle, "faint")])
    return TableRow([entry.title, (entry.detail, "muted")])
