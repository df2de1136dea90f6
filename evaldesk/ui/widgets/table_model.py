"""A table that holds only keys, and loads the rows that come into view."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from evaldesk.domain.text.normalization import one_line
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import tooltip

Index = QModelIndex | QPersistentModelIndex

_DISPLAY, _TOOLTIP = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole
_ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole
_READ_ONLY = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _READ_ONLY | Qt.ItemFlag.ItemIsEditable
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_NO_PARENT = QModelIndex()
_LONGEST_HEADING = 26
_PAGE = 100
_PAGES_KEPT = 12


class Column(NamedTuple):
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

    @property
    def heading(self) -> str:
        title = one_line(self.title, _LONGEST_HEADING)
        return "\n".join(title.rsplit(" ", 1)) if self.wraps else title


class TableRow(NamedTuple):
    cells: Sequence[str | tuple[str, str]]
    """Text, or text with its tone."""
    item: Any = None
    tint: str = ""

    def cell(self, column: int) -> str | tuple[str, str]:
        """A row may have been loaded just before the columns changed."""
        return self.cells[column] if column < len(self.cells) else ""


Loader = Callable[[Sequence[int]], Awaitable[Sequence[TableRow | None]]]


class TableModel(QAbstractTableModel):
    def __init__(self, parent: QObject, load: Loader | None = None) -> None:
        super().__init__(parent)
        self.columns: Sequence[Column] = ()
        self.keys: Sequence[int] = ()
        self._load = load
        self._pages: dict[int, Sequence[TableRow | None]] = {}
        self._fresh: set[int] = set()
        self._wanted: list[int] = []
        self._is_loading = False
        self._generation = 0

    def show(self, columns: Sequence[Column], keys: Sequence[int], *, same_subject: bool = True) -> None:
        """While the keys stay the same, the old rows stay on screen until the new ones arrive."""
        self._generation += 1
        self._fresh.clear()
        self._wanted.clear()
        if same_subject and columns == self.columns and keys == self.keys:
            self._announce(0, len(keys))
            return
        self.beginResetModel()
        self.columns, self.keys, self._pages = columns, keys, {}
        self.endResetModel()

    def show_rows(self, columns: Sequence[Column], rows: dict[int, TableRow]) -> None:
        """For a short list that is all at hand."""
        listed = list(rows.values())
        self.show(columns, list(rows))
        self._pages = {start // _PAGE: listed[start : start + _PAGE] for start in range(0, len(listed), _PAGE)}
        self._announce(0, len(listed))

    def row_at(self, position: int) -> TableRow | None:
        page, offset = divmod(position, _PAGE)
        if self._load and page not in self._fresh:
            self._fresh.add(page)
            self._wanted.append(page)
            if not self._is_loading:
                self._is_loading = True
                self._load_wanted()
        rows = self._pages.get(page)
        return rows[offset] if rows and offset < len(rows) else None

    async def every_row(self) -> list[TableRow]:
        starts = range(0, len(self.keys), _PAGE * 10)
        pages = (
            [await self._load(self.keys[start : start + _PAGE * 10]) for start in starts]
            if self._load
            else self._pages.values()
        )
        return [row for page in pages for row in page if row]

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.keys)

    def columnCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        if not index.isValid():
            return Qt.ItemFlag.NoItemFlags
        return _EDITABLE if self.columns[index.column()].is_editable else _READ_ONLY

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _TOOLTIP) or not index.isValid() or not (row := self.row_at(index.row())):
            return None
        cell = row.cell(index.column())
        text = cell if isinstance(cell, str) else cell[0]
        return (
            text
            if role == _DISPLAY
            else tooltip(text)
            if len(text) > self.columns[index.column()].width * 2 // 3
            else None
        )

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation is not Qt.Orientation.Horizontal or not 0 <= section < len(self.columns):
            return None
        if role == _DISPLAY:
            return self.columns[section].heading
        return self.columns[section].alignment if role == _ALIGNMENT else None

    @task
    async def _load_wanted(self) -> None:
        """Newest first, and only the last few: dragging the scroll bar passes many pages that nobody will see."""
        try:
            while self._wanted and self._load:
                self._fresh.difference_update(self._wanted[:-3])
                del self._wanted[:-3]
                page, generation = self._wanted.pop(), self._generation
                rows = await self._load(self.keys[page * _PAGE : (page + 1) * _PAGE])
                if generation == self._generation:
                    self._keep(page, rows)
        finally:
            self._is_loading = False

    def _keep(self, page: int, rows: Sequence[TableRow | None]) -> None:
        self._pages.pop(page, None)
        self._pages[page] = rows
        if len(self._pages) > _PAGES_KEPT:
            oldest = next(iter(self._pages))
            del self._pages[oldest]
            self._fresh.discard(oldest)
            self._announce(oldest * _PAGE, (oldest + 1) * _PAGE)
        self._announce(page * _PAGE, (page + 1) * _PAGE)

    def _announce(self, start: int, end: int) -> None:
        end = min(end, len(self.keys))
        if start < end and self.columns:
            self.dataChanged.emit(self.index(start, 0), self.index(end - 1, len(self.columns) - 1))
