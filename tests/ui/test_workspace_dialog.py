from contextlib import closing

from evaldesk.services.datasets.catalog import list_datasets
from evaldesk.services.workspace.backups import back_up
from evaldesk.ui.widgets.dialogs import Question
from tests.support.building import dataset_with


def test_a_restored_backup_opens_in_the_next_window(analyst, workspace, tmp_path):
    dataset_with(workspace, [("q",)], "Before")
    back_up(workspace, tmp_path / "backup.evaldesk")
    dataset_with(workspace, [("q",)], "After")
    analyst.command("restore_backup")
    analyst.pick_file(tmp_path / "backup.evaldesk")
    analyst.press("Restore", analyst.dialog(Question))
    analyst.wait(lambda: analyst.dialog(Question).confirm.text() == "OK")
    analyst.press("OK", analyst.dialog(Question))
    analyst.wait(lambda: analyst.window.next_workspace)
    with closing(analyst.window.next_workspace) as restored:
        assert [dataset.name for dataset in list_datasets(restored)] == ["Before"]
