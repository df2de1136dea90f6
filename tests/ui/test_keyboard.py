import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

from evaldesk.services.datasets.erasure import delete_cases
from evaldesk.ui.library.dataset_dialog import DatasetDialog
from evaldesk.ui.palette import Palette
from evaldesk.ui.widgets.cell_painter import PADDING
from tests.support.building import cases_of, dataset_with, echo_set, evaluate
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
    assert dialog.isHidden()
    assert dialog.saved is None


def test_a_text_field_leaves_the_windows_shortcuts_alone(analyst, run):
    box = analyst.open_dataset(run.dataset_id).editor.fields["input"].box
    analyst.key(box, Key.Key_Home)
    claim = QKeyEvent(QEvent.Type.ShortcutOverride, Key.Key_K, CTRL)
    claim.ignore()
    QApplication.sendEvent(box, claim)
    analyst.key(box, Key.Key_K, CTRL)
    analyst.dialog(Palette).reject()
    assert not claim.isAccepted()
    assert box.text() == "q0"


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
    assert palette.isVisible()
    assert palette.chosen.obstacle == "No case erred."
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
    assert table.isVisible()
    assert table.columnWidth(2) == width + 60
    table.widths.reset.trigger()
    assert table.columnWidth(2) == width


def test_down_and_enter_lead_from_a_search_box_and_still_work_in_its_table(analyst, run, workspace):
    evaluate(workspace, run.dataset_id)
    page = analyst.open("runs")
    analyst.key(page.search, Key.Key_Down)
    assert page.table.hasFocus()
    analyst.key(page.table, Key.Key_Down)
    assert page.table.current_key() == run.id
    analyst.key(page.table, Key.Key_Return)
    analyst.wait(lambda: analyst.window.here.subject == run.id)
    table = analyst.open_dataset(run.dataset_id).table
    analyst.key(table, Key.Key_Down)
    analyst.wait(lambda: table.rows.row_at(1))
    analyst.key(table, Key.Key_Return)
    assert table.editing.box.text() == "q1"


def test_enter_on_a_finding_leads_to_its_remedy(analyst, workspace):
    page = analyst.open_dataset(dataset_with(workspace, [("010-1234-5678",), ("q", "a"), ("q", "b")]))
    analyst.command("check")
    analyst.cell(page.check.table, 0, 0)
    analyst.wait(lambda: page.editor.case.case_order == 0)
    analyst.key(page.check.table, Key.Key_Return)
    assert page.editor.fields["input"].box.hasFocus()
    analyst.key(page.check.table, Key.Key_Down)
    analyst.key(page.check.table, Key.Key_Return)
    menu = QApplication.activePopupWidget()
    assert "Keep Only Case 1…" in [action.text() for action in menu.actions()]
    menu.close()


def test_a_case_number_stays_whole_after_deletions(analyst, workspace):
    dataset_id = echo_set(workspace, 1001)
    delete_cases(workspace, dataset_id, [case.id for case in cases_of(workspace, dataset_id)[:-1]])
    table = analyst.open_dataset(dataset_id).table
    assert table.columnWidth(0) - 2 * PADDING >= table.fontMetrics().horizontalAdvance("1000")
