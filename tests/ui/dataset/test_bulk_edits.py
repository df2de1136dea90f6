import json

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from evaldesk.ui.dataset.bulk_dialogs import DeleteDialog, ReplaceDialog
from tests.support.building import (
    evaluate,
    pairs_of,
)
from tests.support.window import CTRL, SHIFT, shows


def test_a_range_is_copied_as_a_spreadsheet_would(analyst, page):
    analyst.cell(page.table, 0, 1)
    analyst.cell(page.table, 1, 2, SHIFT)
    analyst.key(page.table, Qt.Key.Key_C, CTRL)
    analyst.wait(lambda: QGuiApplication.clipboard().text() == "banana\t1\n<b>apple</b>\t2\n")


def paste_two_rows_on_the_last_case(analyst):
    QGuiApplication.clipboard().setText('date\t"two\nlines"\r\nelder\t5\r\n')
    analyst.cell(analyst.page.table, 2, 1)
    analyst.key(analyst.page.table, Qt.Key.Key_V, CTRL)
    shows(analyst, ["banana", "<b>apple</b>", "date", "elder"])


def test_a_pasted_range_runs_on_to_the_right_and_into_new_cases(analyst, page, workspace, dataset_id):
    paste_two_rows_on_the_last_case(analyst)
    assert pairs_of(workspace, dataset_id)[2] == ("date", "two\nlines")
    assert page.notice.text() == "Changed 1 case. Added 1 case."


def test_two_undos_take_back_a_replacement_and_the_paste_before_it(analyst, page, workspace, dataset_id):
    original = pairs_of(workspace, dataset_id)
    paste_two_rows_on_the_last_case(analyst)
    analyst.command("replace")
    dialog = analyst.dialog(ReplaceDialog)
    analyst.type(dialog.wanted, "E")
    analyst.type(dialog.replacement, "3")
    analyst.press("Replace All", dialog)
    shows(analyst, ["banana", "<b>appl3</b>", "dat3", "3ld3r"])
    analyst.command("undo")
    analyst.command("undo")
    analyst.wait(lambda: pairs_of(workspace, dataset_id) == original)


def test_deleting_confirms_offers_an_export_and_names_runs(analyst, page, workspace, dataset_id, tmp_path):
    evaluate(workspace, dataset_id, name="baseline")
    analyst.cell(page.table, 0, 1)
    analyst.key(page.table, Qt.Key.Key_Delete)
    dialog = analyst.dialog(DeleteDialog)
    assert "permanent" in dialog.text.text()
    assert "baseline" in dialog.text.text()
    analyst.press("Export First…", dialog)
    analyst.pick_file(tmp_path / "kept.json")
    analyst.wait(lambda: "Exported 1 case" in dialog.notice.text())
    assert [record["input"] for record in json.loads((tmp_path / "kept.json").read_text())] == ["banana"]
    analyst.press("Delete", dialog)
    shows(analyst, ["<b>apple</b>", "cherry"])
    analyst.wait(lambda: page.editor.case and page.editor.stored.input == "<b>apple</b>")
