import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from evaldesk.services.datasets import edits
from evaldesk.services.evaluation.job_process import launch_run
from evaldesk.ui.dataset.conflict_dialog import ConflictDialog
from evaldesk.ui.widgets.dialogs import Question
from tests.support.building import cases_of, dataset_with, pairs_of, spec_with
from tests.support.window import CTRL


@pytest.fixture
def dataset_id(workspace):
    return dataset_with(workspace, [("first", "a\r\nb\u00a0c"), ("second", "b"), ("third", "")])


@pytest.fixture
def page(analyst, dataset_id):
    return analyst.open_dataset(dataset_id)


def test_validation_is_live_and_never_rewrites_the_text(analyst, page):
    question = page.editor.fields["input"]
    for text, counter, remark in [
        (" 😀한 ", "2 / 50,000", "Outer spaces will be trimmed."),
        ("\u3000 ", "0 / 50,000", "The question is only whitespace."),
        ("a\u200bb\u00a0c", "5 / 50,000", "2 invisible characters (U+200B, U+00A0)."),
        ("가 " * 25_000 + "끝", "50,001 / 50,000", "Question has 50,001 characters; the limit is 50,000."),
    ]:
        analyst.type(question.box, text)
        assert (question.box.text(), question.counter.text(), question.remark.text()) == (text, counter, remark)
    analyst.type(question.box, "😀 010-2345-6789")
    analyst.wait(lambda: [mark.cursor.selectedText() for mark in question.box.extraSelections()] == ["010-2345-6789"])


def test_leaving_a_case_saves_only_the_edited_field(analyst, page, workspace, dataset_id):
    analyst.type(page.editor.fields["input"].box, " reworded ")
    assert "Does the reference answer still fit?" in page.editor.hint.text()
    analyst.cell(page.table, 1, 1)
    analyst.wait(lambda: page.editor.stored.input == "second")
    assert pairs_of(workspace, dataset_id)[0] == ("reworded", "a\r\nb\u00a0c")
    analyst.cell(page.table, 0, 1)
    page.tabs.setCurrentIndex(1)
    analyst.wait(lambda: "Revision 2" in page.history.text() and "first" in page.history.text())


@pytest.mark.parametrize("how", ["save", "leave", "close"])
def test_a_syllable_that_is_still_being_composed_is_saved(analyst, page, workspace, dataset_id, how):
    box = page.editor.fields["input"].box
    analyst.type(box, "배")
    analyst.compose(box, pending="송")
    edits.edit_case(workspace, dataset_id, page.editor.case.id, {"expected_output": "changed elsewhere"})
    analyst.wait(lambda: page.editor.fields["expected_output"].box.text() == "changed elsewhere")
    assert box.is_composing()
    if how == "save":
        analyst.key(box, Qt.Key.Key_S, CTRL)
    elif how == "leave":
        analyst.cell(page.table, 1, 1)
    else:
        analyst.window.close()
    analyst.wait(lambda: pairs_of(workspace, dataset_id)[0] == ("배송", "changed elsewhere"))


def test_typing_hangul_on_a_selected_cell(analyst, page, workspace, dataset_id):
    analyst.cell(page.table, 1, 2)
    analyst.compose(page.table, pending="배")
    box = page.table.editing.box
    analyst.compose(box, committed="배", pending="송")
    analyst.qtbot.keyClick(box, Qt.Key.Key_Return)
    analyst.wait(lambda: pairs_of(workspace, dataset_id)[1] == ("second", "배송"))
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


def test_a_draft_that_cannot_be_saved_is_never_dropped_unasked(analyst, page, workspace, dataset_id):
    analyst.type(page.editor.fields["input"].box, " ")
    analyst.type(page.editor.fields["expected_output"].box, "typed")
    for leave in (lambda: analyst.cell(page.table, 1, 1), lambda: analyst.command("go_runs"), analyst.window.close):
        leave()
        analyst.press("Keep Editing", analyst.dialog(Question))
        analyst.qtbot.wait(20)
        assert analyst.window.isVisible() and analyst.page is page and page.table.currentIndex().row() == 0
        assert page.editor.fields["expected_output"].box.text() == "typed"
    analyst.cell(page.table, 1, 1)
    analyst.press("Discard Changes", analyst.dialog(Question))
    analyst.wait(lambda: page.editor.stored.input == "second")
    assert pairs_of(workspace, dataset_id)[0][0] == "first"


def test_during_a_run_the_window_names_it_and_keeps_the_draft(analyst, page, workspace, dataset_id, server):
    released = threading.Event()
    server.answer = lambda request: released.wait() and {"output": "x"}
    launch_run(workspace, dataset_id, spec_with("nightly", connection={"url": server.url}))
    analyst.wait(lambda: "“nightly”" in page.lock_notice.text())
    analyst.type(page.editor.fields["input"].box, "draft")
    analyst.press("Save")
    analyst.wait(lambda: "“nightly”" in page.editor.notice.text())
    released.set()
    analyst.wait(page.lock_notice.isHidden)
    analyst.press("Save")
    analyst.wait(lambda: pairs_of(workspace, dataset_id)[0][0] == "draft")


def test_a_change_made_elsewhere_is_overwritten_only_on_request(analyst, page, workspace, dataset_id):
    analyst.type(page.editor.fields["input"].box, "mine")
    edits.edit_case(workspace, dataset_id, page.editor.case.id, {"input": "theirs"})
    analyst.wait(lambda: analyst.column(page.table, "Question")[0] == "theirs")
    analyst.press("Save")
    analyst.wait(lambda: "changed elsewhere" in page.editor.notice.text())
    assert pairs_of(workspace, dataset_id)[0][0] == "theirs"
    analyst.press("Compare…")
    dialog = analyst.dialog(ConflictDialog)
    assert "theirs" in dialog.theirs.text() and "mine" in dialog.mine.text()
    analyst.press("Save Mine", dialog)
    analyst.wait(lambda: pairs_of(workspace, dataset_id)[0][0] == "mine")


def test_adding_a_case_with_lists_and_undoing_it(analyst, page, workspace, dataset_id):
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


def test_adding_two_cases_in_a_row(analyst, page, workspace, dataset_id):
    for count, question in enumerate(("AAA", "BBB"), 3):
        analyst.press("Add Case")
        analyst.wait(lambda: page.editor.is_new and page.table.rows.rowCount() == count)  # noqa: B023
        analyst.qtbot.wait(100)
        analyst.type(page.editor.fields["input"].box, question, replace=False)
    analyst.press("Save")
    analyst.wait(lambda: pairs_of(workspace, dataset_id)[3:] == [("AAA", ""), ("BBB", "")])


def test_tab_and_enter_move_as_in_a_spreadsheet_and_go_on_to_a_new_case(analyst, page, workspace, dataset_id):
    analyst.cell(page.table, 1, 1)
    for text, key in (("q", Qt.Key.Key_Tab), ("a", Qt.Key.Key_Return), ("r", Qt.Key.Key_Return)):
        analyst.qtbot.keyClick(page.table, text)
        analyst.qtbot.keyClick(page.table.editing.box, key)
        analyst.wait(lambda: not page.table.editing.box)
    analyst.wait(lambda: page.editor.is_new and pairs_of(workspace, dataset_id)[1:] == [("q", "a"), ("r", "")])


def test_the_cursor_keeps_its_column_when_the_problem_column_appears(analyst, page, workspace, dataset_id):
    edits.add_case(workspace, dataset_id, {"input": "second", "expected_output": "other"})
    analyst.cell(page.table, 2, 2)
    analyst.press("Check")
    analyst.wait(lambda: analyst.column(page.table, "Finding"))
    assert page.table.selected_fields() == ["expected_output"]


def test_a_copied_cell_pastes_into_the_editor_unchanged(analyst, page, workspace, dataset_id):
    edits.edit_case(workspace, dataset_id, page.editor.case.id, {"input": "-5% off"})
    analyst.cell(page.table, 0, 1)
    analyst.command("copy")
    analyst.wait(lambda: QGuiApplication.clipboard().text() == "'-5% off\n")
    box = page.editor.fields["expected_output"].box
    box.selectAll()
    box.paste()
    assert box.text() == "-5% off"


def test_a_passage_is_shown_whole(analyst, workspace):
    page = analyst.open_dataset(dataset_with(workspace, [{"input": "q", "context": ["many words " * 15]}]))
    (passage,) = page.editor.fields["context"].entries
    analyst.wait(lambda: passage.box.document().size().height() > 2 and not passage.box.verticalScrollBar().maximum())
