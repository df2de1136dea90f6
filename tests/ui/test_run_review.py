import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from evaldesk.services.datasets.catalog import find_dataset
from evaldesk.services.results.reviews import review_of
from evaldesk.ui.compare.regression_dialog import RegressionTestDialog
from evaldesk.ui.library.copy_dialog import CopyDialog
from tests.support.app_server import Raw
from tests.support.building import dataset_with, evaluate, pairs_of
from tests.support.window import SHIFT


@pytest.fixture
def runs(workspace, server):
    """A passes everything, B fails the Korean cases, and C is like A."""
    rows = [{"input": str(n), "expected_output": "배송비는 무료", "tags": ["ko" if n < 8 else "en"]} for n in range(80)]
    dataset_id = dataset_with(workspace, rows)
    server.answer = lambda request: {
        "output": "배송비가 유료" if request.path == "/B" and int(request.json["input"]) < 8 else "배송비는 무료"
    }
    metrics = ["label_match", {"kind": "token_f1", "threshold": 0.9}]
    return [
        evaluate(workspace, dataset_id, name=name, metrics=metrics, connection={"url": f"{server.url}/{name}"}).run
        for name in "ABC"
    ]


def lists(analyst, table, orders):
    analyst.wait(lambda: analyst.column(table, "#") == list(map(str, orders)))


def test_every_figure_of_the_dashboard_leads_to_its_cases(analyst, runs, workspace, tmp_path):
    page = analyst.open("run", runs[1].id)
    overview, table = page.overview, page.cases.table
    analyst.wait(lambda: overview.headline.text() == "72 of 80 cases passed (90.0%).")
    for click in (
        lambda: analyst.press("Show Cases"),
        lambda: analyst.cell(overview.slices, 0, 0),
        lambda: analyst.cell(overview.breakdowns[0].table, 0, 5),
        lambda: analyst.click_chart(overview.histograms[1], 0.65, 2),
    ):
        click()
        analyst.wait(page.cases.narrowing.isVisible)
        lists(analyst, table, range(8))
        analyst.click(page.cases.narrowing)
        lists(analyst, table, range(80))
        analyst.tab(page.tabs, "Overview")
    analyst.menu(overview.histograms[0].more, "Copy Image")
    assert QGuiApplication.clipboard().image().width() == overview.histograms[0].width()
    analyst.click(overview.tiles["failed"])
    lists(analyst, table, range(8))
    analyst.command("export_table")
    analyst.pick_file(tmp_path / "failed.json")
    analyst.wait(lambda: "Saved" in page.notice.text())
    assert len(json.loads((tmp_path / "failed.json").read_text("utf-8"))["cases"]) == 8
    analyst.cell(table, 0, 2)
    analyst.cell(table, 1, 2, SHIFT)
    analyst.command("copy_cases")
    analyst.press("Copy", analyst.dialog(CopyDialog))
    analyst.wait(lambda: "Copied 2 cases" in page.notice.text())
    assert [question for question, _ in pairs_of(workspace, find_dataset(workspace, "Set (2)").id)] == ["0", "1"]


def test_a_regression_test_with_several_runs_and_what_lies_behind_its_verdict(analyst, runs):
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
    lists(analyst, tab.pairs.table, range(8))
    analyst.press("Slices")
    analyst.cell(tab.slices, 1, 0)
    lists(analyst, tab.pairs.table, range(8, 80))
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
    assert (tab.comparison.warnings, tab.comparison.result.fail_to_pass) == ([], 0)


def test_errors_are_retried_from_the_page(analyst, workspace, server):
    healthy, server.answer = server.answer, lambda request: Raw(status=400)
    page = analyst.open(
        "run", evaluate(workspace, dataset_with(workspace, [("q", "q")]), connection={"url": server.url}).run.id
    )
    server.answer = healthy
    analyst.press("Retry Errors")
    analyst.wait(lambda: page.overview.pass_rate.figure.text() == "100.0%")


def test_labelling_blind_by_keyboard_gives_a_corrected_pass_rate(analyst, runs, workspace):
    page = analyst.open("run", runs[1].id)
    tab = page.review
    analyst.tab(page.tabs, "Review")
    analyst.wait(lambda: tab.case)
    assert not any(word in tab.pane.text() for word in ("Passed", "Failed", "✓", "✕"))
    analyst.type(tab.note, "too terse, 1 of 2")
    for count in range(1, 51):
        assert "Label more" in tab.results.advice.text()
        analyst.key(tab.pane.view, Qt.Key.Key_F if tab.case.case_order < 30 else Qt.Key.Key_1)
        analyst.wait(lambda: f"Number {count + 1} " in tab.place.text())  # noqa: B023
    review = review_of(workspace, runs[1].id)
    assert review.labelled[0].note == "too terse, 1 of 2"
    assert tab.results.corrected.figure.text() == f"{review.corrected.value:.1%}" and review.corrected.interval[1] < 0.9
    analyst.click(tab.results.cells["fail", True])
    analyst.wait(lambda: page.cases.table.rows.rowCount() == review.agreement.let_through > 0)


def test_the_runs_list_has_a_trend_that_opens_runs(analyst, runs):
    page = analyst.open("runs")
    analyst.wait(lambda: page.trend and page.trend.isVisible())
    analyst.click_chart(page.trend, 1, 0.9)
    analyst.wait(lambda: analyst.window.here.subject == runs[1].id)
