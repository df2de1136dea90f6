from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from evaldesk.ui.importing.dialog import ImportDialog
from tests.support.building import (
    pairs_of,
)


def drop(analyst, path):
    files = QMimeData()
    files.setUrls([QUrl.fromLocalFile(path)])
    analyst.window.dropEvent(
        QDropEvent(
            QPointF(), Qt.DropAction.CopyAction, files, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        )
    )
    return analyst.dialog(ImportDialog)


def test_a_dropped_file_is_mapped_and_added_with_its_bad_rows_skipped(analyst, page, workspace, dataset_id, tmp_path):
    (tmp_path / "more.csv").write_text("Ask;Say\nfig;4\n;5\n")
    dialog = drop(analyst, tmp_path / "more.csv")
    analyst.wait(lambda: "Choose the column" in dialog.notice.text())
    analyst.choose(dialog.columns["input"], "Ask")
    analyst.choose(dialog.columns["expected_output"], "Say")
    analyst.choose(dialog.target, "Set")
    analyst.wait(lambda: analyst.column(dialog.table, "Reference answer") == ["4", "5"])
    assert analyst.column(dialog.problems, "Row") == ["3"]
    assert not dialog.confirm.isEnabled()
    analyst.click(dialog.skip_bad)
    analyst.press("Import 1 Case", dialog)
    analyst.wait(lambda: "Skipped 1 bad row" in page.notice.text())
    assert pairs_of(workspace, dataset_id)[3:] == [("fig", "4")]


def test_an_unreadable_file_says_why(analyst, tmp_path):
    (tmp_path / "broken.xlsx").write_bytes(b"PK\x03\x04 cut short")
    dialog = drop(analyst, tmp_path / "broken.xlsx")
    analyst.wait(lambda: "not a readable XLSX" in dialog.notice.text())
    assert not dialog.confirm.isEnabled()
