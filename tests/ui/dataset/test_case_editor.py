import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from evaldesk.services.datasets import edits
from tests.support.building import (
    cases_of,
    dataset_with,
)
from tests.support.window import CTRL


@pytest.fixture
def dataset_id(workspace):
    return dataset_with(workspace, [("first", "a\r\nb\u00a0c"), ("second", "b"), ("third", "")])


def test_rewording_the_question_asks_whether_the_reference_still_fits(analyst, page):
    analyst.type(page.editor.fields["input"].box, " reworded ")
    assert "Does the reference answer still fit?" in page.editor.hint.text()


def test_a_new_case_keeps_its_lists_through_saving_undo_and_redo(analyst, page, workspace, dataset_id):
    analyst.press("Add Case")
    analyst.wait(lambda: page.editor.is_new)
    analyst.type(page.editor.fields["input"].box, "fourth")
    analyst.type(page.editor.fields["tags"].box, "a, b,")
    context, tools = page.editor.reveal("context"), page.editor.reveal("expected_tools")
    for passage in ("one", "two", ""):
        analyst.click(context.add)
        analyst.type(context.entries[-1].box, passage)
    analyst.click(tools.add)
    analyst.type(tools.entries[0].details, '{"input_parameters": {"k": 1}}')
    assert "needs a name" in tools.remark.text()
    analyst.type(tools.entries[0].name, "search")
    analyst.press("Save")
    analyst.wait(lambda: page.table.currentIndex().row() == 3)
    added = cases_of(workspace, dataset_id)[3].content
    assert (added.tags, added.context, added.expected_tools) == (
        ("a", "b"),
        ("one", "two"),
        ({"name": "search", "input_parameters": {"k": 1}},),
    )
    analyst.key(page.table, Qt.Key.Key_Z, CTRL)
    analyst.wait(lambda: page.table.rows.rowCount() == 3)
    analyst.command("redo")
    analyst.wait(lambda: page.table.rows.rowCount() == 4)
    assert cases_of(workspace, dataset_id)[3].content == added


def test_a_copied_cell_pastes_into_the_editor_unchanged(analyst, page, workspace, dataset_id):
    edits.edit_case(workspace, dataset_id, page.editor.case.id, {"input": "-5% off"})
    analyst.cell(page.table, 0, 1)
    analyst.command("copy")
    analyst.wait(lambda: QGuiApplication.clipboard().text() == "'-5% off\n")
    box = page.editor.fields["expected_output"].box
    box.selectAll()
    box.paste()
    assert box.text() == "-5% off"
