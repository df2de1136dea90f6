import pytest
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QApplication

from evaldesk.ui.widgets.query_edit import QueryEdit


@pytest.mark.parametrize(("composing", "searched"), [("불", ["환불"]), ("ㅂ", [])])
def test_a_search_uses_the_syllable_that_is_being_composed(qtbot, composing, searched):
    edit, queries = QueryEdit("Search"), []
    qtbot.addWidget(edit)
    edit.setText("환")
    edit.query_changed.connect(lambda: queries.append(edit.query()))
    QApplication.sendEvent(edit, QInputMethodEvent(composing, []))
    assert queries == searched
