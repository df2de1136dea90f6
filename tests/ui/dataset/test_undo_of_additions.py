"""Ctrl+Z takes back the last thing that changed the dataset, from wherever it came."""

import pytest

from evaldesk.services.datasets import edits
from evaldesk.services.datasets.catalog import get_dataset
from evaldesk.ui.importing.dialog import ImportDialog
from evaldesk.ui.library.copy_dialog import CopyDialog
from tests.support.building import (
    cases_of,
    dataset_with,
    evaluate,
    pairs_of,
)

BEFORE_IMPORT = [("first", "edited")]
AFTER_IMPORT = [*BEFORE_IMPORT, ("q1", "a1"), ("q2", "a2")]


@pytest.fixture
def dataset_id(analyst, workspace, tmp_path):
    """Edited by hand, and then added to from a file."""
    dataset_id = dataset_with(workspace, [("first", "old")])
    page = analyst.open_dataset(dataset_id)
    analyst.type(page.editor.fields["expected_output"].box, "edited")
    analyst.command("save")
    (tmp_path / "more.csv").write_text("input,expected_output,team\nq1,a1,red\nq2,a2,blue\n")
    analyst.wait(lambda: pairs_of(workspace, dataset_id) == BEFORE_IMPORT)
    analyst.command("import_more")
    analyst.pick_file(tmp_path / "more.csv")
    analyst.click(analyst.dialog(ImportDialog).confirm)
    analyst.wait(lambda: "Imported 2 cases" in page.notice.text())
    return dataset_id


def undo(analyst):
    analyst.page.notice.hide()
    analyst.command("undo")
    analyst.wait(analyst.page.notice.text)
    return analyst.page.notice.text()


@pytest.mark.both
def test_undo_takes_back_the_import_and_not_the_edit_before_it(analyst, workspace, dataset_id):
    undo(analyst)
    assert pairs_of(workspace, dataset_id) == BEFORE_IMPORT


def test_the_columns_of_an_undone_import_go_with_it(analyst, workspace, dataset_id):
    undo(analyst)
    assert list(get_dataset(workspace, dataset_id).field_keys) == ["input", "expected_output"]


def test_redo_brings_the_import_back(analyst, workspace, dataset_id):
    undo(analyst)
    analyst.command("redo")
    analyst.wait(lambda: pairs_of(workspace, dataset_id) == AFTER_IMPORT)
    assert cases_of(workspace, dataset_id)[-1].content.custom == {"team": "blue"}


def test_an_imported_case_that_was_edited_elsewhere_is_not_taken_back(analyst, workspace, dataset_id):
    edits.edit_case(workspace, dataset_id, cases_of(workspace, dataset_id)[-1].id, {"comments": "checked"})
    assert "changed elsewhere" in undo(analyst)
    assert pairs_of(workspace, dataset_id) == AFTER_IMPORT


def test_a_runs_case_is_copied_as_it_is_now_and_the_copy_can_be_undone(analyst, workspace):
    source, target = dataset_with(workspace, [("q", "typo", "a")]), dataset_with(workspace, [("kept",)], "Hard ones")
    run = evaluate(workspace, source).run
    edits.edit_case(workspace, source, cases_of(workspace, source)[0].id, {"expected_output": "b", "comments": "c"})
    page = analyst.open("run", run.id)
    analyst.wait(page.tabs.isVisible)
    analyst.tab(page.tabs, "Cases")
    analyst.cell(page.cases.table, 0, 2)
    analyst.command("copy_cases")
    dialog = analyst.dialog(CopyDialog)
    analyst.choose(dialog.target, "Hard ones")
    analyst.click(dialog.confirm)
    analyst.wait(lambda: "Copied 1 case" in page.notice.text())
    assert cases_of(workspace, target)[1].content == cases_of(workspace, source)[0].content
    analyst.open_dataset(target)
    undo(analyst)
    assert pairs_of(workspace, target) == [("kept", "")]
