"""Both versions of a case that was changed elsewhere while it was being edited here."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtWidgets import QWidget

from evaldesk.analysis.text_diff import Segments, text_diff
from evaldesk.domain.cases import Content, field_label
from evaldesk.domain.cells import to_cell
from evaldesk.domain.i18n import tr
from evaldesk.ui.widgets.basics import button
from evaldesk.ui.widgets.dialogs import ConfirmKind, Dialog
from evaldesk.ui.widgets.layouts import fit_on_screen, shared_row
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section


class ConflictDialog(Dialog):
    """Shows both versions side by side. Accepting it saves mine, unless `takes_theirs` is set."""

    def __init__(self, parent: QWidget, mine: Mapping[str, Any], theirs: Content) -> None:
        super().__init__(parent, tr("This case was changed elsewhere"), tr("Save Mine"), ConfirmKind.DESTRUCTIVE)
        self.takes_theirs = False
        their_fields = []
        my_fields = []
        for key, value in mine.items():
            their_text, my_text = text_diff(to_cell(key, theirs.field(key)), to_cell(key, value))
            their_fields.append(_field_section(key, their_text))
            my_fields.append(_field_section(key, my_text))
        self.theirs = _version_pane(tr("Saved elsewhere"), their_fields)
        self.mine = _version_pane(tr("Mine"), my_fields)
        self.arrange(shared_row(self.theirs, self.mine), beside_buttons=[button(tr("Discard Mine"), self._take_theirs)])
        fit_on_screen(self, 820, 480)

    def _take_theirs(self) -> None:
        self.takes_theirs = True
        self.accept()


def _field_section(key: str, segments: Segments) -> Section:
    return Section(field_label(key), [(text, "warning" if differs else "") for text, differs in segments])


def _version_pane(title: str, fields: list[Section]) -> ReadingPane:
    pane = ReadingPane(title)
    pane.present([Section(title, tone="accent_text"), *fields])
    return pane
