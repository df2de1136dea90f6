import json

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication

from evaldesk.services.datasets.catalog import get_dataset
from evaldesk.ui.dataset.bulk_dialogs import DeleteDialog, PurgeDialog, ReplaceDialog, TagDialog
from evaldesk.ui.importing.dialog import ImportDialog
from evaldesk.ui.library.dataset_dialog import DatasetDialog
from tests.support.building import as_user, dataset_with, evaluate, pairs_of, workspace_holds
from tests.support.window import CTRL, SHIFT


@pytest.fixture
def dataset_id(workspace):
    return dataset_with(workspace, [("banana", "1", "1"), ("<b>apple</b>", "2"), ("cherry 010-2345-6789", "3")])


@pytest.fixture
def page(analyst, dataset_id):
    return analyst.open_dataset(dataset_id)


def shows(analyst, questions):
    analyst.wait(
        lambda: [(text or "").split(" ")[0] for text in analyst.column(analyst.page.table, "Question")] == questions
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


def test_sort_search_tag_and_filter(analyst, page, qtmodeltester):
    qtmodeltester.check(page.table.rows)
    header = page.table.horizontalHeader()
    analyst.qtbot.mouseClick(
        header.viewport(), Qt.MouseButton.LeftButton, pos=QPointF(header.sectionViewportPosition(1) + 30, 9).toPoint()
    )
    shows(analyst, ["<b>apple</b>", "banana", "cherry"])
    analyst.cell(page.table, 0, 1)
    analyst.cell(page.table, 2, 1, CTRL)
    analyst.command("tag")
    dialog = analyst.dialog(TagDialog)
    analyst.type(dialog.add, "red")
    analyst.press("Apply", dialog)
    analyst.choose(page.filters.tag, "red")
    shows(analyst, ["<b>apple</b>", "cherry"])
    analyst.type(page.filters.search, "BANANA")
    analyst.press("Show All Cases")
    shows(analyst, ["<b>apple</b>", "banana", "cherry"])


def test_copy_paste_replace_and_undo(analyst, page, workspace, dataset_id):
    original = pairs_of(workspace, dataset_id)
    analyst.cell(page.table, 0, 1)
    analyst.cell(page.table, 1, 2, SHIFT)
    analyst.key(page.table, Qt.Key.Key_C, CTRL)
    analyst.wait(lambda: QGuiApplication.clipboard().text() == "banana\t1\n<b>apple</b>\t2\n")
    QGuiApplication.clipboard().setText('date\t"two\nlines"\r\nelder\t5\r\n')
    analyst.cell(page.table, 2, 1)
    analyst.key(page.table, Qt.Key.Key_V, CTRL)
    shows(analyst, ["banana", "<b>apple</b>", "date", "elder"])
    assert pairs_of(workspace, dataset_id)[2] == ("date", "two\nlines")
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
    assert "permanent" in dialog.text.text() and "baseline" in dialog.text.text()
    analyst.press("Export First…", dialog)
    analyst.pick_file(tmp_path / "kept.json")
    analyst.wait(lambda: "Exported 1 case" in dialog.notice.text())
    assert [record["input"] for record in json.loads((tmp_path / "kept.json").read_text())] == ["banana"]
    analyst.press("Delete", dialog)
    shows(analyst, ["<b>apple</b>", "cherry"])
    analyst.wait(lambda: page.editor.case and page.editor.stored.input == "<b>apple</b>")


def test_check_jump_mask_and_purge(analyst, page, workspace):
    analyst.type(page.filters.search, "banana")
    shows(analyst, ["banana"])
    analyst.press("Check")
    analyst.wait(lambda: analyst.column(page.check.table, "Text") == ["010-2345-6789"])
    analyst.cell(page.check.table, 0, 0)
    analyst.wait(lambda: page.editor.stored.input.startswith("cherry"))
    analyst.choose(page.filters.problem, "Phone number")
    shows(analyst, ["cherry"])
    analyst.press("Mask")
    analyst.wait(
        lambda: page.check.headline.text() == "No problems found" and page.editor.stored.input == "cherry [PHONE]"
    )
    analyst.press("Purge…")
    analyst.press("Purge", analyst.dialog(PurgeDialog))
    analyst.wait(lambda: "gone from the workspace" in page.notice.text())
    assert not workspace_holds(workspace, "010-2345-6789")
    assert not analyst.window.commands.actions["undo"].isEnabled()


def test_create_rename_duplicate_trash_and_restore(analyst, workspace):
    analyst.press("Start Empty")
    dialog = analyst.dialog(DatasetDialog)
    analyst.press("Create", dialog)
    analyst.wait(lambda: dialog.notice.text() == "The name is empty.")
    analyst.type(dialog.name, "Draft")
    analyst.press("Create", dialog)
    analyst.wait(lambda: analyst.page.title.text() == "Draft")
    QGuiApplication.clipboard().setText("q\tx\nr\ty\n".replace("q", "one"))
    analyst.press("Paste")
    shows(analyst, ["one", "r"])
    analyst.command("edit_dataset")
    dialog = analyst.dialog(DatasetDialog)
    analyst.type(dialog.name, "FAQ")
    analyst.choose(dialog.scope, "Workspace")
    analyst.click(dialog.allow_empty)
    analyst.press("Save", dialog)
    analyst.wait(lambda: analyst.page.title.text() == "FAQ")
    saved = get_dataset(workspace, analyst.page.dataset_id)
    assert (saved.scope, saved.allow_empty_reference) == ("workspace", False)
    analyst.command("duplicate")
    analyst.wait(lambda: analyst.page.title.text() == "FAQ (2)")
    analyst.command("trash")
    analyst.wait(lambda: analyst.column(analyst.page.table, "Name") == ["FAQ"])
    analyst.open("trash")
    analyst.press("Restore")
    analyst.wait(lambda: analyst.page.title.text() == "FAQ (2)")
    shows(analyst, ["one", "r"])


def test_another_accounts_dataset_is_read_only_until_taken(analyst, workspace):
    with as_user(workspace) as other:
        page = analyst.open_dataset(dataset_with(other, [("q",)]))
    assert page.editor.fields["input"].box.isReadOnly() and not analyst.window.commands.actions["add_case"].isEnabled()
    analyst.press("Take Ownership")
    analyst.wait(lambda: not page.editor.fields["input"].box.isReadOnly())


def test_a_dropped_file_is_mapped_and_added_with_its_bad_rows_skipped(analyst, page, workspace, dataset_id, tmp_path):
    (tmp_path / "more.csv").write_text("Ask;Say\nfig;4\n;5\n")
    dialog = drop(analyst, tmp_path / "more.csv")
    analyst.wait(lambda: "Choose the column" in dialog.notice.text())
    analyst.choose(dialog.columns["input"], "Ask")
    analyst.choose(dialog.columns["expected_output"], "Say")
    analyst.choose(dialog.target, "Set")
    analyst.wait(lambda: analyst.column(dialog.table, "Reference answer") == ["4", "5"])
    assert analyst.column(dialog.problems, "Row") == ["3"] and not dialog.confirm.isEnabled()
    analyst.click(dialog.skip_bad)
    analyst.press("Import 1 Case", dialog)
    analyst.wait(lambda: "Skipped 1 bad row" in page.notice.text())
    assert pairs_of(workspace, dataset_id)[3:] == [("fig", "4")]


def test_an_unreadable_file_says_why(analyst, tmp_path):
    (tmp_path / "broken.xlsx").write_bytes(b"PK\x03\x04 cut short")
    dialog = drop(analyst, tmp_path / "broken.xlsx")
    analyst.wait(lambda: "not a readable XLSX" in dialog.notice.text())
    assert not dialog.confirm.isEnabled()
