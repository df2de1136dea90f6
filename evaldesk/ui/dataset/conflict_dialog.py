"""Both versions of a case that was changed elsewhere while it was being edited here."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtWidgets import QWidget

from evaldesk.analysis.text_diff import text_diff
from evaldesk.domain.cases import Content, field_label
from evaldesk.domain.cells import to_cell
from evaldesk.domain.i18n import tr
from evaldesk.ui.widgets.basics import button
from evaldesk.ui.widgets.dialogs import Dialog
from evaldesk.ui.widgets.layouts import fit_on_screen, shared_row
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section


class ConflictDialog(Dialog):
    def __init__(self, parent: QWidget, mine: Mapping[str, Any], theirs: Content) -> None:
        super().__init__(parent, tr("This case was changed elsewhere"), tr("Save Mine"), "danger")
        self.takes_theirs = False
        titles = tr("Saved elsewhere"), tr("Mine")
        self.theirs, self.mine = panes = tuple(map(ReadingPane, titles))
        diffs = {key: text_diff(to_cell(key, theirs.field(key)), to_cell(key, value)) for key, value in mine.items()}
        for side, pane in enumerate(panes):
            fields = (
                Section(field_label(key), [(text, "warning" * differs) for text, differs in diff[side]])
                for key, diff in diffs.items()
            )
            pane.present([Section(titles[side], tone="accent_text"), *fields])
        self.arrange(shared_row(*panes), beside_buttons=[button(tr("Discard Mine"), self._take_theirs)])
        fit_on_screen(self, 820, 480)

    def _take_theirs(self) -> None:
        self.takes_theirs = True
        self.accept()
