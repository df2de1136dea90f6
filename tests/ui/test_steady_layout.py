"""Nothing moves under the mouse, and nothing outgrows a small screen."""

import pytest
from PySide6.QtCore import QPoint

from evaldesk.domain.case_fields import FIELD_LABELS
from evaldesk.ui.compare.regression_dialog import RegressionTestDialog
from evaldesk.ui.importing.dialog import ImportDialog
from tests.support.building import dataset_with, evaluate
from tests.support.screen_rules import faults_of


def row_heights(view):
    return [view.visualItemRect(view.item(row)).height() for row in range(view.count())]


@pytest.mark.parametrize("notice", ["notice", "lock_notice", "banner"])
def test_a_notice_leaves_the_table_where_it_is(analyst, workspace, notice):
    page = analyst.open_dataset(dataset_with(workspace, [("q", "a")]))
    analyst.qtbot.wait(100)
    corner = page.table.mapTo(analyst.window, QPoint())
    getattr(analyst.window if notice == "banner" else page, notice).say("Something happened.")
    analyst.qtbot.wait(100)
    assert page.table.mapTo(analyst.window, QPoint()) == corner


def test_the_sidebar_of_a_new_workspace_has_its_full_height(analyst):
    entries = analyst.window.sidebar.list
    at_first = row_heights(entries)
    entries.doItemsLayout()
    assert at_first == row_heights(entries)


def test_the_runs_of_a_new_regression_test_have_their_full_height(analyst, workspace):
    dataset_id = dataset_with(workspace, [("q", "a", "a")])
    runs = [evaluate(workspace, dataset_id, name=name).run for name in "ABC"]
    analyst.wait(analyst.open("run", runs[-1].id).tabs.isVisible)
    analyst.command("new_regression_test")
    entries = analyst.dialog(RegressionTestDialog).candidates
    at_first = row_heights(entries)
    entries.doItemsLayout()
    assert at_first == row_heights(entries)


def test_the_import_dialog_fits_the_screen_with_every_field_and_bad_rows(analyst, tmp_path):
    (tmp_path / "all.csv").write_text(",".join(FIELD_LABELS) + "\n" + "q,a|b\n" * 5 + ",no question\n")
    analyst.window.import_files([tmp_path / "all.csv"])
    dialog = analyst.dialog(ImportDialog)
    analyst.wait(lambda: dialog.problems.isVisible() and dialog.notice.text())
    analyst.qtbot.wait(100)
    assert faults_of(dialog) == []
    analyst.click(dialog.cancel)
