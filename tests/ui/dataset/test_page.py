from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QGuiApplication

from evaldesk.services.datasets.catalog import get_dataset
from evaldesk.ui.dataset.bulk_dialogs import PurgeDialog, TagDialog
from evaldesk.ui.library.dataset_dialog import DatasetDialog
from tests.support.building import (
    as_user,
    dataset_with,
    workspace_holds,
)
from tests.support.window import CTRL, shows


def test_a_click_on_a_heading_sorts_the_cases_until_the_next_click(analyst, page, qtmodeltester):
    qtmodeltester.check(page.table.rows)
    header = page.table.horizontalHeader()
    on_question = QPointF(header.sectionViewportPosition(1) + 30, 9).toPoint()
    analyst.qtbot.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=on_question)
    shows(analyst, ["<b>apple</b>", "banana", "cherry"])
    analyst.type(page.filters.search, "no such fruit")
    analyst.press("Show All Cases")
    shows(analyst, ["<b>apple</b>", "banana", "cherry"])
    analyst.qtbot.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=on_question)
    shows(analyst, ["cherry", "banana", "<b>apple</b>"])


def test_a_new_tag_filters_the_cases_until_all_are_shown_again(analyst, page):
    analyst.cell(page.table, 1, 1)
    analyst.cell(page.table, 2, 1, CTRL)
    analyst.command("tag")
    dialog = analyst.dialog(TagDialog)
    analyst.type(dialog.add, "red")
    analyst.press("Apply", dialog)
    analyst.choose(page.filters.tag, "red")
    shows(analyst, ["<b>apple</b>", "cherry"])
    analyst.type(page.filters.search, "BANANA")
    analyst.press("Show All Cases")
    shows(analyst, ["banana", "<b>apple</b>", "cherry"])


def test_a_finding_leads_to_its_case_and_is_masked_and_purged(analyst, page, workspace):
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


def test_a_dataset_is_created_renamed_duplicated_trashed_and_restored(analyst, workspace):
    analyst.press("Start Empty")
    dialog = analyst.dialog(DatasetDialog)
    analyst.press("Create", dialog)
    analyst.wait(lambda: dialog.notice.text() == "The name is empty.")
    analyst.type(dialog.name, "Draft")
    analyst.press("Create", dialog)
    analyst.wait(lambda: analyst.page.title.text() == "Draft")
    QGuiApplication.clipboard().setText("one\tx\nr\ty\n")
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
    assert page.editor.fields["input"].box.isReadOnly()
    assert not analyst.window.commands.actions["add_case"].isEnabled()
    analyst.press("Take Ownership")
    analyst.wait(lambda: not page.editor.fields["input"].box.isReadOnly())
