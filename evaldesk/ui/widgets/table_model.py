"""A table that holds only keys, and loads the rows that come into view."""

from collections.abc import Awaitable, Callable, Sequence
from textwrap import wrap
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from evaldesk.domain.text.normalization import one_line
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import tooltip

type Index = QModelIndex | QPersistentModelIndex
type Cell = str | tuple[str, str]
"""Text, or text with its tone."""

# Looking up a Qt enum is slow, and `data` and `flags` run for every cell in view.
_DISPLAY = Qt.ItemDataRole.DisplayRole
_TOOLTIP = Qt.ItemDataRole.ToolTipRole
_ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole
_READ_ONLY = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _READ_ONLY | Qt.ItemFlag.ItemIsEditable
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_NO_PARENT = QModelIndex()
_LONGEST_HEADING = 26
_MOST_HEADING_LINES = 3
_PAGE_ROWS = 100
_PAGES_KEPT = 12
# Dragging the scroll bar passes many pages that nobody will see.
_MOST_QUEUED_PAGES = 3
_EXPORT_BATCH_ROWS = 1000


class Column(NamedTuple):
    """How one column of a table looks and behaves."""

    title: str
    width: int
    """In characters. A column that grows also shares the spare room."""
    grows: bool = False
    alignment: Qt.AlignmentFlag = LEFT
    is_badge: bool = False
    is_editable: bool = False
    key: str = ""
    is_sortable: bool = True
    wraps: bool = False
    """Its title takes two lines, to leave the room to other columns."""
    is_a_name: bool = False
    """Its title is a name whose end may be all that tells it from the next, so it takes the lines that it needs."""

    @property
    def heading(self) -> str:
        if self.is_a_name:
            return "\n".join(wrap(self.title, self.width, max_lines=_MOST_HEADING_LINES, placeholder="…"))
        title = one_line(self.title, _LONGEST_HEADING)
        return "\n".join(title.rsplit(" ", 1)) if self.wraps else title


def case_number_column(highest_number: int) -> Column:
    return Column("#", len(str(highest_number)) + 1, alignment=RIGHT)


def cell_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell[0]


class TableRow(NamedTuple):
    cells: Sequence[Cell]
    item: Any = None
    """What the row stands for, such as a case."""
    tint: str = ""
    """The tone of its background."""

    def cell(self, column: int) -> Cell:
        # The row may have been loaded just before the columns changed.
        return self.cells[column] if column < len(self.cells) else ""


type Loader = Callable[[Sequence[int]], Awaitable[Sequence[TableRow | None]]]
"""Gives a row for each key, or None for one that is gone."""


class TableModel(QAbstractTableModel):
    """Holds a key for every row, and a cache of the pages of rows that were last in view."""

    def __init__(self, parent: QObject, load: Loader | None = None) -> None:
        super().__init__(parent)
        self.columns: Sequence[Column] = ()
        self.keys: Sequence[int] = ()
        self._load = load
        self._pages: dict[int, Sequence[TableRow | None]] = {}
        self._requested_pages: set[int] = set()
        """The pages that were loaded or queued since the last `show`."""
        self._queued_pages: list[int] = []
        self._is_loading = False
        self._generation = 0
        """Counts the calls of `show`, so that rows which were asked for before one can be dropped."""

    def show(self, columns: Sequence[Column], keys: Sequence[int], *, same_subject: bool = True) -> None:
        """List these keys, and load their rows anew.

        If nothing else has changed, the old rows stay on screen until the new ones arrive.
        """
        self._generation += 1
        self._requested_pages.clear()
        self._queued_pages.clear()
        if same_subject and columns == self.columns and keys == self.keys:
            self._emit_rows_changed(0, len(keys))
            return
        self.beginResetModel()
        self.columns = columns
        self.keys = keys
        self._pages = {}
        self.endResetModel()

    def show_rows(self, columns: Sequence[Column], rows: dict[int, TableRow]) -> None:
        """Show a short list whose rows are all at hand, by key."""
        listed = list(rows.values())
        self.show(columns, list(rows))
        self._pages = {
            start // _PAGE_ROWS: listed[start : start + _PAGE_ROWS] for start in range(0, len(listed), _PAGE_ROWS)
        }
        self._emit_rows_changed(0, len(listed))

    def row_at(self, position: int) -> TableRow | None:
        """The row, or None until it is loaded. Asking for it starts the loading."""
        page, offset = divmod(position, _PAGE_ROWS)
        if self._load and page not in self._requested_pages:
            self._requested_pages.add(page)
            self._queued_pages.append(page)
            if not self._is_loading:
                self._is_loading = True
                self._load_queued_pages()
        rows = self._pages.get(page)
        return rows[offset] if rows and offset < len(rows) else None

    async def every_row(self) -> list[TableRow]:
        rows: list[TableRow | None] = []
        if self._load:
            for start in range(0, len(self.keys), _EXPORT_BATCH_ROWS):
                rows += await self._load(self.keys[start : start + _EXPORT_BATCH_ROWS])
        else:
            for page in self._pages.values():
                rows += page
        return [row for row in rows if row]

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.keys)

    def columnCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        if not index.isValid():
            return Qt.ItemFlag.NoItemFlags
        return _EDITABLE if self.columns[index.column()].is_editable else _READ_ONLY

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _TOOLTIP) or not index.isValid():
            return None
        row = self.row_at(index.row())
        if not row:
            return None
        cell = row.cell(index.column())
        # As `cell_text`, without the cost of a call.
        text = cell if isinstance(cell, str) else cell[0]
        if role == _DISPLAY:
            return text
        # A column gives way by up to a third of its width.
        may_be_cut = len(text) > self.columns[index.column()].width * 2 // 3
        return tooltip(text) if may_be_cut else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation is not Qt.Orientation.Horizontal or not 0 <= section < len(self.columns):
            return None
        if role == _DISPLAY:
            return self.columns[section].heading
        return self.columns[section].alignment if role == _ALIGNMENT else None

    @task
    async def _load_queued_pages(self) -> None:
        """Load the last few pages that were asked for, newest first."""
        try:
            while self._queued_pages and self._load:
                self._requested_pages.difference_update(self._queued_pages[:-_MOST_QUEUED_PAGES])
                del self._queued_pages[:-_MOST_QUEUED_PAGES]
                page = self._queued_pages.pop()
                generation = self._generation
                rows = await self._load(self.keys[page * _PAGE_ROWS : (page + 1) * _PAGE_ROWS])
                if generation == self._generation:
                    self._keep(page, rows)
        finally:
            self._is_loading = False

    def _keep(self, page: int, rows: Sequence[TableRow | None]) -> None:
        """Cache a page as the newest, and drop the oldest if there are too many."""
        self._pages.pop(page, None)
        self._pages[page] = rows
        if len(self._pages) > _PAGES_KEPT:
            oldest = next(iter(self._pages))
            del self._pages[oldest]
            self._requested_pages.discard(oldest)
            self._emit_rows_changed(oldest * _PAGE_ROWS, (oldest + 1) * _PAGE_ROWS)
        self._emit_rows_changed(page * _PAGE_ROWS, (page + 1) * _PAGE_ROWS)

    def _emit_rows_changed(self, start: int, end: int) -> None:
        end = min(end, len(self.keys))
        if start < end and self.columns:
            self.dataChanged.emit(self.index(start, 0), self.index(end - 1, len(self.columns) - 1))
