import pytest
from PySide6.QtCore import Qt

from evaldesk.services.datasets import edits
from tests.support.building import (
    dataset_with,
    pairs_of,
)


@pytest.fixture
def dataset_id(workspace):
    return dataset_with(workspace, [("first", "a\r\nb\u00a0c"), ("second", "b"), ("third", "")])


def test_hangul_typed_on_a_selected_cell_replaces_it(analyst, page, workspace, dataset_id):
    analyst.cell(page.table, 1, 2)
    analyst.compose(page.table, pending="배")
    box = page.table.editing.box
    analyst.compose(box, committed="배", pending="송")
    analyst.qtbot.keyClick(box, Qt.Key.Key_Return)
    analyst.wait(lambda: pairs_of(workspace, dataset_id)[1] == ("second", "배송"))
    analyst.wait(lambda: page.editor.stored.input == "third")


def test_a_click_elsewhere_saves_the_cell_that_is_being_typed(analyst, page, workspace, dataset_id):
    analyst.cell(page.table, 2, 2)
    analyst.wait(lambda: page.editor.stored.input == "third")
    analyst.qtbot.keyClick(page.table, "x")
    analyst.cell(page.table, 0, 1)
    analyst.wait(lambda: pairs_of(workspace, dataset_id)[2] == ("third", "x"))


def test_the_table_takes_a_new_column_after_a_cell_was_typed_over(analyst, page, workspace, dataset_id):
    analyst.cell(page.table, 1, 2)
    analyst.qtbot.keyClicks(page.table, "typed\r")
    analyst.wait(lambda: pairs_of(workspace, dataset_id)[1] == ("second", "typed"))
    edits.add_case(workspace, dataset_id, {"input": "tagged", "tags": ["new"]})
    analyst.wait(lambda: analyst.column(page.table, "Tags"))
    assert page.table.columnWidth(3) > 0


def test_tab_and_enter_move_as_in_a_spreadsheet_and_go_on_to_a_new_case(analyst, page, workspace, dataset_id):
    analyst.cell(page.table, 1, 1)
    for text, key in (("q", Qt.Key.Key_Tab), ("a", Qt.Key.Key_Return), ("r", Qt.Key.Key_Return)):
        analyst.qtbot.keyClick(page.table, text)
        analyst.qtbot.keyClick(page.table.editing.box, key)
        analyst.wait(lambda: not page.table.editing.box)
    analyst.wait(lambda: page.editor.is_new and pairs_of(workspace, dataset_id)[1:] == [("q", "a"), ("r", "")])


def test_the_cursor_keeps_its_column_when_the_finding_column_appears(analyst, page, workspace, dataset_id):
    edits.add_case(workspace, dataset_id, {"input": "second", "expected_output": "other"})
    analyst.cell(page.table, 2, 2)
    analyst.press("Check")
    analyst.wait(lambda: analyst.column(page.table, "Finding"))
    assert page.table.selected_fields() == ["expected_output"]


def test_a_short_entry_leaves_the_next_row_free_to_click(analyst, workspace):
    page = analyst.open_dataset(dataset_with(workspace, [("q0", "a"), ("q1", "b")], "Two"))
    analyst.cell(page.table, 0, 2)
    analyst.qtbot.keyClicks(page.table, "short")
    below = page.table.visualRect(page.table.rows.index(1, 2))
    assert not page.table.editing.box.geometry().intersects(below)
