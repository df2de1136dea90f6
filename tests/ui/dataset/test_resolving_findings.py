from PySide6.QtCore import Qt

from evaldesk.ui.dataset.bulk_dialogs import DeleteDialog
from tests.support.building import dataset_with, pairs_of


def choose_way(page, text):
    menu = page.check.resolve.menu()
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == text).trigger()


def test_findings_are_resolved_from_their_own_list(analyst, workspace):
    rows = [
        ("환불은?", "7일"),
        ("환불은?", "14일"),
        *({"input": "배송은?", "expected_output": "내일", "custom.label": n} for n in "01"),
    ]
    dataset_id = dataset_with(workspace, rows)
    page = analyst.open_dataset(dataset_id)
    analyst.command("check")
    analyst.wait(
        lambda: analyst.column(page.check.table, "Text") == ["환불은?  →  14일  ≠  7일", "label: 1  ≠  0  ·  배송은?"]
    )
    analyst.cell(page.check.table, 0, 0)
    analyst.wait(page.check.resolve.isVisible)
    choose_way(page, "Use the Answer of Case 0 for Both")
    analyst.wait(lambda: analyst.column(page.check.table, "Finding") == ["Same question and answer"] * 2)
    analyst.cell(page.check.table, 0, 0)
    analyst.key(page.check.table, Qt.Key.Key_Delete)
    dialog = analyst.dialog(DeleteDialog)
    assert dialog.cases.text() == "#1  환불은?  →  7일"
    analyst.press("Delete", dialog)
    analyst.wait(
        lambda: pairs_of(workspace, dataset_id) == [("환불은?", "7일"), ("배송은?", "내일"), ("배송은?", "내일")]
    )
    analyst.wait(lambda: "Deleted" in page.notice.text())
    analyst.command("undo")
    analyst.wait(lambda: "cannot be undone" in page.notice.text())


def test_findings_are_filtered_by_kind_and_dismissal(analyst, workspace):
    page = analyst.open_dataset(dataset_with(workspace, [("010-1234-5678",), ("q", "a"), ("q", "b")]))
    analyst.command("check")
    analyst.choose(page.check.kinds, "Phone")
    analyst.wait(lambda: analyst.column(page.check.table, "#") == ["0"])
    analyst.click(page.check.dismissed)
    analyst.wait(lambda: analyst.column(page.check.table, "#") == [])


def test_the_editor_follows_the_findings_after_a_dismissal(analyst, workspace):
    page = analyst.open_dataset(dataset_with(workspace, [("plain",), ("010-1234-5678",), ("010-8765-4321",)]))
    analyst.command("check")
    analyst.cell(page.check.table, 0, 0)
    analyst.wait(lambda: page.editor.case.case_order == 1)
    analyst.click(page.check.dismiss)
    analyst.wait(lambda: page.editor.case.case_order == 2)
