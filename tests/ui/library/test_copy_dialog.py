from evaldesk.services.datasets.catalog import find_dataset
from evaldesk.ui.library.copy_dialog import CopyDialog
from tests.support.building import echo_set, pairs_of


def test_selected_cases_become_a_dataset(analyst, workspace):
    page = analyst.open_dataset(echo_set(workspace, 5))
    analyst.cell(page.table, 3, 1)
    analyst.command("copy_cases")
    analyst.press("Copy", analyst.dialog(CopyDialog))
    analyst.wait(lambda: "Copied 1" in page.notice.text())
    assert pairs_of(workspace, find_dataset(workspace, "Set (2)").id) == [("q3", "q3")]
