import threading

import pytest
from PySide6.QtCore import Qt

from evaldesk.services.datasets import edits
from evaldesk.services.evaluation.job_process import launch_run
from evaldesk.ui.dataset.conflict_dialog import ConflictDialog
from evaldesk.ui.widgets.dialogs import Question
from tests.support.building import (
    dataset_with,
    pairs_of,
    spec_with,
)
from tests.support.window import CTRL


@pytest.fixture
def dataset_id(workspace):
    return dataset_with(workspace, [("first", "a\r\nb\u00a0c"), ("second", "b"), ("third", "")])


def test_leaving_a_case_saves_only_the_edited_field(analyst, page, workspace, dataset_id):
    analyst.type(page.editor.fields["input"].box, " reworded ")
    analyst.cell(page.table, 1, 1)
    analyst.wait(lambda: page.editor.stored.input == "second")
    assert pairs_of(workspace, dataset_id)[0] == ("reworded", "a\r\nb\u00a0c")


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


def test_a_draft_that_cannot_be_saved_is_never_dropped_unasked(analyst, page, workspace, dataset_id):
    analyst.type(page.editor.fields["input"].box, " ")
    analyst.type(page.editor.fields["expected_output"].box, "typed")
    for leave in (lambda: analyst.cell(page.table, 1, 1), lambda: analyst.command("go_runs"), analyst.window.close):
        leave()
        analyst.press("Keep Editing", analyst.dialog(Question))
        analyst.qtbot.wait(20)
        assert analyst.window.isVisible()
        assert analyst.page is page
        assert page.table.currentIndex().row() == 0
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
    assert "theirs" in dialog.theirs.text()
    assert "mine" in dialog.mine.text()
    analyst.press("Save Mine", dialog)
    analyst.wait(lambda: pairs_of(workspace, dataset_id)[0][0] == "mine")


def test_a_new_case_is_saved_when_the_next_is_begun(analyst, page, workspace, dataset_id):
    for count, question in enumerate(("AAA", "BBB"), 3):
        analyst.press("Add Case")
        analyst.wait(lambda: page.editor.is_new and page.table.rows.rowCount() == count)  # noqa: B023
        analyst.qtbot.wait(100)
        analyst.type(page.editor.fields["input"].box, question, replace=False)
    analyst.press("Save")
    analyst.wait(lambda: pairs_of(workspace, dataset_id)[3:] == [("AAA", ""), ("BBB", "")])
