import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

from evaldesk.ui.library.dataset_dialog import DatasetDialog
from evaldesk.ui.palette import Palette
from tests.support.building import dataset_with, evaluate
from tests.support.window import CTRL, SHIFT

Key = Qt.Key


@pytest.fixture
def run(workspace):
    return evaluate(workspace, dataset_with(workspace, [(f"q{n}", "a", "ab"[n % 3 == 0]) for n in range(9)])).run


def test_arrow_keys_move_the_filter_and_the_list_follows(analyst, run):
    page = analyst.open("run", run.id)
    analyst.wait(page.tabs.isVisible)
    analyst.tab(page.tabs, "Cases")
    analyst.wait(lambda: len(page.cases.table.rows.keys) == 9)
    analyst.key(page.cases.verdicts.buttons[None], Key.Key_Right)
    analyst.wait(lambda: analyst.column(page.cases.table, "Result") == ["Passed"] * 6)


def test_a_table_sorts_and_selects_to_its_end_without_the_mouse(analyst, run):
    table = analyst.open_dataset(run.dataset_id).table
    table.select_position(6)
    analyst.key(table, Key.Key_End, CTRL | SHIFT)
    assert table.selected_keys() == table.rows.keys[6:]
    table.sort_menu.aboutToShow.emit()
    table.sort_menu.actions()[0].trigger()
    analyst.wait(lambda: analyst.column(table, "Question")[0] == "q8")


def test_enter_presses_the_button_in_focus(analyst):
    analyst.command("new_dataset")
    dialog = analyst.dialog(DatasetDialog)
    analyst.type(dialog.name, "Unwanted")
    analyst.key(dialog.cancel, Key.Key_Return)
    assert dialog.isHidden() and dialog.saved is None


def test_a_text_field_leaves_the_windows_shortcuts_alone(analyst, run):
    box = analyst.open_dataset(run.dataset_id).editor.fields["input"].box
    analyst.key(box, Key.Key_Home)
    claim = QKeyEvent(QEvent.Type.ShortcutOverride, Key.Key_K, CTRL)
    claim.ignore()
    QApplication.sendEvent(box, claim)
    analyst.key(box, Key.Key_K, CTRL)
    analyst.dialog(Palette).reject()
    assert not claim.isAccepted() and box.text() == "q0"


def test_the_palette_reaches_the_pages_own_controls_and_says_why_a_command_is_off(analyst, run):
    def typed(words):
        analyst.command("palette")
        palette = analyst.dialog(Palette)
        analyst.type(palette.search, words)
        return palette

    page = analyst.open("run", run.id)
    analyst.wait(page.tabs.isVisible)
    palette = typed("retry")
    analyst.key(palette.search, Key.Key_Return)
    assert palette.isVisible() and palette.chosen.obstacle == "No case erred."
    palette.reject()
    analyst.key(typed("review").search, Key.Key_Return)
    analyst.wait(page.review.isVisible)
    analyst.key(typed("new model").search, Key.Key_Return)
    analyst.wait(lambda: analyst.window.here.page == "settings" and analyst.page.models.is_open)


def test_the_next_window_has_the_same_page_tab_and_columns(open_window, run, qtbot):
    first = open_window()
    page = first.open("run", run.id)
    first.wait(page.tabs.isVisible)
    first.tab(page.tabs, "Cases")
    first.wait(lambda: page.cases.table.rows.keys)
    header = page.cases.table.horizontalHeader()
    edge, width = QPoint(header.sectionViewportPosition(3) - 1, 10), header.sectionSize(2)
    qtbot.mousePress(header.viewport(), Qt.MouseButton.LeftButton, pos=edge)
    qtbot.mouseMove(header.viewport(), edge + QPoint(60, 0))
    qtbot.mouseRelease(header.viewport(), Qt.MouseButton.LeftButton, pos=edge + QPoint(60, 0))
    first.command("quit")
    first.wait(first.window.isHidden)
    second = open_window()
    second.wait(lambda: second.window.here.page == "run" and second.page.cases.table.rows.keys)
    table = second.page.cases.table
    assert table.isVisible() and table.columnWidth(2) == width + 60
    table.widths.reset.trigger()
    assert table.columnWidth(2) == width
