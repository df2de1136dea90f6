import pytest
from PySide6.QtCore import Qt

from evaldesk.presentation.comparison_wording import warning_texts
from evaldesk.ui.compare.regression_dialog import RegressionTestDialog
from tests.support.building import dataset_with, evaluate, returns_set
from tests.support.window import SHIFT
from tests.ui.run.three_runs import three_runs, wait_for_orders


@pytest.fixture
def runs(workspace, server):
    return three_runs(workspace, server)


def test_a_regression_test_with_several_runs_and_what_lies_behind_its_conclusion(analyst, runs):
    tab = analyst.open("run", runs[1].id, runs[0].id).compare
    analyst.wait(lambda: tab.headline.text() == "“B” is worse than “A”." and "배송비가" in tab.pairs.side_b.text())
    assert [text for text, tone in tab.pairs.side_b.sections[1].text if tone] == ["가", "유"]
    for key, row in ((Qt.KeyboardModifier.NoModifier, 1), (SHIFT, 0), (SHIFT, 7)):
        analyst.key(tab.pairs.table, Qt.Key.Key_F8, key)
        assert tab.pairs.table.currentIndex().row() == row
    analyst.press("Charts")
    analyst.wait(lambda: analyst.column(tab.charts.figures, "Gap") == ["▼ -0.100", "▼ -0.033"])
    analyst.choose(tab.charts.chooser, "Token F1")
    analyst.click_chart(tab.charts.scatter, 1, 2 / 3)
    wait_for_orders(analyst, tab.pairs.table, range(8))
    analyst.press("Slices")
    analyst.cell(tab.slices, 1, 0)
    wait_for_orders(analyst, tab.pairs.table, range(8, 80))
    analyst.press("Set-up")
    analyst.wait(lambda: "AI connection: URL" in tab.setup.text())
    analyst.press("New Regression Test")
    dialog = analyst.dialog(RegressionTestDialog)
    dialog.candidates.item(0).setCheckState(Qt.CheckState.Checked)
    analyst.press("Compare", dialog)
    analyst.wait(lambda: analyst.column(tab.saved.table, "Verdict") == ["Equivalent", "▼ Worse"])
    analyst.cell(tab.saved.table, 0, 0)
    analyst.wait(lambda: tab.headline.text() == "“C” and “A” are equivalent.")
    analyst.click(tab.swap)
    analyst.wait(lambda: tab.headline.text() == "“A” and “C” are equivalent.")


def test_runs_that_were_scored_differently_offer_to_rescore(analyst, workspace):
    dataset_id = dataset_with(workspace, [("q", "a", "a b")])
    a, b = (evaluate(workspace, dataset_id, metrics=[kind]).run for kind in ("exact_match", "contains"))
    tab = analyst.open("run", b.id, a.id).compare
    analyst.press("Re-score A Like B")
    analyst.wait(lambda: tab.comparison and tab.comparison.a.name == "run, re-scored" and tab.comparison.is_finished)
    assert (warning_texts(tab.comparison), tab.comparison.result.fail_to_pass) == ([], 0)


def test_the_baseline_and_the_trend_are_of_runs_that_were_scored_alike(analyst, workspace):
    dataset_id = returns_set(workspace)
    first, other, last = (
        evaluate(workspace, dataset_id, name=name, metrics=[kind]).run
        for name, kind in (("first", "contains"), ("other", "token_f1"), ("last", "contains"))
    )
    runs = analyst.open("runs")
    analyst.cell(runs.table, 0, 0)
    analyst.wait(lambda: [run.name for run in runs.trend.runs] == ["first", "last"])
    page = analyst.open("run", last.id)
    analyst.wait(page.tabs.isVisible)
    analyst.tab(page.tabs, "A|B Regression")
    analyst.wait(lambda: page.compare.comparison and page.compare.comparison.a.id == first.id)
    compare = analyst.open("run", last.id, other.id).compare
    analyst.wait(lambda: compare.comparison and "not scored alike" in compare.headline.text())
    analyst.press("Re-score A Like B")
    analyst.wait(lambda: compare.comparison and compare.comparison.is_finished and compare.comparison.a.id > last.id)
    assert not compare.comparison.scored_differently
