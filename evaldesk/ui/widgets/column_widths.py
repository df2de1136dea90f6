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

_TITLE_SLACK_PIXELS = 4


class ColumnWidths(QObject):
    """Sizes a table's columns, and keeps the widths that the user dragged in the preferences."""

    def __init__(self, table: QTableView) -> None:
        super().__init__(table)
        self._table = table
        self._header = table.horizontalHeader()
        self._columns: Sequence[Column] = ()
        self._is_dragged = False
        # Qt reports every resize alike. Only one with the mouse button down, and not made here, is a drag.
        self._is_pressed = False
        self._is_setting = False
        self._fitted_width = 0
        self.reset = QAction(tr("Reset Column Widths"), self, visible=False)
        self.reset.triggered.connect(self._forget)
        self._header.setMinimumSectionSize(2 * PADDING)
        self._header.viewport().installEventFilter(self)
        self._header.sectionResized.connect(self._note_drag)

    def show(self, columns: Sequence[Column]) -> None:
        self._columns = columns
        dragged = json.loads(str(preferences().value(self._preference_key, "[]"))) if columns else []
        self._mark_dragged(bool(dragged))
        if dragged:
            self._set(dragged)
        else:
            self._fit()

    def follow_width(self) -> bool:
        """Fit the columns to the table's present width. Returns whether they had to change."""
        if self._is_dragged or self._width_to_fill() == self._fitted_width:
            return False
        self._fit()
        return True

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease):
            self._is_pressed = event.type() is QEvent.Type.MouseButtonPress
        return False

    @property
    def _preference_key(self) -> str:
        # A hash, since a custom column's title is the user's text.
        titles = repr([self._table.accessibleName(), *(column.title for column in self._columns)])
        return f"columns/{blake2b(titles.encode(), digest_size=8).hexdigest()}"

    def _width_to_fill(self) -> int:
        """The width that the columns share.

        The viewport's width depends on the scroll bars, as they do on the columns, so it would flip forever.
        """
        table = self._table
        room = table.maximumViewportSize()
        may_scroll = table.verticalScrollBarPolicy() is not Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        if may_scroll and table.verticalHeader().length() > room.height():
            return room.width() - table.verticalScrollBar().sizeHint().width()
        return room.width()

    def _fit(self) -> None:
        """Give each column its least width, and share the rest among those that grow."""
        self._fitted_width = self._width_to_fill()
        least_widths = [self._least_width(column) for column in self._columns]
        spare = max(0, self._fitted_width - sum(least_widths))
        # Squared, so that the columns of long text get most of it.
        shares = [column.width**2 if column.grows else 0 for column in self._columns]
        all_shares = sum(shares) or 1
        self._set([least + spare * share // all_shares for least, share in zip(least_widths, shares, strict=True)])

    def _least_width(self, column: Column) -> int:
        content_width = column.width * self._table.fontMetrics().horizontalAdvance("0")
        if column.grows:
            # It also gives way, by up to a third, before a scroll bar appears.
            content_width = content_width * 2 // 3
        title_font = QFont(self._table.font())
        title_font.setWeight(QFont.Weight.DemiBold)
        title_width = QFontMetrics(title_font).size(0, column.heading).width() + _TITLE_SLACK_PIXELS
        return max(content_width, title_width) + 2 * PADDING

    def _set(self, widths: Sequence[int]) -> None:
        self._is_setting = True
        for position, width in enumerate(widths):
            self._header.resizeSection(position, width)
        self._is_setting = False

    def _mark_dragged(self, is_dragged: bool) -> None:
        self._is_dragged = is_dragged
        self.reset.setVisible(is_dragged)
        self._header.setStretchLastSection(is_dragged)

    def _note_drag(self) -> None:
        if self._is_pressed and not self._is_setting:
            self._mark_dragged(True)
            widths = [self._header.sectionSize(position) for position in range(len(self._columns))]
            preferences().setValue(self._preference_key, json.dumps(widths))

    def _forget(self) -> None:
        preferences().remove(self._preference_key)
        self.show(self._columns)
