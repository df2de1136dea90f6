import pytest
from openpyxl import load_workbook
from PySide6.QtCore import Qt

from evaldesk.services.results.runs import list_runs
from evaldesk.ui.grading.blind_dialog import BlindDialog
from evaldesk.ui.grading.settle_dialog import SettleDialog
from evaldesk.ui.grading.sheets import SheetDialog
from evaldesk.ui.grading.tuning_dialog import TuningDialog
from evaldesk.ui.widgets.dialogs import Question
from tests.support.building import cases_of, dataset_with, evaluate, results_of, returns_set, verdicts_of
from tests.support.experiments import answer_sheet, board_of, columns, experiment
from tests.support.window import CTRL, SHIFT


@pytest.fixture
def run(workspace):
    return evaluate(workspace, returns_set(workspace), metrics=["answer_match"]).run


def open_cases(analyst, run):
    page = analyst.open("run", run.id)
    analyst.wait(page.tabs.isVisible)
    analyst.tab(page.tabs, "Cases")
    wait_for_case(analyst, page.cases.grade_bar, 0)
    return page.cases


def wait_for_case(analyst, bar, order):
    analyst.wait(lambda: bar.case and bar.case.case_order == order)


def two_runs(workspace, a, b, metric="exact_match"):
    rows = [
        {"input": f"How long is return window {n}?", "expected_output": "14 days", "custom.a": in_a, "custom.b": in_b}
        for n, (in_a, in_b) in enumerate(zip(a, b, strict=True))
    ]
    experiment_id = experiment(workspace, dataset_with(workspace, rows), columns("a", "b"), metrics=[{"kind": metric}])
    return board_of(workspace, experiment_id).runs


def test_one_key_grades_a_case_with_its_note_and_steps_on_and_undo_returns(analyst, workspace, run):
    tab = open_cases(analyst, run)
    analyst.key(tab.table, Qt.Key.Key_N)
    analyst.type(tab.grade_bar.note, "too informal")
    analyst.key(tab.grade_bar.note, Qt.Key.Key_Return)
    analyst.key(tab.table, Qt.Key.Key_F)
    wait_for_case(analyst, tab.grade_bar, 1)
    analyst.key(tab.table, Qt.Key.Key_P)
    analyst.wait(lambda: tab.verdicts.buttons["overruled"].text() == "Overruled  2")
    analyst.key(tab.table, Qt.Key.Key_Z, CTRL)
    wait_for_case(analyst, tab.grade_bar, 1)
    assert verdicts_of(workspace, run.id) == ["failed", "failed", "failed", "unsure"]
    analyst.cell(tab.table, 0, 2)
    analyst.wait(lambda: "the metrics said: Passed" in tab.detail.text())
    assert "too informal" in tab.detail.text()


def test_an_output_is_accepted_as_an_answer_and_rescored_in_two_steps(analyst, workspace, run):
    tab = open_cases(analyst, run)
    analyst.cell(tab.table, 2, 2)
    wait_for_case(analyst, tab.grade_bar, 2)
    analyst.menu(tab.grade_bar.more, "Accept as Another Right Answer")
    analyst.press("Re-score What Changed")
    analyst.click(analyst.dialog(Question).confirm)
    analyst.wait(lambda: [each.passed for each in list_runs(workspace)] == [2, 1])
    assert cases_of(workspace, run.dataset_id)[2].content.accepted_outputs == ("Ask at the desk.",)


def test_back_returns_to_the_same_filter_and_row(analyst, run):
    tab = open_cases(analyst, run)
    analyst.click(tab.verdicts.buttons["failed"])
    wait_for_case(analyst, tab.grade_bar, 1)
    analyst.cell(tab.table, 1, 2)
    analyst.command("open_case")
    analyst.wait(lambda: analyst.window.here.page == "dataset")
    analyst.command("go_back")
    analyst.wait(lambda: tab.isVisible() and analyst.column(tab.table, "#") == ["1", "2"])
    assert tab.table.currentIndex().row() == 1


def test_a_sheet_goes_out_and_comes_back_through_a_preview(analyst, workspace, run, tmp_path):
    open_cases(analyst, run)
    analyst.command("export_sheet")
    analyst.pick_file(tmp_path / "s.xlsx")
    analyst.wait(lambda: "Saved" in analyst.page.notice.text())
    book = load_workbook(tmp_path / "s.xlsx")
    book.active["E5"] = "pass"
    book.save(tmp_path / "s.xlsx")
    analyst.command("import_sheet")
    analyst.pick_file(tmp_path / "s.xlsx")
    dialog = analyst.dialog(SheetDialog)
    assert verdicts_of(workspace, run.id)[3] == "unsure"
    analyst.click(dialog.confirm)
    analyst.wait(lambda: verdicts_of(workspace, run.id)[3] == "passed")


def test_both_sides_of_a_pair_are_graded_while_it_stays_in_its_place(analyst, workspace):
    a, b = two_runs(workspace, ["14 days", "14 days"], ["x", "y"])
    pairs = analyst.open("run", b.id, a.id).compare.pairs
    wait_for_case(analyst, pairs.grade_bars[1], 0)
    analyst.key(pairs.table, Qt.Key.Key_P)
    analyst.wait(lambda: analyst.column(pairs.table, "B") == ["Passed", "Failed"] and pairs.grade_bars[0].case)
    analyst.key(pairs.table, Qt.Key.Key_F, SHIFT)
    analyst.wait(lambda: analyst.column(pairs.table, "Change") == ["▲ Improved", "▼ Regressed"])


def test_a_grade_in_the_grid_changes_the_ranking(analyst, workspace):
    page = analyst.open("experiment", experiment(workspace, answer_sheet(workspace, a="11", b="10"), columns("a", "b")))
    analyst.wait(lambda: page.ranking)
    analyst.tab(page.tabs, "Cases")
    analyst.cell(page.grid.table, 1, 1)
    wait_for_case(analyst, page.grid.grade_bar, 1)
    analyst.key(page.grid.table, Qt.Key.Key_P)
    analyst.wait(lambda: [each.pass_rate for each in page.ranking.board.standings] == [1, 1])
    assert (page.grid.table.currentIndex().row(), page.grid.table.currentIndex().column()) == (1, 1)


def test_settling_stops_as_soon_as_the_comparison_has_a_winner(analyst, workspace):
    a, b = two_runs(workspace, ["It is 30 days."] * 20, ["It is 14 days or 30 days."] * 20, "answer_match")
    compare = analyst.open("run", b.id, a.id).compare
    analyst.click(compare.settles)
    dialog = analyst.dialog(SettleDialog)
    keys = 0
    analyst.wait(lambda: dialog.shown)
    assert "It is 30 days." not in dialog.pane.text()
    while dialog.shown:
        analyst.key(dialog.pane.view, Qt.Key.Key_P)
        keys += 1
        analyst.wait(lambda keys=keys: list_runs(workspace)[0].passed == keys and dialog.undoes.isEnabled())
    assert keys < 10
    analyst.click(dialog.confirm)
    analyst.wait(lambda: "is better" in compare.headline.text())


def test_blind_picks_go_by_the_output_whichever_side_it_is_on(analyst, workspace):
    a, b = two_runs(workspace, ["poor"] * 8, ["good"] * 8)
    analyst.open("run", b.id, a.id)
    analyst.command("blind_review")
    dialog = analyst.dialog(BlindDialog)
    for done in range(8):
        analyst.wait(lambda done=done: dialog.shown and dialog.place.text().startswith(f"{done} of"))
        analyst.key(dialog.confirm, Qt.Key.Key_Left if "good" in dialog.left.text() else Qt.Key.Key_Right)
    analyst.wait(lambda: dialog.place.text().startswith("8 of"))
    analyst.click(dialog.confirm)
    assert analyst.dialog(Question).heading.text() == "You prefer “b” to “a”, by 8 cases to 0."


def test_the_judges_disagreements_are_listed_and_tried_again(analyst, workspace, run):
    tab = open_cases(analyst, run)
    analyst.key(tab.table, Qt.Key.Key_F)
    analyst.wait(lambda: results_of(workspace, run.id)[0].grade)
    analyst.command("improve_judge")
    dialog = analyst.dialog(TuningDialog)
    assert "You: Failed. Scored: Passed." in dialog.pane.text()
    dialog.agreement.clear()
    analyst.click(dialog.tries)
    analyst.wait(lambda: dialog.agreement.text().startswith("It disagrees with 1 of the 1"))
    assert not dialog.tests.isEnabled()


def test_markdown_is_formatted_on_request_without_its_images_links_or_html(analyst, workspace):
    output = "## Fees\n**Free** ![chart](file:///etc/logo.png) [here](http://example.com) <img src=x>"
    tab = open_cases(analyst, evaluate(workspace, dataset_with(workspace, [("q", "a", output)])).run)
    analyst.follow_link(tab.detail, "Show Formatted")
    analyst.wait(lambda: "Fees\nFree [chart] here <img src=x>" in tab.detail.text())
    assert not any(part in tab.detail.view.toHtml() for part in ("<img", "example.com", "logo.png"))


def test_the_first_page_leads_to_the_unsure_cases(analyst, run):
    page = analyst.open("datasets")
    analyst.wait(lambda: page.step_button.text() == "Grade Them")
    analyst.click(page.step_button)
    analyst.wait(lambda: analyst.window.here.page == "run" and analyst.page.cases.isVisible())
