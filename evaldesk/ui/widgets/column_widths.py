"""A table's columns fill its width until the user drags one. From then on they stay as dragged."""

import json
from collections.abc import Sequence
from hashlib import blake2b

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QFont, QFontMetrics
from PySide6.QtWidgets import QTableView

from evaldesk.domain.i18n import tr
from evaldesk.ui.preferences import preferences
from evaldesk.ui.widgets.cell_painter import PADDING
from evaldesk.ui.widgets.table_model import Column


class ColumnWidths(QObject):
    def __init__(self, table: QTableView) -> None:
        super().__init__(table)
        self._table, self._header = table, table.horizontalHeader()
        self._columns: Sequence[Column] = ()
        self._is_setting = self._is_pressed = False
        self._fitted_width = 0
        self.reset = QAction(tr("Reset Column Widths"), self, visible=False)
        self.reset.triggered.connect(self._forget)
        self._header.setMinimumSectionSize(2 * PADDING)
        self._header.viewport().installEventFilter(self)
        self._header.sectionResized.connect(self._note_drag)

    def show(self, columns: Sequence[Column]) -> None:
        self._columns = columns
        dragged = json.loads(str(preferences().value(self._key, "[]"))) if columns else []
        self._mark_dragged(bool(dragged))
        self._set(dragged or self._fitting())

    def follow_width(self) -> bool:
        """Whether the columns had to change."""
        if self.reset.isVisible() or self._width_to_fill() == self._fitted_width:
            return False
        self._set(self._fitting())
        return True

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease):
            self._is_pressed = event.type() is QEvent.Type.MouseButtonPress
        return False

    @property
    def _key(self) -> str:
        # A hash, since a custom column's title is the user's text.
        titles = repr([self._table.accessibleName(), *(column.title for column in self._columns)])
        return f"columns/{blake2b(titles.encode(), digest_size=8).hexdigest()}"

    def _width_to_fill(self) -> int:
        """Not the viewport's, which depends on the scroll bars, as they do on the columns: they would flip forever."""
        table, room = self._table, self._table.maximumViewportSize()
        has_bar = table.verticalScrollBarPolicy() is not Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        scrolls = has_bar and table.verticalHeader().length() > room.height()
        return room.width() - table.verticalScrollBar().sizeHint().width() * scrolls

    def _fitting(self) -> list[int]:
        metrics, columns, self._fitted_width = self._table.fontMetrics(), self._columns, self._width_to_fill()
        digit = metrics.horizontalAdvance("0")
        font = QFont(self._table.font())
        font.setWeight(QFont.Weight.DemiBold)
        titles = [QFontMetrics(font).size(0, column.heading).width() + 4 for column in columns]
        # A growing column also gives way, by up to a third, before a scroll bar appears.
        least = [
            max(column.width * digit * (2 if column.grows else 3) // 3, title) + 2 * PADDING
            for column, title in zip(columns, titles, strict=True)
        ]
        spare = max(0, self._fitted_width - sum(least))
        shares = sum(column.width**2 for column in columns if column.grows) or 1
        return [
            width + spare * column.width**2 * column.grows // shares
            for column, width in zip(columns, least, strict=True)
        ]

    def _set(self, widths: Sequence[int]) -> None:
        self._is_setting = True
        for position, width in enumerate(widths):
            self._header.resizeSection(position, width)
        self._is_setting = False

    def _mark_dragged(self, is_dragged: bool) -> None:
        self.reset.setVisible(is_dragged)
        self._header.setStretchLastSection(is_dragged)

    def _note_drag(self) -> None:
        if self._is_pressed and not self._is_setting:
            self._mark_dragged(True)
            preferences().setValue(
                self._key, json.dumps(list(map(self._header.sectionSize, range(len(self._columns)))))
            )

    def _forget(self) -> None:
        preferences().remove(self._key)
        self.show(self._columns)
